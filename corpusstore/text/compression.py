"""Decompression that ends in an error wherever text would be lost."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable
from typing import Any, BinaryIO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ERRORS = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)


class _Streams(io.RawIOBase):
    """Compressed streams, end to end. `bz2.open` and `lzma.open` would take a damaged later
    stream, or the padding that xz allows between them, for the end of the file."""

    def __init__(self, file: BinaryIO, decompressor: Callable[[], Any]) -> None:
        self._file, self._new, self._current = file, decompressor, decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        text = b""
        while not text:
            data = b""
            if self._current.eof:
                data = self._current.unused_data
                while not (data := data.lstrip(b"\0")):
                    if not (data := self._file.read(1 << 16)):
                        return 0
                self._current = self._new()
            elif self._current.needs_input and not (data := self._file.read(1 << 16)):
                raise EOFError("it ends in the middle of a stream")
            text = self._current.decompress(data, len(buffer))
        buffer[: len(text)] = text
        return len(text)


DECOMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": gzip.open,
    ".bz2": lambda file: io.BufferedReader(_Streams(file, bz2.BZ2Decompressor)),
    ".xz": lambda file: io.BufferedReader(_Streams(file, lzma.LZMADecompressor)),
    ".zst": zstd.open,
}
