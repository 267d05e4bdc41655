"""The row that a pattern would have in stored counts, had they counted it as one word."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.count.occurrences import Finder
from corpusstore.matrix.count.running_text import TextSource
from corpusstore.matrix.count.sources import Scope, select
from corpusstore.matrix.count.splits import Positions
from corpusstore.matrix.count.window import Values
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.origins import as_counted
from corpusstore.matrix.rows import SparseRows
from corpusstore.search.patterns import parse_patterns
from corpusstore.search.regrouping import Regrouping
from corpusstore.search.selected import SelectedText
from corpusstore.search.syntax import has_operator
from corpusstore.text.corpus import NO_WORD


class PatternRow(NamedTuple):
    """One split's counts, their sum over all words, and the pattern's frequency there."""

    counts: SparseRows
    margin: float
    frequency: int


class PatternCounts(NamedTuple):
    """The rising `cells` are `split * width + column`. Those from `columns` on are rarer words."""

    cells: Positions
    values: Values
    frequencies: Positions
    columns: int
    width: int

    def row(self, split: int) -> PatternRow:
        first = split * self.width
        start, middle, stop = np.searchsorted(
            self.cells, [first, first + self.columns, first + self.width]
        )
        own = self.cells[start:middle] - first, self.values[start:middle]
        counts = SparseRows(0, np.array([0, middle - start]), *own)
        return PatternRow(counts, self.values[start:stop].sum(), int(self.frequencies[split]))


class PatternCounter:
    """Reads the text as the counts with these `labels` read it.

    `grouping` may hold a `split_by` and a `where`, which then divide the hits into other `splits`.
    """

    def __init__(self, labels: Labels, **grouping: str) -> None:
        corpora, settings = as_counted(labels.result)
        self._form = labels.form
        self._scope = Scope.of(*select(corpora, settings, map), settings, map, labels.form)
        self._finder = Finder(self._scope, settings, labels.form)
        self._regrouping = Regrouping(corpora, self._scope.splits, **grouping) if grouping else None
        self.splits = (self._regrouping or self._scope).splits

    def count(self, text: str) -> PatternCounts:
        """A hit's window lies before its first token and after its last."""
        window = self._scope.words.window
        cells, values = np.empty(0, np.int64), np.empty(0, window.dtype)
        frequencies = np.zeros(len(self.splits), np.int64)
        for source in self._finder.sources:
            for starts, stops, splits in self._hits(source, text):
                np.add.at(frequencies, splits, 1)
                pairs = [(cells, values), *self._pairs(source, starts, stops, splits)]
                every, weights = map(np.concatenate, zip(*pairs, strict=True))
                cells, places = np.unique(every, return_inverse=True)
                values = np.bincount(places, weights).astype(window.dtype)
        return PatternCounts(cells, values, frequencies, window.columns, window.width)

    def _hits(self, source: TextSource, text: str) -> Iterator[tuple[Positions, ...]]:
        """Where those start and stop that the count kept whole, and their splits, by block."""
        (pattern,) = parse_patterns(source.corpus, [text], self._form)
        assert pattern
        word = self._finder.number(text) if source.joiner and not has_operator(text) else None
        for hits in SelectedText(source, self._scope.splits).hits(pattern):
            kept = hits
            if source.joiner:
                # As in a concordance, a word that was joined into a phrase starts no other hit.
                kept = hits[self._finder.is_read_as(source, hits.positions, word)]
            if self._regrouping:
                kept = self._regrouping.apply(source.corpus, kept)
            for _, own in source.by_block(kept.positions):
                starts = kept.positions[own]
                yield starts, starts + kept.lengths[own], kept.splits[own]

    def _pairs(
        self, source: TextSource, starts: Positions, stops: Positions, splits: Positions
    ) -> Iterator[tuple[Positions, NDArray[np.generic]]]:
        """For each side and distance, the distinct cells and what they gain."""
        window = self._scope.words.window
        low, high = source.reach(int(starts[0]), int(stops.max()), window.settings.window)
        words, kept = source.read_whole(low, high)
        bounds = np.array([starts, stops, *source.corpus.segment_bounds(starts)]).clip(low, high)
        first, after, opening, ending = (
            bounds - low if kept is None else np.searchsorted(kept, bounds)
        )
        for is_right, reach in enumerate(window.reach):
            for distance in range(1, reach + 1):
                places = after + distance - 1 if is_right else first - distance
                own = np.flatnonzero((opening <= places) & (places < ending))
                own = own[words[places[own]] != NO_WORD]
                contexts = np.minimum(words[places[own]], window.contexts).astype(np.int64)
                columns = contexts * window.stride + (window.stride - 1) * is_right
                cells, times = np.unique(splits[own] * window.width + columns, return_counts=True)
                yield cells, times * window.weights[distance]
