"""The sizes of the matrices that an SVD stage solves, and the ranks that suit them."""

from typing import NamedTuple

import numpy as np

from corpusstore.matrix.counts import StoredMatrix
from corpusstore.settings import DEFAULT_RANK
from corpusstore.svd.plan import Shape


class MatrixSize(NamedTuple):
    """How many rows and columns hold a count, the most cells that there can be, and the tokens
    that were counted, which imports do not know."""

    shape: Shape
    cells: int
    tokens: int | None


def matrix_sizes(matrix: StoredMatrix, pooled: bool) -> list[MatrixSize]:
    """Of each split, or of their sum alone."""
    counts, sizes = matrix.result, []
    any_row, any_column = np.zeros(counts.targets, bool), np.zeros(counts.contexts, bool)
    for split in matrix.splits:
        rows, columns = (sums != 0 for sums in split.stored_sums)
        any_row |= rows
        any_column |= columns
        tokens = None if counts.split_tokens is None else int(counts.split_tokens[split.number])
        sizes.append(MatrixSize((int(rows.sum()), int(columns.sum())), split.cells, tokens))
    if not pooled:
        return sizes
    return [MatrixSize((int(any_row.sum()), int(any_column.sum())), counts.cells, counts.tokens)]


def usual_rank(tokens: int | None) -> int:
    return DEFAULT_RANK


def default_rank(size: MatrixSize) -> int:
    # At full rank and low power, all words would come out orthogonal.
    return min(usual_rank(size.tokens), max(min(size.shape) // 2, 1))
