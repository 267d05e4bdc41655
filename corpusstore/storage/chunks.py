"""The bytes of a Zarr array's files, made with the codecs that Zarr itself uses.

Writing through Zarr would make a large count 7% slower, and importing it would add half to the
time of a short command. It also reads a missing chunk as zeros. A test checks that Zarr reads this
metadata and the strings, and writes the same chunks of numbers.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xxhash
from numcodecs import Blosc, VLenBytes, VLenUTF8
from numpy.typing import NDArray

from corpusstore.storage.arrays import Array
from corpusstore.storage.grids import Grid

# Blosc's own choice of smaller blocks would be a tenth slower.
_TEXT_BLOCK_BYTES = 1 << 20
_SHUFFLES: dict[Any, int] = {"noshuffle": Blosc.NOSHUFFLE, "shuffle": Blosc.SHUFFLE}


def chunk_name(grid: Grid, number: int) -> str:
    return ".".join(["c", *map(str, grid.position(number))])


def metadata_file(array: Array, dimensions: Sequence[str], attributes: Mapping[str, Any]) -> bytes:
    codecs = [_serializer(array.dtype)]
    if array.is_compressed:
        item_bytes = 1 if array.dtype.hasobject else array.dtype.itemsize
        codecs.append(_named("blosc", typesize=item_bytes, **_compression(array)))
    fill_value = "NaN" if array.dtype.kind == "f" else _fill_value(array)
    description = _description(array.grid, array.dtype, fill_value, codecs, attributes)
    return json.dumps(description | {"dimension_names": dimensions}, indent=2).encode()


def scalar_file(value: int, attributes: Mapping[str, Any]) -> bytes:
    """The metadata of an array of one small number. As its fill value, that needs no chunk."""
    dtype = np.dtype(np.int8)
    description = _description(Grid((), ()), dtype, value, [_serializer(dtype)], attributes)
    return json.dumps(description, indent=2).encode()


def encode(array: Array, values: NDArray[Any]) -> memoryview:
    """The file of a chunk of numbers. The last chunk of a row is filled up to the full size."""
    values = np.ascontiguousarray(values, array.dtype)
    if missing := array.grid.chunk_size - len(values):
        values = np.pad(values, (0, missing), constant_values=_fill_value(array))
    return _compressed(array, values)


def encode_strings(array: Array, utf8: list[bytes]) -> tuple[memoryview, str]:
    """The file of a chunk of strings, and their `checksum`."""
    padded = np.full(array.grid.chunk_size, b"", object)
    padded[: len(utf8)] = utf8
    plain = VLenBytes().encode(padded)  # `VLenUTF8` has the same layout.
    return _compressed(array, plain), xxhash.xxh3_64_hexdigest(b"\0".join(utf8))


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


def decode_words(content: bytes, expected: str) -> bytes | None:
    """A compressed chunk of short strings as lines, in a quarter of the time that `decode` takes.

    None if that does not give the `expected` checksum: a string is empty, long or damaged.
    """
    try:
        plain = np.frombuffer(Blosc().decode(content).rstrip(b"\0"), np.uint8)[8:]
    except (RuntimeError, SystemError, ValueError, MemoryError):
        return None
    # A length below 256 is one byte and three zeros. Dropping each byte that precedes a zero leaves
    # the last of those zeros between two strings, just as the checksum has it.
    joined = plain[np.append(plain[1:] != 0, True)[: len(plain)]].tobytes()
    return joined.replace(b"\0", b"\n") if xxhash.xxh3_64_hexdigest(joined) == expected else None


def checksum(values: NDArray[Any]) -> str:
    """Of the flat values and not of their file, which varies with the compressor's version."""
    if values.dtype == object:
        return xxhash.xxh3_64_hexdigest("\0".join(values.tolist()).encode())
    return xxhash.xxh3_64_hexdigest(np.ascontiguousarray(values).view(np.uint8).data)


def _description(
    grid: Grid, dtype: np.dtype[Any], fill_value: Any, codecs: Any, attributes: Mapping[str, Any]
) -> dict[str, Any]:
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": grid.shape,
        "data_type": "string" if dtype.hasobject else dtype.name,
        "chunk_grid": _named("regular", chunk_shape=grid.chunk_shape),
        "chunk_key_encoding": _named("default", separator="."),
        "fill_value": fill_value,
        "codecs": codecs,
        "attributes": dict(attributes),
    }


def _named(name: str, **configuration: Any) -> dict[str, Any]:
    return {"name": name, "configuration": configuration}


def _serializer(dtype: np.dtype[Any]) -> dict[str, Any]:
    return _named("vlen-utf8") if dtype.hasobject else _named("bytes", endian="little")


def _fill_value(array: Array) -> Any:
    return {"O": "", "f": np.nan, "b": False}.get(array.dtype.kind, 0)


def _compression(array: Array) -> dict[str, Any]:
    """Blosc's settings, as Zarr's metadata spells them."""
    if array.dtype.hasobject:
        return {
            "cname": "zstd",
            "clevel": 1,
            "shuffle": "noshuffle",
            "blocksize": _TEXT_BLOCK_BYTES,
        }
    # Zstandard would save another fifth on numbers, at four times the time.
    shuffle = "shuffle" if array.is_shuffled else "noshuffle"
    return {"cname": "lz4", "clevel": 5, "shuffle": shuffle, "blocksize": 0}


def _compressed(array: Array, plain: Any) -> memoryview:
    if not array.is_compressed:
        return memoryview(plain).cast("B")
    settings = _compression(array)
    return memoryview(Blosc(**settings | {"shuffle": _SHUFFLES[settings["shuffle"]]}).encode(plain))
