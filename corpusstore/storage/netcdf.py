"""Writing a result into an HDF5 file, as a group of NetCDF-4.

It needs no draft, since the whole file is hidden until it is finished.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from corpusstore.errors import DamagedError
from corpusstore.storage import chunks, datasets, groups, manifests
from corpusstore.storage.arrays import Advance, Array
from corpusstore.storage.indexing import read_ahead
from corpusstore.storage.location import Location
from corpusstore.storage.results import Result
from corpusstore.storage.writing import array_record

# Enough to hide a server's latency, and few enough to need little memory.
_CHUNKS_AT_ONCE = 4
# NetCDF keeps a dimension without a coordinate as a dataset without values, under this label.
_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable.{:10}"


def store(location: Location, result: Result, corpus: str, path: str, advance: Advance) -> None:
    """Write the group at `path`, and the manifest."""
    archive, variables = location.archive, result.variables
    attributes = {name: _attribute(it) for name, it in groups.attributes_of(result, corpus).items()}
    dimensions = _dimensions(result)
    archive.reserve(len(str(attributes).encode()), nodes=2 + len(variables) + len(dimensions))
    group = archive.new_group(path)
    group.attrs.update(attributes)
    created = {name: datasets.create(group, name, array) for name, array in variables.items()}
    _label(group, result, dimensions)

    sizes: dict[str, list[int]] = {name: [] for name in variables}
    checksums: dict[str, list[str]] = {name: [] for name in variables}
    try:
        for name, number, chunk, checksum in _chunks(variables):
            archive.reserve(chunk.size)
            datasets.write(created[name], variables[name].grid, number, chunk)
            sizes[name].append(chunk.size)
            checksums[name].append(checksum)
            advance(chunk.size)
    except DamagedError:  # A migration goes on without this result.
        del group.file[path]
        raise
    records = {name: array_record(result, name, sizes[name], checksums[name]) for name in variables}
    manifests.create(location, result, path, records)


def own_paths(result: Result) -> Iterator[str]:
    """The groups, datasets and attributes that `store` wrote for this result."""
    yield from (result.path.partition("/")[0], result.path)
    for name in (*groups.attributes_of(result, ""), *result.variables, *_dimensions(result)):
        yield f"{result.path}/{name}"
    for name in result.variables:
        for attribute in (*result.declaration(name).attributes, datasets.BOOLEAN, datasets.ESCAPED):
            yield f"{result.path}/{name}/{attribute}"


def _dimensions(result: Result) -> dict[str, int]:
    return {
        dimension: length
        for name, array in result.variables.items()
        for dimension, length in zip(result.declaration(name).dimensions, array.shape, strict=True)
    }


def _label(group: Any, result: Result, dimensions: dict[str, int]) -> None:
    """Describe the variables, and name their dimensions by HDF5's dimension scales."""
    scales = {}
    for name, length in dimensions.items():
        if name in result.variables:
            scales[name] = group[name]
            scales[name].make_scale(name)
        else:
            scales[name] = group.create_dataset(name, [length], ">f4", maxshape=[length or None])
            scales[name].make_scale(_BARE_DIMENSION.format(length))
    for name in result.variables:
        dataset, declared = group[name], result.declaration(name)
        dataset.attrs.update(declared.attributes)
        for axis, dimension in enumerate(() if name in scales else declared.dimensions):
            dataset.dims[axis].attach_scale(scales[dimension])


def _attribute(value: Any) -> Any:
    """NetCDF's attributes hold numbers, text without NUL, or lists of one of those."""
    items = value if isinstance(value, list | tuple) else [value]
    if items and all(isinstance(it, str) and it.isprintable() for it in items):
        return value
    if items and all(isinstance(it, int | float) and abs(it) < 1 << 63 for it in items):
        return np.array(value, np.int8 if isinstance(value, bool) else None)
    return json.dumps(value)


def _chunks(variables: dict[str, Array]) -> Iterator[tuple[str, int, datasets.Chunk, str]]:
    """Each chunk with its checksum, in order. Threads work a few chunks ahead."""

    def prepare(name: str, number: int) -> tuple[str, int, datasets.Chunk, str]:
        array = variables[name]
        values = array.flat(*array.grid.span(number))
        return name, number, datasets.encode(array, values), chunks.checksum(values)

    every = ((name, i) for name, array in variables.items() for i in range(len(array.grid)))
    return read_ahead(lambda chunk: prepare(*chunk), every, _CHUNKS_AT_ONCE)
