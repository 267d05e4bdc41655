"""How well cosines rank word pairs as people do.

NumPy only: importing scipy.stats would take longer than scoring a task.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

_NORMAL_975 = 1.959963984540054


@dataclass(frozen=True)
class Score:
    """A score and its 95% interval, NaN where undefined, over `covered` of a task's `items`."""

    score: float
    low: float
    high: float
    coverage: float
    items: int
    covered: int


def score_similarity(ratings: ArrayLike, cosines: ArrayLike) -> Score:
    """Spearman's rho, skipping each pair whose cosine is NaN because a word is missing."""
    ratings, cosines = np.asarray(ratings, np.float64), np.asarray(cosines, np.float64)
    known = ~np.isnan(cosines)
    items, covered = known.size, int(known.sum())
    rho = _spearman(ratings[known], cosines[known])
    low, high = _interval(rho, covered)
    return Score(rho, low, high, covered / items if items else 0.0, items, covered)


def _spearman(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    x, y = _centred_ranks(first), _centred_ranks(second)
    spread = math.sqrt((x @ x) * (y @ y))
    return float(x @ y / spread) if spread else math.nan


def _centred_ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Ranks less their mean. Tied values share the mean of their ranks."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes + values.size) / 2)[groups]


def _interval(rho: float, n: int) -> tuple[float, float]:
    """Fisher's z, with Bonett and Wright's variance for a rank correlation."""
    # At ±1 z is infinite, and an interval of no width would claim certainty.
    if n <= 3 or not abs(rho) < 1:
        return math.nan, math.nan
    z, margin = math.atanh(rho), _NORMAL_975 * math.sqrt((1 + rho**2 / 2) / (n - 3))
    return math.tanh(z - margin), math.tanh(z + margin)
