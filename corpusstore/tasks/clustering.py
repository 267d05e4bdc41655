"""Clusters that maximise I2, the summed length of each cluster's sum of unit vectors.

Only the cosines between words are used, so the cost does not depend on the vectors' dimensions.
"""

from collections.abc import Callable

import numpy as np

from corpusstore.compute.kernels import kernel
from corpusstore.tasks.task import Values
from corpusstore.vectors.space import Numbers

TRIALS = 10
# A smaller gain may be rounding, on which two moves could undo each other for ever.
_MIN_GAIN = 1e-9


def direct(cosines: Values, count: int, random: np.random.Generator) -> Numbers:
    """Each word's cluster, with all `count` of them found at once."""
    return _best_trial(cosines, count, random)[0]


def bisection(cosines: Values, count: int, random: np.random.Generator) -> Numbers:
    """Each word's cluster, after halving the cluster that gains most until there are `count`."""
    clusters = np.zeros(len(cosines), np.intp)
    gains, halves = np.full(count, -np.inf), {}
    changed = [0]
    for new in range(1, count):
        for cluster in changed:
            members, gains[cluster] = np.flatnonzero(clusters == cluster), -np.inf
            if len(members) > 1:
                own = cosines[members][:, members]
                sides, criterion = _best_trial(own, 2, random)
                gains[cluster] = criterion - np.sqrt(max(own.sum(), 0))
                halves[cluster] = members[sides == 1]
        changed = [int(gains.argmax()), new]
        clusters[halves[changed[0]]] = new
    return clusters


def _best_trial(cosines: Values, count: int, random: np.random.Generator) -> tuple[Numbers, float]:
    orders = random.random((TRIALS, len(cosines))).argsort()
    clusters, criteria = np.empty_like(orders), np.empty(TRIALS)
    _optimise_clusters(np.ascontiguousarray(cosines), count, orders, clusters, criteria)
    return clusters[criteria.argmax()], criteria.max()


@kernel
def _optimise_clusters(
    cosines: Values, count: int, orders: Numbers, found: Numbers, criteria: Values
) -> None:
    """For each trial, assign the words to clusters in turn, then move words while I2 rises."""
    size = len(cosines)
    for trial in range(len(orders)):
        clusters = found[trial]
        # Of each cluster's sum: its dot product with every word, its squared length, its length.
        dots, squares, lengths = np.zeros((count, size)), np.zeros(count), np.zeros(count)
        sizes = np.zeros(count)
        is_assigned, unmoved, step = False, 0, 0
        while unmoved < size:
            word = orders[trial, step]
            own, old, new = cosines[word, word], clusters[word], step % count
            if is_assigned:
                left = max(squares[old] - 2 * dots[old, word] + own, 0.0)
                new, best = old, lengths[old] - np.sqrt(left) + _MIN_GAIN
                for other in range(count if sizes[old] > 1 else 0):
                    # Compared as squares, which spares a root for each cluster that is no better.
                    joined, needed = (
                        squares[other] + 2 * dots[other, word] + own,
                        lengths[other] + best,
                    )
                    if other != old and (needed < 0 or joined > needed * needed):
                        new, best = other, np.sqrt(max(joined, 0.0)) - lengths[other]
                unmoved = unmoved + 1 if new == old else 0
            for cluster, sign in ((old, -1.0), (new, 1.0)):
                if (new != old) if is_assigned else sign > 0:
                    squares[cluster] += sign * 2 * dots[cluster, word] + own
                    lengths[cluster] = np.sqrt(max(squares[cluster], 0.0))
                    sizes[cluster] += sign
                    for each in range(size):
                        dots[cluster, each] += sign * cosines[word, each]
            clusters[word] = new
            step += 1
            if step == size:
                is_assigned, step = True, 0
        criteria[trial] = 0
        for length in lengths:
            criteria[trial] += length


METHODS: dict[str, Callable[[Values, int, np.random.Generator], Numbers]] = {
    "direct": direct,
    "bisection": bisection,
}
