"""The pairs that make up a cell of the counts, in the text exactly as that count read it."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.count.running_text import TextSource
from corpusstore.matrix.count.sources import Scope
from corpusstore.matrix.count.splits import Positions
from corpusstore.matrix.count.words import numbers_among
from corpusstore.settings import CountSettings
from corpusstore.text.forms import Forms, forms
from corpusstore.text.phrases import phrase_of


class Finder:
    """Reads running texts under the settings of a count, and with its stored `form` if given."""

    def __init__(self, scope: Scope, settings: CountSettings, form: Forms | None = None) -> None:
        self._scope, self._settings = scope, settings
        self.sources, self.splits = cast(list[TextSource], scope.sources), scope.splits
        self._normaliser = self.sources[0].corpus.normaliser
        self._form = form or forms(settings.record(), self._normaliser) or list
        labels, first = self._scope.phrases, self.sources[0]
        own = first.corpus.vocabulary_size + np.arange(len(labels), dtype=np.uint32)
        self._phrases = dict(zip(labels, first.translation(own).tolist(), strict=True))

    def number(self, word: str) -> int | None:
        """The count's number for a user's word, or for a phrase that it joined."""
        form = self._form
        if (label := phrase_of(word, self._normaliser, form).label) in self._phrases:
            return self._phrases[label]
        wanted = set(form([self._normaliser.word(word)]))
        for source in self.sources:
            blocks = (form(each.tolist()) for each in source.corpus.vocabulary("word"))
            if len(own := numbers_among(blocks, wanted)):
                return int(source.translation(own.astype(np.uint32))[0])
        return None

    def is_read_as(
        self, source: TextSource, starts: Positions, word: int | None
    ) -> NDArray[np.bool_]:
        """Whether the count has that word at each of these rising positions, and not a phrase that
        holds it, or the parts of a phrase that was not joined there. None stands for any word."""
        found = np.zeros(len(starts), bool)
        for _, own in source.by_block(starts):
            for low, _, words, positions in source.read(starts[own][0], starts[own][-1] + 1):
                places = np.arange(len(words)) if word is None else np.flatnonzero(words == word)
                at = low + places if positions is None else positions[places]
                found[own] |= np.isin(starts[own], at)
        return found

    def pairs(
        self,
        source: TextSource,
        starts: Positions,
        stops: Positions,
        word: int | None,
        near: NDArray[Any],
        side: str | None,
    ) -> Iterator[tuple[Positions, Positions, NDArray[Any]]]:
        """Where some hits, by rising `starts`, have a word numbered in `near` within the window.

        For each block, this gives each pair's hit, the other word's position, and the weight. A hit
        that the count read as one token must have the number `word`, if that is given.
        """
        window, corpus = self._scope.words.window, source.corpus
        left, right = window.reach
        offsets = [*range(-left * (side != "right"), 0), *range(1, right * (side != "left") + 1)]
        for _, own in source.by_block(starts):
            hits = np.arange(own.start, own.stop)
            low, high = source.reach(starts[own][0], stops[own].max(), self._settings.window)
            words, kept = source.read_whole(low, high)
            positions = np.arange(low, high) if kept is None else kept
            first, last = np.searchsorted(positions, [starts[own], stops[own]]) - [[0], [1]]
            is_counted = positions.take(first, mode="clip") == starts[own]
            if word is not None:
                is_counted &= (first < last) | (words.take(first, mode="clip") == word)
            hits, first, last = hits[is_counted], first[is_counted], last[is_counted]
            found = [np.empty((3, 0), np.int64)]
            for offset in offsets:
                places = (first if offset < 0 else last) + offset
                is_pair = (places >= 0) & (places < len(words))
                is_pair &= np.isin(words.take(places, mode="clip"), near)
                others = positions[places[is_pair]]
                found.append(np.array([hits[is_pair], others, np.full(len(others), abs(offset))]))
            pairs = np.hstack(found)
            hits, others, distances = pairs[:, np.lexsort(pairs[1::-1])]
            opening, end = corpus.segment_bounds(starts[hits])
            is_inside = (opening <= others) & (others < end)
            yield hits[is_inside], others[is_inside], window.weights[distances[is_inside]]
