"""Reading stored factors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.kinds import FactorsResult

# A word of whose weighted row a view holds less than this has only rounding noise for a vector.
LEAST_SHARE = 1e-3
# Uses are fitted, and letters added, in U · S^POWER. Any other view only rescales the components.
# Stored factors were made under it, so a change needs a new variable in them.
POWER = 0.25


@dataclass(frozen=True)
class SplitFactors:
    """One split's U and s."""

    result: FactorsResult
    number: int

    @property
    def label(self) -> str:
        is_pooled = self.result.shared_split is not None
        return "all" if is_pooled else self.result.split_labels[self.number]

    @property
    def pooled(self) -> "SplitFactors":
        """The SVD on whose axes these factors lie."""
        return self

    @cached_property
    def rank(self) -> int:
        return int(self.result.split_rank[self.number])

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """The singular values."""
        return self.result.s[self.number, : self.rank]

    @property
    def residuals(self) -> NDArray[np.float64]:
        return self.result.component_residual[self.number, : self.rank]

    @cached_property
    def norms(self) -> NDArray[np.float64]:
        """The length of each target's weighted row, or NaN if U has no row for it."""
        return self.result.norm[self.number]

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The targets that have a row of U."""
        return np.flatnonzero(~np.isnan(self.norms))

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        """Of every target, with or without a row."""
        return self.result.frequency[self.number]

    def blocks(
        self, targets: NDArray[np.intp] | None = None
    ) -> Iterator[tuple[NDArray[np.intp], NDArray[Any]]]:
        """Targets with their rows of U, a chunk at a time: all of `rows`, or some in rising order.

        Chunks without any of them are not read. Do not change the rows, which may be a view.
        """
        targets = self.rows if targets is None else targets
        for start, stop in self.result.u.grid.spans_along(1):
            own = targets[slice(*np.searchsorted(targets, [start, stop]))]
            if not len(own):
                continue
            # Part of a chunk comes as a copy, which pays only if the part is small.
            if own[-1] - own[0] < (stop - start) // 8:
                start, stop = int(own[0]), int(own[-1]) + 1
            u = self.result.u[self.number, start:stop][:, : self.rank]
            yield own, u if len(own) == len(u) else u[own - start]


def split_factors(result: FactorsResult) -> list[SplitFactors]:
    return [SplitFactors(result, number) for number in range(len(result.split))]
