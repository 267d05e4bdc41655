"""Arrays give what NumPy gives, however they are put together and cut into chunks."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st

from corpusstore.storage import chunks
from corpusstore.storage.arrays import InMemory, Joined, Spread, Stacked
from corpusstore.storage.grids import Grid

SHAPES = st.lists(st.integers(0, 7), min_size=1, max_size=3).map(tuple)


@given(SHAPES, st.integers(1, 100))
def test_chunks_are_consecutive_ranges_that_cover_the_array(shape, chunk_size):
    values, grid = np.arange(np.prod(shape)).reshape(shape), Grid.of(shape, chunk_size)
    assert grid.chunk_size <= chunk_size
    found = []
    for number in range(len(grid)):
        own = values[grid.selection(number)].ravel().tolist()
        assert own == list(range(*grid.span(number)))
        assert all(grid.holding(value, value + 1) == range(number, number + 1) for value in own)
        found += own
    assert found == values.ravel().tolist()


@given(SHAPES.filter(all), st.data())
def test_joined_parts_are_indexed_like_the_whole(shape, data):
    values = np.arange(np.prod(shape)).reshape(shape)
    cuts = sorted(data.draw(st.lists(st.integers(0, values.size), max_size=5)))
    parts = [InMemory(values.ravel()[a:b]) for a, b in pairwise([0, *cuts, values.size])]
    axes = data.draw(st.integers(0, len(shape) - 1))
    numbers = [data.draw(st.integers(-length, length - 1)) for length in shape[:axes]]
    ends = st.none() | st.integers(-8, 8)
    index = (*numbers, slice(data.draw(ends), data.draw(ends)))
    np.testing.assert_array_equal(Joined(parts, shape)[index], values[index], strict=True)


def test_stacked_rows_are_computed_only_when_they_are_read():
    asked = []
    array = Stacked((1000, 2), np.int64, lambda row: asked.append(row) or [row, -row])
    assert (array.flat(7, 10).tolist(), asked) == ([-3, 4, -4], [3, 4])


def test_spread_rows_leave_nan_elsewhere():
    array = Spread((3, 2), InMemory(np.array([[1.0], [2.0]])), InMemory(np.array([0, 2])))
    np.testing.assert_array_equal(array[:], [[1, np.nan], [np.nan, np.nan], [2, np.nan]])
    np.testing.assert_array_equal(array[2], [2, np.nan])


@pytest.mark.parametrize("is_compressed", [True, False])
def test_zarr_reads_the_strings_that_are_encoded_without_it(is_compressed):
    strings = ["naïve", "", "中文\n\1", "😀", "last"]
    array = Joined([InMemory(strings)], chunk_size=3, is_compressed=is_compressed)
    Path("zarr.json").write_bytes(chunks.metadata_file(array, ["word"], {}))
    for number in range(len(array.grid)):
        content, checksum = chunks.encode_strings(array, array.utf8(*array.grid.span(number)))
        assert checksum == chunks.checksum(array.flat(*array.grid.span(number)))
        Path(chunks.chunk_name(array.grid, number)).write_bytes(content)
    assert zarr.open_array(".", mode="r")[:].tolist() == strings


@pytest.mark.parametrize("is_compressed", [True, False])
@pytest.mark.parametrize("shape", [(1000,), (3, 700), (2, 50, 9)])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float32", "float64"])
def test_zarr_would_write_the_same_files(dtype, shape, is_compressed):
    values = np.random.default_rng(0).integers(0, 4, shape).astype(dtype)
    array = Joined([InMemory(values)], shape, chunk_size=333, is_compressed=is_compressed)
    array.compressor = "blosc"
    dimensions = ["split", "target", "component"][: len(shape)]
    Path("zarr.json").write_bytes(chunks.metadata_file(array, dimensions, {"unit": "é"}))
    theirs = zarr.open_array(".", mode="r+").with_config({"write_empty_chunks": True})
    assert (theirs.dtype, theirs.shape, dict(theirs.attrs)) == (dtype, shape, {"unit": "é"})
    assert list(theirs.metadata.dimension_names) == dimensions
    theirs[:] = values
    for number in range(len(array.grid)):
        ours = chunks.encode(array, array.flat(*array.grid.span(number)))
        assert Path(chunks.chunk_name(array.grid, number)).read_bytes() == ours


@pytest.mark.parametrize(("size", "compressor"), [(1000, "zstd"), (600_000, "blosc")])
def test_zarr_reads_numbers_under_the_compressor_that_suits_their_size(size, compressor):
    values = np.random.default_rng(0).integers(0, 300, size)
    array = Joined([InMemory(values)], chunk_size=size // 3)
    metadata = chunks.metadata_file(array, ["cell"], {})
    assert json.loads(metadata)["codecs"][-1]["name"] == compressor
    Path("zarr.json").write_bytes(metadata)
    for number in range(len(array.grid)):
        content = chunks.encode(array, array.flat(*array.grid.span(number)))
        Path(chunks.chunk_name(array.grid, number)).write_bytes(content)
        decoded = chunks.decode(bytes(content), size // 3, array.dtype, compressor)
        assert decoded[0] == values[number * (size // 3)]
        with pytest.raises(ValueError):
            chunks.decode(bytes(content)[:8], size // 3, array.dtype, compressor)
    np.testing.assert_array_equal(zarr.open_array(".", mode="r")[:], values)


def test_zarr_reads_a_scalar_that_has_no_chunk():
    Path("zarr.json").write_bytes(chunks.scalar_file(2, {"unit": "none"}))
    scalar = zarr.open_array(".", mode="r")
    assert (scalar[()], dict(scalar.attrs)) == (2, {"unit": "none"})
