"""Blocks: small Zarr groups of one-chunk arrays, written once and checked whenever read."""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypedDict, cast

import numpy as np
import xxhash
from numcodecs import Blosc, VLenUTF8
from numpy.typing import NDArray

from corpusstore.errors import BudgetError, DamagedError
from corpusstore.storage.location import GROUP_FILE, Location, group_file

Arrays = Mapping[str, NDArray[Any] | Sequence[str]]
_ARRAY_PATH = re.compile(r"data(/\w[^/\\:]*){3}")
_TYPES = re.compile(r"str|bool|(u?int|float)(16|32|64)|u?int8")


class ArrayRecord(TypedDict):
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
    arrays: dict[str, ArrayRecord]


def by_block(
    series: Sequence[Block], items: NDArray[np.intp]
) -> Iterator[tuple[Block, NDArray[np.intp]]]:
    """Each block that holds some of `items`, with their places in `items`."""
    owners = np.searchsorted([block["stop"] for block in series], items, "right")
    return ((series[owner], np.flatnonzero(owners == owner)) for owner in np.unique(owners))


def blocks_in(node: Any) -> Iterator[Block]:
    """Every block in a layout, however it is nested."""
    if isinstance(node, dict) and "path" in node and "arrays" in node:
        yield cast(Block, node)
    elif isinstance(node, dict | list | tuple):
        for child in node.values() if isinstance(node, dict) else node:
            yield from blocks_in(child)


def with_blocks(node: Any, new: Mapping[str, Block]) -> Any:
    """A layout in which each block gives way to the one that `new` has for its path."""
    if isinstance(node, dict):
        if "path" in node and "arrays" in node:
            return new[node["path"]]
        return {name: with_blocks(child, new) for name, child in node.items()}
    return [with_blocks(child, new) for child in node] if isinstance(node, list) else node


def bytes_of(block: Block) -> int:
    return sum(entry["bytes"] for entry in block["arrays"].values())


def files_of(block: Block) -> list[str]:
    """The paths of the files that make up a block."""
    paths = [f"{block['path']}/{GROUP_FILE}"]
    for name, entry in block["arrays"].items():
        keys = [GROUP_FILE, _chunk_key(len(entry["shape"]))][: 1 + all(entry["shape"])]
        paths += [f"{block['path']}/{name}/{key}" for key in keys]
    return paths


def write_arrays(
    location: Location, path: str, arrays: Arrays, attributes: Mapping[str, Any], compress: bool
) -> dict[str, ArrayRecord]:
    """Write a group of arrays, in the bytes that Zarr would, without the half second to load it."""
    files: dict[str, bytes | memoryview] = {f"{path}/{GROUP_FILE}": group_file(attributes)}
    entries = {}
    for name, given in arrays.items():
        is_text = not isinstance(given, np.ndarray) or given.dtype.kind in "OUT"
        values = np.array(given, object) if is_text else np.ascontiguousarray(given)
        values = values.astype(values.dtype.newbyteorder("<"), copy=False)
        plain = _plain(values)
        # Zstandard would save another fifth on numbers, at four times the time.
        codec = Blosc("zstd", 1, Blosc.NOSHUFFLE) if is_text else Blosc("lz4", 5, Blosc.SHUFFLE)
        files[f"{path}/{name}/{GROUP_FILE}"] = _array_file(values, codec if compress else None)
        content: bytes | memoryview = b""
        if values.size:
            content = codec.encode(plain) if compress else plain.view(np.uint8).data
            files[f"{path}/{name}/{_chunk_key(values.ndim)}"] = content
        entries[name] = record_of(values, compress, len(content), plain)
    location.write(files)
    return entries


def _array_file(values: NDArray[Any], codec: Blosc | None) -> bytes:
    """The metadata of a Zarr array that is a single chunk."""

    def named(name: str, **configuration: Any) -> dict[str, Any]:
        return {"name": name, "configuration": configuration}

    is_text = values.dtype == object
    codecs = [named("vlen-utf8") if is_text else named("bytes", endian="little")]
    if codec:
        size, shuffle = (1, "noshuffle") if is_text else (values.itemsize, "shuffle")
        effort = {"cname": codec.cname, "clevel": codec.clevel, "blocksize": 0}
        codecs.append(named("blosc", typesize=size, shuffle=shuffle, **effort))
    metadata = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": values.shape,
        "data_type": "string" if is_text else values.dtype.name,
        "chunk_grid": named("regular", chunk_shape=[max(length, 1) for length in values.shape]),
        "chunk_key_encoding": named("default", separator="."),
        "fill_value": "" if is_text else values.dtype.type(0).item(),
        "codecs": codecs,
    }
    return json.dumps(metadata).encode()


def read_array(location: Location, block: Block, name: str) -> NDArray[Any]:
    """One array of a block, exactly as it was written, or an error.

    The manifest already holds the array's metadata, so this is one request. It also avoids
    Zarr's habit of reading a missing chunk as zeros.
    """
    entry = block["arrays"][name]
    is_text = entry["dtype"] == "str"
    path = f"{block['path']}/{name}"
    try:
        # A manifest may come from a stranger.
        if not (_ARRAY_PATH.fullmatch(path) and _TYPES.fullmatch(entry["dtype"])):
            raise ValueError
        values: Any = np.empty(entry["shape"], object if is_text else entry["dtype"])
        if not values.size:
            return values
        if location.is_hdf5:
            found = location.dataset(path, entry["shape"])
            if found is None or record_of(found, entry["compressed"], entry["bytes"]) != entry:
                raise ValueError
            return found
        path += f"/{_chunk_key(values.ndim)}"
        content: Any = location.read(path)
        if content is None or len(content) != entry["bytes"]:
            raise ValueError
        if entry["compressed"]:
            content = Blosc().decode(content, None if is_text else values)
        if _checksum(content) != entry["checksum"]:
            raise ValueError
        if is_text:
            return VLenUTF8().decode(content)
        return np.frombuffer(content, values.dtype).reshape(values.shape)
    except MemoryError:  # Not damage, for which a sound result might be removed.
        raise BudgetError(f"{location.address}/{path} does not fit in the free memory.") from None
    except (ValueError, RuntimeError, SystemError):
        raise DamagedError(f"{location.address}/{path} is missing or damaged") from None


def check_metadata(location: Location, block: Block) -> None:
    """Check the files that only plain Zarr reads."""
    for name, entry in {"": None, **block["arrays"]}.items():
        path = "/".join(filter(None, (block["path"], name, GROUP_FILE)))
        with suppress(ValueError, KeyError, TypeError):
            metadata = json.loads(location.read(path) or b"")
            if entry is None or metadata["shape"] == entry["shape"]:
                continue
        raise DamagedError(f"{location.address}/{path} is missing or damaged")


def _plain(values: NDArray[Any]) -> NDArray[Any]:
    """What a chunk holds before it is compressed."""
    is_text = values.dtype == object
    return np.frombuffer(VLenUTF8().encode(values), np.uint8) if is_text else values.ravel()


def record_of(values: NDArray[Any], compress: bool, size: int, plain: Any = None) -> ArrayRecord:
    return ArrayRecord(
        dtype="str" if values.dtype == object else sys.intern(values.dtype.name),
        shape=list(values.shape),
        compressed=compress,
        bytes=size,
        checksum=_checksum(_plain(values) if plain is None else plain),
    )


def _chunk_key(dimensions: int) -> str:
    return "c" + ".0" * dimensions


def _checksum(content: Any) -> str:
    """Of the values, not the compressed bytes, which vary with the library's version."""
    return xxhash.xxh3_64_hexdigest(content)
