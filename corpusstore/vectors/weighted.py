"""Weighted rows as vectors, without an SVD. They stay sparse."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.rows import Rows
from corpusstore.storage.blocks import by_block
from corpusstore.vectors.space import Dense, Numbers, Scores, Space, batches

# Probes that meet a block together, as dense columns.
PROBES = 64
# Columns of a few rows that are made dense together.
COLUMNS = 2048


class WeightedRows(Space):
    """One split's rows, cut to the `contexts` commonest context words that are not stopped.

    Columns keep their numbers in the matrix, so `dims` counts stopped ones too, which are empty.
    """

    def __init__(self, matrix: SplitMatrix, contexts: int | None = None) -> None:
        self.matrix, self.result, self.label = matrix, matrix.result, matrix.label
        self.dims = matrix.shape[1]
        if contexts is not None:
            if contexts > (stored := matrix.kept_words):
                raise SettingError(
                    f"This view needs {contexts:,} contexts, and {stored:,} are stored; "
                    "lower --dims, or count with more --contexts and add that here too."
                )
            self.dims = int(np.flatnonzero(matrix.kept_contexts)[contexts * matrix.sides - 1]) + 1

    @property
    def frequencies(self) -> NDArray[np.int64]:
        return self.matrix.frequencies

    def rows(self, targets: Numbers) -> Rows:
        """A row for each target, with sorted columns. That of a missing word is empty."""
        cells = [(np.empty(0, np.intp), np.empty(0))] * len(targets)
        known = np.flatnonzero((targets >= 0) & self.frequent_enough[targets])
        for block, own in by_block(self.matrix.blocks, targets[known]):
            wanted = np.zeros(self.matrix.shape[0], bool)
            wanted[numbers := targets[known[own]]] = True
            counts = self.matrix.counts(block).between(numbers.min(), numbers.max() + 1)
            found = self._weigh(counts.where(counts.by_cell(wanted)))
            for i, row in zip(known[own].tolist(), (numbers - found.start).tolist(), strict=True):
                span = slice(*found.indptr[row : row + 2])
                cells[i] = found.columns[span], found.values[span]
        columns, values = zip((np.empty(0, np.intp), np.empty(0)), *cells, strict=True)
        indptr = np.cumsum([len(each) for each in columns])
        return Rows(0, indptr, np.concatenate(columns), np.concatenate(values))

    def unit_rows(self, targets: Numbers) -> Rows:
        """Like `rows`, each at length 1."""
        rows = self.rows(targets)
        return Rows(0, rows.indptr, rows.columns, rows.values / rows.by_cell(_lengths(rows)))

    def vectors(self, targets: Numbers) -> Dense:
        rows = self.rows(targets)
        vectors = np.zeros((len(targets), self.dims))
        vectors[rows.by_cell(np.arange(len(targets))), rows.columns] = rows.values
        vectors[np.diff(rows.indptr) == 0] = np.nan
        return vectors

    def blocks(self) -> Iterator[tuple[Numbers, Dense]]:
        every = np.flatnonzero(self.frequent_enough)
        for some in batches(len(every), max((1 << 22) // self.dims, 1)):
            vectors = self.vectors(every[some])
            present = np.isfinite(vectors[:, 0])
            yield every[some][present], vectors[present]

    def present(self, targets: Numbers) -> NDArray[np.bool_]:
        return np.diff(self.rows(targets).indptr) > 0

    def cosines(self, first: Numbers, second: Numbers) -> Dense:
        distinct, places = np.unique(np.append(first, second), return_inverse=True)
        rows = self.unit_rows(distinct)
        cells = [(rows.columns[a:b], rows.values[a:b]) for a, b in pairwise(rows.indptr.tolist())]
        ones, others = places.reshape(2, -1)
        cosines, filled = np.full(len(first), np.nan), np.diff(rows.indptr) > 0
        pairs = np.flatnonzero(filled[ones] & filled[others])
        # Each first word is spread out once, for all its partners.
        spread, held = np.zeros(self.dims), -1
        for pair in pairs[np.argsort(ones[pairs])].tolist():
            if ones[pair] != held:
                spread[cells[held][0]] = 0
                held = ones[pair]
                spread[cells[held][0]] = cells[held][1]
            columns, values = cells[others[pair]]
            cosines[pair] = spread[columns] @ values
        return np.clip(cosines, -1, 1)

    def cosine_matrix(self, targets: Numbers) -> Dense:
        rows = self.unit_rows(targets)
        used, columns = np.unique(rows.columns, return_inverse=True)
        owners = rows.by_cell(np.arange(len(targets)))
        cosines = np.zeros((len(targets), len(targets)))
        for start in range(0, len(used), COLUMNS):
            cells = np.flatnonzero((start <= columns) & (columns < start + COLUMNS))
            dense = np.zeros((len(targets), COLUMNS))
            dense[owners[cells], columns[cells] - start] = rows.values[cells]
            cosines += dense @ dense.T
        filled = np.diff(rows.indptr) > 0
        return np.where(np.outer(filled, filled), np.clip(cosines, -1, 1), np.nan)

    def scan(self, terms: Numbers, signs: Dense) -> Iterator[Scores]:
        parts = [self.unit_rows(each) for each in terms.T]
        sums = [sign * part.to_scipy(self.dims) for sign, part in zip(signs, parts, strict=True)]
        probes = sum(sums[1:], sums[0])
        sizes = np.sqrt(probes.power(2).sum(axis=1))
        whole = np.all([np.diff(part.indptr) > 0 for part in parts], axis=0)
        sizes[~whole | (sizes == 0)] = np.nan
        for block in self.matrix.blocks if whole.any() else ():
            rows = self._weigh(self.matrix.counts(block))
            lengths = _lengths(rows)
            present = np.flatnonzero(self.frequent_enough[rows.start : rows.stop] & (lengths > 0))
            matrix = rows.to_scipy(self.dims)
            for some in batches(len(terms), PROBES):
                products = (matrix @ probes[some].T.toarray("C"))[present].T
                yield some, rows.start + present, products / lengths[present] / sizes[some, None]

    def _weigh(self, counts: Rows) -> Rows:
        rows = self.matrix.weigh(counts)
        if self.dims < self.matrix.shape[1]:
            rows = rows.where(rows.columns < self.dims)
        return Rows(rows.start, rows.indptr, rows.columns, np.asarray(rows.values, np.float64))


def _lengths(rows: Rows) -> Dense:
    return np.sqrt(rows.sums(np.square(rows.values)))
