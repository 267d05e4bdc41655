"""Means of items' credits with their 95% intervals. An interval that is undefined is NaN."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from corpusstore.tasks.task import Values
from corpusstore.vectors.space import Numbers

Estimate = tuple[float, float, float]

NORMAL_975 = 1.959963984540054


def proportion(values: Values, groups: Numbers | None = None) -> Estimate:
    """Wilson's interval, which keeps a width at 0 and 1.

    Items in groups count as the independent items that would give the same error (Korn and
    Graubard), and never as more than they are.
    """
    share, size, quantile = float(values.mean()), float(len(values)), NORMAL_975
    variance = max(share * (1 - share), 0)
    if groups is not None:
        error, freedom = grouped_error(values, groups)
        if not freedom:
            return share, math.nan, math.nan
        size, quantile = min(size, variance / error**2) if error else size, _quantile(freedom)
    return _clipped(share, *map(float, wilson_interval(share, size, quantile)))


def wilson_interval(share: Any, size: Any, quantile: Any) -> tuple[Any, Any]:
    """For a share of `size` independent items. Each argument is a number or an array."""
    ratio = quantile**2 / size
    variance = np.maximum(share * (1 - share), 0)
    centre, margin = share + ratio / 2, np.sqrt(ratio * variance + ratio**2 / 4)
    return (centre - margin) / (1 + ratio), (centre + margin) / (1 + ratio)


def mean(values: Values) -> Estimate:
    """Student's interval. Equal values have none, as one of no width would claim certainty."""
    centre, count = float(values.mean()), len(values)
    if values.min() == values.max():
        return centre, math.nan, math.nan
    margin = _quantile(count - 1) * float(values.std(ddof=1)) / math.sqrt(count)
    return _clipped(centre, centre - margin, centre + margin)


def skewed_mean(values: Values) -> Estimate:
    """Gaffke's interval, which allows for a rare 0 or 1 that the sample lacks.

    Each end is a quantile of the mean under flat Dirichlet weights, with that extreme added. A
    beta distribution of the same mean and variance stands in for it.
    """
    from scipy.special import betaincinv

    def end(extreme: float, level: float) -> float:
        widened = np.append(values, extreme)
        centre, variance = widened.mean(), widened.var() / (len(widened) + 1)
        if not variance:
            return extreme
        size = centre * (1 - centre) / variance - 1
        return float(betaincinv(centre * size, (1 - centre) * size, level))

    return float(values.mean()), end(0.0, 0.025), end(1.0, 0.975)


def grouped_error(values: Values, groups: Numbers) -> tuple[float, int]:
    """The mean's standard error and its degrees of freedom, where only groups are independent."""
    known = ~np.isnan(values)
    values, groups = values[known], groups[known]
    count = int(np.count_nonzero(np.bincount(groups)))
    if count < 2:
        return math.nan, 0
    sums = np.bincount(groups, values - values.mean())
    return math.sqrt(sums @ sums * count / (count - 1)) / len(values), count - 1


def student_quantile(freedom: ArrayLike) -> Any:
    """The 97.5th percentile of Student's t, for degrees of freedom of 1 or more, whole or not.

    Importing SciPy's would double the time of a query. With t = √freedom · tan(angle), the density
    is proportional to cos(angle)^(freedom − 1), whose integral Newton's method inverts.
    """
    freedom = np.asarray(freedom, float)
    log_gamma = np.vectorize(math.lgamma, otypes=[float])
    half = np.exp(log_gamma(freedom / 2) - log_gamma((freedom + 1) / 2)) * math.sqrt(math.pi) / 2
    nodes, weights = _quadrature()
    angle = np.arctan(NORMAL_975 / np.sqrt(freedom))
    for _ in range(8):
        densities = np.cos(angle[..., None] * (nodes + 1) / 2) ** (freedom[..., None] - 1)
        angle += (0.95 * half - densities @ weights * angle / 2) / np.cos(angle) ** (freedom - 1)
    return np.sqrt(freedom) * np.tan(angle)


@cache
def _quantile(freedom: int) -> float:
    """Student's. A sweep asks for the same few at every view."""
    return float(student_quantile(freedom))


@cache
def _quadrature() -> tuple[Values, Values]:
    """Gauss and Legendre's nodes and weights, without the slow import of NumPy's polynomials."""
    degrees = np.arange(1, 32)
    nodes, vectors = np.linalg.eigh(np.diag(degrees / np.sqrt(4 * degrees**2 - 1), -1))
    return nodes, 2 * vectors[0] ** 2


def _clipped(centre: float, low: float, high: float) -> Estimate:
    return centre, max(low, 0.0), min(high, 1.0)
