"""Consecutive rows of a sparse matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.storage.indexing import equal_runs


@dataclass(frozen=True)
class SparseRows:
    """Rows from number `start` on, in CSR form."""

    start: int
    indptr: NDArray[Any]
    columns: NDArray[Any]
    values: NDArray[Any]

    @property
    def stop(self) -> int:
        return self.start + len(self.indptr) - 1

    def by_cell(self, by_row: NDArray[Any]) -> NDArray[Any]:
        """For each cell, its row's entry in a vector over the whole matrix."""
        return np.repeat(by_row[self.start : self.stop], np.diff(self.indptr))

    def between(self, start: int, stop: int) -> "SparseRows":
        """Rows `start` to `stop` of the matrix, without copying their cells."""
        indptr = self.indptr[start - self.start : stop - self.start + 1]
        cells = slice(indptr[0], indptr[-1])
        return SparseRows(start, indptr - indptr[0], self.columns[cells], self.values[cells])

    def pieces(self, cells: int) -> list["SparseRows"]:
        """These rows in order. A piece has at most so many `cells` before its last row."""
        runs = equal_runs(self.indptr[:-1] // cells)
        return [self.between(self.start + start, self.start + stop) for start, stop in runs]

    def where(self, keep: NDArray[np.bool_]) -> "SparseRows":
        """Only the cells that `keep` marks."""
        kept = np.flatnonzero(keep)
        indptr = np.searchsorted(kept, self.indptr)
        return SparseRows(self.start, indptr, self.columns[kept], self.values[kept])

    def to_scipy(self, width: int) -> Any:
        """As a `csr_array` of so many columns."""
        from scipy.sparse import csr_array

        # SciPy would widen all the columns to the type of `indptr`.
        indptr = narrowed(self.indptr, np.int32)
        return csr_array((self.values, self.columns, indptr), (self.stop - self.start, width))

    def sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """Each row's sum of `values`, which has an entry for each cell."""
        sums = np.zeros(len(self.indptr) - 1, values.dtype)
        filled = np.diff(self.indptr) > 0
        sums[filled] = np.add.reduceat(values, self.indptr[:-1][filled])
        return sums


def narrowed(values: NDArray[Any], *types: type[np.integer[Any]]) -> NDArray[Any]:
    """Whole numbers in the first of `types` that holds them all, if any does."""
    if values.dtype.kind == "f":
        return values
    return values.astype(narrowest(values.max(initial=0), types, values.dtype), copy=False)


def narrowest(
    largest: float, types: Sequence[type[np.integer[Any]]], otherwise: DTypeLike
) -> np.dtype[Any]:
    """The first of `types` that holds whole numbers up to `largest`, if any does."""
    return np.dtype(next((each for each in types if largest <= np.iinfo(each).max), otherwise))
