"""Reading stored counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.weights import Margins, WeightSettings, weigh
from corpusstore.settings import NONE
from corpusstore.storage.indexing import by_value, equal_runs
from corpusstore.storage.kinds.counts import CELLS_IN_CHUNK, CountsResult

# A block has about one chunk of cells, so that reading it decodes little else.
BLOCK_CELLS = CELLS_IN_CHUNK
# A measure's intermediate arrays for so many cells stay in the cache, and reuse the same memory.
PIECE_CELLS = 1 << 16


class RowBlock(NamedTuple):
    """Rows `start` to `stop` of a split, which hold so many `cells`."""

    start: int
    stop: int
    cells: int


def row_blocks(indptr: NDArray[np.int64]) -> list[RowBlock]:
    """A block has at most `BLOCK_CELLS` cells before its last row."""
    spans = equal_runs((indptr[:-1] - indptr[0]) // BLOCK_CELLS)
    return [RowBlock(start, stop, int(indptr[stop] - indptr[start])) for start, stop in spans]


@dataclass(frozen=True)
class SplitMatrix:
    """One split's matrix, weighted as its rows are read."""

    result: CountsResult
    number: int
    weighting: WeightSettings

    @property
    def label(self) -> str:
        return self.result.split_labels[self.number]

    @property
    def shape(self) -> tuple[int, int]:
        return self.result.targets, self.result.contexts

    @property
    def cells(self) -> int:
        return int(self.result.indptr[self.number, -1] - self.result.indptr[self.number, 0])

    @cached_property
    def blocks(self) -> list[RowBlock]:
        return row_blocks(self._indptr(0, self.shape[0]))

    @cached_property
    def tokens(self) -> int | None:
        """The tokens among which `frequencies` were counted, or None for imported counts."""
        result = self.result
        if result.kept_tokens is not None:
            return int(result.kept_tokens[self.number])
        if "subsample" not in result.settings:
            return None if result.split_tokens is None else int(result.split_tokens[self.number])
        # Release 0.3.0 did not record what subsampling left. Words that are no targets are
        # taken to have as many pairs for each token as the targets have.
        pairs = result.context_margin[self.number].sum() + np.dot(*self._rarer_margins())
        of_targets = result.target_margin[self.number].sum()
        return round(int(self.frequencies.sum()) * float(pairs / of_targets if of_targets else 1))

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        """Of each target, within this split."""
        return widened(self.result.frequency[self.number])

    @cached_property
    def context_frequencies(self) -> NDArray[np.int64]:
        """Of each column's word, within this split."""
        return widened(self.result.context_frequency[self.number])

    @property
    def sides(self) -> int:
        """Columns for each context word."""
        return 2 if self.result.settings.get("side") == "separate" else 1

    @cached_property
    def margins(self) -> Margins:
        frequencies, smoothing = (
            (self.frequencies, self.context_frequencies),
            self.weighting.smoothing,
        )
        if self.weighting.margins == "matrix":
            return Margins.of(*self._matrix_sums(), frequencies, smoothing)
        targets, contexts = self.result.target_margin, self.result.context_margin
        rarer = self._rarer_margins()
        return Margins.of(
            targets[self.number], contexts[self.number], frequencies, smoothing, rarer
        )

    def _rarer_margins(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The margins of words that are no contexts, and how many words have each."""
        own = slice(*self.result.rarer_indptr[self.number : self.number + 2].tolist())
        return self.result.rarer_margin[own], self.result.rarer_words[own]

    @property
    def stored_sums(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The sums of the rows and of the columns, before any cell is pruned."""
        rows, columns = self.result.matrix_target_margin, self.result.matrix_context_margin
        return widened(rows[self.number]), widened(columns[self.number])

    def _matrix_sums(self) -> tuple[NDArray[Any], NDArray[Any]]:
        if not self._prunes:
            return self.stored_sums
        target, context = np.zeros(self.shape[0]), np.zeros(self.shape[1])
        for rows in map(self._pruned, map(self.counts, self.blocks)):
            target[rows.start : rows.stop] = rows.sums(rows.values.astype(np.float64))
            context += np.bincount(rows.columns, rows.values, len(context))
        return target, context

    @property
    def _prunes(self) -> bool:
        weighting = self.weighting
        return (
            weighting.cutoff < 1 or weighting.drop_contexts > 0 or weighting.stop_contexts != NONE
        )

    @cached_property
    def kept_contexts(self) -> NDArray[np.bool_]:
        """The columns that --drop-contexts and --stop-contexts leave."""
        sides = self.sides
        kept = np.arange(self.shape[1]) >= sides * self.weighting.drop_contexts
        if (listed := self.weighting.words("stop_contexts")) is not None:
            labels = Labels(self.result)
            stopped = set(labels.as_targets(listed))
            words = (each.rpartition(":")[0] if sides == 2 else each for each in labels.contexts)
            is_stopped = np.fromiter(map(stopped.__contains__, words), bool)
            if not is_stopped.any():
                raise SettingError("No word of the --stop-contexts list is a context; check it.")
            kept &= ~is_stopped
        return kept

    @property
    def kept_words(self) -> int:
        """How many context words those columns stand for."""
        return int(self.kept_contexts.sum()) // self.sides

    @cached_property
    def least_count(self) -> float:
        """The highest bound on a cell's count that keeps the share --cutoff of the total."""
        if self.weighting.cutoff == 1:
            return 0
        starts = (int(self.result.indptr[self.number, block.start]) for block in self.blocks)
        found = (
            np.unique(self.result.data[start : start + block.cells], return_counts=True)
            for start, block in zip(starts, self.blocks, strict=True)
        )
        counts, cells = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(-counts)
        reached = np.cumsum(counts[order].astype(np.float64) * cells[order])
        if not len(reached):
            return 0
        # Sums of fractional weights that differ only by rounding stay together.
        wanted = self.weighting.cutoff * reached[-1] * (1 - 1e-12)
        return float(counts[order][np.searchsorted(reached, wanted)]) * (1 - 1e-12)

    def _pruned(self, counts: SparseRows) -> SparseRows:
        if not self._prunes:
            return counts
        return counts.where(
            self.kept_contexts[counts.columns] & (counts.values >= self.least_count)
        )

    def counts(self, block: RowBlock) -> SparseRows:
        return self.counts_between(block.start, block.stop)

    def counts_between(self, start: int, stop: int) -> SparseRows:
        return self._rows(start, self._indptr(start, stop))

    def counts_of(self, targets: NDArray[np.intp]) -> Iterator[tuple[NDArray[np.intp], SparseRows]]:
        """The rows of `targets`, in groups of about a block. Only their chunks are read.

        Each group has its places in `targets`, and all rows from its lowest to its highest.
        """
        if not len(targets):
            return
        first = int(targets.min())
        indptr = self._indptr(first, int(targets.max()) + 1)
        for _, places in by_value(indptr[targets - first] // BLOCK_CELLS):
            low, high = int(targets[places].min()), int(targets[places].max())
            yield places, self._rows(low, indptr[low - first : high - first + 2])

    def row_cells(self, targets: NDArray[np.intp]) -> NDArray[np.int64]:
        """How many cells are stored in each of these rows."""
        return np.diff(self._indptr(0, self.shape[0]))[targets]

    def _indptr(self, start: int, stop: int) -> NDArray[np.int64]:
        return widened(self.result.indptr[self.number, start : stop + 1])

    def _rows(self, start: int, indptr: NDArray[np.int64]) -> SparseRows:
        cells = slice(int(indptr[0]), int(indptr[-1]))
        columns, values = self.result.indices[cells], self.result.data[cells]
        return SparseRows(start, indptr - indptr[0], columns, values)

    def margins_of(self, counts: SparseRows, margin: float, frequency: int) -> Margins:
        """Those for a single row that is not stored, whose sum over all words is `margin`."""
        if self.weighting.margins == "matrix":
            margin = self._pruned(counts).values.sum()
        frequencies = np.array([frequency]), self.context_frequencies
        return replace(self.margins, targets=np.array([float(margin)]), frequencies=frequencies)

    def weigh(self, counts: SparseRows, margins: Margins | None = None) -> SparseRows:
        if self.weighting.measure == "count":
            return self._pruned(counts)
        return weigh(self._pruned(counts), margins or self.margins, self.weighting)

    def weighted(self, block: RowBlock) -> SparseRows:
        return self.weigh(self.counts(block))

    def weighted_pieces(self, block: RowBlock) -> Iterator[SparseRows]:
        """A few rows at a time, which is faster than the whole block at once."""
        return map(self.weigh, self.counts(block).pieces(PIECE_CELLS))

    def dense(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.float64]:
        """Those cells, reading only the chunks that hold `rows`."""
        distinct, places = np.unique(columns, return_inverse=True)
        # Columns that are not wanted all land in one more, which is left out at the end.
        place_of = np.full(self.shape[1], len(distinct))
        place_of[distinct] = np.arange(len(distinct))
        cells = np.zeros((len(rows), len(distinct) + 1))
        for own, counts in self.counts_of(rows):
            found = self.weigh(counts)
            for i in own.tolist():
                span = slice(*found.indptr[rows[i] - found.start :][:2])
                cells[i, place_of[found.columns[span]]] = found.values[span]
        return cells.take(places, axis=1)


@dataclass(frozen=True)
class StoredMatrix:
    """Stored counts, and the weighting under which they are read."""

    result: CountsResult
    weighting: WeightSettings

    def split(self, number: int) -> SplitMatrix:
        return SplitMatrix(self.result, number, self.weighting)

    @property
    def splits(self) -> Iterator[SplitMatrix]:
        """One at a time, so that their margins need not all be kept in memory."""
        return map(self.split, range(len(self.result.split)))


def widened(values: NDArray[Any]) -> NDArray[Any]:
    """Many splits are stored in narrow types, in which arithmetic could overflow."""
    return values.astype(np.promote_types(values.dtype, np.int64), copy=False)
