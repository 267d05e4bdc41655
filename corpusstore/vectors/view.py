"""Vectors as a view of one split's factors: U[:, drop : drop + dims] · S^power."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.settings import ViewSettings
from corpusstore.storage.blocks import Block, by_block
from corpusstore.svd.factors import SplitFactors

Dense = NDArray[Any]
Numbers = NDArray[np.intp]

# A word of whose weighted row the view holds less than this has only rounding noise for a vector.
LEAST_SHARE = 1e-3


class SplitVectors:
    """Takes and returns target numbers. A missing word's vector is NaN."""

    def __init__(self, factors: SplitFactors, view: ViewSettings) -> None:
        self.factors, self.label = factors, factors.label
        stop = factors.rank if view.dims is None else view.drop + view.dims
        # A split without text has no vectors under any view, which is not the user's mistake.
        if factors.rank and not view.drop < stop <= factors.rank:
            where = "" if self.label == "all" else f" for split {self.label}"
            raise SettingError(
                f"This view needs {max(stop, view.drop + 1):,} components, and {factors.rank:,} "
                f"are stored{where}; lower --dims or --drop, or run svd with a higher --rank."
            )
        self._components = slice(view.drop, stop)
        self._values = factors.vector("s")[self._components]
        self._scales = self._values**view.power
        self.dims = len(self._values)

    def vectors(self, targets: Numbers) -> Dense:
        """The vectors of `targets`, where -1 stands for an unknown word."""
        vectors = np.full((len(targets), self.dims), np.nan)
        stored = np.flatnonzero(np.isin(targets, self.factors.rows))
        rows = np.searchsorted(self.factors.rows, targets[stored])
        for block, own in by_block(self.factors.blocks, rows):
            u = self._u(block)[rows[own] - block["start"]]
            present = np.isfinite(self._lengths(u, rows[own]))
            vectors[stored[own][present]] = u[present] * self._scales
        return vectors

    def __iter__(self) -> Iterator[tuple[Numbers, Dense]]:
        """All words that are not missing, with their vectors, a block at a time."""
        for targets, u, lengths in self._scan():
            present = np.isfinite(lengths)
            yield targets[present], u[present] * self._scales

    def cosines(self, first: Numbers, second: Numbers) -> Dense:
        """Between pairs of targets."""
        distinct, places = np.unique(np.append(first, second), return_inverse=True)
        units = _unit(self.vectors(distinct))
        cosines = np.full(len(first), np.nan)
        for at in range(0, len(first) if self.dims else 0, 4096):
            ones, others = places.reshape(2, -1)[:, at : at + 4096]
            cosines[at : at + 4096] = np.einsum("ij,ij->i", units[ones], units[others])
        return np.clip(cosines, -1, 1)

    def neighbours(self, targets: Numbers, count: int) -> list[tuple[Numbers, Dense]]:
        """For each target, the nearest other words and their cosines, nearest first."""
        probes = _unit(self.vectors(targets)) * self._scales / self._scales.max(initial=0)
        nearest = [(np.empty(0, np.intp), np.empty(0))] * len(targets)
        for others, u, lengths in self._scan():
            for i, cosines in enumerate(probes.astype(u.dtype) @ u.T / lengths):
                words, best = nearest[i]
                close = (cosines > (best[-1] if len(best) == count else -2)) & (
                    others != targets[i]
                )
                words, best = np.append(words, others[close]), np.append(best, cosines[close])
                order = np.argsort(-best, kind="stable")[:count]
                nearest[i] = words[order], best[order]
        return [(words, np.clip(best, -1, 1)) for words, best in nearest]

    def _u(self, block: Block) -> Dense:
        return self.factors.u(block)[:, self._components]

    def _scan(self) -> Iterator[tuple[Numbers, Dense, Dense]]:
        for block in self.factors.blocks:
            u, rows = self._u(block), np.arange(block["start"], block["stop"])
            yield self.factors.rows[rows], u, self._lengths(u, rows)

    def _lengths(self, u: Dense, rows: Numbers) -> Dense:
        """Of each vector, in units of the largest scale; NaN where the word is missing."""
        weights = np.array([self._scales / self._scales.max(), self._values / self._values[0]])
        squares = np.square(u)
        length, held = (np.sqrt(squares @ np.square(each).astype(u.dtype)) for each in weights)
        frequencies = self.factors.frequencies[self.factors.rows[rows]]
        present = frequencies >= self.factors.result.settings["min_count"]
        present &= held * self._values[0] >= LEAST_SHARE * self.factors.norms[rows]
        return np.where(present & (length > 0), length, np.nan)


def _unit(vectors: Dense) -> Dense:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
