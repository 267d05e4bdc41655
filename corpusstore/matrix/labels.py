"""The words that label a stored matrix's rows, and how a user's words find them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xxhash
from numpy.typing import NDArray

from corpusstore.storage.arrays import InMemory
from corpusstore.storage.kinds.counts import CountsResult
from corpusstore.storage.kinds.matrices import MatrixResult
from corpusstore.text.forms import Forms, forms
from corpusstore.text.phrases import phrase_of
from corpusstore.text.tokenisers import Normaliser

SIDES = "left", "right"


def with_sides(words: Iterable[str]) -> list[str]:
    """The labels of these words' columns under --side separate, such as `the:left`."""
    return [f"{word}:{side}" for word in words for side in SIDES]


def form_variables(targets: Iterable[tuple[str, int]]) -> tuple[InMemory, InMemory]:
    """The words that were stemmed or lemmatised, and the target that each became.

    The words are hashes, so that a publication spells out none that is too rare to be a label.
    """
    pairs = np.fromiter(((_hash(word), row) for word, row in targets), np.dtype((np.uint64, 2)))
    hashes, first = np.unique(pairs[:, 0], return_index=True)
    return InMemory(hashes), InMemory(pairs[first, 1].astype(np.uint32))


def _hash(word: str) -> int:
    return xxhash.xxh3_64_intdigest(word.encode(errors="surrogatepass"))


@dataclass(frozen=True)
class Labels:
    """The labels of counts or factors. Only counts have contexts.

    A question's `unseen` words, which get vectors from their letters, follow the stored targets.
    """

    result: MatrixResult
    unseen: tuple[str, ...] = ()

    @cached_property
    def targets(self) -> NDArray[np.object_]:
        stored = self.result.target[:]
        return np.append(stored, np.array(self.unseen, object)) if self.unseen else stored

    @cached_property
    def contexts(self) -> NDArray[np.object_]:
        assert isinstance(self.result, CountsResult)
        return self.result.context[:]

    @cached_property
    def included(self) -> NDArray[np.int64]:
        """The targets that --include exempts from the minimum count."""
        included = self.result.included_target
        return np.empty(0, np.int64) if included is None else included[:]

    @property
    def normaliser(self) -> Normaliser:
        return Normaliser.of(self.result.normaliser)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.targets.tolist(), range(len(self.targets)), strict=True))

    @cached_property
    def form(self) -> Forms | None:
        """Stems or lemmatises normalised words as the counts did, whatever is installed now.

        Only a word that was counted towards no target is left to the installed library.
        """
        installed = forms(self.result.settings, self.normaliser)
        if installed is None or self.result.form_hash is None or self.result.form_target is None:
            return installed
        hashes, counted = self.result.form_hash[:], self.targets[self.result.form_target[:]]

        def as_counted(words: list[str]) -> list[str]:
            asked = np.fromiter(map(_hash, words), np.uint64)
            places = np.searchsorted(hashes, asked).clip(max=len(hashes) - 1)
            found, others = counted[places], np.flatnonzero(hashes[places] != asked)
            found[others] = installed([words[i] for i in others.tolist()])
            return found.tolist()

        return as_counted

    def as_target(self, word: str) -> str:
        """A query or task word as the targets would hold it."""
        return self.as_targets([word])[0]

    def as_targets(self, words: Iterable[str]) -> list[str]:
        """Normalised as the corpus was, then stemmed or lemmatised as its counts were.

        Where phrases were joined, "New York", "new-york" and "new_york" all find "new york".
        """
        if "imported" in self.result.settings:
            return list(map(self._as_imported, words))
        typed = list(words)
        found = list(map(self.normaliser.word, typed))
        found = self.form(found) if self.form else found
        for i, word in enumerate(typed) if "phrases" in self.result.settings else ():
            if (is_unknown := found[i] not in self._numbers) or not word.isalnum():
                phrase = phrase_of(word, self.normaliser, self.form)
                if len(phrase.words) > 1 and (is_unknown or phrase.label in self._numbers):
                    found[i] = phrase.label
        return found

    def _as_imported(self, word: str) -> str:
        """Other tools' labels may hold capitals, and have underscores for a phrase's spaces."""
        spellings = [word.strip(), self.normaliser.word(word)]
        spellings += ["_".join(each.split()) for each in spellings]
        return next(filter(self._numbers.__contains__, spellings), spellings[1])

    def find(self, words: Iterable[str]) -> NDArray[np.intp]:
        """The target number of each word once it is normalised, or -1."""
        return self.numbers_of(self.as_targets(words))

    def numbers_of(self, spelled: Iterable[str]) -> NDArray[np.intp]:
        """Like `find`, for words that are already spelled as targets are."""
        return np.array([self._numbers.get(word, -1) for word in spelled], np.intp)
