"""Questions about splits that share a space, on a text in which one word changes its topic."""

import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from reference import topical_text
from scipy import stats

import corpusstore as cs
from corpusstore.errors import SelectionError, UnknownWordError
from corpusstore.queries import shared_splits
from corpusstore.vectors import split_uses


def documents():
    """`mouse` is a word of topic a until 1950, and then of topic b. `modem` comes only then."""
    rng = random.Random(0)
    for number in range(24):
        year = 1900 + 50 * (number >= 12) + number % 12
        lines = [line.split() for line in topical_text(lines=40, seed=number)]
        for line in lines:
            topic = next(word[0] for word in line if word[1:].isdigit())
            if topic == "ab"[year >= 1950]:
                line[rng.randrange(6)] = "mouse"
            if topic == "b" and year >= 1950:
                line[rng.randrange(6, 12)] = "modem"
        text = "\n".join(map(" ".join, lines))
        yield {"text": text, "year": year, "author": f"author {number // 3}", "id": number}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return cs.build(tmp_path_factory.mktemp("mouse"), list(documents()), name="mouse", rank=4)


@pytest.fixture(scope="module")
def periods(whole):
    return whole.grouped("year:50")


@pytest.fixture(scope="module")
def without_text(whole, tmp_path_factory):
    """A publication of the same factors, and of counts by period."""
    folder, store = (
        tmp_path_factory.mktemp("published"),
        cs.open_store(whole.result.location.address),
    )
    cs.count(store.corpus("mouse"), split_by="year:50", store=folder / "counts.zarr")
    cs.svd(whole.weights, rank=4, store=folder / "counts.zarr")
    return cs.open_store(folder / "counts.zarr").find_vectors(split_by="year:50")


def test_a_change_of_topic_shows_beyond_the_intervals(periods):
    found = periods.similarity([("mouse", "a1"), ("b1", "mouse"), ("mouse", "b1")])
    assert found.split.tolist() == ["1900-1949"] * 3 + ["1950-1999"] * 3
    assert found.low[0] > found.overall[0] > found.high[3]
    assert found.high[1] < found.overall[1] < found.low[4]
    assert found.similarity[1] == pytest.approx(found.similarity[2])
    early = " ".join(each["text"] for each in documents() if each["year"] < 1950).split()
    assert [found.frequency1[0], found.frequency2[0]] == [early.count("mouse"), early.count("a1")]
    assert found.documents1[0] == 12
    assert found.attrs["source"].endswith("intervals by document")


def test_the_interval_is_students_over_the_documents_own_values(whole, periods):
    single = whole.grouped("id").similarity("mouse", "the")
    assert single.low.isna().all()
    values, found = single.similarity[:12], periods.similarity("mouse", "the").iloc[0]
    expected = stats.t.interval(0.95, 11, values.mean(), values.sem())
    assert [found.low, found.high] == pytest.approx(expected, abs=1e-5)
    assert found.overall == pytest.approx(single.similarity.mean(), abs=1e-5)


def test_clusters_are_the_units_of_the_interval_and_leave_the_value(whole, periods, caplog):
    values = whole.grouped("author").similarity("mouse", "the").similarity[:4]
    found = periods.similarity("mouse", "the", cluster="author")
    expected = stats.t.interval(0.95, 3, values.mean(), values.sem())
    assert [found.low[0], found.high[0]] == pytest.approx(expected, abs=1e-5)
    assert found.similarity.tolist() == periods.similarity("mouse", "the").similarity.tolist()
    assert found.units1.tolist() == [4, 4] and found.attrs["source"].endswith("by author")
    assert whole.similarity("mouse", "the", cluster="year:50").low.isna().all()
    assert "fewer than 3 values of year:50" in caplog.text


def test_an_absent_or_unknown_word_has_no_similarity(periods):
    found = periods.similarity([("modem", "b1"), ("zebra", "b1")])
    assert found.similarity.isna().tolist() == [True, True, False, True]
    assert found.frequency1[0] == 0 and pd.isna(found.frequency1[1])
    assert found.frequency2[1] == found.frequency2[0]


def test_neighbours_follow_the_topic_and_occur_in_the_split(periods):
    found = periods.neighbours("mouse", "b1", n=12).groupby(["word", "split"]).neighbour.agg(list)
    assert {word[0] for word in found["mouse", "1900-1949"][:5]} == {"a"}
    assert set(found["mouse", "1950-1999"][:5]) <= {"modem", *(f"b{i}" for i in range(10))}
    assert "modem" in found["b1", "1950-1999"] and "modem" not in found["b1", "1900-1949"]
    assert periods.neighbours("modem", n=1).neighbour.isna().tolist() == [True, False]
    with pytest.raises(UnknownWordError, match="'modem' does not occur in split 1900-1949"):
        periods.neighbours("modem", split="1900-1949")


def test_a_similarity_is_the_mean_of_each_words_value_as_the_others_neighbour(periods):
    found = periods.neighbours("mouse", "a1", n=50, split="1900-1949")
    assert found.groupby("word").similarity.is_monotonic_decreasing.all()
    assert (found.low < found.similarity).all() and set(found.word_documents) == {12}
    both = found[found.neighbour.isin(["mouse", "a1"])][["similarity", "overall"]].mean()
    expected = periods.similarity("mouse", "a1").iloc[0]
    assert both.tolist() == pytest.approx([expected.similarity, expected.overall], abs=1e-5)


def test_added_and_subtracted_words_average_their_signed_values(periods):
    def values(word, **moves):
        found = periods.neighbours(word, n=50, split="1950-1999", **moves)
        return found.set_index("neighbour").similarity

    expected = ((values("a1") - values("a2") + values("c1")) / 3).dropna()
    found = values("a1", minus="a2", plus="c1")
    np.testing.assert_allclose(found.sort_index(), expected.sort_index(), atol=1e-5)


def test_answers_do_not_depend_on_how_the_work_is_cut(whole, monkeypatch):
    authors, pairs = whole.grouped("author"), [("mouse", "a1"), ("c1", "c2"), ("a1", "the")]
    expected = authors.neighbours("mouse", "modem", n=2), authors.similarity(pairs)
    monkeypatch.setattr(shared_splits, "_FREQUENCIES_AT_ONCE", 150)
    monkeypatch.setattr(split_uses, "_OBSERVATIONS_AT_ONCE", 50)
    monkeypatch.setattr(split_uses, "_VALUES_AT_ONCE", 1)
    found = authors.neighbours("mouse", "modem", n=2), authors.similarity(pairs)
    for one, other in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(one, other, atol=1e-5)


def test_lists_and_matrices_have_the_same_similarities(periods):
    words, expected = ["mouse", "a1", "zebra"], periods.similarity("mouse", "a1")
    by_split = periods.similarity_of_words(words, by_split=True)
    assert by_split.low[::3].tolist() == pytest.approx(expected.low.tolist())
    means = [
        periods.similarity_of_pairs([words[:2], words[1:]])["mean"],
        periods.similarity_of_words(words)["mean"][:2],
        periods.similarity_of_words(words, matrix=True)["a1"][::2],
    ]
    np.testing.assert_allclose(means, [[expected.similarity.mean(), np.nan]] * 3, atol=1e-5)


def test_stability_counts_the_neighbours_that_each_split_shows(periods):
    shown = periods.neighbours("c1", n=3).neighbour.value_counts()
    found = periods.stability("c1", n=3)
    assert found.found_in.tolist() == shown[found.neighbour].tolist()
    assert found.attrs["source"].endswith("mean cosine of uses")


def test_counts_without_the_text_give_the_same_vectors_and_no_intervals(periods, without_text):
    for split in periods.splits:
        found, expected = (each.to_pandas(split) for each in (without_text, periods))
        pd.testing.assert_frame_equal(found, expected, atol=1e-4)
    found = without_text.similarity("mouse", "a1")
    assert found.similarity[0] > found.overall[0] > found.similarity[1]
    assert found.low.isna().all() and "no intervals" in found.attrs["source"]
    assert found.frequency1.tolist() == periods.similarity("mouse", "a1").frequency1.tolist()
    assert [it[0] for it in without_text.neighbours("mouse", "c1", n=1).neighbour[:2]] == ["a", "c"]
    with pytest.raises(SelectionError, match="The text behind these counts"):
        without_text.similarity("mouse", "a1", cluster="author")


def test_a_text_published_without_its_metadata_answers_for_counted_splits(store, without_text):
    cs.build(store, list(documents()), name="mouse", rank=4)
    cs.count(store.corpus("mouse"), split_by="year:50")
    cs.publish(store, "open.zarr", include=["text"])
    found = cs.open_store("open.zarr").find_vectors(split_by="year:50").similarity("mouse", "a1")
    pd.testing.assert_frame_equal(found, without_text.similarity("mouse", "a1"), atol=1e-3)


def test_a_text_published_without_its_word_list_says_so(store):
    cs.build(store, list(documents()), name="mouse", rank=4, delete=["the"])
    assert store.find_vectors(split_by="year:50").similarity("mouse", "a1").low.notna().all()
    cs.publish(store, "open.zarr", include=["text", "metadata"])
    with pytest.raises(SelectionError, match=r"published without .* word lists"):
        cs.open_store("open.zarr").find_vectors(split_by="year:50").similarity("mouse", "a1")


def test_parts_that_share_a_space_may_cut_a_document(whole, store):
    corpus = cs.open_store(whole.result.location.address).corpus("mouse")
    counts = cs.count(corpus, splits=5, store=store)
    parts = cs.svd(cs.weight(counts), rank=4, space="shared").vectors()
    cs.ingest(store, list(documents()), name="mouse")
    found = parts.similarity("the", "of")
    assert found.frequency1.tolist() == counts.frequency("the").frequency.tolist()
    assert found.documents1.tolist() == [5, 6, 6, 6, 5]


def test_the_cube_the_export_and_the_scores_need_no_alignment(whole, periods, tmp_path):
    store = cs.open_store(whole.result.location.address)
    cube = store.vectors(split_by="year:50").sel(corpus="mouse")
    expected = [periods.to_pandas(split).loc["mouse"] for split in periods.splits]
    np.testing.assert_allclose(cube.sel(target="mouse").compute(), expected, atol=1e-6)
    assert cube.tokens.values.tolist() == [12 * 40 * 12] * 2
    assert periods.aligned("1900-1949") is periods
    lines = cs.export(periods, "early.txt", split="1900-1949").read_text().splitlines()
    assert {line.split()[0] for line in lines[1:]} == set(whole.targets) - {"modem"}
    (tmp_path / "choices.txt").write_text("mouse | a1 | b1\nmouse | a2 | b2\n")
    assert cs.evaluate(periods, ["choices.txt"]).score.values.ravel().tolist() == [1, 0]
    late = whole.grouped(where="year>=1950")
    assert cs.evaluate(late, ["choices.txt"]).score.item() == 0
    assert cs.evaluate(whole.grouped(where="year<1950"), ["choices.txt"]).score.item() == 1


def test_a_query_by_split_imports_no_heavy_library(whole):
    script = (
        "import sys, corpusstore as cs;"
        "vectors = cs.open_store(sys.argv[1]).find_vectors(split_by='author', where='year>1905');"
        "list(vectors.similarity.stream('mouse', 'a1', cluster='year'));"
        "list(vectors.neighbours.stream('mouse'));"
        "print({'numba', 'dask', 'pandas', 'xarray', 'zarr'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, whole.result.location.address]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "set()\n"


def test_a_mean_over_splits_is_the_same_when_each_takes_a_pass_of_its_own(whole, monkeypatch):
    pairs = [("mouse", "a1"), ("b1", "absent"), ("b2", "mouse")]
    by_split = whole.grouped("author").similarity(pairs)
    expected = by_split.similarity.to_numpy().reshape(8, 3).mean(axis=0)
    for values in (1 << 20, 60, 1):
        monkeypatch.setattr(split_uses, "_VALUES_AT_ONCE", values)
        found = whole.grouped("author").similarity_of_pairs(pairs)
        np.testing.assert_allclose(found["mean"], expected, atol=1e-5)


def test_splits_answer_alike_whatever_other_counts_are_stored(store):
    vectors = cs.build(store, list(documents()), name="mouse", split_by="year:50", rank=4)
    expected = vectors.neighbours("mouse")
    other = cs.count(store.corpus("mouse"), window=1)
    (manifest,) = store.location.folder.glob(f"corpusstore/results/counts-{other.key}/*")
    manifest.write_text("{", encoding="utf-8")
    again = cs.open_store(store.location.address).find_vectors(vectors.key).neighbours("mouse")
    pd.testing.assert_frame_equal(again, expected)
