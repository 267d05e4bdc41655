"""The sizes of the matrices that an SVD stage solves, and the ranks that suit them."""

from typing import NamedTuple

import numpy as np

from corpusstore.matrix.counts import StoredMatrix
from corpusstore.settings import DEFAULT_RANK
from corpusstore.storage.kinds import CountsResult

Shape = tuple[int, int]

# Below so many tokens, further components add more noise than meaning; see docs/performance.md.
_RANK_BELOW = {1_000_000: 100, 5_000_000: 200, 20_000_000: 300}


class MatrixSize(NamedTuple):
    """How many rows and columns hold a count, and the most cells that there can be."""

    shape: Shape
    cells: int

    def beside(self, other: "MatrixSize") -> "MatrixSize":
        """With the columns of `other` added."""
        shape = max(self.shape[0], other.shape[0]), self.shape[1] + other.shape[1]
        return MatrixSize(shape, self.cells + other.cells)


def matrix_sizes(matrix: StoredMatrix, pooled: bool) -> list[MatrixSize]:
    """Of each split, or of their sum alone."""
    counts, sizes = matrix.result, []
    any_row, any_column = np.zeros(counts.targets, bool), np.zeros(counts.contexts, bool)
    for split in matrix.splits:
        rows, columns = (sums != 0 for sums in split.stored_sums)
        any_row |= rows
        any_column |= columns
        sizes.append(MatrixSize((int(rows.sum()), int(columns.sum())), split.cells))
    whole = MatrixSize((int(any_row.sum()), int(any_column.sum())), counts.cells)
    return [whole] if pooled else sizes


def usual_rank(counts: CountsResult, pooled: bool) -> int:
    """The rank that suits the text behind one matrix. Imported counts do not know their tokens.

    Separate splits all go by their mean size, since only equal ranks can be aligned.
    """
    if counts.tokens is None:
        return DEFAULT_RANK
    tokens = counts.tokens / (1 if pooled else len(counts.split))
    return next((rank for limit, rank in _RANK_BELOW.items() if tokens < limit), DEFAULT_RANK)
