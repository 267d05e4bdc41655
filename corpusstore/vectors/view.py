"""Vectors as a view of one split's factors: U[:, drop : drop + dims] · S^power."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.settings import ViewSettings
from corpusstore.storage.indexing import each_once
from corpusstore.svd.factors import LEAST_SHARE, SplitFactors
from corpusstore.vectors.space import Dense, Numbers, Scores, Space, batches, unit

# Probes that meet a block of U together.
PROBES = 1024
# So few squares stay in the processor's cache. Those of a whole block take fresh pages of memory.
_SQUARES_AT_ONCE = 1 << 16


class SplitVectors(Space):
    """Reads nothing until it is asked something."""

    def __init__(self, factors: SplitFactors, view: ViewSettings) -> None:
        self.factors, self.view = factors, view
        self.result, self.label = factors.result, factors.label
        stop = factors.rank if view.dims is None else view.drop + view.dims
        # A split without text has no vectors under any view, which is not the user's mistake.
        if factors.rank and not view.drop < stop <= factors.rank:
            where = "" if self.label == "all" else f" for split {self.label}"
            raise SettingError(
                f"This view needs {max(stop, view.drop + 1):,} components, and {factors.rank:,} "
                f"are stored{where}; lower --dims or --drop, or run svd with a higher --rank "
                "and add that here too."
            )
        self._components = slice(view.drop, stop)
        self.dims = stop - view.drop if factors.rank else 0

    @property
    def frequencies(self) -> NDArray[np.int64]:
        return self.factors.frequencies

    @cached_property
    def usable(self) -> NDArray[np.bool_]:
        """Which targets have a row of U and are frequent enough."""
        return self.frequent_enough & ~np.isnan(self.factors.norms)

    def vectors(self, targets: Numbers) -> Dense:
        return self._vectors(targets)

    def _vectors(self, targets: Numbers) -> Dense:
        """On this SVD's own axes, which are all that cosines need."""
        vectors = np.full((len(targets), self.dims), np.nan)
        stored = np.flatnonzero((targets >= 0) & self.usable[targets])
        for words, u, lengths in self._measured(each_once(targets[stored])):
            places = stored[np.isin(targets[stored], words[np.isfinite(lengths)])]
            vectors[places] = u[np.searchsorted(words, targets[places])] * self._scales
        return vectors

    def present(self, targets: Numbers) -> NDArray[np.bool_]:
        return np.isfinite(self._vectors(targets)).sum(axis=1) > 0

    def blocks(self) -> Iterator[tuple[Numbers, Dense]]:
        """In U's own precision."""
        for targets, u, lengths in self._measured():
            present = slice(None) if np.isfinite(lengths).all() else np.isfinite(lengths)
            yield targets[present], u[present] * self._scales.astype(u.dtype)

    def cosines(self, first: Numbers, second: Numbers) -> Dense:
        distinct, places = np.unique(np.append(first, second), return_inverse=True)
        units = unit(self._vectors(distinct))
        cosines = np.full(len(first), np.nan)
        for some in batches(len(first) if self.dims else 0, 4096):
            ones, others = places.reshape(2, -1)[:, some]
            cosines[some] = np.einsum("ij,ij->i", units[ones], units[others])
        return np.clip(cosines, -1, 1)

    def cosine_matrix(self, targets: Numbers) -> Dense:
        units = unit(self._vectors(targets))
        return np.clip(units @ units.T, -1, 1) if self.dims else np.full([len(units)] * 2, np.nan)

    def scan(self, terms: Numbers, signs: Dense) -> Iterator[Scores]:
        sums = np.zeros((len(terms), self.dims))
        for sign, each in zip(signs, terms.T, strict=True):
            sums += sign * unit(self._vectors(each))
        # The scales go to the few probes, so that U is used as it is stored.
        probes = unit(sums) * self._scales / self._scales.max(initial=0)
        for words, u, lengths in self._measured() if np.isfinite(probes).any() else ():
            probes = probes.astype(u.dtype, copy=False)
            for some in batches(len(probes), PROBES):
                # For one probe, waking BLAS's threads would cost more than the product.
                cosines = np.vecdot(probes, u)[None] if len(probes) == 1 else probes[some] @ u.T
                yield some, words, np.divide(cosines, lengths, out=cosines)

    @cached_property
    def _values(self) -> Dense:
        return self.factors.values[self._components]

    @cached_property
    def _scales(self) -> Dense:
        return self._values**self.view.power

    def _measured(self, targets: Numbers | None = None) -> Iterator[tuple[Numbers, Dense, Dense]]:
        """The blocks of U, cut to the view's components, with their targets and their lengths."""
        # A question's unseen words are no candidates, or one would change another's neighbours.
        if targets is None:
            targets = np.flatnonzero(self.usable[: len(self.result.target)])
        for words, block in self.factors.blocks(targets):
            u = block[:, self._components]
            yield words, u, self._lengths(u, words)

    def _lengths(self, u: Dense, targets: Numbers) -> Dense:
        """Of each vector, in units of the largest scale; NaN where the word is missing."""
        # One pass gives both the vector's length, and that of the row as these components hold it.
        weights = np.array([self._scales / self._scales.max(), self._values / self._values[0]])
        weights, sums = np.square(weights[:, None]).astype(u.dtype), np.empty((2, len(u)), u.dtype)
        for some in batches(len(u), _SQUARES_AT_ONCE // self.dims + 1):
            # Not `@`, which wakes BLAS's threads for a small product and leaves them spinning.
            sums[:, some] = np.vecdot(np.square(u[some]), weights)
        length, row_length = np.sqrt(sums)
        present = row_length * self._values[0] >= LEAST_SHARE * self.factors.norms[targets]
        return np.where(present & (length > 0), length, np.nan)
