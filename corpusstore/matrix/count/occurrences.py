"""Finding a word, or a pair of words, in the text exactly as a count reads it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError, UnknownWordError
from corpusstore.matrix.count.running_text import TextSource
from corpusstore.matrix.count.sources import Scope, select
from corpusstore.matrix.count.splits import Positions, Steps
from corpusstore.matrix.count.words import numbers_among
from corpusstore.settings import CountSettings
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.forms import Forms, forms


@dataclass(frozen=True)
class Hits:
    """Positions of a word, with their splits. For pairs, also the other word's, with weights."""

    corpus: StoredCorpus
    positions: Positions
    splits: Positions
    others: Positions | None
    weights: NDArray[Any]

    def first(self, count: int | None) -> "Hits":
        return self._some(slice(count))

    def _some(self, which: Any) -> "Hits":
        others = None if self.others is None else self.others[which]
        arrays = self.positions[which], self.splits[which], others, self.weights[which]
        return Hits(self.corpus, *arrays)


def not_in_corpus(word: str) -> UnknownWordError:
    cure = "give one word, and another as --near" if " " in word.strip() else "check its spelling"
    return UnknownWordError(f"{word!r} is not in the corpus; {cure}.")


class Finder:
    """Reads `corpora` under the settings of a count, and with its stored `form` if given."""

    def __init__(
        self, corpora: Sequence[StoredCorpus], settings: CountSettings, form: Forms | None = None
    ) -> None:
        if any(corpus.is_ngrams for corpus in corpora):
            raise SettingError("N-grams hold no passages; a concordance needs running text.")
        # Any word may be sought, so none need be ranked.
        unranked = replace(settings, targets=1, contexts=1, min_count=1)
        self._scope = Scope.of(*select(corpora, unranked, map), unranked, map, form)
        self._settings, self._normaliser = settings, corpora[0].normaliser
        self._form = form or forms(settings.record(), self._normaliser) or list
        self._numbers: dict[str, int | None] = {}
        self.splits = self._scope.splits

    def knows(self, word: str) -> bool:
        return self._number(word) is not None

    def find(self, word: str, near: str | None, splits: Sequence[int]) -> Iterator[Hits]:
        """The hits of each token block. `near` may be a column's label, such as `the:left`."""
        left, right = self._scope.words.window.reach
        if near is not None and self._settings.side == "separate":
            other, _, side = near.rpartition(":")
            if side in ("left", "right"):
                near, left, right = other, left * (side == "left"), right * (side == "right")
        if near is not None and not self.knows(near):
            raise not_in_corpus(near)
        offsets = np.array([d for d in range(-left, right + 1) if d])
        numbers = self._number(word), None if near is None else self._number(near)
        for source in self._scope.sources if self.knows(word) else ():
            assert isinstance(source, TextSource)
            for block in source.blocks:
                ranges = source.splitter.assign_splits(block.start, block.stop)
                if np.isin(ranges.splits, splits).any():
                    at, others, weights = self._scan(source, block, *numbers, offsets)
                    own = Steps(ranges.edges[:-1], ranges.splits).at(at)
                    yield Hits(source.corpus, at, own, others, weights)._some(np.isin(own, splits))

    def _scan(
        self, source: TextSource, block: Any, word: int | None, near: int | None, offsets: Positions
    ) -> tuple[Positions, Positions | None, NDArray[Any]]:
        start, stop = block.start, block.stop
        low, high = (
            (start, stop) if near is None else source.reach(start, stop, self._settings.window)
        )
        parts = list(source.read(low, high))
        words = np.concatenate([each for _, _, each, _ in parts])
        kept = [each for *_, each in parts if each is not None]
        positions = np.concatenate(kept) if kept else None

        def placed(places: NDArray[Any]) -> Positions:
            return low + places if positions is None else positions[places]

        places = np.flatnonzero(words == word)
        places = places[(start <= placed(places)) & (placed(places) < stop)]
        if near is None:
            return placed(places), None, np.ones(len(places), np.int64)
        found = [np.empty((2, 0), np.int64)]
        for offset in offsets.tolist():
            inside = places[(places + offset >= 0) & (places + offset < len(words))]
            own = inside[words[inside + offset] == near]
            found.append(np.array([own, own + offset]))
        pairs = np.hstack(found)
        pairs = pairs[:, np.lexsort(pairs[::-1])]
        segments = np.searchsorted(source.corpus.segments(low, high), placed(pairs), "right")
        ones, others = pairs[:, segments[0] == segments[1]]
        return placed(ones), placed(others), self._scope.words.window.weights[abs(others - ones)]

    def _number(self, word: str) -> int | None:
        """The count's number for a user's word."""
        if word not in self._numbers:
            self._numbers[word] = None
            wanted = set(self._form([self._normaliser.word(word)]))
            for source in self._scope.sources:
                blocks = (self._form(each.tolist()) for each in source.corpus.vocabulary("word"))
                if len(own := numbers_among(blocks, wanted)):
                    self._numbers[word] = int(source.translation(own.astype(np.uint32))[0])
                    break
        return self._numbers[word]
