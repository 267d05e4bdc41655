"""Decompressing a gzip stream with ISA-L, or with the slower zlib where ISA-L has no wheel."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any


class ZlibDecompressor:
    """Gives zlib the interface of `bz2.BZ2Decompressor`, which keeps input that it has not used."""

    def __init__(self) -> None:
        self._stream = zlib.decompressobj(16 + zlib.MAX_WBITS)  # The 16 asks for gzip's header.
        self.needs_input, self.eof, self.unused_data = True, False, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        text = self._stream.decompress(self._stream.unconsumed_tail + data, max(max_length, 0))
        self.needs_input = len(text) != max_length
        self.eof, self.unused_data = self._stream.eof, self._stream.unused_data
        return text


GZIP_ERROR: Any
gzip_decompressor: Callable[[], Any]
try:
    from isal import igzip_lib
except ImportError:
    GZIP_ERROR, gzip_decompressor = zlib.error, ZlibDecompressor
else:
    GZIP_ERROR = igzip_lib.IsalError
    gzip_decompressor = partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP)
