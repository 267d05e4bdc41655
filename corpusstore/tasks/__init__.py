"""Task files and their scoring."""

import lazy_loader

# For the public name `corpusstore.statistics`.
__getattr__, *_ = lazy_loader.attach(__name__, ["statistics"])
