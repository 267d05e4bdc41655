"""From the windows around one word's uses to its figures, as compiled loops."""

from typing import NamedTuple

import numpy as np

from corpusstore.compute.kernels import kernel, prefetch
from corpusstore.vectors.change import distances, permutation
from corpusstore.vectors.change.distances import MIN_UNITS, estimate, means_of, remove_style
from corpusstore.vectors.change.permutation import deal
from corpusstore.vectors.jackknife import LEAST_UNITS
from corpusstore.vectors.space import Dense, Numbers

# Numba compiles this file anew only when it changes itself, yet its loops take in those of
# distances.py and permutation.py. So a test keeps a checksum of those two files here.
CALLED_FILES = 647679183
# A unit counts as the summed weight of its contexts to this power. Uses in one document are far
# from independent, so that a hundred of them are worth only six documents with one.
UNIT_POWER = 0.4
# Among thousands of rare words some lie far apart by chance. So a word is ranked by its distance
# less these numbers over its units and over its uses, on each of two sides.
UNITS_ALLOWANCE, USES_ALLOWANCE = 0.7, 1.0


class Contexts(NamedTuple):
    """The vector and the weight of each context, and the weight of each place in a window.

    The last weight is that of a place without a context.
    """

    vectors: Dense
    weights: Dense
    place_weights: Dense


class Scale(NamedTuple):
    """The contexts in which distances are measured, the mean of all those on each side, and the
    length that is added to a distance's divisor."""

    contexts: Contexts
    centres: Dense
    least_length: float


class Figures(NamedTuple):
    """A row for each word. Without two sides that have enough units, it is NaN or -1.

    `estimates` and `dealt` are those of `estimate` and `deal`, and `allowances` is what the ranking
    takes off each distance. `ends` are the two sides that lie furthest apart. For each of those,
    `units` is how many units hold the word, and `typical` the numbers of its most typical uses.
    """

    estimates: Dense
    dealt: Dense
    allowances: Dense
    ends: Numbers
    units: Numbers
    typical: Numbers

    @classmethod
    def empty(cls, words: int, passages: int) -> "Figures":
        return cls(
            np.full((words, distances.FIGURES), np.nan),
            np.full((words, permutation.FIGURES), np.nan),
            np.full(words, np.nan),
            np.full((words, 2), -1),
            np.full((words, 2), -1),
            np.full((words, 2, passages), -1),
        )


@kernel
def measure_words(
    starts: Numbers,
    sides: Numbers,
    units: Numbers,
    windows: Dense,
    scale: Scale,
    out: Figures,
) -> None:
    """Word i has the uses from `starts[i]` on, which are sorted by side and then by unit."""
    contexts = scale.contexts
    counts, seen = _room(contexts)
    for word in range(len(starts) - 1):
        spans, edges = _units(sides, units, starts[word], starts[word + 1])
        if len(edges) < 3:
            continue
        uses = np.zeros((len(spans), contexts.vectors.shape[1]), np.float32)
        weights = np.empty(len(spans), np.float32)
        for unit, (start, stop) in enumerate(spans):
            total = _mean_use(windows[start:stop], contexts, counts, seen, uses[unit])
            weights[unit] = total**UNIT_POWER
        out.dealt[word, 0], out.dealt[word, 1], out.dealt[word, 2] = deal(uses, weights, edges)

        remove_style(uses, weights, edges, scale.centres[sides[spans[edges[:-1], 0]]])
        means = means_of(uses, weights, edges)
        found = estimate(uses, weights, edges, means, scale.least_length)
        out.estimates[word, 0], out.estimates[word, 1], out.estimates[word, 2] = found
        out.allowances[word] = _allowance(spans, edges)

        ends = _furthest_apart(means, edges)
        for end in range(2):
            own, towards = ends[end], means[ends[end]].copy()
            first, last = edges[own], edges[own + 1]
            out.ends[word, end], out.units[word, end] = sides[spans[first, 0]], last - first
            _subtract(towards, means[ends[1 - end]])
            cosines = _cosines(uses[first:last], towards)
            for place in range(min(out.typical.shape[2], last - first)):
                best = cosines.argmax()
                cosines[best] = -np.inf
                start, stop = spans[first + best]
                singly = np.zeros((stop - start, len(towards)), np.float32)
                for use in range(start, stop):
                    _mean_use(windows[use : use + 1], contexts, counts, seen, singly[use - start])
                out.typical[word, end, place] = start + _cosines(singly, towards).argmax()


@kernel
def mean_uses(spans: Numbers, windows: Dense, contexts: Contexts) -> Dense:
    """The weighted mean of the contexts in each span of `windows`."""
    counts, seen = _room(contexts)
    means = np.zeros((len(spans), contexts.vectors.shape[1]), np.float32)
    for i, (start, stop) in enumerate(spans):
        _mean_use(windows[start:stop], contexts, counts, seen, means[i])
    return means


@kernel
def _room(contexts: Contexts) -> tuple[Dense, Numbers]:
    return np.zeros(len(contexts.weights), np.float32), np.empty(len(contexts.weights), np.intp)


@kernel
def _units(sides: Numbers, units: Numbers, start: int, stop: int) -> tuple[Numbers, Numbers]:
    """The span of uses of each unit that takes part, and the unit with which each side starts.

    The sides with enough units for an interval take part, if there are two. Otherwise those with
    enough for a distance do.
    """
    firsts, sizes = np.empty(stop - start + 1, np.intp), np.zeros(stop - start, np.intp)
    count = found = enough = 0
    for use in range(start, stop):
        is_new_side = use == start or sides[use] != sides[use - 1]
        found += is_new_side
        if is_new_side or units[use] != units[use - 1]:
            firsts[count], count = use, count + 1
            sizes[found - 1] += 1
            enough += sizes[found - 1] == LEAST_UNITS
    firsts[count] = stop
    spans, edges = np.empty((count, 2), np.intp), np.zeros(found + 1, np.intp)
    first = kept = 0
    for size in sizes[:found]:
        if size >= (LEAST_UNITS if enough > 1 else MIN_UNITS):
            for i in range(size):
                spans[edges[kept] + i, 0] = firsts[first + i]
                spans[edges[kept] + i, 1] = firsts[first + i + 1]
            edges[kept + 1] = edges[kept] + size
            kept += 1
        first += size
    return spans[: edges[kept]], edges[: kept + 1]


@kernel
def _mean_use(
    windows: Dense, contexts: Contexts, counts: Dense, seen: Numbers, mean: Dense
) -> float:
    """Add the weighted mean of the contexts in `windows` to `mean`, and return their weight.

    `counts`, which is all 0, and `seen` are room for adding up each distinct context first.
    """
    vectors, weights, place_weights = contexts.vectors, contexts.weights, contexts.place_weights
    distinct, total = 0, 0.0
    for use in range(len(windows)):
        for place in range(len(place_weights)):
            context = windows[use, place]
            weight = weights[context] * place_weights[place]
            if weight > 0:
                seen[distinct] = context
                distinct += counts[context] == 0
                counts[context] += weight
                total += weight
    dims = len(mean)
    for i in range(distinct):
        for j in range(0, dims if i + 1 < distinct else 0, 16):
            prefetch(vectors, seen[i + 1] * dims + j)
        share, vector = np.float32(counts[seen[i]] / total), vectors[seen[i]]
        counts[seen[i]] = 0
        for j in range(dims):
            mean[j] += share * vector[j]
    return total


@kernel
def _allowance(spans: Numbers, edges: Numbers) -> float:
    """What the ranking takes off a distance. Its noise falls as it is averaged over more sides."""
    sides, total = len(edges) - 1, 0.0
    for side in range(sides):
        first, last = edges[side], edges[side + 1]
        total += UNITS_ALLOWANCE / (last - first)
        total += USES_ALLOWANCE / (spans[last - 1, 1] - spans[first, 0])
    return 2 * total / sides / np.sqrt(sides - 1)


@kernel
def _furthest_apart(means: Dense, edges: Numbers) -> tuple[int, int]:
    """The side that lies furthest from the others, and the one furthest from that, in their order.

    Each distance counts by the root of the side's units, or the noisiest sides would always win.
    """
    origin = means_of(means, np.ones(len(means), np.float32), np.array([0, len(means)]))[0]
    previous = furthest = -1
    for _ in range(2):
        previous, most = furthest, -1.0
        for side in range(len(means)):
            apart = means[side].copy()
            _subtract(apart, origin)
            weighted = np.dot(apart, apart) * (edges[side + 1] - edges[side])
            if side != previous and weighted > most:
                furthest, most = side, weighted
        origin = means[furthest]
    return min(previous, furthest), max(previous, furthest)


@kernel
def _cosines(rows: Dense, direction: Dense) -> Dense:
    """Of each row with `direction`, but for the length of that."""
    cosines = np.dot(rows, direction)
    for i in range(len(rows)):
        cosines[i] /= max(np.sqrt(np.dot(rows[i], rows[i])), 1e-30)
    return cosines


@kernel
def _subtract(vector: Dense, other: Dense) -> None:
    for j in range(len(vector)):
        vector[j] -= other[j]
