"""Similarities by split: how often their intervals cover, their bias, and what they cost.

    python benchmarks/intervals.py calibration STORE FIELD
    python benchmarks/intervals.py speed "books/*.zst" FIELD [WORD1 WORD2]

`calibration` takes a store with one built corpus, and deals its documents, and then the values of
FIELD, out to splits at random. `speed` builds the text with and without --split-by FIELD.
Each exits with an error if a target is missed.
"""

import argparse
import logging
import math
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from timing import CORPUSSTORE, alternate, report, run

import corpusstore as cs
from corpusstore.queries.shared_splits import SharedSplits
from corpusstore.text.corpus import StoredCorpus
from corpusstore.vectors.groups import Groups
from corpusstore.vectors.shared import PlacedFactors
from corpusstore.vectors.split_uses import TextUses
from corpusstore.vectors.uses import Uses

Pairs = tuple[np.ndarray, np.ndarray]
Columns = dict[str, np.ndarray]

PAIRS, DRAWS = 30, 120
FREQUENCIES = 200, 1500
# A name that a few books hold has a value only in the few splits that get one of those books.
LEAST_DOCUMENTS = 20


@dataclass(frozen=True)
class Chopped(StoredCorpus):
    """A corpus whose segments also end after every `length` tokens."""

    length: int

    def segments(self, start: int, stop: int) -> np.ndarray:
        cuts = np.arange(start // self.length * self.length, stop, self.length)
        return np.union1d(super().segments(start, stop), cuts)


@dataclass(frozen=True)
class Dealt:
    """As much of a shared space as `PlacedFactors` needs for its label."""

    labels: list[str]


def choose_pairs(vectors: cs.Vectors, rng: np.random.Generator) -> Pairs:
    """Random words of middling frequency, each with its nearest such word."""
    frequencies = vectors.pooled.frequencies
    middling = np.flatnonzero((FREQUENCIES[0] <= frequencies) & (frequencies <= FREQUENCIES[1]))
    documents = defaultdict(set)
    uses = vectors.uses()
    for windows in uses.text.windows(middling, uses.groups.splits >= 0):
        for target, document in zip(windows.targets, windows.documents, strict=True):
            documents[target].add(document)
    middling = np.array([each for each in middling if len(documents[each]) >= LEAST_DOCUMENTS])
    chosen = rng.choice(len(middling), PAIRS, replace=False)
    cosines = vectors.pooled.cosine_matrix(middling)[chosen]
    cosines[np.arange(PAIRS), chosen] = -1
    return middling[chosen], middling[np.nanargmax(cosines, axis=1)]


def similarities(vectors: cs.Vectors, uses: Uses, pairs: Pairs) -> Columns:
    """The columns that `similarity` shows, each over (split, pair)."""
    labels = uses.groups.labels
    splits = [PlacedFactors(vectors.result, 0, Dealt(labels), i) for i in range(len(labels))]
    found = [
        it for _, it in SharedSplits(splits, TextUses(uses), vectors.pooled).similarities(*pairs)
    ]
    return {name: np.array([each[name] for each in found]) for name in found[0]}


def random_splits(
    vectors: cs.Vectors, uses: Uses, pairs: Pairs, size: int, rng: np.random.Generator
) -> Columns:
    """Like `similarities`, for at least `DRAWS` splits of so many units each."""
    units = uses.groups.units
    count = (units.max() + 1) // size
    draws = []
    for _ in range(math.ceil(DRAWS / count)):
        splits = (rng.permutation(units.max() + 1) // size)[units]
        labels, splits = list(map(str, range(count))), np.where(splits < count, splits, -1)
        groups = Groups(labels, splits, units, uses.groups.unit)
        draws.append(similarities(vectors, replace(uses, groups=groups), pairs))
    return {name: np.vstack([each[name] for each in draws]) for name in draws[0]}


def calibration(store: str, field: str) -> list[bool]:
    vectors, rng = cs.open_store(store).find_vectors().grouped("none"), np.random.default_rng(0)
    logging.disable(logging.WARNING)  # Every draw would note its answers without an interval.
    pairs, met = choose_pairs(vectors, rng), []
    for cluster in None, field:
        uses = vectors.uses(cluster)
        print(f"{vectors.name}, by {uses.groups.unit} ({uses.groups.units.max() + 1} units)")
        found = random_splits(vectors, uses, pairs, 12, rng)
        has_interval = np.isfinite(found["low"])
        covers = (found["low"] <= found["overall"]) & (found["overall"] <= found["high"])
        print(f"  answers with an interval: {has_interval.mean():.3f}")
        met.append(report("coverage with 12 units", covers[has_interval].mean(), 0.9))
        found = random_splits(vectors, uses, pairs, 6, rng)
        errors = found["similarity"] - found["overall"]
        biases = np.nanmean(errors, axis=0) / np.nanstd(errors, axis=0)
        print(f"  mean bias over the pairs: {biases.mean():.3f} standard deviations")
        met.append(report("largest bias of a pair with 6 units", abs(biases).max(), 0.2, True))
    uses = vectors.uses()
    whole = similarities(vectors, uses, pairs)["similarity"].mean()
    for length in 20, 10, 5:
        text = replace(uses.text, corpora=[Chopped(it.result, length) for it in uses.text.corpora])
        share = similarities(vectors, replace(uses, text=text), pairs)["similarity"].mean() / whole
        met.append(report(f"share of similarity left by segments of {length}", share, 0.9))
    return met


def speed(text: str, field: str, words: list[str], rounds: int) -> list[bool]:
    with tempfile.TemporaryDirectory() as folder:
        stores = {}

        def build(name: str, *options: str) -> float:
            stores[name] = Path(tempfile.mkdtemp(dir=folder), "store.zarr")
            return run(
                CORPUSSTORE, "build", text, *options, "--store", stores[name], "--quiet"
            ).seconds

        def ask(*question: str) -> float:
            return run(CORPUSSTORE, *question, "--store", stores["unsplit"], "--quiet").seconds

        print("Building")
        sides = {"unsplit": partial(build, "unsplit")}
        times = alternate(sides | {"split": partial(build, "split", "--split-by", field)}, rounds)
        met = [report("split over unsplit", times["split"] / times["unsplit"], 1.5, True)]
        print("Asking")
        sides = {
            "neighbours": partial(ask, "neighbours", words[0]),
            "similarity": partial(ask, "similarity", *words, "--split-by", field),
        }
        times = alternate(sides, 7)
        ratio = times["similarity"] / times["neighbours"]
        return [*met, report("similarity by split over plain neighbours", ratio, 4, True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["calibration", "speed"])
    parser.add_argument("source")
    parser.add_argument("field")
    parser.add_argument("words", nargs="*", default=["ship", "boat"])
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    if asked.what == "calibration":
        met = calibration(asked.source, asked.field)
    else:
        met = speed(asked.source, asked.field, asked.words, asked.rounds)
    sys.exit(0 if all(met) else "A target is missed.")


if __name__ == "__main__":
    main()
