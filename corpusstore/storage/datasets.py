"""The chunks of HDF5 datasets. They are made and decoded here, outside h5py's one lock."""

import json
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.arrays import Array
from corpusstore.storage.grids import Grid

# ISA-L is five times as fast as the zlib within HDF5.
try:
    from isal import isal_zlib as zlib
except ImportError:  # It has no wheel for Windows on ARM.
    import zlib  # type: ignore[no-redef]

DecompressionError: Any = zlib.error
# NetCDF has no booleans, so xarray keeps them as bytes with the attribute `dtype`.
# HDF5 ends a string at NUL, so such a string is written as a mark, given by `json`, and its JSON.
BOOLEAN, ESCAPED = "dtype", "json"
_MARK = "\uffff"
# Every reader of HDF5 has these two.
_SHUFFLE, _DEFLATE = h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE
# What HDF5 spends on each string, beyond its bytes.
_STRING_OVERHEAD = 48


@dataclass(frozen=True)
class Chunk:
    """`content` is the bytes that HDF5 stores, or strings, which it must store itself."""

    content: bytes | memoryview | NDArray[Any]
    size: int
    is_escaped: bool = False


def create(group: Any, name: str, array: Array) -> Any:
    """A dataset with the chunks of `array`, which are yet to be written."""
    is_text, is_boolean = array.dtype == object, array.dtype == bool
    filters = {"shuffle": array.is_shuffled, "compression": 1}
    dataset = group.create_dataset(
        name,
        array.shape,
        h5py.string_dtype() if is_text else np.int8 if is_boolean else array.dtype,
        chunks=array.grid.chunk_shape,
        maxshape=[length or None for length in array.shape],  # An empty dimension is unlimited.
        **(filters if array.is_compressed and not is_text else {}),
    )
    if is_boolean:
        dataset.attrs[BOOLEAN] = "bool"
    return dataset


def encode(array: Array, values: NDArray[Any]) -> Chunk:
    """The chunk of `array` that holds these flat values."""
    if values.dtype == object:
        text = "".join(values)
        if is_escaped := _needs_escape(text):
            escaped = [_MARK + json.dumps(it) if _needs_escape(it) else it for it in values]
            values, text = np.array(escaped, object), "".join(escaped)
        return Chunk(values, len(text.encode()) + _STRING_OVERHEAD * len(values), is_escaped)
    if missing := array.grid.chunk_size - len(values):
        values = np.pad(values, (0, missing))
    plain = np.ascontiguousarray(values).view(np.uint8)
    if not array.is_compressed:
        return Chunk(plain.data, len(plain))
    if array.is_shuffled:
        plain = np.ascontiguousarray(plain.reshape(-1, values.itemsize).T)
    content = zlib.compress(plain.data, 1)
    return Chunk(content, len(content))


def write(dataset: Any, grid: Grid, number: int, chunk: Chunk) -> None:
    selection = grid.selection(number)
    if isinstance(chunk.content, np.ndarray):
        dataset[selection] = chunk.content.reshape([each.stop - each.start for each in selection])
    else:
        dataset.id.write_direct_chunk([each.start for each in selection], chunk.content)
    if chunk.is_escaped:
        dataset.attrs[ESCAPED] = _MARK


def read(dataset: Any, grid: Grid, number: int) -> NDArray[Any]:
    """A chunk's flat values."""
    if dataset.dtype == object:
        return np.array(_strings(dataset, grid.selection(number)), object)
    values = _numbers(dataset, grid, number)
    return values.view(bool) if values.dtype == np.int8 and BOOLEAN in dataset.attrs else values


def _needs_escape(text: str) -> bool:
    return "\0" in text or _MARK in text


def _strings(dataset: Any, selection: tuple[slice, ...]) -> list[str]:
    texts = list(map(bytes.decode, dataset[selection].reshape(-1).tolist()))
    if (mark := dataset.attrs.get(ESCAPED)) is None:
        return texts
    mark = mark if isinstance(mark, str) else ""  # A bare flag says that all of them are JSON.
    return [json.loads(it.removeprefix(mark)) if it.startswith(mark) else it for it in texts]


def _numbers(dataset: Any, grid: Grid, number: int) -> NDArray[Any]:
    """The reverse of `encode`. What is plain, or was repacked by another tool, is left to HDF5."""
    pipeline = dataset.id.get_create_plist()
    filters = [pipeline.get_filter(i)[0] for i in range(pipeline.get_nfilters())]
    selection = grid.selection(number)
    if dataset.chunks == grid.chunk_shape and filters in ([_DEFLATE], [_SHUFFLE, _DEFLATE]):
        skipped, chunk = dataset.id.read_direct_chunk([each.start for each in selection])
        if not skipped:
            values = np.empty(grid.chunk_size, dataset.dtype)
            planes = zlib.decompressobj().decompress(chunk, values.nbytes)
            width = values.itemsize if _SHUFFLE in filters else 1
            places = values.view(np.uint8).reshape(-1, width).T
            for i, plane in enumerate(np.frombuffer(planes, np.uint8).reshape(places.shape)):
                places[i] = plane  # One copy of all would run along the short axis.
            start, stop = grid.span(number)
            return values[: stop - start]
    return dataset[selection].reshape(-1)
