"""Word co-occurrence counts, PPMI weights and SVD word vectors from large corpora.

>>> import corpusstore as cs
>>> vectors = cs.build("work.zarr", "wiki/*.txt.zst")
>>> vectors.neighbours("king")
"""

from importlib import import_module

import lazy_loader

# A subpackage is bound here when it is first loaded, and this one would then hide the function.
import_module("corpusstore.svd")
del globals()["svd"]

# The stub lists the public names. Each is imported when first used, so that commands start fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
