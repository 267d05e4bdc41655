"""Weighted rows as vectors, without an SVD. They stay sparse."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.rows import SparseRows
from corpusstore.storage.indexing import each_once
from corpusstore.vectors.space import Dense, Numbers, Scores, Space, batches

# Probes that meet a block together, as dense columns.
PROBES = 64
# The most cells that are made dense together, and about the most that are held as sparse rows.
DENSE_CELLS = 1 << 22
SPARSE_CELLS = 1 << 20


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

    def rows(self, targets: Numbers) -> SparseRows:
        """A row for each target, with sorted columns. That of a missing word is empty."""
        cells = [(np.empty(0, np.intp), np.empty(0))] * len(targets)
        for places, found in self._by_block(targets):
            rows = (targets[places] - found.start).tolist()
            for i, row in zip(places.tolist(), rows, strict=True):
                span = slice(*found.indptr[row : row + 2])
                cells[i] = found.columns[span], found.values[span]
        columns, values = zip((np.empty(0, np.intp), np.empty(0)), *cells, strict=True)
        indptr = np.cumsum([len(each) for each in columns])
        return SparseRows(0, indptr, np.concatenate(columns), np.concatenate(values))

    def unit_rows(self, targets: Numbers) -> SparseRows:
        """Like `rows`, each at length 1."""
        rows = self.rows(targets)
        return SparseRows(0, rows.indptr, rows.columns, rows.values / rows.by_cell(_lengths(rows)))

    def vectors(self, targets: Numbers) -> Dense:
        rows = self.rows(targets)
        vectors = np.zeros((len(targets), self.dims))
        vectors[rows.by_cell(np.arange(len(targets))), rows.columns] = rows.values
        vectors[np.diff(rows.indptr) == 0] = np.nan
        return vectors

    def blocks(self) -> Iterator[tuple[Numbers, Dense]]:
        every = np.flatnonzero(self.frequent_enough)
        for some in batches(len(every), max(DENSE_CELLS // self.dims, 1)):
            vectors = self.vectors(every[some])
            present = np.isfinite(vectors[:, 0])
            yield every[some][present], vectors[present]

    def present(self, targets: Numbers) -> NDArray[np.bool_]:
        return self._sizes(targets) > 0

    def cosines(self, first: Numbers, second: Numbers) -> Dense:
        # Words go into groups of bounded size, of which two are read at a time.
        distinct, places = np.unique(np.append(first, second), return_inverse=True)
        groups = (np.cumsum(self._sizes(distinct)) // SPARSE_CELLS)[places].reshape(2, -1)
        meetings = groups.min(axis=0) * (groups.max(initial=0) + 1) + groups.max(axis=0)
        cosines = np.empty(len(first))
        for meeting in each_once(meetings):
            own = meetings == meeting
            cosines[own] = self._cosines_of_few(first[own], second[own])
        return cosines

    def _cosines_of_few(self, first: Numbers, second: Numbers) -> Dense:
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
        is_used = np.zeros(self.dims, bool)
        for _, rows in self._by_block(targets):
            is_used[rows.columns] = True
        used, gram = np.flatnonzero(is_used), np.zeros((len(targets), len(targets)))
        # The rows are read again for each range of columns, as all of them may not fit in memory.
        for some in batches(len(used), max(DENSE_CELLS // max(len(targets), 1), 1)):
            columns = used[some]
            dense = np.zeros((len(targets), len(columns)))
            for places, rows in self._by_block(targets, range(columns[0], columns[-1] + 1)):
                cells = np.searchsorted(columns, rows.columns)
                for i, row in zip(places, targets[places] - rows.start, strict=True):
                    span = slice(*rows.indptr[row : row + 2])
                    dense[i, cells[span]] = rows.values[span]
            gram += dense @ dense.T
        lengths = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), np.nan))
        gram /= lengths
        gram /= lengths[:, None]
        return np.clip(gram, -1, 1, out=gram)

    def scan(self, terms: Numbers, signs: Dense) -> Iterator[Scores]:
        parts = [self.unit_rows(each) for each in terms.T]
        sums = [sign * part.to_scipy(self.dims) for sign, part in zip(signs, parts, strict=True)]
        probes = sum(sums[1:], sums[0])
        sizes = np.sqrt(probes.power(2).sum(axis=1))
        whole = np.all([np.diff(part.indptr) > 0 for part in parts], axis=0)
        sizes[~whole | (sizes == 0)] = np.nan
        _keep_freed_memory()
        for block in self.matrix.blocks if whole.any() else ():
            rows = self._weigh(self.matrix.counts(block))
            lengths = _lengths(rows)
            present = np.flatnonzero(self.frequent_enough[rows.start : rows.stop] & (lengths > 0))
            matrix = rows.to_scipy(self.dims)
            for some in batches(len(terms), PROBES):
                products = (matrix @ probes[some].T.toarray("C"))[present].T
                yield some, rows.start + present, products / lengths[present] / sizes[some, None]

    def _by_block(
        self, targets: Numbers, columns: range | None = None
    ) -> Iterator[tuple[Numbers, SparseRows]]:
        """The places in `targets` of each block's words, and its rows with only theirs filled."""
        known = np.flatnonzero((targets >= 0) & self.frequent_enough[targets])
        for own, counts in self.matrix.counts_of(targets[known]):
            wanted = np.zeros(self.matrix.shape[0], bool)
            wanted[targets[known[own]]] = True
            kept = counts.by_cell(wanted)
            if columns is not None:
                kept &= (columns.start <= counts.columns) & (counts.columns < columns.stop)
            yield known[own], self._weigh(counts.where(kept))

    def _sizes(self, targets: Numbers) -> Numbers:
        """The cells in each target's weighted row."""
        sizes = np.zeros(len(targets), np.intp)
        for places, rows in self._by_block(targets):
            sizes[places] = np.diff(rows.indptr)[targets[places] - rows.start]
        return sizes

    def _weigh(self, counts: SparseRows) -> SparseRows:
        rows = self.matrix.weigh(counts)
        if self.dims < self.matrix.shape[1]:
            rows = rows.where(rows.columns < self.dims)
        return SparseRows(
            rows.start, rows.indptr, rows.columns, np.asarray(rows.values, np.float64)
        )


def _keep_freed_memory() -> None:
    """Without this, a scan takes a third longer, since each block is weighted in fresh pages.

    glibc gives freed memory back to the system once that exceeds twice the largest array freed so
    far, if that was under 32 MB. This one is never touched, so it takes no memory.
    """
    np.empty(30_000_000, np.uint8)


def _lengths(rows: SparseRows) -> Dense:
    return np.sqrt(rows.sums(np.square(rows.values)))
