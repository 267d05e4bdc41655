"""Reading stored counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.rows import Rows
from corpusstore.matrix.weights import Margins, WeightSettings, weigh
from corpusstore.settings import NONE
from corpusstore.storage.blocks import Block, by_block
from corpusstore.storage.results import Result


def cells_in(block: Block) -> int:
    return block["arrays"]["data"]["shape"][0]


@dataclass(frozen=True)
class SplitMatrix:
    """One split's matrix, weighted as its row blocks are read."""

    result: Result
    layout: dict[str, Any]
    weighting: WeightSettings

    @property
    def label(self) -> str:
        return self.layout["label"]

    @property
    def blocks(self) -> list[Block]:
        return self.layout["rows"]

    @property
    def shape(self) -> tuple[int, int]:
        return self.result.facts["targets"], self.result.facts["contexts"]

    def vector(self, name: str) -> NDArray[Any]:
        """One of the arrays stored beside the matrix, such as `frequency`."""
        return self.result.read(self.layout["margins"], name)

    @cached_property
    def tokens(self) -> int | None:
        """The tokens among which `frequencies` were counted, or None for imported counts."""
        if "kept" in self.layout or "subsample" not in self.result.settings:
            return self.layout.get("kept", self.layout.get("tokens"))
        # Release 0.3.0 did not record what subsampling left. Words that are no targets are
        # taken to have as many pairs for each token as the targets have.
        rarer = self.vector("rarer_context") @ self.vector("rarer_context_words")
        pairs, of_targets = self.vector("context").sum() + rarer, self.vector("target").sum()
        return round(int(self.frequencies.sum()) * float(pairs / of_targets if of_targets else 1))

    @cached_property
    def _word_frequencies(self) -> NDArray[np.int64]:
        return self.vector("frequency")

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        """Of each target, within this split."""
        return self._word_frequencies[: self.shape[0]]

    @cached_property
    def context_frequencies(self) -> NDArray[np.int64]:
        """Of each column's word, within this split."""
        if "context_frequency" in self.layout["margins"]["arrays"]:
            return self.vector("context_frequency")
        return np.repeat(self._word_frequencies, self.sides)[: self.shape[1]]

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
        rarer = self.vector("rarer_context"), self.vector("rarer_context_words")
        return Margins.of(
            self.vector("target"), self.vector("context"), frequencies, smoothing, rarer
        )

    def _matrix_sums(self) -> tuple[NDArray[Any], NDArray[Any]]:
        if not self._prunes:
            return self.vector("matrix_target"), self.vector("matrix_context")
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
        found = (np.unique(self.result.read(b, "data"), return_counts=True) for b in self.blocks)
        counts, cells = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(-counts)
        reached = np.cumsum(counts[order].astype(np.float64) * cells[order])
        if not len(reached):
            return 0
        # Sums of fractional weights that differ only by rounding stay together.
        wanted = self.weighting.cutoff * reached[-1] * (1 - 1e-12)
        return float(counts[order][np.searchsorted(reached, wanted)]) * (1 - 1e-12)

    def _pruned(self, counts: Rows) -> Rows:
        if not self._prunes:
            return counts
        return counts.where(
            self.kept_contexts[counts.columns] & (counts.values >= self.least_count)
        )

    def counts(self, block: Block) -> Rows:
        names = "indptr", "indices", "data"
        return Rows(block["start"], *(self.result.read(block, name) for name in names))

    def weigh(self, counts: Rows) -> Rows:
        if self.weighting.measure == "count":
            return self._pruned(counts)
        return weigh(self._pruned(counts), self.margins, self.weighting)

    def weighted(self, block: Block) -> Rows:
        return self.weigh(self.counts(block))

    def dense(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.float64]:
        """Those cells, reading only the blocks that hold `rows`."""
        distinct, places = np.unique(columns, return_inverse=True)
        # Columns that are not wanted all land in one more, which is left out at the end.
        place_of = np.full(self.shape[1], len(distinct))
        place_of[distinct] = np.arange(len(distinct))
        cells = np.zeros((len(rows), len(distinct) + 1))
        for block, own in by_block(self.blocks, rows):
            found = self.weigh(self.counts(block).between(rows[own].min(), rows[own].max() + 1))
            for i in own.tolist():
                span = slice(*found.indptr[rows[i] - found.start :][:2])
                cells[i, place_of[found.columns[span]]] = found.values[span]
        return cells.take(places, axis=1)


@dataclass(frozen=True)
class StoredMatrix:
    """Stored counts, and the weighting under which they are read."""

    result: Result
    weighting: WeightSettings

    @property
    def splits(self) -> Iterator[SplitMatrix]:
        """One at a time, so that their margins need not all be kept in memory."""
        for layout in self.result.layout["splits"]:
            yield SplitMatrix(self.result, layout, self.weighting)
