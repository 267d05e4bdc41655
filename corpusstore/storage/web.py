"""A published store on a plain HTTP server, which need offer neither listings nor ranges."""

import hashlib
import json
import logging
import re
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from typing import IO
from urllib.parse import quote

from corpusstore.errors import DamagedError, StoreError
from corpusstore.storage.addresses import public
from corpusstore.storage.fetching import FetchError, get, is_encoded, pieces
from corpusstore.storage.ranges import RangedFile

_ROOT = "zarr.json"
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_RECORDS = "corpusstore"
_RANGE = re.compile(r"bytes (?P<first>\d+)-\d+/(?P<size>\d+)", re.IGNORECASE)
_log = logging.getLogger("corpusstore")


def serves_hdf5(url: str) -> bool:
    """Whether the address itself gives an HDF5 file."""
    try:
        with get(url, Range="bytes=0-1023") as answer:
            return next(pieces(answer), b"").startswith(_HDF5_SIGNATURE)
    except FetchError as error:
        # Servers refuse a folder's own address in many ways.
        if error.is_busy:
            raise
        return False


def open_url(url: str) -> IO[bytes] | None:
    """A file on a server, read in ranges if the server allows and downloaded once if not."""

    def fetch(start: int, stop: int) -> bytes:
        with get(url, Range=f"bytes={start}-{stop - 1}") as answer:
            sent = _RANGE.fullmatch(answer.headers.get("Content-Range", ""))
            if not sent or (int(sent["first"]), int(sent["size"])) != (start, size):
                raise FetchError("the file has changed on the server")
            content = b"".join(pieces(answer))
        if not content:
            raise FetchError("the transfer broke off")
        # A server may send less than was asked for.
        return content + fetch(end, stop) if (end := start + len(content)) < stop else content

    try:
        with get(url, Range="bytes=0-0") as answer:
            if answer.status_code == 200:
                return _downloaded(url, pieces(answer))
            first = _RANGE.fullmatch(answer.headers.get("Content-Range", ""))
            list(pieces(answer, decode=False))  # This frees the connection for the next request.
        if first and not is_encoded(answer):
            size = int(first["size"])
            return RangedFile.open(fetch, size)
        with get(url) as answer:  # Its size is unknown, or its ranges are of compressed bytes.
            return _downloaded(url, pieces(answer))
    except FetchError as error:
        if error.status != 404:
            raise
        return None


def _downloaded(url: str, content: Iterable[bytes]) -> IO[bytes]:
    _log.warning("%s is downloaded whole, as its server does not send parts.", public(url))
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        file.writelines(content)
        on_failure.pop_all()
    return file


class Site:
    """The root's index stands in for listings, and holds the checksum of each file it lists."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._known: dict[str, bytes | None] = {}

    def read(self, path: str, start: int = 0, stop: int | None = None) -> bytes | None:
        if path != _ROOT and path.partition("/")[0] not in self._indexed_folders:
            content = self._fetch(path)
            return content and content[start:stop]
        if path not in self._known:
            self._known[path] = self._fetch(path) if path == _ROOT else self._indexed(path)
        return self._known[path]

    def children(self, group: str) -> list[str]:
        prefix = f"{group}/".lstrip("/")
        below = (path.removeprefix(prefix) for path in self._index if path.startswith(prefix))
        return list({path.partition("/")[0] for path in below})

    @cached_property
    def _index(self) -> dict[str, str]:
        if (root := self.read(_ROOT)) is None:
            return {}
        try:
            return dict(json.loads(root)["attributes"]["corpusstore"]["published"])
        except (ValueError, TypeError, KeyError, RecursionError):
            raise StoreError(
                f"{public(self._url)} is not a published store; a server can offer what "
                "`corpusstore catalog publish` writes, or an HDF5 file."
            ) from None

    @cached_property
    def _indexed_folders(self) -> set[str]:
        """The index lists all that they hold, so the server is not asked for anything else."""
        return {_RECORDS, *(path.partition("/")[0] for path in self._index)}

    def _indexed(self, path: str) -> bytes | None:
        if path not in self._index:
            return None
        content = self._fetch(path)
        if content is None or hashlib.sha256(content).hexdigest() != self._index[path]:
            raise DamagedError(
                f"{public(self._url)}/{path} is missing or differs from the store's index; "
                "try again, or ask its publisher for a sound copy."
            )
        return content

    def _fetch(self, path: str) -> bytes | None:
        place, mark, query = self._url.partition("#")[0].partition("?")
        try:
            with get(f"{place.rstrip('/')}/{quote(path)}{mark}{query}") as answer:
                return b"".join(pieces(answer))
        except FetchError as error:
            if error.status != 404:
                raise
            return None
