"""Some words of a corpus, and which of its tokens they are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpusstore.storage.indexing import each_once

# Seeking each of so many words by itself is faster than looking every token up.
_FEW_WORDS = 8


@dataclass(frozen=True, eq=False)
class WordSet:
    """Some words of a corpus, by their rising numbers."""

    numbers: NDArray[np.int64]

    @classmethod
    def of(cls, numbers: ArrayLike) -> Self:
        return cls(each_once(np.asarray(numbers, np.int64)))

    def contains(self, tokens: NDArray[Any]) -> NDArray[np.bool_]:
        if not 0 < len(self.numbers) <= _FEW_WORDS:
            return self._table.take(tokens, mode="clip")
        first, *others = self.numbers.tolist()
        found = tokens == first
        for number in others:
            found |= tokens == number
        return found

    @cached_property
    def commonness(self) -> float:
        """By Zipf's law, this is in proportion to their frequency, and it needs nothing read."""
        return float((1 / (self.numbers + 1)).sum())

    @cached_property
    def _table(self) -> NDArray[np.bool_]:
        """Its last entry stands for all higher numbers."""
        table = np.zeros(self.numbers.max(initial=0) + 2, bool)
        table[self.numbers] = True
        return table
