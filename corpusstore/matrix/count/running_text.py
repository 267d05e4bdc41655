"""A corpus of running text as a count reads it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.count.joining import Joiner
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.splits import SUBSAMPLING, Positions, Splitter, position_draws
from corpusstore.matrix.count.window import Ids
from corpusstore.matrix.count.words import Translation
from corpusstore.storage.indexing import by_range
from corpusstore.text.corpus import Block, StoredCorpus

# `Run.map`, or anything else that gives a function's result for each item.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
# A range of positions, the words that remain of it, and their positions if any went.
Piece = tuple[int, int, Ids, Positions | None]
_SHARES = 4


@dataclass(frozen=True)
class TextSource:
    """Some of a corpus's tokens, each in a split and under the count's own word numbers."""

    splitter: Splitter
    translation: Translation = Translation()
    joiner: Joiner | None = None

    @property
    def corpus(self) -> StoredCorpus:
        return self.splitter.corpus

    @property
    def blocks(self) -> list[Block]:
        return self.corpus.blocks

    @property
    def size(self) -> int:
        return self.splitter.size

    @property
    def block_bytes(self) -> int:
        """What a chunk holds for each of its blocks."""
        return max(8 * (b.stop - b.start) + 64 * b.segments for b in self.blocks)

    def sampled(self, size: int) -> Self:
        return replace(self, splitter=self.splitter.sampled(size))

    @property
    def is_whole(self) -> bool:
        return self.size == self.corpus.size

    def frequencies(self, each: Map) -> NDArray[np.int64]:
        """Of each of the corpus's words, among the tokens that count."""
        if self.is_whole:
            return np.concatenate(list(self.corpus.vocabulary("frequency")))
        return self.tally(each)[:-1]

    def tally(self, each: Map) -> NDArray[np.int64]:
        """How often each word, each phrase, and lastly no word stands among those tokens."""
        shares = [self.blocks[i::_SHARES] for i in range(min(_SHARES, len(self.blocks)))]
        return np.sum(list(each(self._tally, shares)), axis=0)

    def _tally(self, blocks: Sequence[Block]) -> NDArray[np.int64]:
        phrases = len(self.joiner.labels) if self.joiner else 0
        total = np.zeros(self.corpus.vocabulary_size + phrases + 1, np.int64)
        for block in blocks:
            ranges = self.splitter.assign_splits(block.start, block.stop)
            if ranges.sizes.any():
                kept = np.repeat(ranges.splits != LEFT_OUT, np.diff(ranges.edges))
                ((_, _, tokens, positions),) = self._joined(block.start, block.stop)
                kept = kept if positions is None else kept[positions - block.start]
                np.add.at(total, np.minimum(tokens[kept], len(total) - 1), 1)
        return total

    def _joined(self, start: int, stop: int) -> Iterator[Piece]:
        if self.joiner:
            return self.joiner.read(start, stop)
        return ((*each, None) for each in self.corpus.tokens(start, stop))

    def read(self, start: int, stop: int) -> Iterator[Piece]:
        """A block at a time. A phrase is one word, at the position of its first token."""
        for low, high, tokens, positions in self._joined(start, stop):
            if self.translation.survival is None:
                yield low, high, self.translation(tokens), positions
                continue
            places = np.flatnonzero(self.survives(tokens, low if positions is None else positions))
            kept = low + places if positions is None else positions[places]
            yield low, high, self.translation(tokens[places]), kept

    def read_whole(self, start: int, stop: int) -> tuple[Ids, Positions | None]:
        """The words that remain in this range, and their positions if any went."""
        return end_to_end(self.read(start, stop))

    def survives(self, tokens: Ids, positions: Positions | int) -> NDArray[np.bool_]:
        """Which tokens stay in the text. A single position is that of the first of a run."""
        assert self.translation.survival is not None
        chances = self.translation.survival.take(tokens, mode="clip")
        kept = chances > 0
        unsure = np.flatnonzero(kept & (chances < 1))
        own = positions[unsure] if isinstance(positions, np.ndarray) else positions + unsure
        kept[unsure] = position_draws(own, self.splitter.seed, SUBSAMPLING) < chances[unsure]
        return kept

    def survives_at(self, places: Positions) -> NDArray[np.bool_]:
        """Like `survives`, for any positions. A word within a joined phrase shares its fate."""
        if not self.joiner:
            return self.survives(self.corpus.tokens_at(places), places)
        kept = np.ones(len(places), bool)
        for block, own in self.by_block(places):
            # A phrase may run in from the block before.
            low = max(block.start - self.joiner.sequences.longest, 0)
            _, _, tokens, positions = zip(*self.joiner.read(low, block.stop), strict=True)
            starts = np.concatenate(positions)
            holders = np.searchsorted(starts, places[own], "right") - 1
            kept[own] = self.survives(np.concatenate(tokens)[holders], starts[holders])
        return kept

    def runs(self, start: int, stop: int) -> tuple[Positions, Positions, Positions]:
        """The edges that cut this range into runs, and the one document and one split of each."""
        ranges, starts = self.splitter.assign_splits(start, stop), self.corpus.document_starts
        inner = starts[slice(*np.searchsorted(starts, [start, stop]))]
        edges = np.sort(np.concatenate([inner, ranges.edges]), kind="stable")
        return edges, np.searchsorted(starts, edges[:-1], "right") - 1, ranges.at(edges[:-1])

    def by_block(self, places: Positions) -> Iterator[tuple[Block, Any]]:
        """Each block that holds any of these positions, and an index that selects those."""
        starts = np.array([block.start for block in self.blocks])
        return ((self.blocks[number], own) for number, own in by_range(places, starts))

    def reach(self, start: int, stop: int, window: int) -> tuple[int, int]:
        """A range that holds the windows of positions `start` to `stop`, which close over
        deleted tokens and within phrases."""

        def remaining(low: int, high: int) -> int:
            return sum(len(words) for _, _, words, _ in self.read(low, high))

        deletes = self.translation.survival is not None or self.joiner is not None
        low, high = (max(start - window, 0), min(stop + window, self.corpus.size))
        while deletes and low and remaining(low, start) < window:
            low = max(start - 64 * (start - low), 0)
        while deletes and high < self.corpus.size and remaining(stop, high) < window:
            high = min(stop + 64 * (high - stop), self.corpus.size)
        return low, high


def end_to_end(pieces: Iterable[Piece]) -> tuple[Ids, Positions | None]:
    """The words of consecutive pieces, and their positions if any went."""
    _, _, words, positions = zip(*pieces, strict=True)
    return np.concatenate(words), None if positions[0] is None else np.concatenate(positions)
