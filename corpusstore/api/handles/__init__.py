"""Light objects that stand for stored results. They read blocks only when asked something."""

import lazy_loader

# The stub lists them. Each is imported when first used, since a search of the text needs none.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
