"""The analyses that read counts or vectors."""

from pathlib import Path

import numpy as np
import pytest
from reference import topical_text
from scipy.spatial.distance import pdist

import corpusstore as cs
from corpusstore.errors import InputError, SettingError
from corpusstore.study.components import components
from corpusstore.study.corpora import corpus_facts, word_frequency
from corpusstore.study.noise import noise, uniform_noise
from corpusstore.study.overlap import _PENALTIES, explained_variance, isomap, overlap, read_norms
from corpusstore.study.summaries import held_out
from corpusstore.svd import factorise
from corpusstore.tasks.loading import load_task
from corpusstore.tasks.task import Task

NORMS = "Word\tConc.M\tSUBTLEX\tDom_Pos\n"


def test_facts_and_frequencies_by_hand(count):
    counts = [count("a a a b / c a a b", include=["a", "zebra"]), count("a b")]
    facts = corpus_facts(counts)
    assert facts[["tokens", "relative_size", "vocabulary"]].values.tolist() == [
        [8, 4, 3],
        [2, 1, 2],
    ]
    task = Task.of("t", "similarity", [("A", "b"), ("a", "zebra")], [1, 2])
    (row,) = word_frequency(counts[:1], [task]).to_dict("records")
    assert row == pytest.approx({"per_million": 7 / 24 * 1e6, "median": 25e4, "coverage": 2 / 3})
    with pytest.raises(SettingError, match="include them"):
        word_frequency(counts[1:], [task])


def test_components_are_the_right_singular_vectors_by_side(store):
    corpus = cs.ingest(store, topical_text(lines=200), name="t")
    weights = cs.weight(cs.count(corpus, side="separate"), stop_contexts=["a1"])
    table = components([cs.svd(weights, rank=3).vectors(drop=1)], n=2).reset_index()
    right = np.abs(np.linalg.svd(weights.to_scipy().toarray())[2])
    labels = np.array(weights.context_labels)
    assert len(table) == 8
    for (component, side), rows in table.groupby(["component", "contexts"]):
        loadings = right[component - 1] * np.char.endswith(labels, side)
        top = np.argsort(-loadings)[:2]
        assert (rows.word + ":" + side).tolist() == labels[top].tolist()
        assert rows.loading.abs().tolist() == pytest.approx(loadings[top], abs=1e-3)


def test_noise_has_the_signals_length_and_the_stated_rank():
    signal = np.random.default_rng(0).standard_normal((50, 20))
    added = uniform_noise(signal, 3, seed=0)
    assert np.linalg.norm(added) == pytest.approx(np.linalg.norm(signal))
    assert np.linalg.matrix_rank(added) == 3


def test_dropping_the_noisy_components_restores_the_score(store, task_files):
    factors = cs.build(store, topical_text("abcdefgh"), name="t", rank=36).factors
    task = load_task("questions.txt", kind="choice", block=3)
    table = noise([factors.vectors(power=2)], [task], ratios=[0, 8], directions=3)
    assert table.score["t", 0, "power", "questions", 1] == 1
    assert table.score["t", 8, "power", "questions", 1] < 0.9
    assert table.score["t", 8, "drop", "questions", 3] == 1


def test_held_out_takes_the_view_that_is_best_on_the_other_task(topics, task_files):
    tasks = [load_task("pairs.csv"), load_task("questions.txt", kind="choice", block=3)]
    every = cs.evaluate(topics, tasks, dims=[2, 3, 8]).score.values[0, 0]
    table = held_out([topics], tasks, dims=[2, 3, 8]).loc["topics"]
    for own, task in enumerate(tasks):
        assert table.score[task.name, "tuned on test"] == every[own].max()
        assert table.score[task.name, "other tasks"] == every[own, every[1 - own].argmax()]
        assert table.score[task.name, "other items"] <= every[own].max()


def test_explained_variance_is_the_planted_share_and_does_not_overfit():
    random = np.random.default_rng(0)
    shared, own = random.standard_normal((2, 400, 10))
    assert explained_variance(shared, shared @ random.standard_normal((10, 5))) > 0.999
    assert explained_variance(shared, np.hstack([shared, own])) == pytest.approx(0.5, abs=0.04)
    assert abs(explained_variance(*random.standard_normal((2, 60, 75)))) < 0.05


@pytest.mark.parametrize("words", [12, 100])
def test_explained_variance_equals_scikit_learns_leave_one_out(words):
    from sklearn.linear_model import RidgeCV

    x, y = np.random.default_rng(0).uniform(1, 2, (2, words, 15))
    y += x
    penalties = np.multiply(_PENALTIES, x.var(axis=0).sum() * words / min(x.shape))
    expected = 1 + RidgeCV(penalties).fit(x, y).best_score_ / y.var(axis=0).mean()
    assert explained_variance(x, y) == pytest.approx(expected, abs=1e-4)


def test_the_map_of_three_models_keeps_their_cosine_distances():
    shares = np.array([[1, 0.6, 0.2], [0.5, 1, 0.2], [0.1, 0.3, 1]])
    assert pdist(isomap(shares)) == pytest.approx(pdist(shares, "cosine"), abs=1e-6)


def test_norms_make_the_groups():
    rows = ["rock\t5\t1\tNoun", "null\t1.2\t9\tNoun", "cup\t5\t7\tNoun", "go\t3\t1\tVerb"]
    Path("norms.tsv").write_text(NORMS + "\n".join([*rows, "very\t1\t9\t#N/A"]))
    assert read_norms("norms.tsv") == {
        "concrete nouns": (["cup", "rock", "null"], 1000),
        "abstract nouns": (["null", "cup", "rock"], 1000),
        "adjectives": ([], 1000),
        "verbs": (["go"], 600),
    }
    Path("norms.tsv").write_text("\n".join(rows))
    with pytest.raises(InputError, match="needs a header"):
        read_norms("norms.tsv")


def test_models_of_the_same_topics_overlap_and_one_of_other_topics_does_not(store, topics):
    def renamed(line):  # Each topic takes its words from all four.
        return " ".join(
            "abcd"[(ord(w[0]) + int(w[1])) % 4] + w[1] if w[1].isdigit() else w
            for w in line.split()
        )

    texts = {"same": topical_text(seed=1), "other": list(map(renamed, topical_text(seed=2)))}
    models = [cs.build(store, text, name=name, rank=4) for name, text in texts.items()]
    Path("norms.tsv").write_text(
        NORMS + "".join(f"{t}{i}\t3\t1\tVerb\n" for t in "ab" for i in range(10))
    )
    table = overlap([topics.factors.vectors(dims=4), *models], norms="norms.tsv")
    assert table.shared_words.groupby("group").max().to_dict() == {
        "all common words": 43,
        "verbs": 20,
    }
    assert table.overlap["all common words", "topics", "same"] > 0.9
    assert table.overlap["all common words", "topics", "other"] < 0.15


def test_without_noise_words_of_one_stem_count_once_as_in_evaluate(store):
    text = [line.replace("a0", "cats").replace("b0", "dogs") for line in topical_text()]
    vectors = cs.build(store, text, rank=8, stem="porter", power=1)
    # Apart from its twin, each word here has no other member of its category.
    task = Task.of("t", "categorisation", [["cat"], ["cats"], ["dog"], ["dogs"]], list("aabb"))
    assert cs.evaluate(vectors, task).coverage == 0
    assert (noise([vectors], [task], ratios=[0]).coverage == 0).all()


def test_a_new_version_of_the_solver_gives_new_factors(study, store, monkeypatch):
    sections = "{s: {grid: {rank: 4}}}"
    study(sections)
    assert study(sections).computed == 0
    monkeypatch.setattr(factorise, "VERSION", factorise.VERSION + 1)
    study(sections)
    assert list(store.ls().kind).count("factors") == 2


@pytest.mark.parametrize("analysis", ["scores", "peak"])
def test_only_splits_that_are_replicates_have_a_standard_error(study, store, analysis):
    documents = [{"text": line, "year": i % 3} for i, line in enumerate(topical_text(lines=600))]
    cs.ingest(store, documents, name="dated")
    grid = "{dims: [2, 4], case: {cut: {splits: 3}, years: {split_by: year}}}"
    table = study(f"{{s: {{grid: {grid}, analysis: {analysis}}}}}", "dated").tables["s"]
    assert table.xs("cut", level="case").error.notna().all()
    assert table.xs("years", level="case").error.isna().all()


def test_word_frequencies_are_of_the_tokens_that_subsampling_left(study, store):
    sections = "{s: {grid: {subsample: 0.001}, analysis: word-frequency}}"
    # Thinning leaves the 43 words about equally frequent.
    assert study(sections).tables["s"].per_million.tolist() == pytest.approx([1e6 / 43] * 2, 0.25)


def test_limits_that_the_corpus_does_not_reach_share_one_model(study, store):
    # The corpus has 43 words.
    table = study("{s: {grid: {rank: 4, targets: [42, 43, 500]}}}").tables["s"]
    assert table.score.xs(43, level="targets").equals(table.score.xs(500, level="targets"))
    assert list(store.ls().kind).count("factors") == 2
    assert len(store.find_counts("one", targets=42).targets) == 42
