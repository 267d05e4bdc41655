"""Finished rows of counts, as they wait in scratch space until all cells can be numbered.

Where a row's cells lie in the store depends on all earlier rows, so none is written at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numcodecs import Blosc
from numpy.typing import NDArray

from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.matrix.rows import SparseRows, narrowed
from corpusstore.matrix.vector_sums import VectorSum
from corpusstore.storage.arrays import Array, InScratch
from corpusstore.storage.grids import Span
from corpusstore.storage.indexing import equal_runs

# Rows are added up in spans that could hold this many cells. Most hold a quarter of that.
MAX_SPAN_CELLS = 1 << 21
_MAX_BYTE = 255
# A count that is listed apart costs eight more bytes, which pays while few cells have one.
_MAX_SHARE_LARGE = 1 / 8
# Compressing columns of four bytes takes less time than a disk needs for the bytes that it saves.
_WIDE_COLUMNS = Blosc("lz4", 5, Blosc.SHUFFLE)


def row_spans(max_cells: NDArray[Any]) -> list[Span]:
    """Spans of rows that are added up at once, from the most cells that each row can have."""
    costs = max_cells + 4
    return equal_runs((np.cumsum(costs) - costs) // MAX_SPAN_CELLS)


@dataclass(frozen=True, slots=True)
class PackedCells:
    """The cells of rows `start` to `stop`, usually in three bytes each.

    If some counts are listed in `large`, each beside its place, `values` is right only elsewhere.
    `columns` holds numbers of two bytes or, in a wider matrix, the bytes of compressed ones.
    """

    start: int
    stop: int
    max_value: float
    columns: ScratchArray
    values: ScratchArray
    large: ScratchArray | None

    @classmethod
    def put(cls, rows: SparseRows, width: int, scratch: Scratch) -> Self:
        """`rows` must have sorted columns, none of them twice."""
        columns = rows.columns.astype(np.uint16 if width <= 1 << 16 else np.uint32, copy=False)
        if columns.dtype == np.uint32 and len(columns):
            columns = np.frombuffer(_WIDE_COLUMNS.encode(np.ascontiguousarray(columns)), np.uint8)
        values, max_value, large = rows.values, rows.values.max(initial=0).item(), None
        if values.dtype.kind != "f":
            places = np.flatnonzero(values > _MAX_BYTE)
            if 0 < len(places) < _MAX_SHARE_LARGE * len(values):
                large = scratch.put(narrowed(np.column_stack([places, values[places]]), np.uint32))
                values = values.astype(np.uint8)
            else:
                values = narrowed(values, np.uint8, np.uint16, np.uint32)
        return cls(
            rows.start, rows.stop, max_value, scratch.put(columns), scratch.put(values), large
        )


class UnpackedColumns(Array):
    """The column numbers of `cells`."""

    def __init__(self, cells: PackedCells) -> None:
        super().__init__(cells.values.shape, np.uint32)
        self._columns = cells.columns

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        if self._columns.dtype != np.uint8:
            return self._columns.read(start, stop)
        return np.frombuffer(_WIDE_COLUMNS.decode(self._columns.read()), np.uint32)[start:stop]

    def inputs(self, start: int, stop: int) -> list[ScratchArray]:
        return [self._columns]


class UnpackedCounts(InScratch):
    """The counts of `cells`, as values of `dtype`."""

    def __init__(self, cells: PackedCells, dtype: np.dtype[Any]) -> None:
        super().__init__(cells.values)
        self.dtype, self._large = dtype, cells.large

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        counts = super().flat(start, stop).astype(self.dtype)
        if self._large is not None:
            places, large = self._large.read().T
            own = slice(*np.searchsorted(places, [start, stop]))
            counts[places[own] - start] = large[own]
        return counts

    def inputs(self, start: int, stop: int) -> list[ScratchArray]:
        return super().inputs(start, stop) + ([] if self._large is None else [self._large])


class Totals[T](NamedTuple):
    """Vectors over a whole split: each row's number of cells, its sum over all words, its sum over
    the stored cells, and each column's sum over those."""

    row_cells: T
    target: T
    matrix_target: T
    matrix_context: T

    @staticmethod
    def spans(targets: int, columns: int) -> "Totals[Span]":
        """Where each vector lies, when they are put end to end."""
        return Totals(*pairwise([0, targets, 2 * targets, 3 * targets, 3 * targets + columns]))

    @staticmethod
    def zeros(targets: int, columns: int, dtype: np.dtype[Any]) -> "Totals[NDArray[Any]]":
        spans = Totals.spans(targets, columns)
        return Totals(*(np.zeros(stop - start, dtype) for start, stop in spans))


@dataclass(frozen=True, slots=True)
class MergedRows:
    """Some spans of one split's rows, and what they add to its `Totals`.

    The totals are kept as one vector, since each of thousands of splits pays for every array.
    """

    cells: list[PackedCells]
    totals: VectorSum

    @classmethod
    def put(
        cls, cells: Sequence[PackedCells], totals: Totals[NDArray[Any]], scratch: Scratch
    ) -> Self:
        return cls(list(cells), VectorSum.put(np.concatenate(totals), scratch))
