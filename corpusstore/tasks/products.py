"""Dot products between a task's words, as running sums over components or contexts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from corpusstore.svd.factors import LEAST_SHARE
from corpusstore.tasks.task import Values
from corpusstore.vectors.space import Numbers, Space
from corpusstore.vectors.view import SplitVectors
from corpusstore.vectors.weighted import WeightedRows

# Columns that are added at once.
SLAB = 256
# Below this share of filled cells, a sparse product is faster than a dense one.
_SPARSE = 0.03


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
        squares, captured, start = np.zeros(count), np.zeros(count), drop
        for stop in stops:
            while start < stop * self.sides:
                # Rarer contexts are emptier, so their slabs can be wider.
                width = SLAB if self.values is not None else max(SLAB, start // 4)
                columns = slice(start, start := min(start + width, stop * self.sides))
                slab = self.rows[:, columns]
                if self.values is not None:
                    captured += np.square(slab) @ np.square(self.values[columns])
                    slab = slab * self.values[columns] ** power
                for part in _dense_where_faster(slab, pairs):
                    squares += _row_products(part, part)
                    dots += _products(part, pairs)
            present = (squares > 0) & (captured >= np.square(self.floors))
            yield dots, np.sqrt(np.where(present, squares, np.nan))


def rank_of(space: Space) -> int:
    """The most that a view of this whole space can have for dims."""
    return space.matrix.kept_words if isinstance(space, WeightedRows) else space.dims


def bytes_per_word(space: Space, targets: Numbers) -> int:
    """What the rows of `targets` take on average."""
    if not isinstance(space, WeightedRows):
        return 8 * space.dims
    cells = space.matrix.row_cells(targets[targets >= 0]).sum()
    return int(16 * cells / len(targets))


def _dense_where_faster(slab: Any, pairs: Numbers | None) -> Iterator[Any]:
    if isinstance(slab, np.ndarray):
        yield slab
    elif pairs is not None or slab.nnz < _SPARSE * np.prod(slab.shape):
        yield slab.tocsr()
    else:
        yield from (
            slab[:, first : first + SLAB].toarray() for first in range(0, slab.shape[1], SLAB)
        )


def _row_products(first: Any, second: Any) -> Values:
    if isinstance(first, np.ndarray):
        return np.einsum("ij,ij->i", first, second)
    return first.multiply(second).sum(axis=1)


def _products(slab: Any, pairs: Numbers | None) -> Values:
    if pairs is None:
        gram = slab @ slab.T
        return gram if isinstance(gram, np.ndarray) else gram.toarray()
    first = slab[pairs[:, 0]]
    return np.column_stack([_row_products(first, slab[others]) for others in pairs.T[1:]])
