"""What every kind of vectors answers, for one split: cosines and nearest neighbours."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.labels import Labels
from corpusstore.storage.kinds import MatrixResult

Dense = NDArray[Any]
Numbers = NDArray[np.intp]
# Which probes, which words, and the cosine of each of those probes with each of those words.
Scores = tuple[slice, Numbers, Dense]


class Space(ABC):
    """One split's vectors. Takes and returns target numbers, where -1 is an unknown word."""

    result: MatrixResult
    label: str
    dims: int

    @property
    @abstractmethod
    def frequencies(self) -> NDArray[np.int64]:
        """Of every target within this split, or -1 where that is not known."""

    @abstractmethod
    def vectors(self, targets: Numbers) -> Dense:
        """A row for each target, which is NaN for a missing word."""

    @abstractmethod
    def blocks(self) -> Iterator[tuple[Numbers, Dense]]:
        """All words that are not missing, with their vectors, a bounded number at a time."""

    @abstractmethod
    def present(self, targets: Numbers) -> NDArray[np.bool_]:
        """Which of `targets` have a vector."""

    @abstractmethod
    def cosines(self, first: Numbers, second: Numbers) -> Dense:
        """Between pairs of targets; NaN where either is missing."""

    @abstractmethod
    def cosine_matrix(self, targets: Numbers) -> Dense:
        """Between each of `targets` and each other."""

    @abstractmethod
    def scan(self, terms: Numbers, signs: Dense) -> Iterator[Scores]:
        """The cosines of each signed sum of unit vectors with all words; NaN where missing."""

    def neighbours(
        self, targets: Numbers, count: int, plus: Sequence[int] = (), minus: Sequence[int] = ()
    ) -> list[tuple[Numbers, Dense]]:
        """For each target, the nearest other words and their cosines, nearest first.

        The unit vectors of `plus` and `minus` move each target's first, and are no answer.
        """
        terms, signs = signed_terms(targets, plus, minus)
        nearest = Nearest(len(targets), min(count + len(signs), len(self.frequencies)))
        for scores in self.scan(terms, signs):
            nearest.offer(*scores)
        return nearest.without(terms, count)

    @cached_property
    def frequent_enough(self) -> NDArray[np.bool_]:
        return frequent_enough(self.result, self.frequencies)


def frequent_enough(result: MatrixResult, frequencies: Dense) -> NDArray[np.bool_]:
    """Which targets reach the minimum count with these frequencies, or are exempt from it."""
    enough = frequencies >= result.settings.get("min_count", 0)
    enough[..., Labels(result).included] = True
    return enough | (frequencies < 0)


def signed_terms(
    targets: Numbers, plus: Sequence[int], minus: Sequence[int]
) -> tuple[Numbers, Dense]:
    """A row for each target, followed by the words that move it, and the sign of each column."""
    moves = np.tile(np.array([*plus, *minus], np.intp), (len(targets), 1))
    return np.column_stack([targets, moves]), np.repeat([1.0, -1.0], [1 + len(plus), len(minus)])


class Nearest:
    """For each probe, the `count` highest cosines offered so far. Ties go to the earlier word."""

    def __init__(self, probes: int, count: int) -> None:
        self.words = np.full((probes, count), -1)
        self.cosines = np.full((probes, count), -np.inf)

    def offer(self, probes: slice, words: Numbers, cosines: Dense) -> None:
        # Once the lists are full few cosines beat their last, so nearly all cost one comparison.
        best, count = self.cosines[probes], self.cosines.shape[1]
        floor = best[:, -1].astype(cosines.dtype)
        if len(words) > count and (unfilled := np.isinf(floor)).any():
            last = -np.partition(-cosines[unfilled], count - 1)[:, count - 1]
            floor[unfilled] = np.fmax(np.nextafter(last, -np.inf), -np.inf)
        probe, place = np.divmod(np.flatnonzero(cosines > floor[:, None]), len(words))
        slot = count + np.arange(len(probe)) - np.searchsorted(probe, probe)
        shape = len(best), slot.max(initial=count) + 1
        all_words, all_cosines = np.full(shape, -1), np.full(shape, -np.inf)
        all_words[:, :count], all_cosines[:, :count] = self.words[probes], best
        all_words[probe, slot], all_cosines[probe, slot] = words[place], cosines[probe, place]
        order = np.argsort(-all_cosines, kind="stable")[:, :count]
        self.words[probes] = np.take_along_axis(all_words, order, 1)
        self.cosines[probes] = np.take_along_axis(all_cosines, order, 1)

    def without(self, terms: Numbers, count: int) -> list[tuple[Numbers, Dense]]:
        """For each probe, at most `count` words that are not in its row of `terms`, and cosines."""
        wanted = np.isfinite(self.cosines) & (self.words[..., None] != terms[:, None]).all(2)
        return [
            (words[own][:count], cosines[own][:count])
            for words, cosines, own in zip(
                self.words, np.clip(self.cosines, -1, 1), wanted, strict=True
            )
        ]


def batches(length: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))


def unit(vectors: Dense) -> Dense:
    """Each row at length 1; NaN if it has no length."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, np.nan)
