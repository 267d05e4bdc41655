"""The words nearest to a word's mean use on each side."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from corpusstore.compute.run import Run
from corpusstore.vectors.change import plan
from corpusstore.vectors.change.graphs import Measured
from corpusstore.vectors.space import Dense, Nearest, Numbers, batches, frequent_enough, unit
from corpusstore.vectors.view import SplitVectors
from corpusstore.vectors.windows import Mask

_VECTORS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class _Candidates:
    """Target numbers, their unit vectors, and for each side which of them it uses too seldom."""

    targets: Numbers
    vectors: Dense
    is_rare: Mask


def nearest_on_each_side(
    pooled: SplitVectors,
    frequencies: Dense,
    measured: Measured,
    places: Numbers,
    count: int,
    run: Run,
) -> Numbers:
    """For the measured words with these `places`, so many targets at either end, or -1.

    They are among the commonest words of the sides, and have the minimum count on their side.
    """
    totals = frequencies.sum(axis=0)
    commonest = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    targets = np.sort(commonest[: plan.CANDIDATES])
    vectors = np.empty((len(targets), pooled.dims), np.float32)
    for some in batches(len(targets), _VECTORS_AT_ONCE):
        vectors[some] = unit(pooled.vectors(targets[some]))
    is_rare = ~frequent_enough(pooled.result, frequencies)[:, targets] | np.isnan(vectors[:, 0])
    search = partial(_search, _Candidates(targets, vectors, is_rare), measured, count, run)
    tasks = [places[some] for some in batches(len(places), plan.WORDS_AT_ONCE)]
    run.begin("Finding neighbours", len(tasks))
    return np.concatenate(run.map(search, tasks, name="neighbours"))


def _search(
    candidates: _Candidates, measured: Measured, count: int, run: Run, places: Numbers
) -> Numbers:
    means, sides = np.vstack(measured.means_of(places)), measured.figures.ends[places].ravel()
    # The order of the cosines does not depend on the length of a mean.
    cosines = means @ candidates.vectors.T
    is_own = np.repeat(measured.targets[places], 2)[:, None] == candidates.targets
    np.copyto(cosines, -np.inf, where=candidates.is_rare[sides] | is_own | (sides < 0)[:, None])
    nearest = Nearest(len(means), min(count, len(candidates.targets)))
    nearest.offer(slice(None), candidates.targets, cosines)
    run.advance()
    return nearest.words.reshape(len(places), 2, -1)
