"""Resolves a path, URL or catalog name that a user typed.

The catalogs are imported only for a name, so that a command with plain paths starts quickly.
"""

import os
from typing import Any

from corpusstore.catalog.names import PathLike, could_be_name
from corpusstore.storage.addresses import is_url


def local_file(given: PathLike, *kinds: str, quiet: bool = False) -> str:
    """The local path of a URL, or of a catalog name of one of `kinds`; anything else as it is."""
    text = os.path.expanduser(given)
    if could_be_name(text):
        from corpusstore.catalog.entries import locate

        return str(locate(text, *kinds, quiet=quiet) or text)
    if is_url(text):
        from corpusstore.catalog.downloads import fetch_url

        return str(fetch_url(text, quiet))
    return text


def reader_of(given: PathLike) -> dict[str, Any]:
    """The reader settings of a catalog name, as text; none for a path or URL."""
    if not could_be_name(given):
        return {}
    from corpusstore.catalog.entries import entry

    found = entry(os.fspath(given))
    return dict(found.reader) if found else {}


def store_address(given: PathLike) -> str | None:
    """Where the published store of this name can be opened, or None if it is no such name."""
    if not could_be_name(given):
        return None
    from corpusstore.catalog.entries import entry
    from corpusstore.catalog.local_copies import checked_store

    found = entry(os.fspath(given))
    return checked_store(os.fspath(given), found) if found and found.kind == "store" else None
