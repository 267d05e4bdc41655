"""Dot products between a task's words, as running sums over components or contexts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from corpusstore.svd.factors import LEAST_SHARE
from corpusstore.tasks.task import Values, lengths_from
from corpusstore.vectors.space import Numbers, Space
from corpusstore.vectors.view import SplitVectors
from corpusstore.vectors.weighted import WeightedRows

# Columns that are added at once.
SLAB = 256
# A sparse product is faster than a dense one if it takes less than this share of its terms.
_SPARSE = 0.03
# Adding a dense product to the sums takes as long as multiplying so many more columns.
_ADDING = 64
# Below this share of known words, picking them out saves more time than it takes.
_FEW_KNOWN = 0.6


@dataclass(frozen=True)
class WordRows:
    """Chosen words' rows of U with `values` for s, or their sparse weighted rows with None.

    A missing word's row is 0. So is, in a view, one of which U·S holds less than its `floor`.
    """

    rows: Any
    values: Values | None
    floors: Values
    # Columns to a dimension: contexts that are counted on each side have two.
    sides: int = 1

    @classmethod
    def of(cls, space: Space, targets: Numbers) -> Self:
        """`space` holds all columns, at power 0."""
        floors = np.zeros(len(targets))
        if isinstance(space, WeightedRows):
            from scipy.sparse import csr_array

            # Stopped contexts are no dimensions, so the others close up.
            rows, places = space.rows(targets), np.cumsum(space.matrix.kept_contexts[: space.dims])
            cells = rows.values, (places - 1).astype(np.int32)[rows.columns], rows.indptr
            return cls(
                csr_array(cells, (len(targets), places[-1])), None, floors, space.matrix.sides
            )
        assert isinstance(space, SplitVectors)
        factors, u = space.factors, space.vectors(targets)
        present = np.isfinite(u[:, :1]).any(axis=1)
        u[~present] = 0
        floors[present] = LEAST_SHARE * factors.norms[targets[present]]
        return cls(u, factors.values, floors)

    def take(self, places: Numbers) -> Self:
        rows = self.rows[places]
        rows = rows.tocsc() if self.values is None else rows
        return replace(self, rows=rows, floors=self.floors[places])

    def running_products(
        self, pairs: Numbers | None, power: float, drop: int, stops: Sequence[int]
    ) -> Iterator[tuple[Values, Values]]:
        """The products and the lengths, over the dimensions from `drop` to each rising stop.

        The products are of all words, or of the first word in each row of `pairs` with its others.
        Each drop has sums of its own: subtracting the leading components would cancel most digits.
        """
        count = len(self.floors)
        dots = np.zeros((count, count) if pairs is None else pairs[:, 1:].shape)
        sums = self._sparse_sums if self.values is None else partial(self._dense_sums, power)
        for squares in sums(dots, pairs, [drop, *(stop * self.sides for stop in stops)]):
            yield dots, lengths_from(squares)

    def _dense_sums(
        self, power: float, dots: Values, pairs: Numbers | None, edges: Sequence[int]
    ) -> Iterator[Values]:
        """Add to `dots` the columns from each edge to the next, and yield the squared lengths."""
        assert self.values is not None
        squares, captured = np.zeros((2, len(self.floors)))
        known = np.flatnonzero(self.rows.any(axis=1))
        # Small samples lack most of a task's words, whose products need not be made.
        is_few = pairs is None and len(known) < _FEW_KNOWN * len(squares)
        words, cells = (known, np.ix_(known, known)) if is_few else (slice(None), slice(None))
        for start, stop in pairwise(edges):
            for columns in _slabs(start, stop):
                slab = self.rows[words, columns]
                captured[words] += np.square(slab) @ np.square(self.values[columns])
                slab = slab * self.values[columns] ** power
                squares[words] += np.vecdot(slab, slab)
                dots[cells] += _products(slab, pairs)
            yield squares * (captured >= np.square(self.floors))

    def _sparse_sums(
        self, dots: Values, pairs: Numbers | None, edges: Sequence[int]
    ) -> Iterator[Values]:
        """As `_dense_sums`, for weighted rows."""
        from corpusstore.tasks.sparse_products import add_all_products, add_item_products

        rows, count = self.rows, len(self.floors)
        squares = np.zeros(count)
        if pairs is not None:
            order = np.argsort(pairs[:, 0])
            starts = np.searchsorted(pairs[order, 0], np.arange(count + 1))
        for start, stop in pairwise(edges):
            for columns in _slabs(start, min(stop, rows.shape[1])):
                indptr = rows.indptr[columns.start : columns.stop + 1]
                cells = slice(indptr[0], indptr[-1])
                squares += np.bincount(rows.indices[cells], np.square(rows.data[cells]), count)
                if pairs is not None:
                    add_item_products(indptr, rows.indices, rows.data, pairs, order, starts, dots)
                elif _is_sparse(indptr, count):
                    add_all_products(indptr, rows.indices, rows.data, dots)
                else:
                    dots += _products(rows[:, columns].toarray(), None)
            yield squares


def rank_of(space: Space) -> int:
    """The most that a view of this whole space can have for dims."""
    return space.matrix.kept_words if isinstance(space, WeightedRows) else space.dims


def bytes_per_word(space: Space, targets: Numbers) -> int:
    """What the rows of `targets` take on average."""
    if not isinstance(space, WeightedRows):
        return 8 * space.dims
    cells = space.matrix.row_cells(targets[targets >= 0]).sum()
    return int(16 * cells / len(targets))


def _slabs(start: int, stop: int) -> Iterator[slice]:
    return (slice(first, min(first + SLAB, stop)) for first in range(start, stop, SLAB))


def _is_sparse(indptr: Numbers, words: int) -> bool:
    """Whether the products of all words over these columns are best found cell by cell."""
    terms = np.square(np.diff(indptr), dtype=np.float64).sum()
    return bool(terms <= _SPARSE * words**2 * (len(indptr) + _ADDING))


def _products(slab: Values, pairs: Numbers | None) -> Values:
    if pairs is None:
        return slab @ slab.T
    first = slab[pairs[:, 0]]
    return np.column_stack([np.vecdot(first, slab[others]) for others in pairs.T[1:]])
