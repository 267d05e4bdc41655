"""The distance between the mean uses of a word in several splits, and its interval.

For two splits with mean uses a and b it is |a - b|² / (|a|² + |b|²), which is 1 - cosine if they
are equally long. For more, both parts are averaged over all pairs of splits. Noise lengthens a
mean, so each squared length is estimated from the products of different units alone.
"""

import numpy as np
from scipy.special import stdtrit

from corpusstore.compute.kernels import kernel
from corpusstore.vectors.jackknife import LEAST_UNITS
from corpusstore.vectors.space import Dense, Numbers

# A squared length needs a pair of units.
MIN_UNITS = 2
# A word that goes with any context has a short mean use, whose direction says little. So this
# share of a single context's squared length is added to the divisor.
LEAST_LENGTH = 4e-3
# The length of a rare word may be estimated near 0, so this share of its noise is added too.
NOISE_SHARE = 0.1
# What `estimate` returns: the distance, its variance, and the degrees of freedom of that.
FIGURES = 3


def intervals(estimates: Dense) -> tuple[Dense, Dense]:
    """The ends of 95% intervals, from the figures that `estimate` gave for each word."""
    distances, variances, freedom = estimates.T
    margins = stdtrit(freedom, 0.975) * np.sqrt(variances)
    # An estimate may fall below 0, but no true distance does.
    return distances - margins, np.maximum(distances + margins, 0)


@kernel
def means_of(uses: Dense, weights: Dense, edges: Numbers) -> Dense:
    """The weighted mean of each split's `uses`. Split i runs from `edges[i]` on."""
    means = np.empty((len(edges) - 1, uses.shape[1]), np.float32)
    for split in range(len(means)):
        own = slice(edges[split], edges[split + 1])
        summed, total = np.dot(weights[own], uses[own]), weights[own].sum()
        for j in range(len(summed)):
            means[split, j] = summed[j] / total
    return means


@kernel
def remove_style(uses: Dense, weights: Dense, edges: Numbers, centres: Dense) -> None:
    """Take out of `uses` the difference between the splits' `centres`, which all words have.

    A period's style moves nearly every word. But it is taken out only as far as this word follows
    it, or one whose contexts stayed the same would seem to have moved.
    """
    means, (splits, dims) = means_of(uses, weights, edges), centres.shape
    middle = np.dot(np.full(splits, 1 / splits, np.float32), centres)
    followed = whole = 0.0
    for split in range(splits):
        for j in range(dims):
            followed += (centres[split, j] - middle[j]) * means[split, j]
            whole += (centres[split, j] - middle[j]) ** 2
    share = np.float32(min(max(followed / whole, 0), 1) if whole else 0)
    for split in range(splits):
        for i in range(edges[split], edges[split + 1]):
            for j in range(dims):
                uses[i, j] -= middle[j] + share * (centres[split, j] - middle[j])


@kernel
def estimate(
    uses: Dense, weights: Dense, edges: Numbers, means: Dense, least: float
) -> tuple[float, float, float]:
    """The distance between the splits' `means`, and a jackknife that leaves out each unit in turn.

    `least` is added to the divisor. The degrees of freedom are Welch and Satterthwaite's.
    """
    splits, pairs = len(means), len(means) * (len(means) - 1)
    every = np.dot(np.ones(splits, np.float32), means)
    # Each unit's weighted use, as a share of its split's mean, and the square of that.
    shares, squares = np.empty(len(uses)), np.empty(len(uses))
    # For each split: its mean's squared length, and the parts of that and of 1 that single units
    # contribute.
    plain, singly, single_shares = np.zeros(splits), np.zeros(splits), np.zeros(splits)
    lengths = np.empty(splits)
    for split in range(splits):
        total = weights[edges[split] : edges[split + 1]].sum()
        for i in range(edges[split], edges[split + 1]):
            shares[i] = np.float64(weights[i]) / total
            squares[i] = shares[i] ** 2 * np.dot(uses[i], uses[i])
            singly[split] += squares[i]
            single_shares[split] += shares[i] ** 2
        plain[split] = np.dot(means[split], means[split])
        lengths[split] = (plain[split] - singly[split]) / (1 - single_shares[split])
    length, across = lengths.mean(), (np.dot(every, every) - plain.sum()) / pairs
    least += NOISE_SHARE * max(plain.mean() - length, 0)
    distance = _distance(length, across, least)

    variance = squared_variances = 0.0
    for split in range(splits):
        size = edges[split + 1] - edges[split]
        if size < LEAST_UNITS:
            return distance, np.nan, np.nan
        with_others, left_out = np.dot(means[split], every) - plain[split], np.empty(size)
        for i in range(edges[split], edges[split + 1]):
            own, rest = shares[i] * np.dot(uses[i], means[split]), 1 - shares[i]
            others = shares[i] * np.dot(uses[i], every) - own
            products = plain[split] - singly[split] - 2 * (own - squares[i])
            new = products / (rest**2 - single_shares[split] + shares[i] ** 2)
            new_length = length + (new - lengths[split]) / splits
            new_across = across + 2 * ((with_others - others) / rest - with_others) / pairs
            left_out[i - edges[split]] = _distance(new_length, new_across, least)
        part = (size - 1) * left_out.var()
        variance, squared_variances = variance + part, squared_variances + part**2 / (size - 1)
    return distance, variance, variance**2 / squared_variances if variance else np.inf


@kernel
def _distance(length: float, across: float, least: float) -> float:
    """From the mean squared length of the means, and their mean product with each other.

    Only by chance is the product the larger. It then divides, so that chance errs alike both ways.
    """
    return (length - across) / (max(length, across, 0) + least)
