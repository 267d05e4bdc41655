"""Records: the small JSON files, such as manifests and names, that only corpusstore reads.

They lie in the folder of a scalar array at the store's root. Zarr does not look into an array's
folder, so xarray shows none of them.
"""

import json
from collections.abc import Mapping
from typing import Any

from corpusstore.errors import DamagedError
from corpusstore.storage import chunks
from corpusstore.storage.location import GROUP_FILE, Location
from corpusstore.storage.results import FORMAT

FOLDER = "corpusstore"
NAMES, MANIFESTS = f"{FOLDER}/names", f"{FOLDER}/results"


def start(location: Location) -> None:
    """Make the array whose folder holds the records, unless it is there."""
    about: dict[str, Any] = {"long_name": "the version of the store's format"}
    if location.is_hdf5:
        location.archive.require_scalar(FOLDER, FORMAT, about)
    elif location.read(f"{FOLDER}/{GROUP_FILE}") is None:
        location.replace(f"{FOLDER}/{GROUP_FILE}", chunks.scalar_file(FORMAT, about))


def file_of(record: str) -> str:
    """Each record has a folder of its own, since a disk can create that only if it is absent."""
    return f"{record}/record.json"


def files(location: Location) -> list[str]:
    """Where the names and manifests are. A folder that someone else made may lack its file."""
    folders = NAMES, MANIFESTS
    return [file_of(f"{folder}/{name}") for folder in folders for name in location.children(folder)]


def read(location: Location, record: str) -> dict[str, Any] | None:
    content = location.read(file_of(record))
    try:
        return None if content is None else dict(json.loads(content))
    except (ValueError, TypeError, RecursionError):
        raise DamagedError(
            f"{location.address}/{file_of(record)} is damaged; restore it."
        ) from None


def create(location: Location, record: str, content: Mapping[str, Any]) -> None:
    """Make a record appear whole, unless it exists. Read it back to learn who won."""
    location.create(file_of(record), json.dumps(content).encode())
