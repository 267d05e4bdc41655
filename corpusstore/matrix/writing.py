"""From splits in scratch space to the variables of stored counts, for counting, pooling and import.

Each variable is computed a chunk at a time, as it is written.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.matrix.merged import (
    MergedRows,
    PackedCells,
    Totals,
    UnpackedColumns,
    UnpackedCounts,
)
from corpusstore.matrix.rows import narrowest
from corpusstore.matrix.vector_sums import VectorSum
from corpusstore.storage.arrays import (
    CHUNK_BYTES,
    Array,
    Computed,
    InMemory,
    Joined,
    Stacked,
)
from corpusstore.storage.grids import Span
from corpusstore.storage.indexing import ranges_holding
from corpusstore.storage.kinds.counts import CELLS_IN_CHUNK
from corpusstore.storage.kinds.matrices import MANY_SPLITS
from corpusstore.storage.writing import WRITE_TASK_BYTES

# For vectors that are nearly all zeros. A query decodes a chunk of each of up to five, so larger
# ones would make it slow.
LARGE_CHUNK_BYTES = 4 * CHUNK_BYTES
_SIGNED_TYPES = np.int8, np.int16, np.int32
# Bytes for each row and column, while one split's vector is added up.
_PER_LABEL = 32

# Gives the vector of the split with that number.
OfSplit = Callable[[int], NDArray[Any]]


@dataclass(frozen=True, slots=True)
class ScratchSplit:
    """One split's finished counts. Imported ones lack `tokens` and `frequencies`.

    `context_margins` has a single term, and goes on beyond the last column to the rarer words.
    """

    label: str
    rows: list[MergedRows]
    context_margins: VectorSum
    tokens: int | None = None
    frequencies: VectorSum | None = None


@dataclass(frozen=True)
class Axes:
    """What all splits share: their labels, the `dtype` of their sums, and the number of columns
    that the `rarer` words would have.

    `word_numbers` has the place of each row's word in a split's frequencies, and of each column's.
    """

    targets: Sequence[str]
    contexts: Sequence[str]
    dtype: np.dtype[Any]
    rarer: int = 0
    word_numbers: tuple[NDArray[Any], NDArray[Any]] | None = None


def write_task_bytes(splits: int, labels: int, max_cells: int) -> int:
    """What a task needs to write one chunk, if each split has so many rows and columns in all."""
    filled = min(8 * max(splits * labels, max_cells) / CHUNK_BYTES, 1)
    # A large chunk may need a padded copy, but its file is small.
    large = 2 * min(8 * splits * labels, LARGE_CHUNK_BYTES) if splits > MANY_SPLITS else 0
    return max(int(filled * WRITE_TASK_BYTES), large) + _PER_LABEL * labels


def counts_contents(splits: Sequence[ScratchSplit], axes: Axes) -> dict[str, Any]:
    """The variables and facts of a `CountsResult` that follow from its splits, by keyword."""
    by_split = [_cells_in_order(split) for split in splits]
    sizes = (sum(len(each.values) for each in cells) for cells in by_split)
    firsts = list(accumulate(sizes, initial=0))
    cells = [each for own in by_split for each in own]
    targets, columns = len(axes.targets), len(axes.contexts)
    spans, vectors = Totals.spans(targets, columns), _Vectors(splits, axes)
    data_type = axes.dtype
    if data_type.kind != "f":
        data_type = narrowest(max(each.max_value for each in cells), [np.int32], np.int64)

    def stacked(length: int, row: OfSplit, dtype: DTypeLike = axes.dtype) -> Array:
        # Small splits have small counts, so in a narrow type several times as many share a file.
        if len(splits) > MANY_SPLITS and np.dtype(dtype).kind != "f":
            largest = max(row(i).max() for i in range(len(splits)))
            dtype = narrowest(largest, _SIGNED_TYPES, np.int64)
        return Stacked((len(splits), length), dtype, row)

    def joined(parts: list[Array], dtype: DTypeLike) -> Array:
        return Joined(parts, dtype=dtype, chunk_size=CELLS_IN_CHUNK)

    dense = {
        "indptr": stacked(targets + 1, partial(vectors.indptr, spans.row_cells, firsts), np.int64),
        "frequency": stacked(targets, partial(vectors.frequencies, 0), np.int64),
        "context_frequency": stacked(columns, partial(vectors.frequencies, 1), np.int64),
        "target_margin": stacked(targets, partial(vectors.total, spans.target)),
        "context_margin": stacked(columns, vectors.context_margins),
        "matrix_target_margin": stacked(targets, partial(vectors.total, spans.matrix_target)),
        "matrix_context_margin": stacked(columns, partial(vectors.total, spans.matrix_context)),
    }
    if len(splits) > MANY_SPLITS:
        _fit_chunks(list(dense.values()), firsts[-1])
    contents = {
        "split": InMemory([split.label for split in splits]),
        "target": InMemory(axes.targets),
        "context": InMemory(axes.contexts),
        "indices": joined([UnpackedColumns(each) for each in cells], np.int32),
        "data": joined([UnpackedCounts(each, data_type) for each in cells], data_type),
        **dense,
        "targets": targets,
        "contexts": columns,
        "cells": firsts[-1],
    }
    indptr, margins, words = _ragged(len(splits), vectors.histogram, axes.dtype, np.int64)
    contents |= {"rarer_indptr": indptr, "rarer_margin": margins, "rarer_words": words}
    if splits[0].tokens is not None:
        tokens = np.array([split.tokens for split in splits], np.int64)
        contents |= {"split_tokens": InMemory(tokens), "tokens": int(tokens.sum())}
        if len(splits) > 1:
            indptr, rarer, margins = _ragged(len(splits), vectors.rarer, np.uint32, axes.dtype)
            contents |= {
                "pooling_indptr": indptr,
                "pooling_column": rarer,
                "pooling_margin": margins,
            }
    return contents


@dataclass(frozen=True)
class _Vectors:
    """Each method gives a vector of the split with that `number`."""

    splits: Sequence[ScratchSplit]
    axes: Axes

    def total(self, span: Span, number: int) -> NDArray[Any]:
        """One of its `Totals`."""
        terms = [term for rows in self.splits[number].rows for term in rows.totals.terms]
        return VectorSum(terms).total(span[1] - span[0], self.axes.dtype, span[0])

    def indptr(self, span: Span, firsts: Sequence[int], number: int) -> NDArray[np.int64]:
        return np.cumsum(np.append(firsts[number], self.total(span, number)), dtype=np.int64)

    def frequencies(self, axis: int, number: int) -> NDArray[np.int64]:
        frequencies, axes = self.splits[number].frequencies, self.axes
        if frequencies is None or axes.word_numbers is None:
            return np.full(len((axes.targets, axes.contexts)[axis]), -1)
        words = axes.word_numbers[axis]
        return frequencies.total(int(words[-1]) + 1, np.int64).take(words)

    def context_margins(self, number: int) -> NDArray[Any]:
        return self.splits[number].context_margins.total(len(self.axes.contexts), self.axes.dtype)

    def rarer(self, number: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The columns beyond the last context that have a margin, and those margins."""
        return self.splits[number].context_margins.entries(len(self.axes.contexts))

    def histogram(self, number: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The distinct margins of those columns, 0 among them, and how many columns have each."""
        margins, words = np.unique(self.rarer(number)[1], return_counts=True)
        absent = self.axes.rarer - words.sum()
        return (np.append(0, margins), np.append(absent, words)) if absent else (margins, words)


def _fit_chunks(dense: Sequence[Array], cells: int) -> None:
    """Give the splits' vectors large chunks, if they would take more files than the cells do."""
    files = sum(array.size * array.dtype.itemsize for array in dense) / CHUNK_BYTES
    if files > 2 * cells / CELLS_IN_CHUNK:  # Cells lie in `indices` and in `data`.
        for array in dense:
            array.chunk_size = LARGE_CHUNK_BYTES // array.dtype.itemsize


def _cells_in_order(split: ScratchSplit) -> list[PackedCells]:
    return sorted((each for rows in split.rows for each in rows.cells), key=attrgetter("start"))


def _ragged(
    splits: int, vectors: Callable[[int], Sequence[NDArray[Any]]], *dtypes: DTypeLike
) -> list[Array]:
    """Each split has some `vectors` of one length. This returns where each split's entries start,
    and then for each of the vectors, those of all splits end to end."""
    starts = list(accumulate((len(vectors(i)[0]) for i in range(splits)), initial=0))

    def read(which: int, start: int, stop: int) -> NDArray[Any]:
        own = ranges_holding(starts, start, stop)
        return np.concatenate(
            [vectors(i)[which][max(start - starts[i], 0) : stop - starts[i]].copy() for i in own]
        )

    joined = (Computed(starts[-1:], dtype, partial(read, i)) for i, dtype in enumerate(dtypes))
    return [InMemory(np.array(starts, np.int64)), *joined]
