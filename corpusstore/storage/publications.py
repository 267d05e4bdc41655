"""The root of a published store, which tells readers what a plain web server cannot list."""

import hashlib
import json

from corpusstore.storage import format1, groups, records, upkeep
from corpusstore.storage.location import GROUP_FILE, Location, group_file
from corpusstore.storage.manifests import find_all


def withdraw(location: Location, paths: list[str]) -> None:
    """Mark a publication as unfinished, and delete its records and the results at `paths`."""
    location.replace(GROUP_FILE, _root(location, {}))
    format1.discard(location)
    upkeep.empty(location, paths)


def finish(location: Location) -> None:
    """Give the root an index of the records, with their checksums, and one of the arrays."""
    contents = {path: location.read(path) for path in records.files(location)}
    index = {path: hashlib.sha256(it).hexdigest() for path, it in contents.items() if it}
    root = _root(location, index)
    location.replace(GROUP_FILE, root if location.is_hdf5 else _consolidated(location, root))


def _root(location: Location, index: dict[str, str]) -> bytes:
    """It keeps the attributes that others have given it."""
    attributes = location.attributes("") or {}
    attributes["corpusstore"]["published"] = index
    return group_file(attributes)


def _consolidated(location: Location, root: bytes) -> bytes:
    """The root with the metadata of all that lies below it, which nothing will change any more."""
    paths = {f"{records.FOLDER}/{GROUP_FILE}"}
    for result in find_all(location):
        paths.add(f"{result.path.partition('/')[0]}/{GROUP_FILE}")
        paths.update(path for path in groups.files_of(result) if path.endswith(GROUP_FILE))
    nodes = {
        path.removesuffix(f"/{GROUP_FILE}"): json.loads(content)
        for path in sorted(paths)
        if (content := location.read(path))
    }
    consolidated = {"kind": "inline", "must_understand": False, "metadata": nodes}
    return json.dumps(json.loads(root) | {"consolidated_metadata": consolidated}).encode()
