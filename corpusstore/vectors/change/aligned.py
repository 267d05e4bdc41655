"""The distances between vectors that were made apart, which have no uses in common to test."""

import numpy as np

from corpusstore.vectors.alignment import axes_between
from corpusstore.vectors.space import Dense, Numbers, batches, unit
from corpusstore.vectors.view import SplitVectors

_VALUES_AT_ONCE = 1 << 22


def cosine_distances(one: SplitVectors, other: SplitVectors, shared: Numbers) -> Dense:
    """1 - cosine after orthogonal Procrustes, or NaN for a word that either side lacks.

    `shared` holds the words' target numbers on each side, commonest first.
    """
    axes = axes_between(one, other, shared)
    distances = np.empty(shared.shape[1])
    for some in batches(len(distances), 1 + _VALUES_AT_ONCE // one.dims):
        ones = unit(one.vectors(shared[0, some])) @ axes.left
        others = unit(other.vectors(shared[1, some])) @ axes.right
        distances[some] = np.square(ones - others).sum(axis=1) / 2
    return distances
