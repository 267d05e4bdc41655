"""Reading a stored corpus."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.arrays import Array
from corpusstore.storage.indexing import by_range, ranges_holding
from corpusstore.storage.kinds import CorpusResult
from corpusstore.text.quoting import Quoter
from corpusstore.text.tokenisers import Normaliser

# The id of a position that holds no word.
NO_WORD = 0xFFFFFFFF
_SEGMENTS_AT_ONCE = 1 << 18


class Block(NamedTuple):
    """A range of positions in which so many `segments` start, or of n-grams of one `order`.

    Running text has the order 0.
    """

    start: int
    stop: int
    segments: int
    order: int


@dataclass(frozen=True)
class StoredCorpus:
    """Frequency-ranked token ids with their segments, vocabulary and documents."""

    result: CorpusResult

    @property
    def size(self) -> int:
        """The number of positions, whether or not they hold a word."""
        return self.result.tokens

    @property
    def vocabulary_size(self) -> int:
        return self.result.words

    @property
    def is_ngrams(self) -> bool:
        return self.result.ngrams is not None

    @property
    def normaliser(self) -> Normaliser:
        return Normaliser.of(self.result.settings | {"edition": self.result.edition})

    @property
    def document_count(self) -> int:
        return self.result.documents

    @cached_property
    def blocks(self) -> list[Block]:
        starts, stops = self._block_starts[:-1], self._block_starts[1:]
        if self.result.block_order is not None:
            return list(map(Block, starts, stops, repeat(0), self.result.block_order[:].tolist()))
        return list(map(Block, starts, stops, np.diff(self._block_segments).tolist(), repeat(0)))

    @cached_property
    def _block_starts(self) -> list[int]:
        return self.result.block_start[:].tolist()

    @cached_property
    def _starts_of_runs(self) -> NDArray[np.int64]:
        """Where runs of blocks start whose segments are few enough to be read together."""
        runs = np.array(self._block_segments[:-1]) // _SEGMENTS_AT_ONCE
        return np.array(self._block_starts[:-1])[np.diff(runs, prepend=-1) > 0]

    @cached_property
    def _block_segments(self) -> list[int]:
        return _present(self.result.block_segment)[:].tolist()

    def tokens(self, start: int, stop: int) -> Iterator[tuple[int, int, NDArray[np.uint32]]]:
        """Positions `start` to `stop`, a block at a time, each with its range."""
        for number in self._holding(start, stop):
            low, high = max(start, self.blocks[number].start), min(stop, self.blocks[number].stop)
            yield low, high, _present(self.result.token)[low:high]

    def segments(self, start: int, stop: int) -> NDArray[np.int64]:
        """Where the segments start that positions `start` to `stop` lie in."""
        own, before = self._holding(start, stop), self._block_segments
        # The first may have started in an earlier block.
        starts = _present(self.result.segment_start)[
            max(before[own.start] - 1, 0) : before[own.stop]
        ]
        return starts[np.searchsorted(starts, start, "right") - 1 : np.searchsorted(starts, stop)]

    def tokens_at(self, positions: NDArray[np.int64]) -> NDArray[np.uint32]:
        return _present(self.result.token).take(positions)

    def segment_bounds(
        self, positions: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where the segment of each position starts and stops."""
        starts, stops = np.empty((2, len(positions)), np.int64)
        before, every = self._block_segments, _present(self.result.segment_start)
        for _, own in by_range(positions, self._starts_of_runs):
            some = positions[own]
            blocks = self._holding(int(some.min()), int(some.max()) + 1)
            # The first may have started in an earlier block, and the last may end in a later one.
            edges = every[max(before[blocks.start] - 1, 0) : before[blocks.stop] + 1]
            edges = edges if edges[-1] > some.max() else np.append(edges, self.size)
            following = np.searchsorted(edges, some, "right")
            starts[own], stops[own] = edges[following - 1], edges[following]
        return starts, stops

    @cached_property
    def quoter(self) -> Quoter:
        return Quoter(_present(self.result.token), self.result.word, self.result.spelling)

    def _holding(self, start: int, stop: int) -> range:
        """The numbers of the blocks that hold these positions."""
        return ranges_holding(self._block_starts, start, min(stop, self._block_starts[-1]))

    def ngrams(self, block: Block) -> tuple[NDArray[np.uint32], NDArray[Any], NDArray[Any]]:
        """A row of words for each of a block's n-grams, their counts, and their documents."""
        first = sum(
            (each.stop - each.start) * each.order
            for each in self.blocks
            if each.stop <= block.start
        )
        last = first + (block.stop - block.start) * block.order
        return (
            _present(self.result.ngram_token)[first:last].reshape(-1, block.order),
            _present(self.result.ngram_count)[block.start : block.stop],
            _present(self.result.ngram_document)[block.start : block.stop],
        )

    def vocabulary(self, name: str) -> Iterator[NDArray[Any]]:
        """The `word` or `frequency` of each word, some thousands at a time, commonest first."""
        column = getattr(self.result, name)
        return (column[start:stop] for start, stop in self.result.word.grid.spans_along(0))

    def commonest(self, count: int, name: str = "word") -> NDArray[Any]:
        """The first `count` entries of the vocabulary. Reads no chunk beyond them."""
        return getattr(self.result, name)[:count]

    def words(self, numbers: NDArray[np.integer]) -> NDArray[np.object_]:
        """The words with these numbers, and None for `NO_WORD`."""
        words, is_word = np.empty(len(numbers), object), numbers < self.vocabulary_size
        words[is_word] = self.result.word.take(numbers[is_word])
        return words

    def frequency(self, word: str) -> int:
        for start, stop in self.result.word.grid.spans_along(0):
            for at in np.flatnonzero(self.result.word[start:stop] == word).tolist():
                return int(self.result.frequency[start + at])
        return 0

    @cached_property
    def document_starts(self) -> NDArray[np.int64]:
        return self.result.document_start[:]

    def filled_documents(self) -> NDArray[np.bool_]:
        """Which documents hold any token."""
        if self.is_ngrams:
            return np.ones(self.document_count, bool)
        return np.diff(self.document_starts, append=self.size) > 0

    def metadata(self, documents: NDArray[np.intp]) -> list[dict[str, str]]:
        """The metadata of the documents with these numbers."""
        if self.result.document_metadata is None:
            return [{} for _ in documents]
        return list(map(json.loads, self.result.document_metadata.take(documents)))

    def documents(self) -> Iterator[tuple[int, dict[str, str]]]:
        """The first position and the metadata of each document."""
        starts, metadata = self.result.document_start, self.result.document_metadata
        for low, high in (starts if metadata is None else metadata).grid.spans_along(0):
            lines = repeat("{}") if metadata is None else metadata[low:high]
            yield from zip(starts[low:high].tolist(), map(json.loads, lines), strict=False)


def _present(variable: Array | None) -> Array:
    """A variable that only running text has, or only n-grams. Callers ask `is_ngrams` first."""
    assert variable is not None
    return variable
