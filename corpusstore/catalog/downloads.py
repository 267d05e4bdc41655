"""Downloads files into the cache."""

import logging
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from email.message import Message
from itertools import chain
from pathlib import Path

from requests import Response

from corpusstore.catalog import cache
from corpusstore.compute.progress import Bar
from corpusstore.display import format_bytes
from corpusstore.errors import InputError, UnavailableError
from corpusstore.storage.addresses import file_name, public
from corpusstore.storage.fetching import FetchError, get, pieces

_HAS_SUFFIX = re.compile(r"\.(?!(php|aspx?|cgi|jsp)$)[a-z]\w*$", re.IGNORECASE)
# The first bytes of these do not always tell them from plain text.
_SUFFIXES = {
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/json": ".json",
    "application/x-ndjson": ".jsonl",
}
_ENCODINGS = {"gzip": (".gz", ".tgz"), "x-gzip": (".gz", ".tgz"), "zstd": (".zst", ".tzst")}
_GZIP_BITS = 16 + zlib.MAX_WBITS
_log = logging.getLogger("corpusstore")


def download(url: str, path: Path, sha256: str | None, size: int | None, quiet: bool) -> None:
    """Write the file to `path`, if it has the expected checksum and size."""
    with _download_errors(url), get(url) as answer, closing(Bar(quiet)) as bar:
        cache.store_file(path, _read_body(url, answer, bar, size=size), url, sha256, size)


def fetch_url(url: str, quiet: bool = False, max_bytes: int | None = None) -> Path:
    """Download a URL for which no checksum is known, and return its path in the cache.

    The cached copy is used if the server reports the same hash for it, or cannot be reached. A
    download of more than `max_bytes` bytes is an error.
    """
    folder = cache.content_folder(url)
    earlier, note = next(folder.glob("[!.]*"), None), folder / ".version"
    try:
        with _download_errors(url), get(url) as answer, closing(Bar(quiet)) as bar:
            path, version = folder / _choose_file_name(url, answer), _content_etag(answer.headers)
            if not (version and path == earlier and note.is_file() and note.read_text() == version):
                if note.is_file():
                    note.unlink()
                cache.store_file(path, _read_body(url, answer, bar, max_bytes), url, None, None)
                note.write_text(version)
            if earlier and not earlier.samefile(path):
                earlier.unlink()
    except UnavailableError as error:
        if earlier is None:
            raise UnavailableError(f"{error} Check the address, or give a local file.") from None
        _log.warning("%s Using the copy that was fetched earlier.", error)
        return earlier
    return path


@contextmanager
def _download_errors(url: str) -> Iterator[None]:
    try:
        yield
    except FetchError as error:
        raise UnavailableError(f"Cannot download {public(url)}: {error}.") from None
    except zlib.error:
        raise UnavailableError(f"Cannot download {public(url)}: it arrives damaged.") from None


def _choose_file_name(url: str, answer: Response) -> str:
    """A name with a suffix, which readers go by: from the address, or else from the server."""
    headers = Message()
    headers["Content-Disposition"] = answer.headers.get("Content-Disposition", "")
    own = file_name(url)
    offered = own, file_name(headers.get_filename("")), file_name(answer.url)
    by_type = _SUFFIXES.get(answer.headers.get("Content-Type", "").partition(";")[0].lower(), "")
    return next(filter(_HAS_SUFFIX.search, offered), own + by_type)


def _read_body(
    url: str, answer: Response, bar: Bar, max_bytes: int | None = None, size: int | None = None
) -> Iterator[bytes]:
    length, received = answer.headers.get("content-length", ""), 0
    bar.begin(f"Downloading {public(url)}", int(length) if length.isdecimal() else None)
    # Servers often declare a file's own compression as the encoding of its transfer.
    suffixes = _ENCODINGS.get(answer.headers.get("Content-Encoding", "").lower(), ())
    is_own = suffixes and (
        _choose_file_name(url, answer).lower().endswith(suffixes) or length == str(size)
    )
    for piece in _without_second_gzip(pieces(answer, decode=False)) if is_own else pieces(answer):
        if max_bytes is not None and (received := received + len(piece)) > max_bytes:
            raise InputError(f"{public(url)} is over the limit of {format_bytes(max_bytes)}.")
        yield piece
        bar.advance(len(piece))


def _without_second_gzip(sent: Iterator[bytes]) -> Iterator[bytes]:
    """The bytes of a compressed file, without a second layer of gzip that a server added."""
    first = next(sent, b"")
    with suppress(zlib.error):
        if zlib.decompressobj(_GZIP_BITS).decompress(first, 2) == b"\x1f\x8b":
            outer = zlib.decompressobj(_GZIP_BITS)
            return map(outer.decompress, chain([first], sent))
    return chain([first], sent)


def _content_etag(headers: Mapping[str, str]) -> str:
    """The ETag if it holds a hash of the content, and otherwise an empty string.

    Other ETags, like Last-Modified, come from a file's time and size, which a new file may share
    with an old one.
    """
    tag = headers.get("ETag", "")
    return ascii(tag) if re.search("[0-9a-fA-F]{32}", tag) else ""
