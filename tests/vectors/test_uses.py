"""Uses and the vectors of splits, against a naive reading of the text."""

import random
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from reference import cells, unit
from stages import small_blocks

import corpusstore as cs
from corpusstore.svd import use_model
from corpusstore.text import assembly
from corpusstore.vectors import uses as uses_module
from corpusstore.vectors.jackknife import Observations, jackknife
from corpusstore.vectors.split_uses import WHOLE

WORDS = ["walk", "walks", "walked", "talk", "talks", "the", "of", "cat", "cats", "dog", "rare"]
rng = random.Random(0)
DOCUMENTS = [
    {
        "text": "\n".join(
            " ".join(rng.choices(WORDS, [9] * 10 + [1], k=rng.randint(1, 12))) for _ in range(12)
        ),
        "side": "ab"[number % 2],
        "author": f"author {number // 4}",
    }
    for number in range(12)
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """In blocks that end within documents, and within segments."""
    with pytest.MonkeyPatch.context() as patch:
        small_blocks(patch)
        patch.setattr(assembly, "TOKENS_IN_BLOCK", 100)
        return cs.ingest(tmp_path_factory.mktemp("uses"), DOCUMENTS, name="text", boundary="line")


@pytest.fixture(scope="module")
def vectors(corpus):
    return cs.svd(cs.weight(cs.count(corpus, window=2)), rank=4).vectors()


def naive_uses(vectors, word):
    """The document, the summed use, the summed weight and the neighbours of each use of `word`."""
    model, number = vectors.uses().model, {each: i for i, each in enumerate(vectors.targets)}
    for document, record in enumerate(DOCUMENTS):
        for line in map(str.split, record["text"].splitlines()):
            for i in (i for i, each in enumerate(line) if each == word):
                near = [number[each] for each in line[max(i - 2, 0) : i] + line[i + 1 : i + 3]]
                total = model.weights[near] @ model.contexts[near] @ model.transform
                yield document, total, model.weights[near].sum(), len(near)


@pytest.mark.parametrize(
    "settings",
    [
        {"distance": "harmonic", "contexts": 6},
        {"side": "separate", "stem": "porter"},
        {"side": "left", "delete": ["the"], "subsample": 0.05},
        {"sample": 500, "targets": 5, "include": ["rare"]},
        {"where": "author=author 0|author 2", "targets": 7},
        {"phrases": ["the cat", "of dog"]},
    ],
)
@pytest.mark.parametrize("reads_counts", [False, True])
def test_the_windows_of_a_split_add_up_to_its_counts(corpus, settings, reads_counts):
    counts = cs.count(corpus, window=3, split_by="side", **settings)
    space = cs.svd(cs.weight(counts), rank=2).vectors().shared
    uses, targets = space.split_uses(), counts.targets
    assert uses.unit == "document"
    assert uses.counted is not None
    uses = uses if reads_counts else replace(uses, counted=None)
    contexts = targets[: len(uses.model.weights)]
    for split, label in enumerate("ab"):
        expected = np.zeros((len(targets), len(contexts)))
        for (target, context), count in cells(counts, label).items():
            if (word := context.partition(":")[0]) in contexts:
                expected[targets.index(target), contexts.index(word)] += count
        found = uses.context_counts(split, np.arange(len(targets))).toarray()
        np.testing.assert_allclose(found, expected, rtol=1e-5)
    np.testing.assert_array_equal(uses.frequencies(np.arange(2)), counts.result.frequency[:])


def test_the_transform_is_a_ridge_regression_of_vectors_on_mean_contexts(vectors):
    frequencies, counts = (
        vectors.pooled.frequencies,
        cs.Counts(vectors.name, vectors.weights.result),
    )
    own = unit(vectors.to_pandas().to_numpy())
    weights = 1e-4 / (1e-4 + frequencies / frequencies.sum())
    contexts = own - np.average(own, axis=0, weights=weights * frequencies)
    rows = counts.to_scipy().toarray() * weights
    means, trust = rows @ contexts / rows.sum(axis=1)[:, None], np.log1p(frequencies)
    gram = means.T * trust @ means
    expected = np.linalg.solve(gram + 1e-3 * gram.trace() / 4 * np.eye(4), means.T * trust @ own)
    np.testing.assert_allclose(vectors.result.use_transform[:], expected, rtol=1e-2, atol=1e-2)


def test_factors_without_a_stored_transform_fit_the_same_one(vectors):
    variables = dict(vectors.result.variables)
    stored = variables.pop("use_transform")[:]
    older = vectors.result.with_contents(variables, vectors.result.facts)
    np.testing.assert_allclose(use_model.UseModel.of(older).transform, stored, rtol=1e-5)


def test_stopped_contexts_weigh_nothing(corpus):
    weights = cs.weight(cs.count(corpus, window=2), drop_contexts=1, stop_contexts=["cat"])
    vectors = cs.svd(weights, rank=3).vectors()
    stopped = np.array(vectors.targets)[vectors.uses().model.weights == 0]
    assert set(stopped) == {vectors.targets[0], "cat"}


def test_the_benchmarks_sum_uses_by_split_and_unit(vectors):
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/unit_sums.py"))
    uses = vectors.grouped("side").uses("author")
    found = script["sum_by_unit"](uses, vectors.labels.find(["cat"]))
    assert list(zip(found.splits, found.units, strict=True)) == list(np.ndindex(2, 3))
    for row, (side, author) in enumerate(np.ndindex(2, 3)):
        own = [it for it in naive_uses(vectors, "cat") if (it[0] % 2, it[0] // 4) == (side, author)]
        documents, sums, weights, _ = zip(*own, strict=True)
        assert (found.uses[row], found.documents[row]) == (len(own), len(set(documents)))
        np.testing.assert_allclose(found.sums[row], np.sum(sums, axis=0), atol=1e-5)
        assert found.weights[row] == pytest.approx(sum(weights))


def test_a_splits_vector_is_the_mean_of_its_uses_under_any_view(vectors):
    _, sums, weights, _ = zip(*(it for it in naive_uses(vectors, "dog") if it[0] % 2), strict=True)
    mean = np.sum(sums, axis=0) / sum(weights)
    np.testing.assert_allclose(vectors.grouped("side").to_pandas("b").loc["dog"], mean, atol=1e-4)
    other = vectors.factors.vectors(power=1, drop=1, dims=2).grouped("side")
    expected = (mean * vectors.result.s[0] ** 0.75)[1:3]
    np.testing.assert_allclose(other.to_pandas("b").loc["dog"], expected, atol=1e-3)


def test_a_direction_is_the_mean_over_documents_of_unit_uses(vectors, monkeypatch):
    monkeypatch.setattr(uses_module, "_VALUES_AT_ONCE", 12)
    by_document = {}
    for document, total, _, near in naive_uses(vectors, "talk"):
        if near:
            use = total / np.linalg.norm(total) * (4 / near) ** 0.25
            by_document.setdefault(document, []).append(use)
    means = {document: np.mean(own, axis=0) for document, own in by_document.items()}
    expected = [[it for number, it in means.items() if number % 2], list(means.values())]
    uses = vectors.grouped("side").shared.split_uses()
    found = uses.directions(np.array([1, WHOLE]), vectors.labels.find(["talk"]))
    np.testing.assert_allclose(found[:, 0], [np.mean(it, axis=0) for it in expected], atol=1e-5)


def test_the_jackknife_leaves_each_unit_out_of_both_terms():
    terms, units = np.array([0] * 6 + [1] * 4), np.array([0, 0, 1, 2, 3, 3, 0, 1, 1, 4])
    values, coefficients = np.random.default_rng(0).random(10), np.array([0.5, -0.25])

    def estimate(kept):
        return coefficients @ [values[kept & (terms == term)].mean() for term in (0, 1)]

    found = jackknife(
        Observations(0 * terms, terms, units, values, np.full(10, 2)), coefficients, 2
    )
    without = [estimate(units != unit) for unit in range(5)]
    assert found.values[0] == pytest.approx(estimate(units >= 0))
    assert found.errors[0] == pytest.approx(np.sqrt(4 * np.var(without)))
    assert [each[0].tolist() for each in found[2:]] == [[12, 8], [6, 4], [4, 3]]
    assert np.isnan([found.values[1], found.errors[1]]).all()
