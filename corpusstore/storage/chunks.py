"""The bytes of a Zarr array's files, made with the codecs that Zarr itself uses.

Writing through Zarr would make a large count 7% slower, and importing it would add half to the
time of a short command. It also reads a missing chunk as zeros. Tests check that Zarr reads this
metadata and these chunks.
"""

import json
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from corpusstore.storage import compressors
from corpusstore.storage.arrays import Array
from corpusstore.storage.grids import Grid


def chunk_name(grid: Grid, number: int) -> str:
    return ".".join(["c", *map(str, grid.position(number))])


def metadata_file(array: Array, dimensions: Sequence[str], attributes: Mapping[str, Any]) -> bytes:
    codecs = [_serializer(array.dtype)]
    if array.is_compressed:
        codecs.append(_named(array.compressor, **compressors.configuration(array)))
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
    # The layout of `vlen-utf8` is the number of strings, and then each with its length before it.
    # Importing numcodecs for that would add a tenth to the time of storing scores.
    size = array.grid.chunk_size
    lengths = np.fromiter(map(len, utf8), "<u4", len(utf8)).view("V4").tolist()
    pairs = chain.from_iterable(zip(lengths, utf8, strict=True))
    plain = b"".join([size.to_bytes(4, "little"), *pairs, bytes(4 * (size - len(utf8)))])
    return _compressed(array, plain), xxhash.xxh3_64_hexdigest(b"\0".join(utf8))


def decode(content: bytes, size: int, dtype: np.dtype[Any], compressor: str | None) -> NDArray[Any]:
    """The `size` values in a chunk's file. Raises `ValueError` if it cannot hold those."""
    if dtype.hasobject:
        from numcodecs import VLenUTF8

        return VLenUTF8().decode(_plain_strings(content, size, compressor))
    if compressor is None:
        return np.frombuffer(content, dtype, size)
    values = np.empty(size, dtype)
    compressors.decompress(compressor, content, values)
    return values


def decode_words(content: bytes, size: int, compressor: str | None, expected: str) -> bytes | None:
    """A chunk of short strings with NUL between them, in a quarter of the time that `decode` takes.

    None if that does not give the `expected` checksum: a string is empty, long or damaged.
    """
    plain = np.frombuffer(_plain_strings(content, size, compressor).rstrip(b"\0"), np.uint8)[8:]
    # A length below 256 is one byte and three zeros. Dropping each byte that precedes a zero leaves
    # the last of those zeros between two strings, just as the checksum has it.
    joined = plain[np.append(plain[1:] != 0, True)[: len(plain)]].tobytes()
    return joined if xxhash.xxh3_64_hexdigest(joined) == expected else None


def _plain_strings(content: bytes, size: int, compressor: str | None) -> bytes:
    plain = content if compressor is None else compressors.decompress(compressor, content)
    # A damaged count could ask for more memory than there is.
    if int.from_bytes(plain[:4], "little") != size:
        raise ValueError
    return plain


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


def _compressed(array: Array, plain: Any) -> memoryview:
    content = compressors.compress(array, plain) if array.is_compressed else plain
    return memoryview(content).cast("B")
