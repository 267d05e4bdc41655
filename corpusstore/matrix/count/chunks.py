"""A corpus of running text as a count reads it: from token blocks to partial counts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.run import Run
from corpusstore.matrix.count import windows
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.partials import Partial, Piece, Tally
from corpusstore.matrix.count.splits import SUBSAMPLING, Dealer, Positions, position_hash
from corpusstore.matrix.count.windows import Ids, Window
from corpusstore.matrix.count.words import Translation
from corpusstore.storage.blocks import Block
from corpusstore.text.corpus import StoredCorpus, segments_in

# `Run.map`, or anything else that gives a function's result for each item.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
_SHARES = 4


@dataclass(frozen=True)
class TextSource:
    """Some of a corpus's tokens, each in a split and under the count's own word numbers."""

    dealer: Dealer
    translation: Translation = Translation()

    @property
    def corpus(self) -> StoredCorpus:
        return self.dealer.corpus

    @property
    def blocks(self) -> list[Block]:
        return self.corpus.token_blocks

    @property
    def size(self) -> int:
        return self.dealer.size

    @property
    def block_bytes(self) -> int:
        """What a chunk holds for each of its blocks."""
        return max(8 * (b["stop"] - b["start"]) + 64 * segments_in(b) for b in self.blocks)

    def sampled(self, size: int) -> Self:
        return replace(self, dealer=self.dealer.sampled(size))

    @property
    def is_whole(self) -> bool:
        return self.size == self.corpus.size

    def frequencies(self, each: Map) -> NDArray[np.int64]:
        """Of each of the corpus's words, among the tokens that count."""
        if self.is_whole:
            return np.concatenate(list(self.corpus.vocabulary("frequency")))
        shares = [self.blocks[i::_SHARES] for i in range(min(_SHARES, len(self.blocks)))]
        return np.sum(list(each(self._frequencies, shares)), axis=0)

    def _frequencies(self, blocks: Sequence[Block]) -> NDArray[np.int64]:
        total = np.zeros(self.corpus.vocabulary_size + 1, np.int64)
        for block in blocks:
            stretches = self.dealer.stretches(block["start"], block["stop"])
            if stretches.sizes.any():
                kept = np.repeat(stretches.splits != LEFT_OUT, np.diff(stretches.edges))
                tokens = self.corpus.result.read(block, "token")[kept]
                np.add.at(total, np.minimum(tokens, len(total) - 1), 1)
        return total[:-1]

    def pair_weight(self, window: Window, block: Block) -> float:
        """What a block's targets add to the untruncated matrices."""
        stream, spans, splits, _ = self._load(window, block["start"], block["stop"])
        return float(windows.context_margins(stream, spans[splits != LEFT_OUT], window).sum())

    def count(self, window: Window, run: Run, chunk: Sequence[Block]) -> dict[int, Partial]:
        """What the target tokens of consecutive blocks add to each split."""
        stream, every, splits, sizes = self._load(window, chunk[0]["start"], chunk[-1]["stop"])

        def of_split(own: Positions) -> Partial:
            # Put away first, so that the positions can have their memory.
            margins = Tally.hold(windows.context_margins(stream, every[own], window), run.scratch)
            starts, positions = windows.group_positions(stream, every[own], window.words)
            sums = windows.sum_rows(stream, starts, positions, window)
            pieces = [held for rows in sums for held in Piece.hold(rows, window.width, run.scratch)]
            run.advance(tokens := int(sizes[own].sum()))
            return Partial(tokens, Tally.hold(np.diff(starts), run.scratch), margins, pieces)

        present = np.unique(splits[splits != LEFT_OUT]).tolist()
        return {split: of_split(np.flatnonzero(splits == split)) for split in present}

    def read(self, start: int, stop: int) -> Iterator[tuple[int, int, Ids, Positions | None]]:
        """A block at a time: its range, the words that remain, and their positions if any went."""
        for low, high, tokens in self.corpus.tokens(start, stop):
            if self.translation.survival is None:
                yield low, high, self.translation(tokens), None
                continue
            chances = self.translation.survival.take(tokens, mode="clip")
            kept = chances > 0
            unsure = np.flatnonzero(kept & (chances < 1))
            draws = position_hash(low + unsure, self.dealer.seed, SUBSAMPLING) >> np.uint64(11)
            kept[unsure] = draws * 2.0**-53 < chances[unsure]
            places = np.flatnonzero(kept)
            yield low, high, self.translation(tokens[places]), low + places

    def reach(self, start: int, stop: int, window: int) -> tuple[int, int]:
        """A range that holds the windows of positions `start` to `stop`, which close over
        deleted tokens."""

        def remaining(low: int, high: int) -> int:
            return sum(len(words) for _, _, words, _ in self.read(low, high))

        deletes = self.translation.survival is not None
        low, high = (max(start - window, 0), min(stop + window, self.corpus.size))
        while deletes and low and remaining(low, start) < window:
            low = max(start - 64 * (start - low), 0)
        while deletes and high < self.corpus.size and remaining(stop, high) < window:
            high = min(stop + 64 * (high - stop), self.corpus.size)
        return low, high

    def _load(
        self, window: Window, start: int, stop: int
    ) -> tuple[Ids, Positions, Positions, Positions]:
        """The stream around a range, and its stretches: spans of the stream, splits and sizes."""
        stretches = self.dealer.stretches(start, stop)
        filled, edges = 1, np.zeros(len(stretches.edges), np.int64)
        stream = np.empty(1, np.uint32)
        if len(counted := np.flatnonzero(stretches.sizes)):
            ends = stretches.edges[counted[0]], stretches.edges[counted[-1] + 1]
            low, high = self.reach(*ends, window.settings.window)
            segments = self.corpus.segments(low, high)[1:]
            stream = np.empty(high - low + len(segments) + 2, np.uint32)
            stream[0] = windows.BOUNDARY
            for first, last, words, positions in self.read(low, high):
                starts = segments[slice(*np.searchsorted(segments, [first, last]))]
                own = (first <= stretches.edges) & (stretches.edges <= last)
                breaks, marks = (
                    each - first if positions is None else np.searchsorted(positions, each)
                    for each in (starts, stretches.edges[own])
                )
                edges[own] = filled + marks + np.searchsorted(starts, stretches.edges[own], "right")
                filled = windows.fill_stream(words, breaks, stream, filled)
        spans = np.column_stack([edges[:-1], edges[1:]])
        return stream[: filled + 1], spans, stretches.splits, stretches.sizes
