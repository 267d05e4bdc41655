"""Association measures. Each weighs the observed cells of a block; the others stay empty."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import SettingError
from corpusstore.matrix.rows import SparseRows
from corpusstore.settings.declarations import Settings, declare
from corpusstore.settings.kinds import NONE, WORDS, choice, real, whole
from corpusstore.settings.lists import ListLabel

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Margins:
    """Row sums r, column sums c, the total N, and each context's share c^α / Σc^α.

    `frequencies` are those of the rows' and the columns' words, or -1 where they are not known.
    """

    targets: Values
    contexts: Values
    total: float
    shares: Values
    frequencies: tuple[NDArray[Any], NDArray[Any]]

    @classmethod
    def of(
        cls,
        targets: NDArray[Any],
        contexts: NDArray[Any],
        frequencies: tuple[NDArray[Any], NDArray[Any]],
        smoothing: float,
        rarer: tuple[NDArray[Any], NDArray[Any]] = (np.empty(0), np.empty(0)),
    ) -> "Margins":
        """`rarer` holds the margins of contexts outside the matrix, and how many have each."""
        every = np.append(contexts, rarer[0]).astype(np.float64)
        multiplicity = np.append(np.ones(len(contexts)), rarer[1])
        powers = np.where(every > 0, every**smoothing, 0)
        shares = powers[: len(contexts)] / ((powers * multiplicity).sum() or 1)
        total = float((every * multiplicity).sum())
        return cls(targets.astype(np.float64), every[: len(contexts)], total, shares, frequencies)


@dataclass(frozen=True)
class Cells:
    """The terms in which measures are written, for each stored cell of a block."""

    rows: SparseRows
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


def _t_score(cells: Cells) -> Values:
    return (cells.n - cells.expected) / np.sqrt(cells.n)


def signed_g2(n: Values, r: Values, c: Values, total: Values | float) -> Values:
    """Dunning's G² over the 2×2 table in which the count `n` has the margins `r` and `c`.

    It is negative where `n` is lower than expected.
    """
    statistic = np.zeros_like(n)
    for observed, row, column in (
        (n, r, c),
        (r - n, r, total - c),
        (c - n, total - r, c),
        (total - r - c + n, total - r, total - c),
    ):
        expected = row * column / total
        seen = (observed > 0) & (expected > 0)
        excess = np.divide(observed - expected, expected, out=np.zeros_like(n), where=seen)
        statistic += observed * np.log1p(excess)
    return 2 * np.sign(n * total - r * c) * np.abs(statistic)


def _log_likelihood(cells: Cells) -> Values:
    return signed_g2(cells.n, cells.r, cells.c, cells.margins.total)


def _log_dice(cells: Cells) -> Values:
    """Sketch Engine's logDice, which sets a pair against its words' frequencies."""
    targets, contexts = cells.margins.frequencies
    both = cells.rows.by_cell(targets) + contexts.take(cells.rows.columns)
    return 14 + np.log2(2 * cells.n / np.where(both > 0, both, np.nan))


class Measure(NamedTuple):
    """The weight `of` each cell. Only one that `is_smoothed` takes --smoothing, which changes the
    expected counts. One that `needs_frequencies` of words is refused on imported counts."""

    of: Callable[[Cells], Values]
    is_smoothed: bool = False
    needs_frequencies: bool = False


MEASURES = {
    "count": Measure(lambda cells: cells.n),
    "probability": Measure(lambda cells: cells.n / cells.r),
    "ratio": Measure(lambda cells: cells.n / cells.expected, is_smoothed=True),
    "pmi": Measure(_pmi, is_smoothed=True),
    "ppmi": Measure(_ppmi, is_smoothed=True),
    "local-mi": Measure(lambda cells: cells.n * _pmi(cells), is_smoothed=True),
    "t-score": Measure(_t_score, is_smoothed=True),
    "log-likelihood": Measure(_log_likelihood),
    "log-dice": Measure(_log_dice, needs_frequencies=True),
}


@dataclass(frozen=True)
class WeightSettings(Settings):
    """How counts become association weights."""

    title = "Weighting"

    measure: str = declare("ppmi", choice(*MEASURES), "The association measure.", always=True)
    smoothing: float = declare(
        1.0, real(0, 1), "The power to which context margins are raised.", always=True
    )
    shift: float = declare(1.0, real(0.001), "PPMI subtracts the logarithm of this.", always=True)
    margins: str = declare(
        "corpus",
        choice("corpus", "matrix"),
        "Sum margins over every word of the corpus, or over the stored matrix only.",
        always=True,
    )
    drop_contexts: int = declare(0, whole(0), "Leave out this many of the commonest contexts.")
    stop_contexts: ListLabel | str = declare(NONE, WORDS, "Leave out these contexts.")
    cutoff: float = declare(
        1.0,
        real(0.001, 1),
        "Keep only the highest counts, as many as hold this share of the total.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shift != 1 and self.measure != "ppmi":
            raise SettingError(f"--shift applies to ppmi, not {self.measure}; leave it out.")
        if self.smoothing != 1 and not MEASURES[self.measure].is_smoothed:
            raise SettingError(f"--smoothing does not apply to {self.measure}; leave it out.")


def weigh(counts: SparseRows, margins: Margins, settings: WeightSettings) -> SparseRows:
    """The weights of `counts`, without the cells whose weight is 0."""
    if MEASURES[settings.measure].needs_frequencies and margins.frequencies[0][0] < 0:
        raise SettingError(
            f"{settings.measure} needs word frequencies, which imported counts lack; "
            "use --measure ppmi."
        )
    values = MEASURES[settings.measure].of(Cells(counts, margins, settings.shift))
    return SparseRows(counts.start, counts.indptr, counts.columns, values).where(values != 0)
