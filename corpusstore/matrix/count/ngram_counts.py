"""Exact counts of the frequent n-grams of running text, within the budget.

Each order takes one pass, which looks only at n-grams whose beginning proved frequent in the pass
before. Its *count* tasks each leave the sorted keys of a chunk in scratch space, with their counts.
Its *merge* tasks each add up a range of keys, and keep the frequent ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.budget import MB
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.ngram_keys import Keys, KeyTable, count_runs, write_keys
from corpusstore.matrix.count.running_text import TextSource
from corpusstore.matrix.count.sequences import segment_barriers
from corpusstore.matrix.count.splits import Positions, SplitRanges
from corpusstore.matrix.count.window import Ids
from corpusstore.storage.indexing import ranges_for_workers
from corpusstore.text.corpus import NO_WORD, Block
from corpusstore.text.punctuation import pauses

# The most tokens in a chunk, and about how many keys a merge task loads.
CHUNK_TOKENS = 1 << 24
MERGED_AT_ONCE = 1 << 20
# Of a chunk's keys, one in so many stays in memory, to tell where a range of them lies.
KEYS_IN_PAGE = 1 << 10

# Bytes for each...
PER_FREQUENT_NGRAM = 100  # frequent n-gram, with its hash table and the row of its words;
_PER_WORD = 100  # word that may stand in one, for its label;
_PER_WORD_TRANSLATED = 8  # word of a corpus whose words are numbered anew;
_PER_TOKEN_READ = 48  # token of the block that a task is reading;
_PER_TOKEN_COUNTED = 12  # token of its chunk;
_PER_KEY_MERGED = 64  # key that a merge has loaded.


class Level(NamedTuple):
    """The frequent n-grams of one order, by rising key, each with its split."""

    keys: Keys
    frequencies: Positions
    splits: Positions


class _SortedKeys(NamedTuple):
    keys: ScratchArray
    counts: ScratchArray
    # The first key of each page.
    firsts: Keys

    def between(self, low: np.uint64, high: np.uint64) -> tuple[Keys, Ids]:
        first, last = np.searchsorted(self.firsts, [low, high]).tolist()
        start, stop = max(first - 1, 0) * KEYS_IN_PAGE, min(last * KEYS_IN_PAGE, len(self.keys))
        keys = self.keys.read(start, stop)
        first, last = np.searchsorted(keys, [low, high]).tolist()
        return keys[first:last], self.counts.read(start + first, start + last)


@dataclass
class NgramCounter:
    """Counts the n-grams of the first `base` words of `sources`.

    Each split counts as the one that `counted_as` names, or is `LEFT_OUT`. An n-gram is frequent
    if its split holds it as often as `least` says for that split. With `ends_at_pauses`, only
    occurrences without punctuation between their words count.
    """

    sources: Sequence[TextSource]
    base: int
    least: Positions
    counted_as: Positions
    ends_at_pauses: bool = False
    # The frequent n-grams of each order from two on.
    levels: list[Level] = field(default_factory=list)
    # For each source and block, a bit for each token that follows punctuation.
    _pauses: dict[tuple[int, Block], ScratchArray] = field(default_factory=dict)

    def count(self, order: int, run: Run) -> None:
        """Find the levels up to that of `order`."""
        if self.ends_at_pauses:
            # The spellings take longer to read than the tokens, so all passes share one reading.
            self._plan("Finding punctuation", run)
            blocks = [(i, block) for i, it in enumerate(self.sources) for block in it.blocks]
            run.begin("Finding punctuation", len(blocks))
            found = run.map(partial(self._find_pauses, order, run), blocks, name="punctuation")
            self._pauses = dict(zip(blocks, found, strict=True))
        while (current := len(self.levels) + 2) <= order:
            work = f"Counting {current}-grams"
            chunks = self._plan(work, run)
            run.begin(work, sum(len(source.blocks) for source in self.sources))
            count = partial(self._count_chunk, [KeyTable.of(it.keys) for it in self.levels], run)
            counted = run.map(count, chunks, name="count")
            merged = run.map(partial(self._merge, counted, run), _ranges(counted), name="merge")
            for each in counted:
                each.keys.free()
                each.counts.free()
            # The frequent n-grams wait in scratch space until it is known that they fit.
            run.plan(work, 0, self._held_bytes(sum(map(len, merged))))
            keys, frequencies = np.concatenate([each.read() for each in merged]).T.copy()
            self.levels.append(Level(keys, frequencies.view(np.int64), self._splits_of(keys)))
            for array in merged:
                array.free()
        for array in self._pauses.values():
            array.free()

    def words(self, order: int, places: Positions) -> Ids:
        """A row of words for each of these frequent n-grams."""
        words = np.empty((len(places), order), np.uint32)
        beginnings = places.astype(np.uint64)
        for depth in range(order - 1, 0, -1):
            keys = self.levels[depth - 1].keys[beginnings]
            beginnings, words[:, depth] = np.divmod(keys, np.uint64(self.base))
        words[:, 0] = beginnings % np.uint64(self.base)
        return words

    def places(self, words: Ids) -> Positions:
        """Of each row's n-gram among the frequent ones of the first split, or -1."""
        places, is_known = words[:, 0].astype(np.int64), np.ones(len(words), bool)
        for depth in range(1, words.shape[1]):
            keys = self.levels[depth - 1].keys
            sought = places.astype(np.uint64) * np.uint64(self.base) + words[:, depth]
            places = np.searchsorted(keys, sought)
            is_known &= np.searchsorted(keys, sought, "right") > places
        return np.where(is_known, places, -1)

    def _held_bytes(self, more: int = 0) -> int:
        ngrams = sum(len(level.keys) for level in self.levels) + more
        translated = sum(
            source.corpus.vocabulary_size
            for source in self.sources
            if source.translation.numbers is not None
        )
        return (
            MB
            + PER_FREQUENT_NGRAM * ngrams
            + _PER_WORD * self.base
            + _PER_WORD_TRANSLATED * translated
        )

    def _plan(self, work: str, run: Run) -> list[tuple[int, list[Block]]]:
        """Share out the budget, and cut the sources into equal chunks that fit it."""
        block = max(source.blocks[0].stop for source in self.sources)
        tokens, fixed = sum(source.corpus.size for source in self.sources), self._held_bytes()
        room = (run.budget.usable - fixed) // run.budget.workers - _PER_TOKEN_READ * block
        most = max(min(room // _PER_TOKEN_COUNTED, CHUNK_TOKENS, tokens) // block, 1)
        to_count = (_PER_TOKEN_READ + _PER_TOKEN_COUNTED * most) * block
        # A range may reach a page further in each chunk.
        loaded = min(MERGED_AT_ONCE + KEYS_IN_PAGE * (tokens // (most * block) + 1), tokens)
        run.plan(work, max(to_count, _PER_KEY_MERGED * loaded), fixed)
        return [
            (number, source.blocks[first:last])
            for number, source in enumerate(self.sources)
            for first, last in ranges_for_workers(len(source.blocks), most, run.workers)
        ]

    def _find_pauses(self, order: int, run: Run, place: tuple[int, Block]) -> ScratchArray:
        source, (start, stop, *_) = self.sources[place[0]], place[1]
        found = np.empty(0, bool)
        if source.splitter.assign_splits(start, stop).sizes.any():
            found = pauses(source.corpus.result, start, min(stop + order - 1, source.corpus.size))
        run.advance()
        return run.scratch.put(np.packbits(found))

    def _count_chunk(
        self, beginnings: Sequence[KeyTable], run: Run, chunk: tuple[int, list[Block]]
    ) -> _SortedKeys:
        number, blocks = chunk
        source = self.sources[number]
        keys, filled = np.empty(blocks[-1].stop - blocks[0].start, np.uint64), 0
        for block in blocks:
            ranges = source.splitter.assign_splits(block.start, block.stop)
            splits = np.append(self.counted_as, LEFT_OUT)[ranges.splits]
            ranges = SplitRanges(ranges.edges - block.start, splits)
            if ranges.sizes.any():
                words, followers = self._read(number, block, len(beginnings) + 2)
                filled += write_keys(followers, words, ranges, self.base, beginnings, keys[filled:])
            run.advance()
        keys[:filled].sort()
        counts = np.empty(filled, np.uint32)
        size = count_runs(keys[:filled], counts)
        stored = run.scratch.put(keys[:size]), run.scratch.put(counts[:size])
        return _SortedKeys(*stored, keys[:size:KEYS_IN_PAGE].copy())

    def _read(self, source: int, block: Block, order: int) -> tuple[Ids, Ids]:
        """The words that a block's n-grams hold, and a copy without those that start anew."""
        words, barriers = read_with_overhang(self.sources[source], block, order)
        if self.ends_at_pauses:
            barriers |= np.unpackbits(self._pauses[source, block].read(), count=len(words)).view(
                bool
            )
        followers = np.full(len(words) + order, NO_WORD, np.uint32)
        # `NO_WORD` has all bits set, and this is several times as fast as a masked copy.
        np.bitwise_or(words, barriers * np.uint32(NO_WORD), followers[: len(words)])
        return words, followers

    def _merge(
        self, counted: Sequence[_SortedKeys], run: Run, span: tuple[np.uint64, np.uint64]
    ) -> ScratchArray:
        """A row for each frequent key in that range, with its count."""
        run.advance(0)
        loaded = (each.between(*span) for each in counted)
        keys, counts = map(np.concatenate, zip(*loaded, strict=True))
        # A stable sort merges the runs that are in order already.
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        keys, totals = keys[firsts], np.add.reduceat(counts[order], firsts, dtype=np.uint64)
        # Few keys pass the lowest bound, so only they need their splits looked up.
        found = np.flatnonzero(totals >= self.least.min())
        found = found[totals[found] >= self.least[self._splits_of(keys[found])]]
        return run.scratch.put(np.column_stack([keys[found], totals[found]]))

    def _splits_of(self, keys: Keys) -> Positions:
        """Of n-grams of the order that is being counted."""
        beginnings = (keys // np.uint64(self.base)).astype(np.int64)
        return self.levels[-1].splits[beginnings] if self.levels else beginnings // self.base


def read_with_overhang(
    source: TextSource, block: Block, order: int
) -> tuple[Ids, NDArray[np.bool_]]:
    """The words as far as a block's n-grams reach, and whether a segment starts at each.

    A deleted token leaves `NO_WORD`, so that every n-gram stands in the text as it is counted.
    """
    start, stop = block.start, min(block.stop + order - 1, source.corpus.size)
    words = np.full(stop - start, NO_WORD, np.uint32)
    for low, high, own, positions in source.read(start, stop):
        words[slice(low - start, high - start) if positions is None else positions - start] = own
    return words, segment_barriers(source.corpus, start, stop)


def _ranges(counted: Sequence[_SortedKeys]) -> list[tuple[np.uint64, np.uint64]]:
    """Ranges that cover all keys, and hold about `MERGED_AT_ONCE` of the counted ones each."""
    firsts = np.sort(np.concatenate([each.firsts for each in counted]))
    step = MERGED_AT_ONCE // KEYS_IN_PAGE
    return list(pairwise([np.uint64(0), *firsts[step::step], np.uint64(2**64 - 1)]))
