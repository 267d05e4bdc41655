"""Listing and fetching what catalogs name, and adding to them."""

import logging
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.front_page import write_front_page
from corpusstore.api.handles import Handle
from corpusstore.api.maintenance.sharing import publish
from corpusstore.api.store import open_store
from corpusstore.catalog import cache, editing, entries, local_copies
from corpusstore.catalog.lookup import local_file
from corpusstore.catalog.names import PROJECT_CATALOG, SHIPPED, PathLike, bare_name
from corpusstore.catalog.records import Catalog, Entry
from corpusstore.catalog.yamlfiles import validate
from corpusstore.errors import InputError, SettingError, StoreError, UnavailableError
from corpusstore.queries.answers import Answer, Question
from corpusstore.selection.subjects import keys_of
from corpusstore.storage.addresses import is_url, public
from corpusstore.storage.location import Location

_log = logging.getLogger("corpusstore")


def _kinds() -> tuple[str, ...]:
    from corpusstore.tasks.kinds import TASK_KINDS

    return "corpus", "words", "norms", "vectors", "counts", "store", *TASK_KINDS


@Question
def list_catalog(*names: str, kind: str | None = None) -> Answer:
    """A row for each entry of the catalogs in use, with its address, licence and citation.

    >>> list_catalog(kind="similarity")
    """
    entries.clear_remote_cache()
    catalogs = entries.catalogs(strict=True)
    wanted = {name for name in names if "#" not in name}
    if unknown := wanted.difference(*catalogs.values()):
        raise _unknown(min(unknown))
    if kind is not None:
        _check_kind(kind)
    records = []
    for label, own in catalogs.items():
        for name, entry in own.items():
            if (names and name not in wanted) or kind not in (None, entry.kind):
                continue
            clash = entries.clashes([each[name] for each in catalogs.values() if name in each])
            if clash:
                _log.warning("The name %s clashes; rename it, or write %s#%s", name, label, name)
            if entry.kind not in _kinds():
                _log.warning("%s: %s has the unknown kind %s.", label, name, entry.kind)
            status = "clash" if clash else local_copies.status(name, entry)
            records.append(_record(name, entry) | {"status": status, "catalog": label})
    for given in names:
        source, _, name = given.rpartition("#")
        if source and (chosen := entries.entry(given)) and kind in (None, chosen.kind):
            status = local_copies.status(name, chosen)
            records.append(_record(name, chosen) | {"status": status, "catalog": public(source)})
    return Answer(records)


def fetch(*names: str, folder: PathLike | None = None, quiet: bool = False) -> dict[str, Path]:
    """Bring entries into the cache, and return where each lies.

    With `folder`, nothing is downloaded: the named entries, or all, are sought there by checksum.

    >>> fetch("men", "simlex")
    """
    entries.clear_remote_cache()
    wanted = []
    for name in names:
        if (entry := entries.entry(name)) is None:
            raise _unknown(name)
        wanted.append((bare_name(name), entry))
    if folder is None:
        if not names:
            raise SettingError("Name the entries to fetch, or give --from a folder to search.")
        return {name: local_copies.fetch(name, entry, quiet) for name, entry in wanted}
    folder = Path(os.path.expanduser(folder))
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give --from the folder that holds the files.")
    every = [item for own in entries.catalogs(strict=True).values() for item in own.items()]
    found = dict(local_copies.copy_from_folder(wanted or every, folder))
    if lacking := [name for name, _ in wanted if name not in found]:
        raise UnavailableError(
            f"{folder} does not hold {', '.join(lacking)}, whole and unchanged; "
            f"for the address, see: corpusstore catalog list {lacking[0]}"
        )
    if not found:
        _log.warning("%s holds no file that the catalog names.", folder)
    return found


def add_to_catalog(
    name: str,
    address: PathLike,
    kind: str,
    *,
    catalog: PathLike = PROJECT_CATALOG,
    description: str | None = None,
    licence: str | None = None,
    citation: str | None = None,
    reader: Mapping[str, Any] | None = None,
    replace: bool = False,
    quiet: bool = False,
) -> dict[str, Any]:
    """Name a file, folder or URL in `catalog`, and return the entry.

    A file is read, or downloaded, for its checksum. `reader` holds the settings it is read with.

    >>> add_to_catalog("letters", "letters.txt", "corpus", reader={"encoding": "cp1252"})
    """
    _check_kind(kind)
    path, given = _catalog_file(catalog), os.path.expanduser(address)
    fields = {
        "kind": kind,
        "description": description,
        "address": public(given) if is_url(given) else editing.relative_address(Path(given), path),
        "licence": licence,
        "citation": citation,
        "reader": _as_text({key.replace("-", "_"): value for key, value in (reader or {}).items()}),
    }
    entry = _entry(name, fields)
    _check_name(name, path, replace)
    entry = _entry(name, fields | _measure(given, entry, quiet))
    editing.write_entry(path, name, entry)
    if public(given) != given:
        _log.warning("The entry leaves out the URL's login or query, which may be secret.")
    return _record(name, entry) | {"catalog": str(path)}


def publish_to_catalog(
    store: StoreLike,
    name: str,
    folder: PathLike,
    *chosen: str | Handle,
    hdf5: bool = False,
    include: Collection[str] = (),
    description: str | None = None,
    licence: str | None = None,
    citation: str | None = None,
    replace: bool = False,
    quiet: bool = False,
) -> dict[str, Any]:
    """Write NAME.zarr, or NAME.h5, and its entry in catalog.yaml, into a folder fit to serve.

    `chosen` are corpus names, keys or handles: by default the corpus `name`, or the only one.
    Only what `publish` allows is written, and index.html describes that. Returns the entry.

    >>> publish_to_catalog("work.zarr", "books", "site", licence="CC0")
    """
    source, path = open_store(store), _catalog_file(folder).joinpath(PROJECT_CATALOG)
    address, other = (name + end for end in ((".h5", ".zarr") if hdf5 else (".zarr", ".h5")))
    credits = {"description": description, "licence": licence, "citation": citation}
    fields = {"kind": "store", "address": address, **credits}
    _entry(name, fields)
    _check_name(name, path, replace)
    _check_fit_to_serve(path.parent, source.location, other)
    if not chosen:
        corpora = list(keys_of(source.location, None))
        if name not in corpora and len(corpora) > 1:
            raise SettingError(f"Say what to publish, with --corpus: {', '.join(corpora)}.")
        chosen = (name,) if name in corpora else ()
    made = publish(
        source, path.parent / address, *chosen, include=include, replace=replace, quiet=quiet
    )
    entry = _entry(name, fields | {"sha256": made.sha256, "size": made.size})
    editing.write_entry(path, name, entry)
    write_front_page(path)
    return _record(name, entry) | {"catalog": str(path)}


def _as_text(value: Any) -> Any:
    """Settings as a catalog gives them back, with every single value as text."""
    if isinstance(value, Mapping):
        return {str(key): _as_text(each) for key, each in value.items() if each is not None}
    return list(map(_as_text, value)) if isinstance(value, list | tuple) else str(value)


def _record(name: str, entry: Entry) -> dict[str, Any]:
    return {
        "name": name,
        "kind": entry.kind,
        "description": entry.description,
        "bytes": entry.size,
        "address": entry.address and public(entry.address),
        "sha256": entry.sha256,
        "licence": entry.licence,
        "citation": entry.citation,
        "obtain": entry.obtain or None,
    }


def _check_kind(kind: str) -> None:
    if kind not in _kinds():
        raise SettingError(f"--kind must be one of {', '.join(_kinds())}, not {kind!r}.")


def _unknown(name: str) -> InputError:
    return InputError(f"No catalog has the name {public(name)}; see: corpusstore catalog list")


def _catalog_file(given: PathLike) -> Path:
    if is_url(text := os.path.expanduser(given)):
        raise SettingError(f"Cannot write to {public(text)}; give a local path, and upload that.")
    return Path(text)


def _entry(name: str, fields: Mapping[str, Any]) -> Entry:
    return validate({name: dict(fields)}, "The new entry", Catalog)[name]


def _check_name(name: str, path: Path, replace: bool) -> None:
    """A shipped name would clash on every machine."""
    if name in entries.read(SHIPPED):
        raise SettingError(f"The shipped catalog has the name {name}; choose another.")
    editing.check_name_is_free(path, name, replace)


def _check_fit_to_serve(folder: Path, source: Location, other: str) -> None:
    """A web server gives away all of a folder, and these two may hold the text."""
    own = source.folder or source.file
    if own and own.resolve().is_relative_to(folder.resolve()):
        raise SettingError(f"The folder {folder} holds the whole store; publish to another one.")
    if (folder / other).exists():
        raise StoreError(
            f"{folder / other} would still be served; delete it, or publish in the same form."
        )


def _measure(address: str, entry: Entry, quiet: bool) -> dict[str, Any]:
    """The checksum and size of a file. A folder has none, unless it is a published store."""
    if local_copies.is_read_in_place(entry):
        keys_of(open_store(address).location, None)  # Refuses what is no store.
        return {}
    path = Path(local_file(address, quiet=quiet) if is_url(address) else address)
    if path.is_dir():
        return {}
    if not path.is_file():
        raise InputError(f"{address} is no file or folder; check the path.")
    sha256, size = cache.checksum(path), path.stat().st_size
    if is_url(address):
        local_copies.move_into_cache(path, address, sha256)
    return {"sha256": sha256, "size": size}
