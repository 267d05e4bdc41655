"""The shipped catalog, the project's and any others, combined."""

import logging
import os
import time
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, urljoin

from corpusstore.catalog import cache, local_copies
from corpusstore.catalog.names import PROJECT_CATALOG, SHIPPED, added_catalogs, bare_name, shipped
from corpusstore.catalog.records import Catalog, Entry, File
from corpusstore.catalog.yamlfiles import MAX_BYTES, load_yaml, read_yaml_bytes
from corpusstore.display import shell_quote
from corpusstore.errors import InputError
from corpusstore.storage.addresses import is_url, public

# A command looks up many names, and should ask a server for its catalog once.
REMOTE_SECONDS = 30
_log = logging.getLogger("corpusstore")


def catalogs(strict: bool = False) -> dict[str, dict[str, Entry]]:
    """The entries of each catalog in use, by its label."""
    found = {SHIPPED: read(SHIPPED)}
    project = Path(PROJECT_CATALOG)
    if project.is_file() and not project.samefile(shipped(PROJECT_CATALOG)):
        try:
            found[PROJECT_CATALOG] = read(PROJECT_CATALOG)
        except InputError as error:
            if strict:
                raise
            # Other programs use this file name too, and theirs must not hide the shipped names.
            _warn_once(f"{error} This catalog is left out.", project.absolute())
    return found | {public(source): read(source) for source in added_catalogs()}


def entry(name: str) -> Entry | None:
    """The entry of NAME or CATALOG#NAME, or None. Differing entries of one name are an error."""
    source, _, name = name.rpartition("#")
    if source:
        if name not in (entries := read(source)):
            raise InputError(
                f"{public(source)} has no entry {name}; "
                f"see: corpusstore catalog list --catalog {shell_quote(public(source))}"
            )
        return entries[name]
    found = {label: entries[name] for label, entries in catalogs().items() if name in entries}
    if clashes(list(found.values())):
        choices = " or ".join(f"{label}#{name}" for label in found)
        raise InputError(
            f"Catalogs clash over the name {name}; rename one entry, or write {choices}"
        )
    return next(iter(found.values()), None)


def clashes(same_name: list[Entry]) -> bool:
    """Whether entries that share a name differ in content."""
    return any(each.content != same_name[0].content for each in same_name)


def locate(name: str, *kinds: str, quiet: bool = False) -> Path | None:
    """The checked file or folder of a name, fetched if need be; None if it is no such name."""
    found = entry(name)
    if found is None:
        return None
    name = bare_name(name)
    if kinds and found.kind not in kinds:
        cure = f"--store {name}" if found.kind == "store" else f"a {' or '.join(kinds)} file here"
        raise InputError(f"{name} is a {found.kind} entry of the catalog; give {cure}.")
    return local_copies.fetch(name, found, quiet)


def read(source: str) -> dict[str, Entry]:
    """One catalog, from a path or URL, with its addresses made absolute."""
    if is_url(source):
        return _fetch_catalog(source, cache.folder(), time.monotonic() // REMOTE_SECONDS)
    path = (
        shipped(PROJECT_CATALOG)
        if source == SHIPPED
        else Path(os.path.expanduser(source)).absolute()
    )
    return _parse_catalog(read_yaml_bytes(path, f"the catalog {source}"), source, str(path))


def clear_remote_cache() -> None:
    """Make the next look-up ask the servers again."""
    _fetch_catalog.cache_clear()


@lru_cache
def _warn_once(message: str, _place: Path) -> None:
    _log.warning("%s", message)


@lru_cache(16)
def _fetch_catalog(url: str, _cache: Path, _period: float) -> dict[str, Entry]:
    from corpusstore.catalog.downloads import fetch_url

    content = fetch_url(url, True, MAX_BYTES).read_bytes()
    if content.lstrip().lower().startswith((b"<!doctype", b"<html")):
        raise InputError(f"{public(url)} is a web page; give the URL of the raw {PROJECT_CATALOG}.")
    return _parse_catalog(content, public(url), url)


@lru_cache(16)
def _parse_catalog(content: bytes, label: str, place: str) -> dict[str, Entry]:
    entries = {}
    for name, each in load_yaml(content, label, Catalog).items():
        fallback = each.fallback and _with_absolute_address(
            each.fallback, place, f"{label}: {name}.fallback"
        )
        anchored = _with_absolute_address(each, place, f"{label}: {name}")
        entries[name] = anchored.model_copy(update={"fallback": fallback})
    return entries


def _with_absolute_address[AnyFile: File](file: AnyFile, place: str, key: str) -> AnyFile:
    """Resolve the file's address against the `place` of its catalog.

    A catalog on a server may name only files on servers, and never a file of this machine.
    """
    address = file.address
    if address is None or is_url(address):
        return file
    if not is_url(place):
        if not address.startswith("package:"):
            address = os.path.normpath(Path(place).parent / os.path.expanduser(address))
    elif address.startswith("package:"):
        raise InputError(f"{key}.address: a catalog on a server cannot name local files.")
    else:
        address = urljoin(place, quote(address))
    return file.model_copy(update={"address": address})
