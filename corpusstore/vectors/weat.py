"""The permutation test of the Word Embedding Association Test (Caliskan et al. 2017)."""

import math
from typing import NamedTuple

import numpy as np

from corpusstore.vectors.space import Dense

# For up to this many words all partitions are counted, from the subsets of each half of them.
MAX_EXACT_WORDS = 40
RANDOM_PARTITIONS = 100_000
_PARTITIONS_AT_ONCE = 1000
# Sums of cosines that differ by less are equal.
_TIE = 1e-12


class Partitions(NamedTuple):
    """Of so many `partitions`, those whose difference is `greater` than the actual one.

    `p` also counts those that equal it, as the actual one does, so it is never 0.
    """

    p: float
    greater: int
    partitions: int


def partition_test(x: Dense, y: Dense) -> Partitions:
    """Whether the associations `x` are higher than `y`, among all ways to deal them into two lists
    of those lengths. The sum of the first list orders these ways as the difference does."""
    values, observed = np.sort(np.append(x, y)), x.sum()
    if len(values) > MAX_EXACT_WORDS:
        sums = np.append(_random_sums(values, len(x)), observed)
        as_great, greater = (int(np.sum(sums > observed + shift)) for shift in (-_TIE, _TIE))
        return Partitions(as_great / len(sums), greater, len(sums))
    first, second = map(_subset_sums, np.array_split(values, 2))
    as_great = greater = 0
    for size, sums in enumerate(first):
        if 0 <= len(x) - size < len(second):
            rest = second[len(x) - size]
            as_great += int(np.sum(len(rest) - np.searchsorted(rest, observed - _TIE - sums)))
            greater += int(np.sum(len(rest) - np.searchsorted(rest, observed + _TIE - sums)))
    partitions = math.comb(len(values), len(x))
    return Partitions(as_great / partitions, greater, partitions)


def _subset_sums(values: Dense) -> list[Dense]:
    """For each size of subset, the sums of all those subsets in rising order."""
    sums, sizes = np.zeros(1), np.zeros(1, np.int8)
    for value in values:
        sums, sizes = np.append(sums, sums + value), np.append(sizes, sizes + 1)
    return [np.sort(sums[sizes == size]) for size in range(len(values) + 1)]


def _random_sums(values: Dense, size: int) -> Dense:
    """The seed is fixed, so that a question always has the same answer."""
    random, rows = np.random.default_rng(0), np.tile(values, (_PARTITIONS_AT_ONCE, 1))
    rounds = range(RANDOM_PARTITIONS // _PARTITIONS_AT_ONCE)
    return np.concatenate([random.permuted(rows, axis=1)[:, :size].sum(axis=1) for _ in rounds])[1:]
