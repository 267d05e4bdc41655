"""Stores of format 1, which release 0.3.0 wrote. Only this package knows how they are laid out.

It presents their results as the same dataclasses that format 2 gives, so that they answer every
query as they are. A writable store is migrated at its first write, by copying those results.
"""

import lazy_loader

# The stub lists the names. Each is imported when first used, so that no query loads the migration.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
