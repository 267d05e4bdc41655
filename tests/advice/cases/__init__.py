"""Every module of this folder has a list of `CASES`, which `following.py` explains."""

from importlib import import_module
from pkgutil import iter_modules

CASES = {
    module.name: import_module(f"{__name__}.{module.name}").CASES
    for module in iter_modules(__path__)
}
