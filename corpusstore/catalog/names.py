"""What a catalog name looks like, and which catalogs are in use."""

import os
import re
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from corpusstore.storage.addresses import is_url

CATALOG_VARIABLE = "CORPUSSTORE_CATALOG"
PROJECT_CATALOG = "catalog.yaml"
SHIPPED = "shipped"
PathLike = str | os.PathLike[str]

_added: list[str] = []


def use_catalogs(*catalogs: PathLike) -> AbstractContextManager[object]:
    """From now on, look names up in these catalogs too: paths or URLs. Each call replaces the last.

    In a `with` statement, they are used for the length of the block.

    >>> use_catalogs("https://example.org/lab/catalog.yaml")
    """
    restoring = ExitStack()
    restoring.callback(use_catalogs, *_added)
    _added[:] = [
        each if is_url(each) else str(Path(each).absolute())
        for each in [os.path.expanduser(given) for given in catalogs]
    ]
    return restoring


def added_catalogs() -> list[str]:
    """The catalogs of the environment variable, and then those given to `use_catalogs`."""
    listed = map(str.strip, os.environ.get(CATALOG_VARIABLE, "").split(","))
    return [*filter(None, listed), *_added]


def could_be_name(given: PathLike) -> bool:
    """Whether `given` has the form NAME or CATALOG#NAME, and no file has that name."""
    text = os.path.expanduser(given)
    pattern = rf"((.+\.ya?ml(\?.*)?|{SHIPPED})#)?\w[\w-]*"
    return bool(re.fullmatch(pattern, text)) and not os.path.exists(text)


def bare_name(given: str) -> str:
    """The NAME of NAME or CATALOG#NAME."""
    return given.rpartition("#")[2]


def shipped(name: str) -> Path:
    """A file or folder that comes with corpusstore."""
    package = Path(__file__).parents[1]
    # A wheel holds a copy; a checkout has it at its top.
    copy = package / "shipped" / name
    return copy if copy.exists() else package.parent / name
