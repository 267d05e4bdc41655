"""Reading a text with its phrases joined: greedily from the left, and longest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.count.sequences import WordSequences, segment_barriers
from corpusstore.matrix.count.splits import Positions
from corpusstore.matrix.count.window import Ids
from corpusstore.text.corpus import NO_WORD, StoredCorpus
from corpusstore.text.forms import Forms
from corpusstore.text.phrases import Phrase
from corpusstore.text.punctuation import pauses

# How far before a range the search for a fresh start begins, and how fast it goes further back.
LOOK_BACK = 64


@dataclass(frozen=True)
class Joiner:
    """Makes each phrase one token, which stands at the position of its first word.

    The phrases are numbered after the corpus's own words. `numbers` gives each of those, and
    lastly `NO_WORD`, the number that it has in `sequences`.
    """

    corpus: StoredCorpus
    labels: list[str]
    numbers: Ids
    sequences: WordSequences
    may_pause: NDArray[np.bool_]

    @classmethod
    def of(cls, corpus: StoredCorpus, phrases: Sequence[Phrase], form: Forms | None) -> Self:
        """The phrases are spelled as `form` leaves the corpus's words."""
        distinct = dict.fromkeys(chain.from_iterable(phrase.words for phrase in phrases))
        known = {word: number for number, word in enumerate(distinct)}
        rows = np.full((len(phrases), max(len(it.words) for it in phrases)), NO_WORD, np.uint32)
        for row, phrase in zip(rows, phrases, strict=True):
            row[: len(phrase.words)] = [known[word] for word in phrase.words]
        blocks = ((form or list)(block.tolist()) for block in corpus.vocabulary("word"))
        words = chain(chain.from_iterable(blocks), [""])
        numbers = np.fromiter(map(known.get, words, repeat(NO_WORD)), np.uint32)
        labels = [phrase.label for phrase in phrases]
        may_pause = np.array([phrase.may_pause for phrase in phrases])
        return cls(corpus, labels, numbers, WordSequences(rows), may_pause)

    def read(self, start: int, stop: int) -> Iterator[tuple[int, int, Ids, Positions]]:
        """A block at a time: its range, its tokens once they are joined, and their positions."""
        for block in self.corpus.blocks:
            if (low := max(start, block.start)) < (high := min(stop, block.stop)):
                yield low, high, *self._join(low, high)

    def _join(self, start: int, stop: int) -> tuple[Ids, Positions]:
        """The tokens that start at these positions, and where each does.

        Whether a phrase is joined depends on those that overlap it from the left. So reading
        begins at a position that no phrase runs into, and any range gives what the whole text does.
        """
        overhang = self.sequences.longest - 1
        high, back = min(stop + overhang, self.corpus.size), LOOK_BACK
        while True:
            low = max(start - back - overhang, 0)
            tokens = np.concatenate([each for *_, each in self.corpus.tokens(low, high)])
            starts, stops, phrases = self._longest(tokens, low)
            # Phrases that start before `low` are not seen, and may run into the first few places.
            if (
                low == 0
                or not _inside(starts, stops, len(tokens))[overhang : start - low + 1].all()
            ):
                break
            back *= LOOK_BACK
        taken = _greedy(starts, stops)
        tokens[starts[taken]] = self.corpus.vocabulary_size + phrases[taken]
        is_kept = ~_inside(starts[taken], stops[taken], len(tokens))[start - low : stop - low]
        places = np.flatnonzero(is_kept)
        return tokens[start - low :].take(places), start + places

    def _longest(self, tokens: Ids, start: int) -> tuple[Positions, ...]:
        """The rising places where any phrase starts, where the longest stops, and which that is."""
        stop = start + len(tokens)
        words = self.numbers.take(tokens, mode="clip")
        is_pause = pauses(self.corpus.result, start, stop)
        found = []
        matches = self.sequences.find(words, segment_barriers(self.corpus, start, stop))
        for length, (starts, phrases) in enumerate(matches, 2):
            has_pause = np.any([is_pause[starts + i] for i in range(1, length)], axis=0)
            fits = ~has_pause | self.may_pause[phrases]
            found.append((starts[fits], phrases[fits]))
        starts, phrases = map(np.concatenate, zip(*reversed(found), strict=True))
        starts, first = np.unique(starts, return_index=True)
        return starts, starts + self.sequences.lengths[phrases[first]], phrases[first]


def _inside(starts: Positions, stops: Positions, size: int) -> NDArray[np.bool_]:
    """Which places lie in one of these ranges, after its first."""
    is_inside = np.zeros(size, bool)
    while len(starts):
        is_inside[starts + 1] = True
        goes_on = starts + 2 < stops
        starts, stops = starts[goes_on] + 1, stops[goes_on]
    return is_inside


def _greedy(starts: Positions, stops: Positions) -> NDArray[np.bool_]:
    """Which of these ranges are taken from the left, if those that overlap one are passed over."""
    taken = starts >= np.append(0, np.maximum.accumulate(stops)[:-1])
    # Only the few that overlap an earlier one need a loop.
    contested, reached = np.flatnonzero(~taken), 0
    floors = np.maximum.accumulate(stops * taken)[contested]
    for i, start, stop, floor in np.column_stack(
        [contested, starts[contested], stops[contested], floors]
    ).tolist():
        if start >= floor and start >= reached:
            taken[i], reached = True, stop
    return taken
