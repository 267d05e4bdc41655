"""The calls that take a store and names, as commands do."""

from pathlib import Path

import pytest
from reference import topical_text

import corpusstore as cs
from corpusstore.errors import DamagedError, SelectionError, SettingError


@pytest.fixture
def speeches(store):
    rows = [("red", "war and peace and war"), ("blue", "peace at last"), ("blue", "no war")]
    documents = [{"party": party, "text": text} for party, text in rows]
    return cs.build(store, documents, name="speeches", split_by="party", min_count=1, rank=1)


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    """A store with the built corpora `old`, in two splits, and `new`."""
    store = cs.open_store(tmp_path_factory.mktemp("two"))
    cs.build(store, topical_text(), name="old", rank=4, splits=2)
    cs.build(store, topical_text(seed=1), name="new", rank=4)
    return store


def test_frequency_takes_the_splits_of_the_last_build(store, speeches):
    found = cs.frequency(store, "war")
    assert dict(zip(found.split, found.frequency, strict=True)) == {"blue": 1, "red": 2}
    assert cs.frequency(store, "war", split_by="none").frequency.tolist() == [3]


def test_a_concordance_counts_the_hits_that_it_does_not_show(store, speeches):
    passages = cs.concordance.stream(store, "war", n=1, width=2, split="red")
    assert [(row["left"], row["right"]) for row in passages] == [("", "and peace")]
    assert (passages.shown, passages.total) == (1, 2)


def test_an_empty_cell_has_the_columns_of_a_concordance(store, speeches):
    found = cs.concordance(store, "no", near="last")
    assert found.weight.sum() == 0 and found.left.str.len().empty


def test_a_handle_sums_up_what_it_holds(store, speeches):
    corpus = store.corpus("speeches")
    summary = corpus.summary()
    assert (summary["corpus"], summary["kind"], summary["tokens"]) == ("speeches", "corpus", 10)
    assert "10 tokens" in corpus.contents
    assert speeches.factors.summary()["splits"] == 2


def test_a_store_lists_its_corpora_and_the_parts_of_a_hybrid(two):
    assert two.names == ["new", "old"]
    assert [each.name for each in two.corpora("old+new")] == ["old", "new"]


def test_only_another_store_than_the_default_needs_an_option():
    assert cs.open_store().option == ""
    assert cs.open_store("other.zarr").option == " --store other.zarr"


def test_models_and_matrices_are_found_by_corpus(two):
    models = two.find_models(["old", "new"], dims=2)
    assert [each.splits for each in models.values()] == [["0", "1"], ["all"]]
    assert models["new"].to_pandas().shape[1] == 2
    assert "--rows" in two.find_models("new", rows=True)["new"].source
    with pytest.raises(SettingError, match="--rank does not go with --rows"):
        two.find_models("new", rows=True, rank=4)
    matrices = two.find_matrices(measure="t-score")
    assert {name: each.settings["measure"] for name, each in matrices.items()} == {
        "new": "t-score",
        "old": "t-score",
    }


def test_svd_by_name_counts_first_and_can_write_elsewhere(two):
    before = two.ls().key.tolist()
    counts, factors = cs.svd_by_name(two, "new", window=1, rank=3, into="other.zarr")
    assert (counts.settings["window"], len(factors.singular_values())) == (1, 3)
    assert cs.open_store("other.zarr").find_vectors("new").key == factors.key
    assert two.ls().key.tolist() == before


def test_compare_by_name_is_compare_of_the_built_models(two):
    by_handle = cs.compare((two.find_vectors("old"), "1"), two.find_vectors("new"))
    assert cs.compare_by_name(two, "old:1", "new").equals(by_handle)
    assert len(by_handle) == 20
    with pytest.raises(SelectionError, match="no corpus 'newer'"):
        cs.compare_by_name(two, "old:1", "newer")


def test_evaluate_by_name_gives_the_scores_as_a_table(two):
    Path("pairs.csv").write_text("a1,a2,9\nb1,b2,8\na1,b1,2\na2,c1,1\nc1,c2,7\n")
    scores = cs.evaluate(two.find_vectors("old"), "pairs.csv").score
    table = cs.evaluate_by_name(two, "pairs.csv", corpus="old")
    assert table.score.tolist() == scores.values.ravel().tolist()
    assert len(cs.evaluate_by_name(two, "pairs.csv", corpus="old", items=True)) == 2 * 5
    (test,) = cs.evaluate_by_name.stream(two, "pairs.csv", corpus="old", against="power=1")
    assert test["pairs"] == 2


def test_removing_first_shows_confirm_what_would_go(store, speeches):
    def refuse(rows):
        raise RuntimeError(sorted(row["kind"] for row in rows))

    with pytest.raises(RuntimeError, match="'corpus', 'counts', 'factors'"):
        cs.remove(store, "speeches", derived=True, confirm=refuse)
    assert store.names == ["speeches"]
    assert len(cs.remove(store, "speeches", derived=True, confirm=print)) == 4
    assert store.names == []


def test_the_verdicts_of_verify_raise_an_error_only_for_damage(store, speeches):
    cs.verify.stream(store).check()
    next(Path("corpusstore.zarr").rglob("c.0")).write_bytes(b"damaged")
    with pytest.raises(DamagedError, match="rm --damaged"):
        cs.verify.stream(store).check()
