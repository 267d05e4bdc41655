"""Reading a stored corpus."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.blocks import Block, by_block
from corpusstore.storage.results import Result
from corpusstore.text.tokenisers import Normaliser

# The id of a position that holds no word.
NO_WORD = 0xFFFFFFFF


def segments_in(block: Block) -> int:
    return block["arrays"]["segment"]["shape"][0]


@dataclass(frozen=True)
class StoredCorpus:
    """Frequency-ranked token ids with their segments, vocabulary and documents."""

    result: Result

    @property
    def size(self) -> int:
        """The number of positions, whether or not they hold a word."""
        return self.result.facts["tokens"]

    @property
    def vocabulary_size(self) -> int:
        return self.result.facts["words"]

    @property
    def token_blocks(self) -> list[Block]:
        return self.result.layout["tokens"]

    @property
    def is_ngrams(self) -> bool:
        return "ngrams" in self.result.layout

    @property
    def normaliser(self) -> Normaliser:
        return Normaliser(self.result.settings["tokens"], self.result.settings["keep_case"])

    @property
    def document_count(self) -> int:
        return self.result.layout["documents"][-1]["stop"]

    def tokens(self, start: int, stop: int) -> Iterator[tuple[int, int, NDArray[np.uint32]]]:
        """Positions `start` to `stop`, a block at a time, each with its range."""
        for block in self._holding(start, stop):
            low, high = max(start, block["start"]), min(stop, block["stop"])
            yield low, high, self.result.read(block, "token")[low - block["start"] :][: high - low]

    def segments(self, start: int, stop: int) -> NDArray[np.int64]:
        """Where the segments start that positions `start` to `stop` lie in."""
        starts = np.concatenate(
            [self.result.read(b, "segment") for b in self._holding(start, stop)]
        )
        earlier = (b for b in reversed(self._holding(0, start)) if segments_in(b))
        while not len(starts) or starts[0] > start:
            before = self.result.read(next(earlier), "segment")
            starts = np.append(before[before <= start][-1:], starts)
        return starts[np.searchsorted(starts, start, "right") - 1 : np.searchsorted(starts, stop)]

    def _holding(self, start: int, stop: int) -> list[Block]:
        first = bisect_right(self.token_blocks, start, key=itemgetter("stop"))
        return self.token_blocks[
            first : bisect_left(self.token_blocks, stop, key=itemgetter("start"))
        ]

    def vocabulary(self, name: str) -> Iterator[NDArray[Any]]:
        """The `word` or `frequency` of each word, a block at a time, commonest first."""
        return (self.result.read(block, name) for block in self.result.layout["vocabulary"])

    def commonest(self, count: int, name: str = "word") -> NDArray[Any]:
        """The first `count` entries of the vocabulary. Reads no block beyond them."""
        blocks = [block for block in self.result.layout["vocabulary"] if block["start"] < count]
        return np.concatenate([self.result.read(block, name) for block in blocks])[:count]

    def frequency(self, word: str) -> int:
        for block in self.result.layout["vocabulary"]:
            for at in np.flatnonzero(self.result.read(block, "word") == word):
                return int(self.result.read(block, "frequency")[at])
        return 0

    @cached_property
    def document_starts(self) -> NDArray[np.int64]:
        return np.concatenate(
            [self.result.read(b, "start") for b in self.result.layout["documents"]]
        )

    def filled_documents(self) -> NDArray[np.bool_]:
        """Which documents hold any token."""
        if self.is_ngrams:
            return np.ones(self.document_count, bool)
        return np.diff(self.document_starts, append=self.size) > 0

    def metadata(self, documents: NDArray[np.intp]) -> list[dict[str, str]]:
        """The metadata of the documents with these numbers."""
        found = np.empty(len(documents), object)
        for block, own in by_block(self.result.layout["documents"], documents):
            found[own] = self.result.read(block, "metadata")[documents[own] - block["start"]]
        return list(map(json.loads, found))

    def documents(self) -> Iterator[tuple[int, dict[str, str]]]:
        """The first position and the metadata of each document."""
        for block in self.result.layout["documents"]:
            starts, metadata = (self.result.read(block, name) for name in ("start", "metadata"))
            yield from zip(starts.tolist(), map(json.loads, metadata), strict=True)
