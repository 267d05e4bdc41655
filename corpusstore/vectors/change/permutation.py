"""The permutation test of whether a word's uses differ between splits.

The statistic is the mean product of two units of one split, summed over the units (Mielke's
multi-response permutation procedure, with products in place of distances). Where the units can be
dealt out in few ways, all are tried. Otherwise the first three moments of the statistic over all
deals follow from the products alone, and a Pearson type III curve with those moments gives the
tail. That takes time in proportion to the units, and resolves a p far smaller than deals could.
"""

import math

import numpy as np
from scipy.special import gammaincc, ndtr

from corpusstore.compute.kernels import kernel
from corpusstore.vectors.space import Dense, Numbers

# With fewer distinct deals than this, no p could be as low as 0.05.
MIN_DEALS = 20
# Up to this many deals are all tried.
MAX_DEALS_TRIED = 1000
# The moments of more units than this rest on the products within blocks of at most so many.
BLOCK = 128
# What `deal` returns: p if it is exact, or else the statistic in standard deviations, its
# skewness, and the least p that these units allow.
FIGURES = 3
# Deviations below this share of the squared uses come from single precision alone.
_ROUNDING = 1e-8


def p_values(dealt: Dense) -> Dense:
    """From the figures that `deal` gave for each word."""
    scores, skewness, least = dealt.T
    # A skew to the left would end the tail abruptly, so the normal tail stands in for it.
    shapes = 4 / np.maximum(skewness, 1e-3) ** 2
    tails = gammaincc(shapes, np.maximum(shapes + scores * np.sqrt(shapes), 0))
    tails = np.where(skewness > 1e-3, tails, ndtr(-scores))
    return np.where(np.isnan(scores), least, np.maximum(tails, least))


def q_values(p: Dense) -> Dense:
    """Benjamini and Hochberg's, over the words that have a p."""
    q, order = np.full(len(p), np.nan), np.argsort(p)[: np.count_nonzero(~np.isnan(p))][::-1]
    q[order] = np.minimum.accumulate(p[order] * len(order) / np.arange(len(order), 0, -1))
    return q


@kernel
def deal(uses: Dense, weights: Dense, edges: Numbers) -> tuple[float, float, float]:
    """Test units whose mean `uses` have these `weights`. Split i runs from `edges[i]` on."""
    count, sizes = len(uses), edges[1:] - edges[:-1]
    least = _least_p(sizes)
    if least * MIN_DEALS > 1 + 1e-9:
        return np.nan, np.nan, np.nan
    rows, shifts = _centred(uses, weights)
    if np.dot(rows.ravel(), rows.ravel()) <= _ROUNDING * np.dot(uses.ravel(), uses.ravel()):
        return np.nan, np.nan, 1.0  # Every unit has the same contexts, as in a standard phrase.
    if least * MAX_DEALS_TRIED >= 1 and count <= BLOCK:
        return np.nan, np.nan, _exact_p(_products(rows, shifts), sizes)
    observed = 0.0
    for split in range(len(sizes)):
        own = slice(edges[split], edges[split + 1])
        total = np.dot(np.ones(sizes[split], np.float32), rows[own])
        observed += np.dot(total, total) / (sizes[split] - 1) + 2 * shifts[own].sum()
        for i in range(edges[split], edges[split + 1]):
            observed -= np.dot(rows[i], rows[i]) / (sizes[split] - 1)
    variance, third = _moments(count, _invariants(rows, shifts), _invariants_of_splits(sizes))
    if not variance > 0:
        return np.nan, np.nan, 1.0
    return observed / math.sqrt(variance), third / variance**1.5, least


@kernel
def _least_p(sizes: Numbers) -> float:
    """The chance of one deal. Splits of equal size can change places, which makes no new one."""
    logarithm = -math.lgamma(sizes.sum() + 1)
    for split in range(len(sizes)):
        equal = 1
        for earlier in range(split):
            equal += sizes[earlier] == sizes[split]
        logarithm += math.lgamma(sizes[split] + 1) + math.log(equal)
    return math.exp(max(logarithm, -690.0))


@kernel
def _centred(uses: Dense, weights: Dense) -> tuple[Dense, Dense]:
    """The units' weighted deviations from their mean, and a shift for each.

    With the shifts of both added to the product of two rows, each unit's products with all the
    others sum to 0 (Székely & Rizzo's U-centring), and so the statistic has a mean of 0.
    """
    count, dims = uses.shape
    mean, total = np.dot(weights, uses), weights.sum()
    for j in range(dims):
        mean[j] /= total
    rows, shifts = np.empty_like(uses), np.empty(count)
    for i in range(count):
        for j in range(dims):
            rows[i, j] = weights[i] * (uses[i, j] - mean[j])
        shifts[i] = np.dot(rows[i], rows[i])
    common = shifts.sum() / (2 * count - 2)
    for i in range(count):
        shifts[i] = (shifts[i] - common) / (count - 2)
    return rows, shifts


@kernel
def _products(rows: Dense, shifts: Dense) -> Dense:
    """The centred products of different units, and 0 on the diagonal."""
    products = np.dot(rows, rows.T)
    for i in range(len(rows)):
        for j in range(len(rows)):
            products[i, j] += shifts[i] + shifts[j]
        products[i, i] = 0
    return products


@kernel
def _invariants(rows: Dense, shifts: Dense) -> tuple[float, float, float]:
    """Of the matrix of centred products: the sums of its squares and of its cubes, and the trace
    of its third power. No deal changes them."""
    count = len(rows)
    blocks = -(-count // BLOCK)
    squares = cubes = trace = pairs = triples = 0.0
    for block in range(blocks):
        products = _products(rows[block::blocks].copy(), shifts[block::blocks].copy())
        paths, size = np.dot(products, products), len(products)
        for i in range(size):
            for j in range(i):
                product = np.float64(products[i, j])
                squares += 2 * product * product
                cubes += 2 * product * product * product
                trace += 2 * product * paths[i, j]
        pairs += size * (size - 1)
        triples += size * (size - 1) * (size - 2)
    every = count * (count - 1.0)
    return squares * every / pairs, cubes * every / pairs, trace * every * (count - 2) / triples


@kernel
def _invariants_of_splits(sizes: Numbers) -> tuple[float, float, float]:
    """The same for the centred matrix that says how much each product adds to the statistic."""
    count = sizes.sum()
    apart = -1 / (count - 1)
    squares = cubes = 0.0
    trace = (len(sizes) - 1) * (1 - apart) ** 3  # From the eigenvalues, between splits and within.
    for size in sizes:
        together = 1 / (size - 1) + apart
        squares += size * ((size - 1) * together**2 + (count - size) * apart**2)
        cubes += size * ((size - 1) * together**3 + (count - size) * apart**3)
        trace -= (size - 1) * together**3
    return squares, cubes, trace


@kernel
def _moments(
    count: int, one: tuple[float, float, float], other: tuple[float, float, float]
) -> tuple[float, float]:
    """The second and third moments, over all deals, of the inner product of two centred matrices.

    Three pairs of units can overlap in eight patterns. Each term below is the number of ways to
    form a pattern, times its sum in either matrix, and is divided by the choices of its units.
    """
    n, (squares, c, t), (other_squares, d, u) = float(count), one, other
    third = (16 * c - 8 * t) * (16 * d - 8 * u) / (n - 5)
    third = (third + 12 * (2 * t - 4 * c) * (2 * u - 4 * d)) / (n - 4)
    third = (third + (6 + 8) * 4 * c * d + 24 * (c - t) * (d - u)) / (n - 3)
    third = (third + 24 * c * d + 8 * t * u) / (n - 2)
    third = (third + 4 * c * d) / (n * (n - 1))
    return 2 * squares * other_squares / (n * (n - 3)), third


@kernel
def _exact_p(products: Dense, sizes: Numbers) -> float:
    """The share of all deals whose statistic is at least that of the actual one."""
    count = len(products)
    splits, first = np.empty(count, np.intp), 0
    for split in range(len(sizes)):  # Numba takes seconds to compile `np.repeat`.
        splits[first : first + sizes[split]] = split
        first += sizes[split]
    observed, rounding, deals, as_high = 0.0, 0.0, 0, 0
    while True:
        statistic = 0.0
        for i in range(count):
            own = 0.0
            for j in range(i):
                own += products[i, j] * (splits[i] == splits[j])
            statistic += own / (sizes[splits[i]] - 1)
            rounding += 0 if deals else 1e-5 * abs(own)
        observed = observed if deals else statistic
        deals, as_high = deals + 1, as_high + (statistic >= observed - rounding)
        if not _next_deal(splits):
            return as_high / deals


@kernel
def _next_deal(splits: Numbers) -> bool:
    """Change `splits` into the next of their permutations in lexical order, if there is one."""
    i = j = len(splits) - 1
    while i and splits[i - 1] >= splits[i]:
        i -= 1
    if not i:
        return False
    while splits[j] <= splits[i - 1]:
        j -= 1
    splits[i - 1], splits[j] = splits[j], splits[i - 1]
    j = len(splits) - 1
    while i < j:
        splits[i], splits[j] = splits[j], splits[i]
        i, j = i + 1, j - 1
    return True
