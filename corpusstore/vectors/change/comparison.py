"""A comparison of uses in one space, from the sides to the words in their order."""

from contextlib import ExitStack

import numpy as np

from corpusstore.compute.run import Run
from corpusstore.settings import Resources
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location
from corpusstore.storage.names import name_of
from corpusstore.vectors.change import plan
from corpusstore.vectors.change.distances import MIN_UNITS, intervals
from corpusstore.vectors.change.gathering import Gatherer
from corpusstore.vectors.change.measuring import measure, scale_of
from corpusstore.vectors.change.neighbours import NeighbourSearch
from corpusstore.vectors.change.permutation import p_values, q_values
from corpusstore.vectors.change.rows import Changes, Request
from corpusstore.vectors.change.sides import Sides
from corpusstore.vectors.space import Dense, Numbers
from corpusstore.vectors.view import SplitVectors

# The ranking takes this share of the way to its interval's lower end off a distance.
_CAUTION = 0.25


def compare_uses(
    sides: Sides, pooled: SplitVectors, request: Request, location: Location, resources: Resources
) -> Changes:
    """Nothing is stored, but a cluster's workers share their scratch space in `location`."""
    with ExitStack() as stack:
        draft = None
        if resources.scheduler:
            draft = stack.enter_context(Draft(location, "table", name_of(pooled.result), {}))
        run = stack.enter_context(Run(resources, draft, stage="compare"))
        plan.plan_tally(run, sides)
        run.begin("Comparing")
        frequencies = run.alone(sides.frequencies, "tally")
        targets = _targets(frequencies, request.targets)
        if not len(targets):
            return Changes.empty(targets)
        gatherer = Gatherer.of(sides, frequencies, targets)
        plan.plan_measuring(run, sides, gatherer.uses, gatherer.dtype.itemsize)
        scale = scale_of(sides, pooled, frequencies)
        figures, gathered = measure(gatherer, scale, request.passages, run)
        del scale

        distances, (low, high) = figures.estimates[:, 0], intervals(figures.estimates)
        p = p_values(figures.dealt)
        q = q_values(p) if request.targets is None else np.full(len(p), np.nan)
        order = _ranking(distances, low, figures.allowances)
        if request.targets is None:
            order = order[: np.count_nonzero(~np.isnan(distances))][: request.count]
        if not len(order):
            return Changes.empty(order)
        plan.plan_neighbours(run, sides, gatherer.uses, gatherer.dtype.itemsize)
        search = NeighbourSearch.of(gatherer, gathered, pooled, frequencies)
        near = search.nearest(order, figures.ends[order], request.neighbours, run)

    tests, ends = np.array([low, high, p, q]), figures.ends[order]
    if not sides.has_enough_units:  # Runs of one document are not independent.
        tests[:] = np.nan
    if len(sides.labels) == 2:
        ends[:] = 0, 1
    return Changes(
        targets=targets[order],
        distances=distances[order],
        tests=tests.T[order],
        ends=ends,
        frequencies=np.where(ends < 0, -1, frequencies[ends, targets[order, None]]),
        units=figures.units[order] if sides.has_enough_units else np.full_like(ends, -1),
        neighbours=near,
        typical=figures.typical[order],
    )


def _targets(frequencies: Dense, asked: Numbers | None) -> Numbers:
    """Those that were asked for, or else all that are frequent enough to be measured."""
    if asked is not None:
        return np.unique(asked)
    return np.flatnonzero(np.count_nonzero(frequencies >= MIN_UNITS, axis=0) > 1)


def _ranking(distances: Dense, low: Dense, allowances: Dense) -> Numbers:
    """Greatest change first. Words without an interval come after all those that have one."""
    # Unrelated contexts give 1, so what lies beyond that is mostly noise.
    cautious = np.minimum(distances, 1) - allowances - _CAUTION * np.nan_to_num(distances - low)
    return np.lexsort([-cautious, np.isnan(low)])
