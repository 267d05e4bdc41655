"""The position index: where each word of a text occurs.

The text is cut into *shards*, each of which one task sorts by word, so nothing has to be merged.
A shard has a *posting* for each of its tokens, in the order of their words and then of their
positions. A table says where each *group* of words starts among them. A common word is a group by
itself. Rarer ones share a group with 255 others, so that the table stays small, and a posting's
highest byte tells them apart. Its other three bytes are the position within the shard.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.indexing import concatenated_ranges
from corpusstore.storage.kinds import IndexResult
from corpusstore.storage.manifests import find
from corpusstore.storage.results import digest
from corpusstore.text.corpus import StoredCorpus
from corpusstore.text.word_sets import WordSet

VERSION = 1
POSITION_BITS = 24
WORDS_IN_GROUP = 1 << (32 - POSITION_BITS)
_POSITION_MASK = (1 << POSITION_BITS) - 1
_FEW_WORDS = 8
_CHUNKS_KEPT = 8
Integers = NDArray[np.int64]
# Gives the postings in the chunk with a number.
ReadChunk = Callable[[int], NDArray[np.uint32]]


def index_key(corpus: StoredCorpus) -> str:
    return digest("index", VERSION, corpus.result.key)


def find_index(corpus: StoredCorpus) -> IndexResult | None:
    return find(corpus.result.location, "index", index_key(corpus))


def chunk_reader(index: IndexResult) -> ReadChunk:
    """It keeps the last few chunks, since words share chunks and patterns share words."""
    posting = index.posting
    return lru_cache(_CHUNKS_KEPT)(lambda chunk: posting.flat(*posting.grid.span(chunk)))


def first_words(words: int, common_words: int) -> Integers:
    """The number of the first word of each group, and then the number of `words`."""
    shared = np.arange(common_words // WORDS_IN_GROUP + 1, -(-words // WORDS_IN_GROUP))
    alone = np.arange(min(common_words + 1, words))
    return np.concatenate([alone, shared * WORDS_IN_GROUP, [words]])


@dataclass(frozen=True)
class Postings:
    """Where an index has some `words`. `starts` and `stops` have a row for each shard, and a column
    for each of the words' groups, whose first words are `firsts`."""

    index: IndexResult
    words: WordSet
    firsts: Integers
    starts: Integers
    stops: Integers

    @classmethod
    def of(cls, index: IndexResult, words: WordSet, vocabulary_size: int) -> "Postings":
        firsts = first_words(vocabulary_size, index.common_words)
        groups = np.searchsorted(firsts, words.numbers, "right") - 1
        groups = groups[np.diff(groups, prepend=-1) > 0]
        shards = np.arange(index.group_start.shape[1])
        cells = (groups[:, None] * len(shards) + shards).ravel()
        starts, stops = (
            (index.group_start.take(each).reshape(-1, len(shards)) + shards * index.shard_tokens).T
            for each in (cells, cells + len(shards))
        )
        return cls(index, words, firsts[groups], starts, stops)

    @property
    def sizes(self) -> Integers:
        """How many postings have to be read in each shard."""
        return (self.stops - self.starts).sum(axis=1)

    def find(self, shard: int) -> tuple[Integers, NDArray[np.uint32]]:
        """The rising positions of the words in a shard, and the word at each."""
        offsets, words = self._read(shard)
        return offsets + np.int64(shard * self.index.shard_tokens), words

    def holds(self, shard: int, positions: Integers, read: ReadChunk) -> NDArray[np.bool_]:
        """Which of some rising positions in a shard have one of the words."""
        offsets = (positions - shard * self.index.shard_tokens).astype(np.uint32)
        words, starts, stops = self.words.numbers, self.starts[shard], self.stops[shard]
        # Merging the words' postings takes a sort, which pays only in place of many searches.
        if len(words) > _FEW_WORDS or (len(words) - 1) * len(offsets) > (stops - starts).sum():
            return _are_among(offsets, self._read(shard)[0])
        found = np.zeros(len(offsets), bool)
        for word in words.tolist():
            group = bisect_right(self.firsts, word) - 1
            start, stop = int(starts[group]), int(stops[group])
            found |= self._are_posted(offsets | _high_byte(word), start, stop, read)
        return found

    def _are_posted(
        self, sought: NDArray[np.uint32], start: int, stop: int, read: ReadChunk
    ) -> NDArray[np.bool_]:
        """Which of some rising postings are in the group that lies from `start` to `stop`.

        This is an interpolation search among the chunks, so it passes over most of those that can
        hold nothing that is sought. It guesses that a word is spread evenly through its shard.
        """
        found, size = np.zeros(len(sought), bool), self.index.posting.grid.chunk_size
        density = (stop - start) / self.index.shard_tokens
        # Each entry is a range of `sought`, and the range of the index that may hold those.
        pending = [(0, len(sought), start, stop)]
        while pending:
            first, last, low, high = pending.pop()
            if first >= last or low >= high:
                continue
            guess = start + int(density * (int(sought[first]) & _POSITION_MASK))
            chunk = min(max(guess, low), high - 1) // size
            begin = chunk * size
            held = read(chunk)[max(low - begin, 0) : high - begin]
            left = bisect_left(sought, held[0], first, last)
            right = bisect_right(sought, held[-1], left, last)
            found[left:right] = _are_among(sought[left:right], held)
            pending += (first, left, low, begin), (right, last, begin + size, high)
        return found

    def _read(self, shard: int) -> tuple[NDArray[Any], NDArray[np.uint32]]:
        """The rising positions within the shard, and their words."""
        if len(self.words.numbers) == 1:
            postings = self.index.posting[self.starts[shard, 0] : self.stops[shard, 0]]
            offsets = postings ^ _high_byte(self.words.numbers[0])
            offsets = offsets[offsets <= _POSITION_MASK]
            return offsets, np.full(len(offsets), self.words.numbers[0], np.uint32)
        sizes = self.stops[shard] - self.starts[shard]
        postings = self.index.posting.take(concatenated_ranges(self.starts[shard], sizes))
        words = np.repeat((self.firsts - self.firsts % WORDS_IN_GROUP).astype(np.uint32), sizes)
        words |= postings >> POSITION_BITS
        kept = self.words.contains(words)
        # Sorting both in one number is much faster than `argsort`.
        pairs = np.sort((postings[kept] & _POSITION_MASK).astype(np.uint64) << 32 | words[kept])
        return (pairs >> 32).astype(np.uint32), pairs.astype(np.uint32)


def _high_byte(word: int) -> np.uint32:
    """That of the word's postings."""
    return np.uint32(word % WORDS_IN_GROUP << POSITION_BITS)


def _are_among(sought: NDArray[np.uint32], rising: NDArray[np.uint32]) -> NDArray[np.bool_]:
    if not len(rising):
        return np.zeros(len(sought), bool)
    return rising.take(rising.searchsorted(sought), mode="clip") == sought
