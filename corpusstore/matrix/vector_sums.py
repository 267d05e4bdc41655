"""Sparse vectors in scratch space, which are added up only when they are read."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.scratch import Scratch, ScratchArray


@dataclass(slots=True)
class VectorSum:
    """A sum of vectors, each held as the rising places and the values of its non-zero entries."""

    terms: list[tuple[ScratchArray, ScratchArray]] = field(default_factory=list)

    @classmethod
    def put(cls, vector: NDArray[Any], scratch: Scratch) -> Self:
        where = np.flatnonzero(vector != 0)  # NumPy searches booleans several times as fast.
        return cls([(scratch.put(where.astype(np.uint32)), scratch.put(vector[where]))])

    @classmethod
    def of(cls, places: NDArray[Any], values: NDArray[Any], scratch: Scratch) -> Self:
        """The vector to which each value is added at its place."""
        where, each = np.unique(places, return_inverse=True)
        sums = np.zeros(len(where), values.dtype)
        np.add.at(sums, each, values)
        return cls([(scratch.put(where.astype(np.uint32)), scratch.put(sums))])

    def total(self, length: int, dtype: DTypeLike, start: int = 0) -> NDArray[Any]:
        """So many entries of the sum, from number `start` on."""
        total = np.zeros(length, dtype)
        for where, values in self.terms:
            places = where.read()
            low, high = places.searchsorted(np.array([start, start + length], np.uint32)).tolist()
            total[places[low:high] - start] += values.read(low, high).astype(dtype, copy=False)
        return total

    def entries(self, start: int) -> tuple[NDArray[np.uint32], NDArray[Any]]:
        """The non-zero entries from number `start` on, and their places counted from there.

        The sum must have a single term.
        """
        ((where, values),) = self.terms
        places = where.read()
        first = int(np.searchsorted(places, np.uint32(start)))
        return places[first:] - start, values.read(first)

    def free(self) -> None:
        for where, values in self.terms:
            where.free()
            values.free()
