"""The shape of a count's window, and of the matrix that it fills."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.settings import CountSettings

Ids = NDArray[np.uint32]
Values = NDArray[Any]


def reach_of(settings: CountSettings) -> tuple[int, int]:
    """How many tokens the window reaches to the left and to the right."""
    side, size = settings.side, settings.window
    return (0 if side == "right" else size), (0 if side == "left" else size)


def weights_of(settings: CountSettings) -> Values:
    """The weight of a pair at each distance from 1 on."""
    distance = np.arange(1, settings.window + 1)
    by_name = {"flat": distance**0, "linear": distance[::-1], "harmonic": 1 / distance}
    return by_name[settings.distance]


@dataclass(frozen=True)
class Window:
    """Of `vocabulary` words, those numbered in `rows` are targets, and the first `contexts` of
    them are contexts."""

    settings: CountSettings
    rows: NDArray[np.int64]
    contexts: int
    vocabulary: int

    @property
    def reach(self) -> tuple[int, int]:
        return reach_of(self.settings)

    @property
    def targets(self) -> int:
        return len(self.rows)

    @property
    def words(self) -> int:
        """How many words are targets or contexts."""
        return max(int(self.rows[-1]) + 1, self.contexts)

    @cached_property
    def row_numbers(self) -> NDArray[np.int64]:
        """For each of those words and lastly for any other, its row or -1."""
        numbers = np.full(self.words + 1, -1)
        numbers[self.rows] = np.arange(self.targets)
        return numbers

    @property
    def dtype(self) -> np.dtype[Any]:
        scaled = self.settings.ngram_scaling == "paper"
        return np.dtype(np.float64) if scaled else self.weights.dtype

    @property
    def stride(self) -> int:
        """Columns for each context word: its left one, then its right one, if they are apart."""
        return 2 if self.settings.side == "separate" else 1

    @property
    def columns(self) -> int:
        return self.contexts * self.stride

    @property
    def width(self) -> int:
        """Partial rows have columns for one more context, which stands for all rarer words."""
        return self.columns + self.stride

    @property
    def weights(self) -> Values:
        """The weight of a pair, by distance."""
        return np.append(0, weights_of(self.settings))
