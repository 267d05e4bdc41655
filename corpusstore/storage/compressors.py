"""The two codecs that compress chunks, as Zarr's metadata names and configures them.

Blosc is four times as fast on numbers, but importing it takes a sixth of a quick query's time.
So strings and small arrays use Zstandard, which comes with Python. See `Array.compressor`.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.arrays import ZSTANDARD, Array

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Strings have no size that is known beforehand. This is the most that Blosc allows, too.
_MAX_TEXT_BYTES = 1 << 31


def configuration(array: Array) -> dict[str, Any]:
    """The settings of the array's compressor."""
    if array.compressor == ZSTANDARD:
        return {"level": 1, "checksum": False}
    return {
        "typesize": 1 if array.dtype.hasobject else array.dtype.itemsize,
        "cname": "lz4",
        "clevel": 5,
        "shuffle": "shuffle" if array.is_shuffled else "noshuffle",
        "blocksize": 0,
    }


def compress(array: Array, plain: Any) -> bytes:
    settings = configuration(array)
    if array.compressor == ZSTANDARD:
        return zstd.compress(memoryview(plain).cast("B"), settings["level"])
    from numcodecs import Blosc

    shuffle = Blosc.SHUFFLE if array.is_shuffled else Blosc.NOSHUFFLE
    return Blosc(**settings | {"shuffle": shuffle}).encode(plain)


def decompress(compressor: str, content: bytes, into: NDArray[Any] | None = None) -> Any:
    """The plain bytes, which fill `into` if that is given. Raises `ValueError` on damage."""
    try:
        if compressor != ZSTANDARD:
            from numcodecs import Blosc

            return Blosc().decode(content, into)
        limit = _MAX_TEXT_BYTES if into is None else into.nbytes
        plain = zstd.ZstdDecompressor().decompress(content, limit)
    except (RuntimeError, SystemError, zstd.ZstdError):
        raise ValueError from None
    if into is not None:
        into[:] = np.frombuffer(plain, into.dtype, len(into))
    return plain
