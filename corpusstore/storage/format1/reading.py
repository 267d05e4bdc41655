"""Finding the results and the names of format 1.

Its manifests are the attributes of the groups in `results`, its names those of the groups in
`names`, and its blocks lie in `data`.
"""

import re
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, cast

from corpusstore.errors import DamagedError
from corpusstore.storage.arrays import Array
from corpusstore.storage.format1.blocks import Block, Blocks, Migratable
from corpusstore.storage.format1.layouts import VARIABLES_OF_KIND, facts_of
from corpusstore.storage.kinds import KINDS
from corpusstore.storage.location import GROUP_FILE, Location
from corpusstore.storage.results import Result, damaged, digest, is_key, removed

NAMES, MANIFESTS, DATA = "names", "results", "data"
# The root has this entry from the start of a migration until its last result has been copied.
MIGRATING = "migrating"
DRAFT = re.compile(r"data/\w+(-[0-9a-f]{12})?-[0-9a-f]{16}")
_BLOCK_ATTRIBUTES = GROUP_FILE, "encoding-type", "encoding-version", "shape"
_PROVENANCE = "format", "kind", "key", "origin", "inputs", "settings", "created", "software"
# No store goes back to format 1, so the roots of these need not be read again.
_without_format_1: weakref.WeakSet[Location] = weakref.WeakSet()
# Finds a result in format 2, once it has been migrated.
FindMigrated = Callable[[], Result | None]


def is_present(location: Location) -> bool:
    """Whether the store may hold results of format 1."""
    about = _about(location)
    return about.get("format") == 1 or MIGRATING in about


def holds_names(location: Location) -> bool:
    """Whether the store's names are those of format 1, as they are until a migration begins."""
    return _about(location).get("format") == 1


def name_record(location: Location, entry: str) -> dict[str, Any] | None:
    return location.attributes(f"{NAMES}/{entry}")


def listed(location: Location) -> list[tuple[str, str]]:
    """The kind and key of each of its manifests."""
    names = location.children(MANIFESTS) if is_present(location) else []
    parts = (name.partition("-") for name in names)
    return [(kind, key) for kind, _, key in parts if kind in VARIABLES_OF_KIND and key.isalnum()]


def manifest_file(kind: str, key: str) -> str:
    return f"{MANIFESTS}/{kind}-{key}/{GROUP_FILE}"


def hdf5_paths(location: Location, kind: str, key: str) -> Iterator[str]:
    """The groups, datasets and attributes of a result in an HDF5 file."""
    manifest = location.attributes(f"{MANIFESTS}/{kind}-{key}") or {}
    yield from (f"{MANIFESTS}/{kind}-{key}", manifest_file(kind, key))
    yield from (manifest["draft"], f"{manifest['draft']}/{GROUP_FILE}")
    for block in _blocks_in(manifest["layout"]):
        yield block["path"]
        for name in (*_BLOCK_ATTRIBUTES, *block["arrays"]):
            yield f"{block['path']}/{name}"
        yield from (f"{block['path']}/{name}/json" for name in block["arrays"])


def own_hdf5_paths(location: Location) -> Iterator[str]:
    """All that is of format 1 in an HDF5 file."""
    if is_present(location):
        entries = (f"{NAMES}/{entry}" for entry in location.children(NAMES))
        for group in (NAMES, MANIFESTS, DATA, *entries):
            if location.attributes(group) is not None:
                yield from (group, f"{group}/{GROUP_FILE}")
        for kind, key in listed(location):
            if find(location, kind, key):
                yield from hdf5_paths(location, kind, key)


def _blocks_in(node: Any) -> Iterator[Block]:
    if isinstance(node, dict) and "arrays" in node:
        yield cast(Block, node)
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _blocks_in(child)


def find(
    location: Location, kind: str, key: str, find_migrated: FindMigrated = lambda: None
) -> Result | None:
    with suppress(DamagedError, TypeError, KeyError, ValueError):
        manifest = location.attributes(f"{MANIFESTS}/{kind}-{key}")
        if manifest is None:
            return None
        is_whole = manifest.pop("checksum") == digest(manifest)
        # Paths are made from the draft's, and the manifest may come from a stranger.
        is_safe = DRAFT.fullmatch(manifest["draft"])
        if is_whole and is_safe and (manifest["kind"], manifest["key"]) == (kind, key):
            return _result(location, manifest, find_migrated)
    if not is_key(key):  # Someone's own group, such as "counts-notes".
        return None
    raise damaged(location, key, f"{location.address}/{manifest_file(kind, key)} is damaged")


def _result(location: Location, manifest: dict[str, Any], find_migrated: FindMigrated) -> Result:
    kind, blocks = manifest["kind"], Blocks(location)
    arrays = VARIABLES_OF_KIND[kind](manifest, blocks)
    successor = partial(_successor, location, kind, manifest["key"], find_migrated)
    # Blocks and variables do not correspond, so the first variable answers for all the blocks.
    variables = {
        name: Migratable(array, partial(successor, name), () if number else blocks.arrays)
        for number, (name, array) in enumerate(arrays.items())
    }
    provenance = {name: manifest[name] for name in _PROVENANCE} | {"path": manifest["draft"]}
    return KINDS[kind].of(variables, facts_of(manifest), location=location, **provenance)


def _successor(
    location: Location,
    kind: str,
    key: str,
    find_migrated: FindMigrated,
    name: str,
    error: DamagedError,
) -> Array:
    if migrated := find_migrated():
        return migrated.variables[name]
    if location.read(manifest_file(kind, key)) is None:
        raise removed(location, kind, key) from None
    raise damaged(location, key, str(error)) from None


def _about(location: Location) -> dict[str, Any]:
    if location in _without_format_1:
        return {}
    about = (location.attributes("") or {}).get("corpusstore")
    if not isinstance(about, dict):
        return {}
    if about.get("format") != 1 and MIGRATING not in about:
        _without_format_1.add(location)
    return about
