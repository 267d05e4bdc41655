"""Where words and patterns occur in a text. An index and a scan give the same answers."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpusstore.errors import SettingError
from corpusstore.search.index import Postings, ReadChunk, chunk_reader, find_index
from corpusstore.search.patterns import Pattern, Slot
from corpusstore.search.surroundings import quote
from corpusstore.search.syntax import HYPHENS
from corpusstore.storage.indexing import read_ahead
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.word_sets import WordSet

Positions = NDArray[np.int64]
# Says whether any of the positions from a start to a stop is of interest.
Wanted = Callable[[int, int], bool]
# Words that take more than this share of a shard are found faster, and in less memory, by a scan.
_INDEXED_SHARE = 1 / 8
_SPELLINGS_AT_ONCE = 1 << 18
_HYPHENATED = re.compile(rf"[^{HYPHENS}\s]+[{HYPHENS}][^{HYPHENS}\s]+")


@dataclass
class _Block:
    """A part of the text that is scanned, once for all the words that may be `sought`."""

    corpus: StoredCorpus
    start: int
    stop: int
    sought: WordSet

    @cached_property
    def _tokens(self) -> NDArray[np.uint32]:
        ((_, _, tokens),) = self.corpus.tokens(self.start, self.stop)
        return tokens

    @cached_property
    def _found(self) -> tuple[Positions, NDArray[np.uint32]]:
        places = np.flatnonzero(self.sought.contains(self._tokens))
        return self.start + places, self._tokens[places]

    def find(self, words: WordSet) -> tuple[Positions, NDArray[np.uint32]]:
        positions, tokens = self._found
        own = np.flatnonzero(words.contains(tokens))
        return positions[own], tokens[own]

    def holds(self, words: WordSet, positions: Positions) -> NDArray[np.bool_]:
        return words.contains(self._tokens[positions - self.start])


@dataclass
class _Shard:
    """A part of the text that is looked up in the index. `postings` lack what is too common."""

    corpus: StoredCorpus
    start: int
    stop: int
    number: int
    postings: dict[WordSet, Postings]
    read: ReadChunk

    def find(self, words: WordSet) -> tuple[Positions, NDArray[np.uint32]]:
        return self.postings[words].find(self.number)

    def holds(self, words: WordSet, positions: Positions) -> NDArray[np.bool_]:
        if words not in self.postings:
            return words.contains(self.corpus.tokens_at(positions))
        return self.postings[words].holds(self.number, positions, self.read)


def find_words(
    corpus: StoredCorpus, numbers: ArrayLike, wanted: Wanted | None = None
) -> Iterator[tuple[Positions, NDArray[np.uint32]]]:
    """The rising positions of some words, a batch at a time, with the word at each."""
    words = WordSet.of(numbers)
    if len(words.numbers):
        found = read_ahead(lambda part: part.find(words), _parts(corpus, [[Slot(words)]], wanted))
        yield from (each for each in found if len(each[0]))


def find_patterns(
    corpus: StoredCorpus, patterns: Sequence[Pattern], wanted: Wanted | None = None
) -> Iterator[tuple[int, Positions, Positions]]:
    """From one pass, a batch at a time: a pattern's number, its rising starts, and its lengths.

    No hit crosses the end of a segment. Of several that start together, the longest stands.
    """
    sequences = [sequence for pattern in patterns for sequence in pattern.sequences]
    if not sequences:
        return
    longest = max(map(len, sequences))

    def search(part: _Block | _Shard) -> tuple[int, list[list[Positions]]]:
        return part.stop, [[_starts(part, each) for each in it.sequences] for it in patterns]

    def is_reached(start: int, stop: int) -> bool:
        return not wanted or wanted(max(start - longest + 1, 0), stop)

    # A hit is found in the part that holds its rarest word, so it may start just before that part.
    # The last hits of each part therefore wait for the next.
    waiting = [(np.empty(0, np.int64), np.empty(0, np.int64))] * len(patterns)
    for stop, found in read_ahead(search, _parts(corpus, sequences, is_reached)):
        for number, pattern in enumerate(patterns):
            positions, lengths = waiting[number]
            for starts, sequence in zip(found[number], pattern.sequences, strict=True):
                checked = _checked(corpus, starts, sequence)
                positions, lengths = _merged(positions, lengths, checked, len(sequence))
            if settled := np.searchsorted(positions, stop - longest, "right"):
                yield number, positions[:settled], lengths[:settled]
            waiting[number] = positions[settled:].copy(), lengths[settled:].copy()
    yield from ((number, *hits) for number, hits in enumerate(waiting) if len(hits[0]))


def _parts(
    corpus: StoredCorpus, sequences: Sequence[Sequence[Slot]], wanted: Wanted | None
) -> Iterator[_Block | _Shard]:
    """They are made as they are needed, since each keeps what it has read."""
    check_running_text(corpus)
    rarest = [own[0][1] for each in sequences if (own := _rarest_first(each))]
    sought = WordSet.of(np.concatenate([[], *(each.numbers for each in rarest)]))
    parts: Iterator[_Block | _Shard] = (
        _Block(corpus, block.start, block.stop, sought) for block in corpus.blocks
    )
    if len(rarest) == len(sequences) and (index := find_index(corpus)):
        locate = partial(Postings.of, index, vocabulary_size=corpus.vocabulary_size)
        every = (locate(slot.words) for slot in chain(*sequences) if slot.words)
        size = index.shard_tokens
        postings = {it.words: it for it in every if it.sizes.max() <= _INDEXED_SHARE * size}
        if all(words in postings for words in rarest):
            parts = (
                _Shard(
                    corpus,
                    start,
                    min(start + size, corpus.size),
                    number,
                    postings,
                    chunk_reader(index),
                )
                for number, start in enumerate(range(0, corpus.size, size))
            )
    return (part for part in parts if not wanted or wanted(part.start, part.stop))


def check_running_text(corpus: StoredCorpus) -> None:
    if corpus.is_ngrams:
        raise SettingError("N-grams hold no passages; a concordance needs running text.")


def _rarest_first(sequence: Sequence[Slot]) -> list[tuple[int, WordSet]]:
    """The words of each slot that names any, with its place in the sequence."""
    named = [(place, slot.words) for place, slot in enumerate(sequence) if slot.words]
    return sorted(named, key=lambda each: each[1].commonness)


def _starts(part: _Block | _Shard, sequence: Sequence[Slot]) -> Positions:
    """Where the words of a sequence start, of which the rarest lies in this part."""
    corpus, named = part.corpus, _rarest_first(sequence)
    starts = part.find(named[0][1])[0] - named[0][0] if named else np.arange(part.start, part.stop)
    starts = starts[slice(*np.searchsorted(starts, [0, corpus.size - len(sequence) + 1]))]
    for place, words in named[1:]:
        if not len(starts):
            break
        positions = starts + place
        low, high = positions.searchsorted([part.start, part.stop]).tolist()
        matches = np.empty(len(positions), bool)
        matches[low:high] = part.holds(words, positions[low:high])
        for outside in slice(low), slice(high, None):
            if len(own := positions[outside]):
                matches[outside] = words.contains(corpus.tokens_at(own))
        starts = starts[matches]
    return starts


def _checked(corpus: StoredCorpus, starts: Positions, sequence: Sequence[Slot]) -> Positions:
    """Those from which the sequence stays within a segment, and is written as it asks."""
    if len(sequence) > 1 and len(starts):
        starts = starts[starts + len(sequence) <= corpus.segment_bounds(starts)[1]]
    for place, slot in enumerate(sequence):
        if slot.written and len(starts):
            starts = starts[_are_written(corpus, starts + place, 1, slot.written)]
        if slot.follows_hyphen and len(starts):
            starts = starts[_are_written(corpus, starts + place - 1, 2, _HYPHENATED.fullmatch)]
    return starts


def _are_written(
    corpus: StoredCorpus, starts: Positions, length: int, test: Callable[[str], object]
) -> list[bool]:
    """Whether so many tokens from each start pass the test, as they were written."""
    matches: list[bool] = []
    for some in np.split(starts, range(_SPELLINGS_AT_ONCE, len(starts), _SPELLINGS_AT_ONCE)):
        written = quote(corpus, some, length, width=0)[1]
        matches += map(set(filter(test, set(written))).__contains__, written)
    return matches


def _merged(
    positions: Positions, lengths: Positions, starts: Positions, length: int
) -> tuple[Positions, Positions]:
    """With further hits, of this length, in their places."""
    if not len(positions):
        return starts, np.full(len(starts), length)
    positions = np.append(positions, starts)
    lengths = np.append(lengths, np.full(len(starts), length))
    order = np.argsort(positions, kind="stable")
    firsts = np.flatnonzero(np.diff(positions[order], prepend=-1))
    return positions[order[firsts]], np.maximum.reduceat(lengths[order], firsts)
