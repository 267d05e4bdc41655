"""Task scores by rank, on samples of several sizes, from which the default rank was chosen.

    python benchmarks/rank.py STORE CORPUS --sizes 100k 400k 1.6M --tasks men simlex

The samples' counts and factors are added to the store. Each cell is the mean score over the tasks.
"""

import argparse

import pandas as pd

import corpusstore as cs

DIMS = [25, 50, 100, 150, 200, 300, 400, 500]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("corpus")
    parser.add_argument("--sizes", nargs="+", required=True, help="tokens, or none for all")
    parser.add_argument("--tasks", nargs="+", required=True)
    asked = parser.parse_args()
    rows = {}
    for size in asked.sizes:
        options = {"sample": size, "rank": DIMS[-1], "quiet": True}
        _, factors = cs.svd_by_name(asked.store, asked.corpus, **options)
        scores = cs.evaluate(factors.vectors(), asked.tasks, dims=DIMS, quiet=True)
        rows[size] = scores.score.mean("task").squeeze().to_series()
    print(pd.DataFrame(rows).T.round(3))


if __name__ == "__main__":
    main()
