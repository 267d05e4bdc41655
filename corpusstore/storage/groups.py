"""The Zarr groups through which other programs see results.

A result's group gets its metadata only after the commit, and xarray passes over a folder without
any. So unfinished work is never visible.
"""

from contextlib import suppress
from typing import Any

from corpusstore.errors import DamagedError
from corpusstore.storage import manifests, names, records
from corpusstore.storage.location import GROUP_FILE, Location, group_file
from corpusstore.storage.results import Result
from corpusstore.storage.stored_arrays import StoredArray

_PENDING = "pending-"


def attributes_of(result: Result, corpus: str) -> dict[str, Any]:
    """`corpus` is the name in full, which a path may be unable to spell."""
    about = {"corpus": corpus, "kind": result.kind, "key": result.key, "origin": result.origin}
    return about | {"created": result.created} | result.settings


def files_of(result: Result) -> list[str]:
    """The paths of all that a result keeps in its group."""
    arrays = [array for array in result.variables.values() if isinstance(array, StoredArray)]
    return [f"{result.path}/{GROUP_FILE}", *(file for array in arrays for file in array.files)]


def mark_pending(location: Location, kind: str, key: str) -> None:
    """Leave a mark before a commit or a removal, so that a later writer can `show` the result."""
    location.write({_mark(kind, key): b""})


def clear_pending(location: Location, kind: str, key: str) -> None:
    location.discard([_mark(kind, key)])


def show(result: Result, corpus: str) -> None:
    location, folder = result.location, result.path.partition("/")[0]
    for group, attributes in ((folder, {}), (result.path, attributes_of(result, corpus))):
        if location.read(f"{group}/{GROUP_FILE}") is None:
            location.replace(f"{group}/{GROUP_FILE}", group_file(attributes))
    clear_pending(location, result.kind, result.key)


def show_pending(location: Location) -> None:
    """Take the last step for the writers that were cut off just after their commit."""
    for name in location.children(records.FOLDER):
        kind, _, key = name.removeprefix(_PENDING).partition("-")
        with suppress(DamagedError):
            if name.startswith(_PENDING) and (result := manifests.read(location, kind, key)):
                show(result, names.name_of(result))


def remove_if_empty(location: Location, path: str) -> None:
    """Delete the corpus's group above `path`, once its last result has gone.

    Attributes that a user has given it keep it.
    """
    folder = path.partition("/")[0]
    if not location.children(folder) and not location.attributes(folder):
        location.delete([f"{folder}/{GROUP_FILE}"])


def _mark(kind: str, key: str) -> str:
    return f"{records.FOLDER}/{_PENDING}{kind}-{key}"
