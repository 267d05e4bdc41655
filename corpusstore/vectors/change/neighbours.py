"""The words nearest to a word's mean use on each side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corpusstore.compute.run import Run
from corpusstore.vectors.change import plan
from corpusstore.vectors.change.gathering import Batch, Gatherer
from corpusstore.vectors.change.words import Contexts, mean_uses
from corpusstore.vectors.space import Dense, Nearest, Numbers, batches, frequent_enough, unit
from corpusstore.vectors.view import SplitVectors
from corpusstore.vectors.windows import Mask

_VECTORS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class NeighbourSearch:
    """Among `candidates` with these unit `vectors`, unless one `is_rare` on a side."""

    gatherer: Gatherer
    gathered: Sequence[Batch]
    candidates: Numbers
    vectors: Dense
    is_rare: Mask

    @classmethod
    def of(
        cls, gatherer: Gatherer, gathered: Sequence[Batch], pooled: SplitVectors, frequencies: Dense
    ) -> "NeighbourSearch":
        """Among the commonest words of the sides, on which the targets have these frequencies."""
        totals = frequencies.sum(axis=0)
        commonest = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        candidates = np.sort(commonest[: plan.CANDIDATES])
        vectors = np.empty((len(candidates), pooled.dims), np.float32)
        for some in batches(len(candidates), _VECTORS_AT_ONCE):
            vectors[some] = unit(pooled.vectors(candidates[some]))
        is_enough = frequent_enough(pooled.result, frequencies)[:, candidates]
        return cls(gatherer, gathered, candidates, vectors, ~is_enough | np.isnan(vectors[:, 0]))

    def nearest(self, places: Numbers, ends: Numbers, count: int, run: Run) -> Numbers:
        """For the gatherer's words with these `places`, so many targets on each of the two sides
        that are their `ends`. What is lacking is -1."""
        found = np.full((len(places), 2, min(count, len(self.candidates))), -1)
        rising = np.argsort(places)
        rising = rising[ends[rising, 0] >= 0]
        tasks = np.searchsorted(self.gatherer.ranges, places[rising], "right") - 1
        numbers = np.unique(tasks).tolist()

        def search(task: int) -> Numbers:
            rows = rising[tasks == task]
            nearest = self._search(task, self.gatherer.targets[places[rows]], ends[rows], count)
            run.advance()
            return nearest

        run.begin("Finding neighbours", len(numbers))
        for task, nearest in zip(numbers, run.map(search, numbers, name="neighbours"), strict=True):
            found[rising[tasks == task]] = nearest
        return found

    def _search(self, task: int, targets: Numbers, ends: Numbers, count: int) -> Numbers:
        words, sides = np.repeat(targets, 2), ends.ravel()
        means = self._means(self.gatherer.read(self.gathered, task, targets), words, sides)
        nearest = Nearest(len(means), min(count, len(self.candidates)))
        for some in batches(len(means), plan.MEANS_AT_ONCE):
            # The order of the cosines does not depend on the length of a mean.
            cosines = means[some] @ self.vectors.T
            is_barred = self.is_rare[sides[some]] | (words[some, None] == self.candidates)
            np.copyto(cosines, -np.inf, where=is_barred)
            nearest.offer(some, self.candidates, cosines)
        return nearest.words.reshape(len(targets), 2, -1)

    def _means(self, uses: Dense, words: Numbers, sides: Numbers) -> Dense:
        """The mean use of each of `words` on the side beside it, as `neighbours` places it."""
        every = self.gatherer.sides
        keys = uses["target"].astype(np.int64) * len(every.labels) + uses["side"]
        spans = np.searchsorted(keys, (words * len(every.labels) + sides)[:, None] + [0, 1])
        contexts = Contexts(every.model.contexts, every.context_weights, every.place_weights)
        return mean_uses(spans, uses["window"].copy(), contexts) @ every.model.transform
