import random
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from reference import topical_text
from scipy.sparse import csc_array

import corpusstore as cs
from corpusstore import import_file
from corpusstore.api.evaluation import evaluate_items, is_stored
from corpusstore.errors import SelectionError, SettingError, StoreError
from corpusstore.storage.location import Location
from corpusstore.tasks import analogy, products
from corpusstore.tasks.loading import load_task
from corpusstore.tasks.sweeps import score_arrays
from corpusstore.tasks.task import Task


@pytest.fixture
def task(topics):
    rng = random.Random(0)
    pairs = [rng.sample([*topics.targets, "emu"], 2) for _ in range(200)]
    lines = (f"{a.upper()}\t{b}\t{rng.randint(0, 5) + 3 * (a[0] == b[0])}\n" for a, b in pairs)
    Path("pairs.tsv").write_text("".join(lines))
    return "pairs.tsv"


def test_similarity_scores_equal_gensims(gensim, topics, task):
    loaded = gensim.models.KeyedVectors.load_word2vec_format(cs.export(topics, "vectors.txt"))
    _, spearman, unknown_percent = loaded.evaluate_word_pairs(task)
    scores = cs.evaluate(topics, [task]).sel(corpus="topics", split="all", task="pairs")
    assert scores.score.item() == pytest.approx(spearman.statistic, abs=1e-4)
    assert scores.coverage.item() == pytest.approx(1 - unknown_percent / 100)
    assert scores.low < scores.score < scores.high


def test_scores_span_corpora_splits_and_tasks(store, topics, task):
    Path("unknown.txt").write_text("cat dog 9\ncat car 1\ncar bus 7\n")
    other = cs.build(store, topical_text("ab"), name="other", splits=11, rank=3)
    scores = cs.evaluate([other, topics], [task, "unknown.txt"]).score
    assert list(scores.split.values) == [*map(str, range(11)), "all"]
    assert scores.notnull().sum("split").values.tolist() == [[11, 0], [1, 0]]


@pytest.fixture
def vectors(store):
    return cs.build(store, topical_text(), name="topics", rank=8)


@pytest.fixture
def tasks(topics, task):
    words = [*topics.targets, "emu"]
    return [
        load_task(task),
        Task.of("choice", "choice", [words[i : i + 4] for i in range(len(words) - 3)]),
        Task.of("groups", "categorisation", [[w] for w in words], [w[0] for w in words]),
    ]


def test_a_sweep_equals_its_views_and_refuses_what_is_not_stored(topics, tasks):
    swept = cs.evaluate(topics, tasks, power=[0, 1], drop=[0, 4], dims=[3, 6])
    assert swept.score.dims == ("corpus", "split", "task", "power", "drop", "dims")
    alone = cs.evaluate(topics.factors.vectors(power=1, drop=4, dims=3), tasks)
    assert alone.score.dims == ("corpus", "split", "task")
    assert alone.score.values == pytest.approx(swept.score.loc[..., 1, 4, 3].values)
    with pytest.raises(SettingError, match="needs 9 components, and 8 are stored"):
        cs.evaluate(topics, tasks, dims=[3, 9])


def test_a_word_that_a_view_hardly_holds_is_missing_from_it(store):
    factors = cs.build(store, ["a b c"] * 9 + ["x y"] * 5, rank=4).factors
    task = Task.of("t", "similarity", ["ab", "xy"], [1, 2])
    assert cs.evaluate(factors.vectors(), task, dims=[2, 4]).covered.values.ravel().tolist() == [
        1,
        2,
    ]


@pytest.mark.parametrize("sparse", [False, True])
def test_running_products_are_those_of_the_first_columns_when_most_words_are_unknown(sparse):
    matrix = np.zeros((9, 300))
    matrix[[1, 4, 8]] = np.random.default_rng(0).integers(0, 2, (3, 300))
    rows = products.WordRows(matrix, np.ones(300), np.zeros(9))
    if sparse:
        rows = products.WordRows(csc_array(matrix), None, np.zeros(9))
    pairs, stops = np.array([[4, 1, 0], [1, 8, 4], [4, 4, 8]]), [20, 300]
    every, within = (rows.running_products(each, 1, 0, stops) for each in (None, pairs))
    for stop, (gram, lengths), (dots, _) in zip(stops, every, within, strict=True):
        expected = matrix[:, :stop] @ matrix[:, :stop].T
        assert (gram == expected).all()
        assert (dots == expected[pairs[:, :1], pairs[:, 1:]]).all()
        assert np.nan_to_num(lengths) ** 2 == pytest.approx(expected.diagonal())


@pytest.mark.parametrize(("side", "sparse"), [("both", 0), ("separate", 2)])
def test_weighted_rows_score_as_their_dense_matrix(store, tasks, monkeypatch, side, sparse):
    monkeypatch.setattr(products, "_SPARSE", sparse)
    weights = cs.weight(cs.count(cs.ingest(store, topical_text()), side=side), drop_contexts=3)
    swept = cs.evaluate(weights.vectors(), tasks, dims=[7, 15])
    matrix, sides = weights.to_scipy().toarray(), 1 + (side == "separate")
    matrix = matrix[:, 3 * sides :]
    ones, dims = np.ones(matrix.shape[1]), [7 * sides, 15 * sides]
    expected = score_arrays(tasks, weights.targets, matrix, ones, dims=dims)
    assert swept.score.squeeze().values == pytest.approx(expected.score.values)
    with pytest.raises(SettingError, match="no components"):
        cs.evaluate(weights.vectors(), tasks, power=1)


@pytest.mark.parametrize("unknown", ["skip", "penalise"])
def test_items_average_to_the_score(topics, tasks, unknown):
    for task in tasks:
        settings = {"dims": [3, 6], "drop": [0, 4], "unknown": unknown}
        items = evaluate_items(topics, task, **settings)
        scores = cs.evaluate(topics, task, **settings).squeeze("task")
        assert items.credit.mean("item").values == pytest.approx(scores.score.values, nan_ok=True)
        assert (items.covered.sum("item") == scores.covered.fillna(0)).all()


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`")
@pytest.mark.parametrize("rows", [False, True])
def test_analogies_equal_gensims(gensim, store, monkeypatch, rows):
    monkeypatch.setattr(analogy, "QUESTIONS_PER_TASK", 70)
    monkeypatch.setattr(analogy, "_TILE", 16)
    rng = random.Random(0)
    corpus = cs.ingest(store, [" ".join(f"x{rng.randrange(80)}" for _ in range(4000))])
    weights = cs.weight(cs.count(corpus))
    vectors = weights.vectors() if rows else cs.svd(weights, rank=6).vectors()
    words = vectors.targets
    loaded = gensim.models.KeyedVectors(vectors.parts()[0].dims)
    loaded.add_vectors(words, vectors.parts()[0].vectors(np.arange(len(words))))
    asked = [rng.sample(words, 3) for _ in range(200)]
    multiplied = [loaded.most_similar_cosmul([b, c], [a], 1)[0][0] for a, b, c in asked]
    lines = (f"{' '.join(three)} {d}\n" for three, d in zip(asked, multiplied, strict=True))
    Path("questions.txt").write_text(": all\n" + "".join(lines) + "x1 x2 x3 emu\n")
    expected, _ = loaded.evaluate_word_analogies("questions.txt")
    found = cs.evaluate(vectors, "questions.txt").squeeze()
    assert (found.score, found.covered) == (pytest.approx(expected), 200)
    assert 0.1 < expected < 1
    items = evaluate_items(vectors, "questions.txt", analogy="3cosmul").squeeze()
    assert items.answer.fillna("").values.tolist() == [*multiplied, ""]
    assert items.credit.mean() == 1


def test_imported_random_or_constant_vectors_solve_analogies_by_chance(store):
    rng = np.random.default_rng(0)
    words = [f"W{i}" for i in range(23)]
    task = Task.of("t", "analogy", [rng.permutation(words)[:4].tolist() for _ in range(2000)])
    for name, rows in {"random": rng.normal(size=(23, 4)), "constant": np.ones((23, 4))}.items():
        lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, rows, strict=True))
        Path(f"{name}.txt").write_text("\n".join(["23 4", *lines]))
        found = cs.evaluate(import_file(store, f"{name}.txt"), task, dims=[2, 4])
        assert found.score.values == pytest.approx(1 / 20, abs=0.015)


def test_a_catalog_entry_says_how_its_file_is_read():
    Path("words.txt").write_text("ash\ncat\ndog\noak\n")
    Path("catalog.yaml").write_text(
        "mine: {kind: clustering, description: d, licence: l, citation: c, address: words.txt, "
        f"size: 16, sha256: {sha256(Path('words.txt').read_bytes()).hexdigest()}, "
        "reader: {clustering: direct, categories: {pet: [cat, dog], tree: [ash, oak]}}}"
    )
    task = load_task("mine", kind="choice", block=3)
    assert (task.kind, task.clustering) == ("clustering", "direct")
    assert task.truth.tolist() == ["tree", "pet", "pet", "tree"]
    assert load_task("mine", kind="categorisation").kind == "categorisation"


def test_factors_of_chosen_words_score_alike_but_solve_no_analogies(store, vectors, tasks, caplog):
    weights = store.find_weights()
    kept = cs.svd(weights, rank=8, keep=["a0", "a1", "b0", "b1"]).vectors()
    few = Task.of("few", "similarity", [["a0", "a1"], ["a0", "b1"], ["b0", "a1"]], [3, 1, 2])
    assert cs.evaluate(kept, few).score == cs.evaluate(vectors, few).score
    assert "--keep" not in caplog.text
    cs.evaluate(kept, tasks)
    assert "name every task in svd's --keep" in caplog.text
    with pytest.raises(SettingError, match="with --keep none"):
        cs.evaluate(kept, Task.of("t", "analogy", [["a0", "a1", "b0", "b1"]]))


@pytest.mark.parametrize("form", [{"stem": "porter"}, {"lemmatise": "en"}])
def test_task_words_are_stemmed_or_lemmatised_as_the_corpus_was(store, form):
    text = ["ponies eat grass", "cows eat grass", "cities have roads", "towns have roads"] * 9
    vectors = cs.weight(cs.count(cs.ingest(store, text), **form)).vectors()
    # Were "Cow" and "cows" two words, each would be a control as near as the partner.
    task = Task.of("t", "distance", [["pony", "Cow"], ["city", "towns"], ["cows", "ponies"]])
    found = cs.evaluate(vectors, task)
    assert (found.score, found.coverage) == (1, 1)


def test_scores_are_stored_by_content(store, vectors, task):
    first = cs.evaluate(vectors, task)
    assert is_stored(vectors, task) and not is_stored(vectors, task, unknown="penalise")
    assert cs.evaluate(vectors, task).identical(first)
    assert store.scores().identical(first)
    assert store.ls().kind.tolist().count("scores") == 1
    Path(task).write_text("a0 a1 9\na0 b1 1\n")
    assert cs.evaluate(vectors, task)["items"] == store.scores()["items"] == 2


def test_the_stores_view_joins_a_models_sweeps(store, vectors, tasks):
    cs.evaluate(vectors, tasks)
    swept = cs.evaluate(vectors, tasks[0], dims=[3, 4])
    joined = store.scores()
    assert joined["dims"].values.tolist() == [3, 4, 8]
    assert (joined.score.sel(task="pairs", dims=[3, 4]) == swept.score).all()
    assert store.scores(dims=3).score.dims == ("corpus", "split", "task")
    cs.evaluate(store.find_weights().vectors(), tasks[1])
    with pytest.raises(SelectionError, match="--rows"):
        store.scores()
    assert store.scores(rows=True).task.values.tolist() == ["choice"]
    assert store.scores(rows=False).identical(joined)


def test_a_read_only_store_leaves_scores_unsaved(store, vectors, task, monkeypatch):
    monkeypatch.setattr(Location, "writable", property(lambda own: own is not store.location))
    scores = cs.evaluate(vectors, task)
    assert cs.evaluate(vectors, task, store="own.zarr").identical(scores)
    assert "scores" not in store.ls().kind.tolist()
    assert cs.open_store("own.zarr").scores("topics").equals(scores)


def test_scores_that_cannot_be_saved_are_still_given(vectors, task, monkeypatch, caplog):
    def fail(*_):
        raise StoreError("No space left.")

    monkeypatch.setattr(Location, "write", fail)
    assert cs.evaluate(vectors, task).score > 0
    assert "not saved. No space left." in caplog.text


def test_a_variable_that_skipped_unknown_words_is_not_compared(topics, task):
    with pytest.raises(SettingError, match="penalise"):
        cs.statistics.across_splits(cs.evaluate(topics, task).score.sel(task="pairs"))


def test_scores_that_skip_other_items_are_not_for_comparing(store, vectors, task, caplog):
    cs.evaluate(vectors, task, dims=[4, 8])
    small = cs.build(store, topical_text("ab"), name="small", rank=3)
    cs.evaluate([vectors, small], task, unknown="penalise")
    assert "skip different items" not in caplog.text
    cs.evaluate([vectors, small], task)
    assert "The scores on pairs skip different items" in caplog.text


def test_a_categorys_items_are_one_group(topics, tasks):
    items = evaluate_items(topics, tasks[2])
    assert len(set(zip(items.group.values, items.category.values, strict=True))) == len(
        set(tasks[2].truth)
    )


def test_only_words_that_the_keep_list_lacks_are_pointed_out(store, caplog):
    corpus = cs.ingest(store, [*topical_text(), *["alone"] * 5])
    weights = cs.weight(cs.count(corpus))
    task = cs.Task.of("pairs", "similarity", [["a0", "a1"], ["a0", "alone"]], [2.0, 1.0])
    cs.evaluate(cs.svd(weights, rank=4, keep=["a0", "a1", "alone"]).vectors(), task)
    assert "keep no row" not in caplog.text
    cs.evaluate(cs.svd(weights, rank=4, keep=["a0", "alone"]).vectors(), task)
    assert "keep no row for 1 of" in caplog.text
