"""Reading a stored corpus."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.blocks import Block
from corpusstore.storage.results import Result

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
        """Positions, with or without a word."""
        return self.result.facts["tokens"]

    @property
    def vocabulary_size(self) -> int:
        return self.result.facts["words"]

    @property
    def token_blocks(self) -> list[Block]:
        return self.result.layout["tokens"]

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

    def documents(self) -> Iterator[tuple[int, dict[str, str]]]:
        """The first position and the metadata of each document."""
        for block in self.result.layout["documents"]:
            starts, metadata = (self.result.read(block, name) for name in ("start", "metadata"))
            yield from zip(starts.tolist(), map(json.loads, metadata), strict=True)
