"""How well cosines rank word pairs as people do.

NumPy only: importing scipy.stats would take longer than scoring a task.
"""

import math

import numpy as np

from corpusstore.tasks.intervals import NORMAL_975
from corpusstore.tasks.item_scores import TIE
from corpusstore.tasks.task import Values


def spearman(ratings: Values, cosines: Values) -> tuple[float, float, float]:
    """Spearman's ρ and the ends of its 95% interval, NaN where undefined."""
    rho = _correlation(_centred_ranks(ratings, 0), _centred_ranks(cosines, TIE))
    return rho, *_interval(rho, len(ratings))


def pseudo_values(ratings: Values, cosines: Values) -> Values:
    """ρ plus each pair's influence on it, so that pairs can be treated as a sample with mean ρ.

    To first order these are the jackknife's, which would take a ranking for each pair.
    """
    x, y = _centred_ranks(ratings, 0), _centred_ranks(cosines, TIE)
    if math.isnan(rho := _correlation(x, y)):
        return np.full(len(x), np.nan)
    x_spread, y_spread = x.std(), y.std()
    x, y = x / x_spread, y / y_spread
    influence = x * y - rho * (x**2 + y**2) / 2
    # A pair also pushes the ranks of those above it up, and of those below it down.
    for ranks, other, spread in ((x, y, x_spread), (y, x, y_spread)):
        groups = np.unique(ranks, return_inverse=True)[1]
        sums = np.bincount(groups, other - rho * ranks)
        influence += (sums.sum() - 2 * sums.cumsum() + sums)[groups] / (2 * spread)
    return rho + influence - influence.mean()


def _correlation(x: Values, y: Values) -> float:
    spread = math.sqrt((x @ x) * (y @ y))
    return float(x @ y / spread) if spread else math.nan


def _centred_ranks(values: Values, tie: float) -> Values:
    """Ranks less their mean. Values within `tie` of the next share the mean of their ranks."""
    order, ranks = values.argsort(), np.empty(len(values))
    ordered = values[order]
    ends = np.append(np.flatnonzero(ordered[1:] - ordered[:-1] > tie) + 1, len(values))
    sizes = ends - np.append(0, ends[:-1])
    ranks[order] = np.repeat(ends - (sizes + len(values)) / 2, sizes)
    return ranks


def _interval(rho: float, n: int) -> tuple[float, float]:
    """Fisher's z, with Bonett and Wright's variance for a rank correlation."""
    # At ±1 z is infinite, and an interval of no width would claim certainty.
    if n <= 3 or not abs(rho) < 1:
        return math.nan, math.nan
    z, margin = math.atanh(rho), NORMAL_975 * math.sqrt((1 + rho**2 / 2) / (n - 3))
    return math.tanh(z - margin), math.tanh(z + margin)
