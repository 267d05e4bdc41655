"""Association measures. Each weighs the observed cells of a block; the others stay empty."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.rows import Rows
from corpusstore.settings import WeightSettings

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Margins:
    """Row sums r, column sums c, the total N, and each context's share c^α / Σc^α."""

    targets: Values
    contexts: Values
    total: float
    shares: Values

    @classmethod
    def of(
        cls,
        targets: NDArray[Any],
        contexts: NDArray[Any],
        smoothing: float,
        rarer: tuple[NDArray[Any], NDArray[Any]] = (np.empty(0), np.empty(0)),
    ) -> "Margins":
        """`rarer` holds the margins of contexts outside the matrix, and how many have each."""
        every = np.append(contexts, rarer[0]).astype(np.float64)
        multiplicity = np.append(np.ones(len(contexts)), rarer[1])
        powers = np.where(every > 0, every**smoothing, 0)
        shares = powers[: len(contexts)] / ((powers * multiplicity).sum() or 1)
        total = float((every * multiplicity).sum())
        return cls(targets.astype(np.float64), every[: len(contexts)], total, shares)


@dataclass(frozen=True)
class Cells:
    """The terms in which measures are written, for each stored cell of a block."""

    rows: Rows
    margins: Margins
    shift: float

    @property
    def n(self) -> Values:
        return self.rows.values.astype(np.float64)

    @property
    def r(self) -> Values:
        return self.rows.by_cell(self.margins.targets)

    @property
    def c(self) -> Values:
        return self.margins.contexts.take(self.rows.columns)

    @property
    def expected(self) -> Values:
        return self.r * self.margins.shares.take(self.rows.columns)


def _pmi(cells: Cells) -> Values:
    return np.log(cells.n / cells.expected)


def _ppmi(cells: Cells) -> Values:
    shifted = _pmi(cells) - np.log(cells.shift)
    # A cell at exactly its expected count must be 0, however its logarithm was rounded.
    return shifted * (shifted > 1e-14)


def _log_likelihood(cells: Cells) -> Values:
    """Dunning's G² over the 2×2 table, negative where the pair is rarer than expected."""
    n, r, c, total = cells.n, cells.r, cells.c, cells.margins.total
    statistic = np.zeros(len(n))
    for observed, row, column in (
        (n, r, c),
        (r - n, r, total - c),
        (c - n, total - r, c),
        (total - r - c + n, total - r, total - c),
    ):
        seen = (observed > 0) & (row * column > 0)
        expected = (row * column)[seen] / total
        statistic[seen] += observed[seen] * np.log1p((observed[seen] - expected) / expected)
    return 2 * np.sign(n * total - r * c) * np.abs(statistic)


MEASURES: dict[str, Callable[[Cells], Values]] = {
    "count": lambda cells: cells.n,
    "probability": lambda cells: cells.n / cells.r,
    "ratio": lambda cells: cells.n / cells.expected,
    "pmi": _pmi,
    "ppmi": _ppmi,
    "local-mi": lambda cells: cells.n * _pmi(cells),
    "t-score": lambda cells: (cells.n - cells.expected) / np.sqrt(cells.n),
    "log-likelihood": _log_likelihood,
    "log-dice": lambda cells: 14 + np.log2(2 * cells.n / (cells.r + cells.c)),
}


def weigh(counts: Rows, margins: Margins, settings: WeightSettings) -> Rows:
    """The weights of `counts`, without the cells whose weight is 0."""
    values = MEASURES[settings.measure](Cells(counts, margins, settings.shift))
    return Rows(counts.start, counts.indptr, counts.columns, values).where(values != 0)
