"""The bytes of a Zarr array's files. Zarr makes all but those of strings, and none is read with it.

Importing Zarr would take longer than a whole query, and it reads a missing chunk as zeros.
"""

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import xxhash
from numcodecs import Blosc, VLenBytes, VLenUTF8
from numpy.typing import NDArray

from corpusstore.storage.arrays import Array
from corpusstore.storage.grids import Grid
from corpusstore.storage.location import GROUP_FILE

if TYPE_CHECKING:
    import zarr

# Zarr writes into a dictionary, and `Location` takes the files from there to a disk or to S3.
_Files = dict[str, Any]
# Blosc's own choice of smaller blocks would be a tenth slower.
_TEXT_BLOCK_BYTES = 1 << 20
_TEXT_COMPRESSOR = Blosc("zstd", 1, Blosc.NOSHUFFLE, _TEXT_BLOCK_BYTES)
# Creating a Zarr array takes as long as compressing a chunk, so each thread keeps those it made.
_of_thread = threading.local()


def chunk_name(grid: Grid, number: int) -> str:
    return ".".join(["c", *map(str, grid.position(number))])


def metadata_file(array: Array, dimensions: Sequence[str], attributes: Mapping[str, Any]) -> bytes:
    files: _Files = {}
    _create(array, files, dimension_names=dimensions, attributes=dict(attributes))
    return files[GROUP_FILE].to_bytes()


def encode(array: Array, number: int, values: NDArray[Any]) -> memoryview:
    """The file of the chunk with this number, which holds the flat numbers `values`."""
    opened = vars(_of_thread).setdefault("opened", WeakKeyDictionary())
    if array not in opened:
        empty: _Files = {}
        opened[array] = empty, _create(array, empty)
    (files, target), selection = opened[array], array.grid.selection(number)
    target[selection] = values.reshape([each.stop - each.start for each in selection])
    return files.pop(chunk_name(array.grid, number)).as_numpy_array().data


def encode_strings(array: Array, utf8: list[bytes]) -> tuple[memoryview, str]:
    """The file of a chunk of strings, and their `checksum`.

    It has the codecs that `_create` names. Zarr's own conversions would take longer than they do.
    """
    padded = np.full(array.grid.chunk_size, b"", object)
    padded[: len(utf8)] = utf8
    plain = VLenBytes().encode(padded)  # `VLenUTF8` has the same layout.
    content = _TEXT_COMPRESSOR.encode(plain) if array.is_compressed else plain
    return memoryview(content), xxhash.xxh3_64_hexdigest(b"\0".join(utf8))


def decode(content: bytes, size: int, dtype: np.dtype[Any], is_compressed: bool) -> NDArray[Any]:
    """The `size` values in a chunk's file. Raises `ValueError` if it cannot hold those."""
    try:
        if dtype.hasobject:
            plain = Blosc().decode(content) if is_compressed else content
            # A damaged count could ask for more memory than there is.
            if int.from_bytes(plain[:4], "little") != size:
                raise ValueError
            return VLenUTF8().decode(plain)
        if not is_compressed:
            return np.frombuffer(content, dtype, size)
        values = np.empty(size, dtype)
        Blosc().decode(content, values)
        return values
    except (RuntimeError, SystemError):
        raise ValueError from None


def checksum(values: NDArray[Any]) -> str:
    """Of the flat values and not of their file, which varies with the compressor's version."""
    if values.dtype == object:
        return xxhash.xxh3_64_hexdigest("\0".join(values.tolist()).encode())
    return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(values).view(np.uint8).data)


def _create(array: Array, files: _Files, **description: Any) -> "zarr.Array[Any]":
    import zarr
    from zarr.codecs import BloscCodec

    # Zstandard would save another fifth on numbers, at four times the time.
    is_text = array.dtype == object
    compressor = (
        BloscCodec(cname="zstd", clevel=1, shuffle="noshuffle", blocksize=_TEXT_BLOCK_BYTES)
        if is_text
        else BloscCodec(
            cname="lz4", clevel=5, shuffle="shuffle" if array.is_shuffled else "noshuffle"
        )
    )
    return zarr.create_array(
        files,
        shape=array.shape,
        chunks=array.grid.chunk_shape,
        dtype=str if is_text else array.dtype,
        compressors=compressor if array.is_compressed else None,
        fill_value=np.nan if array.dtype.kind == "f" else None,
        chunk_key_encoding={"name": "default", "separator": "."},
        config={"write_empty_chunks": True},
        **description,
    )
