"""Bringing files from servers into the cache."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path

from requests import Response

from corpusstore.catalog import cache
from corpusstore.compute.budget import spell_bytes
from corpusstore.compute.progress import Bar
from corpusstore.errors import InputError, UnavailableError
from corpusstore.storage.addresses import file_name, public
from corpusstore.storage.fetching import FetchError, get, pieces

_log = logging.getLogger("corpusstore")


def download(url: str, path: Path, sha256: str | None, size: int | None, quiet: bool) -> None:
    """Write the file to `path`, if it has the expected checksum and size."""
    with _explaining(url), get(url) as answer, closing(Bar(quiet)) as bar:
        cache.keep(path, _content(url, answer, bar), url, sha256, size)


def fetch_url(url: str, quiet: bool = False, most: int | None = None) -> Path:
    """The file at a URL that no checksum pins. The last copy serves while the server says that it
    is current, or cannot be asked. The download stops with an error past `most` bytes."""
    path = cache.shelf(url) / file_name(url)
    note = path.with_name(".version")
    try:
        with _explaining(url), get(url) as answer, closing(Bar(quiet)) as bar:
            version = _version(answer.headers)
            if not (version and path.is_file() and note.is_file() and note.read_text() == version):
                cache.keep(path, _content(url, answer, bar, most), url, None, None)
                note.write_text(version)
    except UnavailableError as error:
        if not path.is_file():
            raise UnavailableError(f"{error} Check the address, or give a local file.") from None
        _log.warning("%s Using the copy that was fetched earlier.", error)
    return path


@contextmanager
def _explaining(url: str) -> Iterator[None]:
    try:
        yield
    except FetchError as error:
        raise UnavailableError(f"Cannot download {public(url)}: {error}.") from None


def _content(url: str, answer: Response, bar: Bar, most: int | None = None) -> Iterator[bytes]:
    length, received = answer.headers.get("content-length", ""), 0
    bar.begin(f"Downloading {public(url)}", int(length) if length.isdecimal() else None)
    for piece in pieces(answer):
        if most is not None and (received := received + len(piece)) > most:
            raise InputError(f"{public(url)} is over the limit of {spell_bytes(most)}.")
        yield piece
        bar.advance(len(piece))


def _version(headers: Mapping[str, str]) -> str:
    """What tells this content from any later one; empty if nothing does."""
    changed, now = (parsedate_tz(headers.get(name)) for name in ("last-modified", "date"))
    # Times are in whole seconds, so a file this fresh could change again unnoticed.
    if changed and now and mktime_tz(now) - mktime_tz(changed) < 2:
        return ""
    marks = [headers.get(name) for name in ("etag", "last-modified", "content-length")]
    return ascii(marks) if any(marks[:2]) else ""
