"""How counts lie in a store's chunks, and which of those a reader needs."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from reference import cells, naive_counts, topical_text

import corpusstore as cs
from corpusstore.compute.run import Run
from corpusstore.matrix import counts as reading
from corpusstore.matrix import merged, writing
from corpusstore.matrix.merged import (
    MergedRows,
    PackedCells,
    Totals,
    UnpackedColumns,
    UnpackedCounts,
)
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.vector_sums import VectorSum
from corpusstore.settings import Resources
from corpusstore.storage import arrays, chunk_cache, stored_arrays
from corpusstore.storage.location import Location

TEXT = " / ".join(topical_text())


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(merged, "MAX_SPAN_CELLS", 170)
    monkeypatch.setattr(writing, "CELLS_IN_CHUNK", 100)
    monkeypatch.setattr(reading, "BLOCK_CELLS", 100)


def files_of(result):
    return [path for path in Path(result.location.folder, result.path).rglob("*") if path.is_file()]


def test_a_thousand_splits_take_no_more_files_than_two(count):
    two, thousand = (count(TEXT, splits=splits).result for splits in (2, 1000))
    assert 20 < len(files_of(thousand)) == len(files_of(two)) < 50


@pytest.fixture
def scaled_chunks(monkeypatch):
    """Chunks of the usual proportions, in which a kilobyte stands for a megabyte."""
    for module, name in (
        *((module, "CHUNK_BYTES") for module in (arrays, stored_arrays, writing)),
        (writing, "LARGE_CHUNK_BYTES"),
        (writing, "CELLS_IN_CHUNK"),
        (chunk_cache, "MAX_KEPT_BYTES"),
    ):
        monkeypatch.setattr(module, name, getattr(module, name) >> 10)


def test_vectors_of_small_splits_take_no_more_files_than_their_cells(count, scaled_chunks):
    # Split number n is one document of ten words that occur nowhere else.
    documents = [[f"w{n}x{i}" for i in range(10)] for n in range(120)]
    counts = count(" / ".join(map(" ".join, documents)), splits=120, window=9)
    result = counts.result
    dense = [array for array in result.variables.values() if len(array.shape) == 2]
    cell_files = len(result.indices.grid) + len(result.data.grid)
    assert sum(array.size * array.dtype.itemsize for array in dense) / arrays.CHUNK_BYTES > 120
    assert len(dense) == 7 and sum(len(array.grid) for array in dense) <= cell_files == 44

    targets = np.array(counts.targets)
    for part, words in zip(counts.parts(), documents, strict=True):
        assert np.array_equal(part.frequencies, np.isin(targets, words))
        assert np.array_equal(part.row_cells(np.arange(1200)), 9 * np.isin(targets, words))
    # This range crosses both the pieces that a reader keeps and the chunks.
    assert np.array_equal(result.frequency[3:70], [np.isin(targets, it) for it in documents[3:70]])
    stored = xr.open_zarr(result.location.folder / result.path, consolidated=False, chunks=None)
    assert stored.target_margin.sel(split="77", target=["w77x3", "w78x3"]).values.tolist() == [9, 0]


def test_vectors_of_full_splits_keep_small_chunks(count, scaled_chunks):
    text = " / ".join([" ".join(f"w{i}" for i in range(40))] * 120)
    indptr = count(text, splits=120, window=5).result.indptr
    assert len(indptr.grid) == 3  # It has 120 rows of 41 numbers of four bytes.


def test_narrow_vectors_of_many_splits_give_the_same_weights(count, monkeypatch):
    # Each split has each word 100 times, which fits a signed byte although 100 + 100 does not.
    wide = count("a b " * 300, splits=3)
    monkeypatch.setattr(writing, "MANY_SPLITS", 2)
    narrow = count("a b " * 300, splits=3, store="narrow")
    assert (wide.result.frequency.dtype, narrow.result.frequency.dtype) == (np.int64, np.int8)
    assert narrow.result.target_margin.dtype == np.int16
    assert narrow.margins.equals(wide.margins)
    assert narrow.margins.frequency.dtype == np.int64
    assert cells(cs.weight(narrow, "log-dice"), "1") == {("a", "b"): 15, ("b", "a"): 15}
    assert narrow.pool().margins.frequency.values.tolist() == [[300, 300]]


@pytest.mark.parametrize("others", [0, 1000])
@pytest.mark.parametrize("large", [255, 256, 70_000, 2**40 + 1])
def test_packed_counts_come_back_exactly_from_any_range(large, others):
    values = np.array([large, 3, *[1] * others, large])
    rows = SparseRows(0, np.array([0, len(values)]), np.arange(len(values)), values)
    with Run(Resources(quiet=True)) as run:
        counts = UnpackedCounts(PackedCells.put(rows, len(values), run.scratch), values.dtype)
        for span in slice(None), slice(1, None), slice(None, -1):
            assert counts[span].tolist() == values[span].tolist()
        if others:
            assert sum(each.nbytes for each in counts.inputs(0, len(values))) < 1.1 * len(values)


@pytest.mark.parametrize("width", [1 << 16, (1 << 16) + 1, 500_000])
def test_packed_columns_come_back_exactly_in_under_three_bytes_each(width):
    columns = np.append(np.arange(0, width - 1, 7), width - 1)
    rows = SparseRows(0, np.array([0, len(columns)]), columns, np.ones_like(columns))
    with Run(Resources(quiet=True)) as run:
        unpacked = UnpackedColumns(PackedCells.put(rows, width, run.scratch))
        for span in slice(None), slice(3, -2):
            assert unpacked[span].tolist() == columns[span].tolist()
        assert sum(each.nbytes for each in unpacked.inputs(0, 1)) < 3 * len(columns)


@pytest.mark.parametrize("splits", [2, 200])
def test_cells_are_numbered_beyond_2_to_the_31(splits):
    size, dtype = 2**31 - 5, np.dtype(np.int64)
    with Run(Resources(quiet=True)) as run:
        # Nothing is written to this array, so it takes no room.
        unread = run.scratch.allocate((size,), np.uint8)
        totals = Totals.zeros(1, 1, dtype)
        totals.row_cells[0] = size
        rows = MergedRows.put([PackedCells(0, 1, 1, unread, unread, None)], totals, run.scratch)
        split = writing.ScratchSplit("any", [rows], VectorSum.put(np.ones(1, dtype), run.scratch))
        contents = writing.counts_contents([split] * splits, writing.Axes(["a"], ["a"], dtype))
        assert contents["indptr"][-1].tolist() == [(splits - 1) * size, splits * size]


def test_blocks_cover_a_split_with_about_a_chunk_of_cells_each(count, small_chunks):
    counts = count(TEXT, splits=2)
    for part in counts.parts():
        matrix = counts.to_scipy(part.label)
        starts, stops, sizes = zip(*part.blocks, strict=True)
        assert (*starts, part.shape[0]) == (0, *stops)
        assert list(sizes) == np.diff(matrix.indptr[[0, *stops]]).tolist()
        assert len(sizes) > 3 and max(sizes) < 100 + part.shape[1]


def test_rows_are_read_from_their_own_chunks_only(count, small_chunks, monkeypatch):
    counts = count(TEXT)
    (part,), expected = counts.parts(), naive_counts([line.split() for line in topical_text()], 1)
    targets, words = np.array([part.shape[0] - 1, 0]), counts.targets
    paths, read = [], Location.read
    monkeypatch.setattr(Location, "read", lambda *args: (paths.append(args[1]), read(*args))[1])
    found = {
        (words[rows.start], words[column]): value
        for _, rows in part.counts_of(targets)
        for column, value in zip(rows.columns, rows.values, strict=True)
    }
    assert found == {cell: n for cell, n in expected.items() if cell[0] in (words[0], words[-1])}
    assert 2 <= sum("/data/" in path for path in paths) <= 3 < len(counts.result.data.grid)


def test_partial_counts_and_merged_cells_are_freed_as_they_are_used(
    count, small_chunks, monkeypatch
):
    held, begin, close = {}, Run.begin, Run.close

    def note(run, moment):
        held[moment] = run.scratch.arrays

    monkeypatch.setattr(Run, "begin", lambda run, *args: (note(run, args[0]), begin(run, *args)))
    monkeypatch.setattr(Run, "close", lambda run: (note(run, "end"), close(run)))
    monkeypatch.setattr("corpusstore.matrix.count.graphs._TASKS_FOR_WORKER", 1)
    monkeypatch.setattr("corpusstore.matrix.count.graphs._MAX_SPANS_IN_TASK", 1000)
    count(TEXT, workers=1)
    # Only the frequencies, the context margins and the totals remain, in two arrays each.
    assert held["Storing counts"] > 20 and held["end"] == 6
