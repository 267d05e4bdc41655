"""Manifests: the records that make results exist, and by which results are found."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, Literal, overload

from corpusstore.errors import CorpusstoreError, DamagedError, StoreError
from corpusstore.storage import format1, records
from corpusstore.storage.kinds import (
    KINDS,
    CorpusResult,
    CountsResult,
    FactorsResult,
    IndexResult,
    ScoresResult,
    TableResult,
)
from corpusstore.storage.location import Location
from corpusstore.storage.paths import RESULT_PATH
from corpusstore.storage.results import FORMAT, Result, damaged, digest, is_key, removed
from corpusstore.storage.stored_arrays import ArrayRecord, StoredArray

_NAME = re.compile(r"(\w+)-(\w+)")
_TYPES = {"origin": str, "inputs": list, "settings": dict, "created": str, "software": dict}
_VARIABLE = re.compile(r"\w[^/\\:]*")


def check_format(location: Location, version: int) -> None:
    if version > FORMAT:
        raise StoreError(
            f"{location.address} holds format {version}, and this corpusstore reads format "
            f"{FORMAT}; upgrade corpusstore."
        )


def record_of(kind: str, key: str) -> str:
    return f"{records.MANIFESTS}/{kind}-{key}"


def create(
    location: Location, result: Result, path: str, arrays: Mapping[str, ArrayRecord]
) -> None:
    """Commit a result whose arrays are stored at `path`, unless its key has a manifest."""
    manifest = result.provenance | {
        "format": FORMAT,
        "path": path,
        "facts": result.facts,
        "variables": arrays,
    }
    sealed = manifest | {"checksum": digest(manifest)}
    records.create(location, record_of(result.kind, result.key), sealed)


@overload
def find(location: Location, kind: Literal["corpus"], key: str) -> CorpusResult | None: ...
@overload
def find(location: Location, kind: Literal["index"], key: str) -> IndexResult | None: ...
@overload
def find(location: Location, kind: Literal["counts"], key: str) -> CountsResult | None: ...
@overload
def find(location: Location, kind: Literal["factors"], key: str) -> FactorsResult | None: ...
@overload
def find(location: Location, kind: Literal["scores"], key: str) -> ScoresResult | None: ...
@overload
def find(location: Location, kind: Literal["table"], key: str) -> TableResult | None: ...
@overload
def find(location: Location, kind: str, key: str) -> Result | None: ...
def find(location: Location, kind: str, key: str) -> Result | None:
    """The result with this key, if it has been committed."""
    if not _NAME.fullmatch(f"{kind}-{key}"):
        return None
    current = partial(read, location, kind, key)
    if not format1.is_present(location):
        return current()
    # Another process may migrate the result between the first two of these.
    return current() or format1.find(location, kind, key, current) or current()


def read(location: Location, kind: str, key: str) -> Result | None:
    """The result that the manifest of this key describes, if there is one."""
    record = record_of(kind, key)
    with suppress(DamagedError, TypeError, KeyError, ValueError, ZeroDivisionError):
        manifest = records.read(location, record)
        if manifest is None:
            return None
        check_format(location, manifest["format"])
        is_whole = manifest.pop("checksum") == digest(manifest)
        if is_whole and (manifest["kind"], manifest["key"]) == (kind, key):
            return _result(location, **manifest)
    if not is_key(key):  # Someone's own folder, such as "my-notes".
        return None
    raise damaged(location, key, f"{location.address}/{records.file_of(record)} is damaged")


def _result(
    location: Location, variables: dict[str, ArrayRecord], facts: dict[str, Any], **provenance: Any
) -> Result:
    path, kind = provenance["path"], provenance["kind"]
    # Files are sought under these names, and the manifest may come from a stranger.
    if not (RESULT_PATH.fullmatch(path) and all(map(_VARIABLE.fullmatch, variables))):
        raise ValueError(path)
    if not all(isinstance(provenance[name], sort) for name, sort in _TYPES.items()):
        raise TypeError(path)
    explain = partial(_explain, location, kind, provenance["key"])
    arrays = {
        name: StoredArray(location, f"{path}/{name}", record, explain)
        for name, record in variables.items()
    }
    return KINDS.get(kind, Result).of(arrays, facts, location=location, **provenance)


def _explain(location: Location, kind: str, key: str, error: DamagedError) -> CorpusstoreError:
    if location.read(records.file_of(record_of(kind, key))) is None:
        return removed(location, kind, key)
    return damaged(location, key, str(error))


def listed(location: Location) -> list[tuple[str, str]]:
    """The kind and key of every result, without reading its manifest.

    What goes by another name, such as a file manager's "counts-KEY copy", is not ours.
    """
    # In this order, a result that is migrated meanwhile is not missed.
    old = format1.listed(location)
    names = map(_NAME.fullmatch, location.children(records.MANIFESTS))
    return sorted({*old, *((name[1], name[2]) for name in names if name)})


@overload
def find_all(location: Location, kind: Literal["corpus"]) -> list[CorpusResult]: ...
@overload
def find_all(location: Location, kind: Literal["counts"]) -> list[CountsResult]: ...
@overload
def find_all(location: Location, kind: Literal["factors"]) -> list[FactorsResult]: ...
@overload
def find_all(location: Location, kind: Literal["scores"]) -> list[ScoresResult]: ...
@overload
def find_all(location: Location, kind: str | None = None) -> list[Result]: ...
def find_all(location: Location, kind: str | None = None) -> list[Any]:
    """Every committed result, or those of one kind, oldest first."""
    found = (find(location, *each) for each in listed(location) if kind in (None, each[0]))
    return sorted(filter(None, found), key=lambda result: result.created)


def delete(location: Location, kind: str, key: str) -> None:
    """End a result's existence. Its arrays are left to the caller."""
    format1.delete(location, kind, key)
    location.delete([records.file_of(record_of(kind, key))])
