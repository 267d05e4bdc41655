"""One request, reached by different routes, has one result."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
from reference import cells, topical_text

import corpusstore as cs
from corpusstore.api.handles import Counts
from corpusstore.storage.manifests import find

SEEDS = range(12)
LISTS = "delete", "include", "stop_contexts"
COUNTING = {
    "window": [1, 3],
    "side": ["left", "separate", "separate"],
    "distance": ["linear", "harmonic"],
    "min_count": [1, 3],
    "targets": [30],
    "contexts": [20],
    "where": ["by=x", "by!=y", "by=x;rev=r@3f9a61c07b2e", "by=y;rev=r@3f9a61c07b2e"],
    "sample": [500],
    "subsample": [0.02],
    "stem": ["porter"],
    "delete": [["the"], ["of", "a9"]],
    "include": [["rare"], ["rare", "b0"]],
}
WEIGHTING = {
    "measure": ["pmi", "log-dice", "t-score"],
    "drop_contexts": [1],
    "stop_contexts": [["and"]],
    "cutoff": [0.95],
}


def drawn(rng, choices):
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.4}


def ingested(address):
    lines = topical_text(lines=240)
    texts = [f"{line} {['walks', 'walked'][i % 2]}" for i, line in enumerate(lines)]
    documents = [
        {"text": text + " rare" * (i < 3), "by": "xyz"[i % 3], "rev": "r@3f9a61c07b2e"}
        for i, text in enumerate(texts)
    ]
    return cs.ingest(address, documents, name="a")


def assert_same(one, other):
    assert one.key == other.key
    assert one.result.facts == other.result.facts
    assert one.result.variables.keys() == other.result.variables.keys()
    for name, array in one.result.variables.items():
        ours, theirs = array[:], other.result.variables[name][:]
        # Fractional margins that differ by rounding fall into different bins of the histogram.
        if name.startswith("rarer_"):
            continue
        if ours.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)
        else:
            np.testing.assert_array_equal(ours, theirs)


def typed(settings):
    """As options, with each list in a file."""
    for name in settings.keys() & LISTS:
        Path(f"{name}.txt").write_text("\n".join(settings[name]))
    files = {name: f"{name}.txt" for name in settings.keys() & LISTS}
    return " ".join(
        f"--{name.replace('_', '-')} '{value}'" for name, value in (settings | files).items()
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_pooling_gives_what_counting_gives(seed):
    rng = random.Random(seed)
    settings = drawn(rng, COUNTING)
    fine, splits = rng.choice(
        [
            ({"splits": 4}, 2),
            ({"splits": 3}, 1),
            ({"splits": 2, "shuffle": True}, 1),
            ({"split_by": "by"}, 1),
            ({"split_by": "rev"}, 1),
        ]
    )
    pooled = cs.count(ingested("one.zarr"), **settings, **fine).pool(splits)
    assert_same(pooled, cs.count(ingested("other.zarr"), **settings, splits=splits))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_pipeline_scores_as_the_commands_do_whatever_else_is_stored(seed, run):
    rng = random.Random(100 + seed)
    counting = drawn(rng, COUNTING) | {"splits": rng.choice([1, 2])}
    settings = counting | drawn(rng, WEIGHTING) | {"rank": 4}
    pairs = ["a8,a7,9", "b8,b7,8", "c8,c9,7", "a8,b8,1", "b7,c8,2", "c9,d9,3", "walks,d8,4"]
    Path("pairs.csv").write_text("\n".join(pairs))
    grid = {"include": "none"} | settings
    pipeline = {"tasks": ["pairs.csv"], "sections": {"s": {"grid": grid, "analysis": "by-split"}}}
    Path("my.yaml").write_text(json.dumps(pipeline))
    alone = cs.run("my.yaml", ingested("alone.zarr"), quiet=True).tables["s"]

    corpus = ingested("corpusstore.zarr")
    for _ in range(2):
        cs.svd(cs.weight(cs.count(corpus, **drawn(rng, COUNTING))), rank=4)
    cs.svd(cs.weight(cs.count(corpus, **counting)), rank=6)
    run(f"svd a {typed(settings)}")
    stored = len(cs.open_store().ls())
    weighting = {name: settings[name] for name in settings.keys() & WEIGHTING.keys()}
    factors = cs.svd(cs.weight(cs.count(corpus, **counting), **weighting), rank=4)
    assert len(cs.open_store().ls()) == stored
    scores = cs.evaluate(factors.vectors(), "pairs.csv", unknown="penalise").score
    np.testing.assert_allclose(alone.score, scores.to_series().dropna())
    assert cs.run("my.yaml", corpus, quiet=True).tables["s"].equals(alone)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_text_gives_the_frequencies_that_its_counts_give(seed, ask):
    rng = random.Random(400 + seed)
    of_text = {name: COUNTING[name] for name in ("where", "sample", "subsample", "stem", "delete")}
    settings = drawn(rng, of_text) | rng.choice([{"splits": 2}, {"split_by": "by"}])
    counted = cs.count(ingested("corpusstore.zarr"), **settings, min_count=1).frequency("walks")
    read = ask(f"frequency walks {typed(settings)}")
    for column in "frequency", "tokens":
        assert [record[column] for record in read] == counted[column].tolist()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_copy_or_a_publication_leads_to_the_same_factors(seed):
    rng = random.Random(200 + seed)
    counts = cs.count(ingested("one.zarr"), **drawn(rng, COUNTING), splits=2)
    weighting, address = drawn(rng, WEIGHTING), rng.choice(["there.zarr", "there.h5"])
    if rng.random() < 0.5:
        cs.copy("one.zarr", address, counts)
    else:
        cs.publish("one.zarr", address, include=["lists", "metadata"])
    there = Counts("a", find(cs.open_store(address).location, "counts", counts.key))
    ours = cs.svd(cs.weight(counts.pool(), **weighting), rank=4)
    assert_same(cs.svd(cs.weight(there.pool(store="own.zarr"), **weighting), rank=4), ours)


@pytest.mark.parametrize("seed", SEEDS)
def test_exported_counts_are_weighted_alike_once_imported(seed):
    rng = random.Random(300 + seed)
    counts = cs.count(ingested("one.zarr"), **drawn(rng, COUNTING))
    path = cs.export(counts, "counts" + [".csv", ".parquet", ".npz", ".mtx"][seed % 4])
    imported = cs.import_file("other.zarr", path)
    assert cells(imported) == cells(counts)
    choices = {"measure": ["pmi", "t-score"], "stop_contexts": [["and"]], "cutoff": [0.95]}
    weighting = drawn(rng, choices) | {"margins": "matrix"}
    expected = cells(cs.weight(counts, **weighting))
    assert cells(cs.weight(imported, **weighting)) == pytest.approx(expected)
