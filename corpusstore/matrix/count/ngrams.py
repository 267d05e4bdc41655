"""A corpus of n-grams as a count reads it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.running_text import Map
from corpusstore.matrix.count.splits import Positions, Steps
from corpusstore.matrix.count.window import Ids, Values, Window
from corpusstore.matrix.count.words import Translation
from corpusstore.text.corpus import NO_WORD, Block, StoredCorpus

# For each pair: its split, target word, context column and weight.
Pairs = tuple[Positions, Ids, Positions, Values]


@dataclass(frozen=True)
class NgramSource:
    """The n-grams of some documents, each occurrence kept with the chance `share`.

    A word's frequency is its largest sum in any one column of any one order: its unigram count
    if that is there, and else the best lower bound. `column_index` numbers that column, so that the
    splits' frequencies add up. The last entry of both stands for positions without a word.
    """

    corpus: StoredCorpus
    documents: Steps
    seed: int
    share: float = 1.0
    translation: Translation = Translation()
    counted: Positions = field(default_factory=lambda: np.zeros(1, np.int64))
    column_index: NDArray[np.int16] = field(default_factory=lambda: np.zeros(1, np.int16))

    def tallied(self) -> Self:
        counted = np.zeros(self.corpus.vocabulary_size + 1, np.int64)
        column_index = np.full(len(counted), -1, np.int16)
        for order in self.orders:
            sums = np.zeros((order, len(counted)), np.int64)
            for words, counts, _ in (self.read(b) for b in self.blocks if b.order == order):
                for column in range(order):
                    np.add.at(sums[column], np.minimum(words[:, column], len(counted) - 1), counts)
            sums[1:, -1] = 0  # Short rows are padded.
            for column in range(order):
                column_index[sums[column] > counted] = order * order + column
                np.maximum(counted, sums[column], out=counted)
        return replace(self, counted=counted, column_index=column_index)

    @property
    def blocks(self) -> list[Block]:
        return self.corpus.blocks

    @cached_property
    def orders(self) -> list[int]:
        return sorted({block.order for block in self.blocks})

    @property
    def size(self) -> int:
        return int(self.counted.sum())

    @property
    def block_bytes(self) -> int:
        return max((each.stop - each.start) * (8 * each.order + 120) for each in self.blocks)

    def sampled(self, size: int) -> Self:
        if size >= self.size:
            return self
        # Each word keeps its column: the largest of several thinned ones would be too high.
        thinned = replace(self, share=size / self.size)
        counted = np.zeros_like(self.counted)
        for block in self.blocks:
            _, words, times = self.frequency_terms(*thinned.read(block))
            np.add.at(counted, np.minimum(words, len(counted) - 1), times)
        return replace(thinned, counted=counted)

    def frequencies(self, _: Map) -> Positions:
        return self.counted[:-1]

    def check(self, window: int) -> None:
        if window >= self.orders[-1]:
            cure = f"use --window {self.orders[-1] - 1} or less" if self.orders[-1] > 1 else ""
            raise SettingError(
                f"--window {window} needs {window + 1}-grams, and the longest here are "
                f"{self.orders[-1]}-grams; {cure or 'ingest files of a higher order'}."
            )

    def frequency_terms(
        self, words: Ids, counts: Positions, splits: Positions
    ) -> tuple[Positions, Ids, Positions]:
        """The splits, words and counts that make up the words' frequencies."""
        order = words.shape[1]
        is_chosen = self.column_index.take(words, mode="clip") == order * order + np.arange(order)
        rows, columns = np.nonzero(is_chosen)
        return splits[rows], words[rows, columns], counts[rows]

    def read(self, block: Block) -> tuple[Ids, Positions, Positions]:
        """The words, counts and splits of the rows that are counted."""
        words, counts, documents = self.corpus.ngrams(block)
        if self.share < 1:
            counts = np.random.default_rng([self.seed, block.start]).binomial(counts, self.share)
        splits = self.documents.at(documents)
        kept = np.flatnonzero((splits != LEFT_OUT) & (counts > 0))
        return words[kept], counts[kept], splits[kept]

    def _places(self, window: Window, order: int) -> list[tuple[int, int, Any]]:
        """The pairs of positions that n-grams of this order supply, with their weights."""
        weights, size = window.weights, window.settings.window
        if window.settings.ngram_scaling == "paper":
            pairs = combinations(range(order), 2)
            return [(i, j, weights[j - i] / (order - j + i)) for i, j in pairs if j - i <= size]
        # The shortest n-grams that span a distance have lost least to a frequency cut-off.
        shorter = max((each for each in self.orders if each < order), default=1)
        return [(0, d, weights[d]) for d in range(shorter, min(order - 1, size) + 1)]

    def pairs(
        self, window: Window, words: Ids, counts: Positions, splits: Positions
    ) -> Iterator[Pairs]:
        words = self.translation(words)
        for i, j, weight in self._places(window, words.shape[1]):
            known = np.flatnonzero((words[:, i] != NO_WORD) & (words[:, j] != NO_WORD))
            for is_right, (target, context) in enumerate([(j, i), (i, j)]):
                if window.reach[is_right]:
                    columns = words[known, context].astype(np.int64) * window.stride
                    columns += is_right * (window.stride - 1)
                    yield splits[known], words[known, target], columns, counts[known] * weight
