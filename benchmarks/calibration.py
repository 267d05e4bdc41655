"""Whether the p of `compare` is calibrated, and how often its intervals cover.

For p, the units are dealt at random into sides of 1:1 to 1:9. For intervals, twelve units are drawn
from each of two real groups, whose whole distance is the true one, and from one group twice, where
it is 0. The uses are summed once, and go to the functions with which `compare` tests them.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from timing import report
from unit_sums import sum_by_unit

import corpusstore as cs
from corpusstore.vectors.change import distances, permutation
from corpusstore.vectors.change.measuring import scale_of
from corpusstore.vectors.change.sides import ComparedText, Sides
from corpusstore.vectors.change.words import UNIT_POWER

# The edges of the bands of frequency, and the words that are drawn from each.
BANDS, WORDS_IN_BAND = (20, 100, 1000, 10_000, 10**9), 60
SHARES, UNITS_FOR_INTERVAL, ENOUGH_UNITS = (0.5, 0.3, 0.2, 0.1), 12, 10


class Sample:
    """The mean uses of some words in each unit of a corpus."""

    def __init__(
        self, vectors: cs.Vectors, cluster: str | None, random: np.random.Generator
    ) -> None:
        uses = vectors.uses(cluster)
        units = self.unit_of_document = uses.groups.units
        self.count = int(units.max()) + 1
        frequencies = uses.text.frequencies(units >= 0, lambda own, _: units[own], self.count)
        bands = np.digitize(frequencies.sum(axis=0), BANDS) - 1
        members = (np.flatnonzero(bands == band) for band in range(len(BANDS) - 1))
        drawn = [random.permutation(each)[:WORDS_IN_BAND] for each in members]
        targets = np.sort(np.concatenate(drawn))
        text = ComparedText(uses.text, uses.groups, np.zeros(1, np.intp))
        self._scale = scale_of(Sides(uses.model, [text], ["all"]), vectors.pooled, frequencies)
        contexts, weights = self._scale.contexts.vectors, self._scale.contexts.weights[:-1]
        same = np.eye(contexts.shape[1], dtype=np.float32)
        model = replace(uses.model, contexts=contexts, weights=weights, transform=same)
        self.bands, sums = bands[targets], sum_by_unit(replace(uses, model=model), targets)
        self._spans = list(pairwise([*np.searchsorted(sums.targets, targets), len(sums.targets)]))
        self._units = np.where(sums.weights > 0, sums.units, -1)
        self._uses = sums.sums / sums.weights.clip(1e-30)[:, None]
        self._weights = sums.weights**UNIT_POWER
        self._sizes = frequencies[:, : len(weights)] @ weights

    def _words(self, sides: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
        """For units on side 0, 1 or neither: each word's number, uses, weights and edges."""
        of_rows = np.append(sides, -1)[self._units]
        for word, (start, stop) in enumerate(self._spans):
            a, b = (start + np.flatnonzero(of_rows[start:stop] == side) for side in (0, 1))
            if min(len(a), len(b)) >= distances.MIN_UNITS:
                rows = np.append(a, b)
                yield word, self._uses[rows], self._weights[rows], np.array([0, len(a), len(rows)])

    def p_values(self, sides: np.ndarray) -> np.ndarray:
        dealt = np.full((len(self.bands), permutation.FIGURES), np.nan)
        for word, *arrays in self._words(sides):
            dealt[word] = permutation.deal(*arrays)
        return permutation.p_values(dealt)

    def estimates(self, sides: np.ndarray) -> np.ndarray:
        found = np.full((len(self.bands), distances.FIGURES), np.nan)
        centres = [np.average(self._scale.centres, 0, self._sizes * (sides == i)) for i in (0, 1)]
        for word, uses, weights, edges in self._words(sides):
            distances.remove_style(uses, weights, edges, np.float32(centres))
            means = distances.means_of(uses, weights, edges)
            found[word] = distances.estimate(uses, weights, edges, means, self._scale.least_length)
        return found

    def by_band(self, marks: list[np.ndarray]) -> np.ndarray:
        """The mean of marks over (draw, word) in each band, leaving out NaN."""
        return np.array(
            [np.nanmean(np.array(marks)[:, self.bands == b]) for b in np.unique(self.bands)]
        )


def calibrated(sample: Sample, draws: int, random: np.random.Generator) -> list[bool]:
    met, discoveries = [], []
    for share in SHARES:
        sides = (np.arange(sample.count) < round(share * sample.count)) * 1
        every = [sample.p_values(random.permutation(sides)) for _ in range(draws)]
        discoveries += [(permutation.q_values(p) <= 0.05).any() for p in every]
        rates = sample.by_band([np.where(np.isnan(p), np.nan, p <= 0.05) for p in every])
        print(f"  {sides.sum()} of {sample.count} units, p <= 0.05 by band: {rates.round(3)}")
        met.append(rates.max() <= 0.07 and (rates.min() >= 0.03 or sides.sum() < ENOUGH_UNITS))
    print(f"  deals in which any word has q <= 0.05: {np.mean(discoveries):.3f}")
    return [report("sizes that are not calibrated", met.count(False), 0, at_most=True)]


def covered(
    sample: Sample, groups: np.ndarray, draws: int, random: np.random.Generator
) -> list[bool]:
    met, whole = [], sample.estimates(groups)[:, 0]
    for name, truth in ("two groups", whole), ("one group", np.zeros(len(whole))):
        marks = []
        for _ in range(draws):
            sides = np.full(sample.count, -1)
            for side in 0, 1:
                pool = (sides < 0) & (groups == side if truth is whole else True)
                sides[random.permutation(np.flatnonzero(pool))[:UNITS_FOR_INTERVAL]] = side
            low, high = distances.intervals(sample.estimates(sides))
            marks.append(np.where(np.isnan(low), np.nan, (low <= truth) & (truth <= high)))
        rates = sample.by_band(marks)
        met.append(report(f"coverage for {name}, by band {rates.round(3)}", rates.min(), 0.9))
    return met


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", help="a store with one unsplit build")
    parser.add_argument("cluster", help="the field that names authors")
    parser.add_argument("order", help="a field, by whose order the documents make two groups")
    parser.add_argument(
        "--draws", type=int, default=1000, help="fewer leave the common words noisy"
    )
    arguments = parser.parse_args()
    store, random, met = cs.open_store(arguments.store), np.random.default_rng(0), []
    vectors = store.find_vectors()
    values = store.corpus(vectors.name).documents()[arguments.order]
    is_late = values.rank(method="first").to_numpy() > len(values) / 2
    print(f"Bands of frequency start at {BANDS[:-1]}")
    for cluster in None, arguments.cluster:
        print(f"Unit of chance: {cluster or 'document'}")
        sample = Sample(vectors, cluster, random)
        groups = np.zeros(sample.count, int)
        groups[sample.unit_of_document[is_late]] = 1
        met += calibrated(sample, arguments.draws, random)
        met += covered(sample, groups, arguments.draws // 16, random)
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
