"""Is `regress` calibrated? Documents, or whole clusters, get covariates at random.

    python benchmarks/regression.py STORE CLUSTER_FIELD [DRAWS]

Each draw has a category, from 1:1 to 1:9, and a number. Their true effects are 0. For the second
coverage, the uses in the category are moved by a known vector, as long as the term's noise.
It exits with an error if over 7% of p are at most 0.05, or if intervals cover under 90%.
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from unit_sums import sum_by_unit

import corpusstore as cs
from corpusstore.vectors.regression import Effects, Regression
from corpusstore.vectors.space import Dense

BANDS = {"20-99": (20, 100), "100-999": (100, 1000), "1,000-": (1000, np.inf)}
WORDS_IN_BAND = 40


def draw(
    sums: Dense, weights: Dense, uses: Dense, units: Dense, random: np.random.Generator
) -> tuple[Effects, float, Effects]:
    """The effects of random covariates, and the planted effect with those that recover it."""
    count = units.max() + 1
    size = max(round(count * random.choice([0.5, 0.25, 0.1])), 3)
    category, number = (random.permutation(count) < size)[units], random.normal(size=count)[units]
    design = csr_array(np.column_stack([np.ones(len(units)), category, number]))
    model = Regression(design, uses, weights, units, sums.shape[1], lambda r: iter([(r, sums[r])]))
    null = model.effects()
    # Real changes lie along the directions in which uses vary.
    first, second = random.choice(len(sums), 2, replace=False)
    shift = sums[first] / weights[first] - sums[second] / weights[second]
    planted = abs(null.squared_norm[0] - null.effect[0])
    moved = sums + np.outer(category * weights, shift) * np.sqrt(planted / (shift @ shift or 1))
    return null, planted, replace(model, read=lambda rows: iter([(rows, moved[rows])])).effects()


def main(store: str, field: str, draws: int = 10) -> None:
    vectors, random = cs.open_store(store).find_vectors(), np.random.default_rng(0)
    frequencies, is_missed = vectors.pooled.frequencies, False
    by_document = vectors.uses()
    print("unit      uses     term      tests  p<=.05 p<=.01 covers-0 covers-planted bias bias-cr1")
    for cluster in (None, field):
        unit_of = vectors.uses(cluster).groups.units
        for band, (low, high) in BANDS.items():
            words = np.flatnonzero((frequencies >= low) & (frequencies < high))
            found = sum_by_unit(by_document, np.sort(random.permutation(words)[:WORDS_IN_BAND]))
            results = []
            for word in np.unique(found.targets):
                own = (found.targets == word) & (found.weights > 0)
                units = np.unique(unit_of[found.units[own]], return_inverse=True)[1]
                rows = found.sums[own], found.weights[own].astype(float), found.uses[own], units
                results += [draw(*rows, random) for _ in range(draws if units.max() > 5 else 0)]
            null, planted, moved = (np.array(each) for each in zip(*results, strict=True))
            covers = (moved[:, 1, 0] <= planted) & (planted <= moved[:, 2, 0])
            for term, name in enumerate(["category", "number"]):
                tested = ~np.isnan(null[:, 3, term])
                effect, start, _, p, norm, cr1 = null[tested, :, term].T
                rate, coverage = np.mean(p <= 0.05), np.mean(start <= 0)
                recovered = covers[tested].mean() if term == 0 else np.nan
                is_missed |= rate > 0.07 or coverage < 0.9 or recovered < 0.9
                print(
                    f"{cluster or 'document':<10}{band:<9}{name:<10}{len(p):>5}{rate:>8.1%}"
                    f"{np.mean(p <= 0.01):>7.1%}{coverage:>9.1%}{recovered:>12.1%}"
                    f"{effect.sum() / norm.sum():>10.1%}{cr1.sum() / norm.sum():>7.1%}"
                )
    sys.exit("A target was missed." if is_missed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:3], *map(int, sys.argv[3:]))
