"""Decompresses files, and raises an error wherever text would otherwise be lost."""

import bz2
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import Any, BinaryIO

from corpusstore.text.gunzip import GZIP_ERROR, gzip_decompressor
from corpusstore.text.prefetch import prefetched

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

ERRORS: tuple[Any, ...] = (
    EOFError,
    zlib.error,
    GZIP_ERROR,
    lzma.LZMAError,
    zstd.ZstdError,
)
# `zstd --long=31` writes these, as for Reddit's archives. By default, 128 MiB is the most.
WIDEST_LOG = 31
_LONG_WINDOWS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: WIDEST_LOG}


class _ConcatenatedStreams(io.BufferedIOBase):
    """Decompresses a file that holds one or more compressed streams.

    `bz2.open` and `lzma.open` would take a damaged later stream, or the padding that xz allows
    between streams, for the end of the file. `zstd.open` reads in steps so small that threads spend
    their time handing the interpreter to each other. `igzip.open` would lose the text just before a
    fault.
    """

    def __init__(self, file: BinaryIO, new: Callable[[], Any], may_be_empty: bool = False) -> None:
        self._file, self._new, self._current, self._may_end = file, new, new(), may_be_empty

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1) -> bytes:
        text = b""
        while not text:
            data = b""
            if self._current.eof:
                data = self._current.unused_data
                while not (data := data.lstrip(b"\0")):
                    if not (data := self._file.read(1 << 18)):
                        return b""
                self._current = self._new()
                if len(data) < 1 << 17:  # ISA-L misreads a gzip header that comes in two pieces.
                    data += self._file.read(1 << 18)
            elif self._current.needs_input and not (data := self._file.read(1 << 18)):
                if self._may_end:
                    return b""
                raise EOFError("it ends in the middle of a stream")
            self._may_end = False
            text = self._current.decompress(data, size)
        return text


class JoinedPieces(io.BufferedIOBase):
    """Pieces of bytes as one file. A read never goes beyond the end of a piece."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._piece = filter(None, pieces), io.BytesIO()

    def read(self, size: int | None = -1) -> bytes:
        if not (text := self._piece.read(size)) and size != 0:
            self._piece = io.BytesIO(next(self._pieces, b""))
            return self._piece.read(size)
        return text


class Decompressed(JoinedPieces):
    """Gives all the text before a fault, and only then the fault."""

    def __init__(self, file: io.BufferedIOBase, prefetch: bool) -> None:
        self._blocks = prefetched(_blocks(file, 1 << 22)) if prefetch else _blocks(file, 1 << 20)
        super().__init__(self._blocks)

    def close(self) -> None:
        self._blocks.close()


class TextBetweenCuts(io.BufferedIOBase):
    """The text of some `streams` without its first `skipped` bytes, and then `added` bytes of the
    `following` streams. Those are touched only once the others have ended."""

    def __init__(
        self, streams: io.BufferedIOBase, skipped: int, following: io.BufferedIOBase, added: int
    ) -> None:
        self._streams, self._skipped = streams, skipped
        self._following, self._added = following, added

    def read1(self, size: int = -1) -> bytes:
        self._skipped -= sum(map(len, pieces_of(self._streams, self._skipped)))
        if (text := self._streams.read1(size)) or not self._added:
            return text
        text = self._following.read1(min(size, self._added))
        self._added -= len(text)
        return text


def pieces_of(file: io.BufferedIOBase, size: int) -> Iterator[bytes]:
    """The next `size` bytes, or all that are left, as they come."""
    while size and (piece := file.read1(size)):
        size -= len(piece)
        yield piece


def _blocks(file: io.BufferedIOBase, size: int) -> Generator[bytes, None, None]:
    while True:
        pieces: list[bytes] = []
        try:
            pieces.extend(pieces_of(file, size))
        except (OSError, *ERRORS):
            yield from filter(None, [b"".join(pieces)])
            raise
        yield b"".join(pieces)
        if sum(map(len, pieces)) < size:
            return


DECOMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    # Python's gzip allows an empty file too.
    ".gz": lambda file: _ConcatenatedStreams(file, gzip_decompressor, may_be_empty=True),
    ".bz2": lambda file: _ConcatenatedStreams(file, bz2.BZ2Decompressor),
    ".xz": lambda file: _ConcatenatedStreams(file, lzma.LZMADecompressor),
    ".zst": lambda file: _ConcatenatedStreams(
        file, partial(zstd.ZstdDecompressor, options=_LONG_WINDOWS)
    ),
}
SIGNATURES = {
    ".gz": re.compile(rb"\x1f\x8b\x08"),
    ".bz2": re.compile(rb"BZh[1-9]1AY&SY"),
    ".xz": re.compile(rb"\xfd7zXZ\0"),
    ".zst": re.compile(rb"\x28\xb5\x2f\xfd|[P-_]\x2a\x4d\x18"),
}
# A pattern for the end of a file's name.
ANY_COMPRESSION = "(?:{})?$".format("|".join(map(re.escape, DECOMPRESSORS)))
