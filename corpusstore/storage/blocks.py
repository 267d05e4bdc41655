"""Blocks: small Zarr groups of one-chunk arrays, written once and checked whenever read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
import xxhash
from numcodecs import Blosc, VLenUTF8
from numpy.typing import NDArray

from corpusstore.errors import DamagedError
from corpusstore.storage.location import GROUP_FILE, Location, group_file

Arrays = Mapping[str, NDArray[Any] | Sequence[str]]


class Entry(TypedDict):
    """What a manifest records of one array."""

    dtype: str
    shape: list[int]
    compressed: bool
    bytes: int
    checksum: str


class Block(TypedDict):
    """What a manifest records of one block, which holds items `start` to `stop` of its series."""

    path: str
    start: int
    stop: int
    arrays: dict[str, Entry]


def by_block(
    series: Sequence[Block], items: NDArray[np.intp]
) -> Iterator[tuple[Block, NDArray[np.intp]]]:
    """Each block that holds some of `items`, with their places in `items`."""
    owners = np.searchsorted([block["stop"] for block in series], items, "right")
    return ((series[owner], np.flatnonzero(owners == owner)) for owner in np.unique(owners))


def write_arrays(
    location: Location, path: str, arrays: Arrays, attributes: Mapping[str, Any], compress: bool
) -> dict[str, Entry]:
    """Write a group of arrays. Zarr encodes them in memory, so that each file is sent once."""
    import zarr  # Queries never write, and are spared this import.
    from zarr.codecs import BloscCodec
    from zarr.storage import MemoryStore

    files: dict[str, bytes | memoryview] = {f"{path}/{GROUP_FILE}": group_file(attributes)}
    entries = {}
    for name, given in arrays.items():
        is_text = not isinstance(given, np.ndarray)
        values = np.array(given, object) if is_text else np.ascontiguousarray(given)
        encoded: dict[str, Any] = {}
        # Zstandard would save another fifth on numbers, at four times the time.
        codec = BloscCodec(cname="zstd", clevel=1) if is_text else BloscCodec(cname="lz4", clevel=5)
        array = zarr.create_array(
            MemoryStore(encoded),
            shape=values.shape,
            dtype=str if is_text else values.dtype,
            chunks=tuple(max(length, 1) for length in values.shape),
            compressors=codec if compress else None,
            chunk_key_encoding={"name": "default", "separator": "."},
            config={"write_empty_chunks": True},
        )
        if values.size:
            array[...] = values
        files |= {
            f"{path}/{name}/{key}": data.as_numpy_array().data for key, data in encoded.items()
        }
        entries[name] = Entry(
            dtype="str" if is_text else values.dtype.name,
            shape=list(values.shape),
            compressed=compress,
            bytes=len(encoded.get(_chunk_key(values.ndim), b"")),
            checksum=_checksum(VLenUTF8().encode(values) if is_text else values),
        )
    location.write(files)
    return entries


def read_array(location: Location, block: Block, name: str) -> NDArray[Any]:
    """One array of a block, exactly as it was written, or an error.

    The manifest already holds the array's metadata, so this is one request. It also avoids
    Zarr's habit of reading a missing chunk as zeros.
    """
    entry = block["arrays"][name]
    is_text = entry["dtype"] == "str"
    values: NDArray[Any] = np.empty(entry["shape"], object if is_text else entry["dtype"])
    if not values.size:
        return values
    path = f"{block['path']}/{name}/{_chunk_key(values.ndim)}"
    content: Any = location.read(path)
    try:
        if content is None or len(content) != entry["bytes"]:
            raise ValueError
        if entry["compressed"]:
            content = Blosc().decode(content, None if is_text else values)
        if _checksum(content) != entry["checksum"]:
            raise ValueError
    except (ValueError, RuntimeError, SystemError, MemoryError):
        raise DamagedError(f"{location.address}/{path} is missing or damaged") from None
    if is_text:
        return VLenUTF8().decode(content)
    return np.frombuffer(content, values.dtype).reshape(values.shape)


def _chunk_key(dimensions: int) -> str:
    return "c" + ".0" * dimensions


def _checksum(content: Any) -> str:
    """Of the values, not the compressed bytes, which vary with the library's version."""
    return xxhash.xxh3_64_hexdigest(content)
