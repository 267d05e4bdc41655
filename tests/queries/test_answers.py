import itertools
import math
import shutil
import tracemalloc

import numpy as np
import pytest
from reference import dense_vectors, topical_text, unit

import corpusstore as cs
from corpusstore.api.contexts import side_by_side
from corpusstore.errors import SelectionError, UnknownWordError
from corpusstore.matrix.weights import MEASURES


@pytest.fixture(scope="module")
def thirds(tmp_path_factory):
    """Vectors in three splits, of which only the last holds the words d0 to d9."""
    text = topical_text("abc", 800) + topical_text("abd", 400, seed=1)
    return cs.build(tmp_path_factory.mktemp("thirds"), text, name="thirds", splits=3, rank=6)


def without(vectors, *kinds):
    """A copy of the store that lacks those results, as a published one may."""
    shutil.copytree(vectors.result.location.address, "copy")
    copy = cs.open_store("copy")
    keys = [row["key"] for row in copy.ls.stream() if row["kind"] in kinds]
    cs.remove(copy, *keys, derived=False)
    return copy.find_vectors()


@pytest.mark.parametrize("from_rows", [False, True])
def test_arithmetic_sums_unit_vectors_and_leaves_out_the_question(topics, from_rows):
    weights = topics.weights
    dense = unit(weights.to_scipy().toarray() if from_rows else dense_vectors(weights, 8, 0.25, 0))
    by_word = dict(zip(topics.targets, dense, strict=True))
    probe = by_word.pop("a1") - by_word.pop("a2") + by_word.pop("b3")
    cosines = {word: vector @ probe / np.linalg.norm(probe) for word, vector in by_word.items()}
    expected = sorted(cosines, key=cosines.get, reverse=True)[:5]
    vectors = weights.vectors() if from_rows else topics
    found = vectors.neighbours("A1", minus="a2", plus=["b3"], n=5)
    assert (set(found.word), list(found.neighbour)) == ({"a1 - a2 + b3"}, expected)
    np.testing.assert_allclose(found.similarity, [cosines[word] for word in expected], atol=1e-6)


def test_in_a_list_a_word_without_neighbours_keeps_its_place(thirds, caplog):
    found = thirds.neighbours(["Zebra", "d1", "a1"], n=1, split=0, strict=False)
    assert list(found.word) == ["Zebra", "d1", "a1"]
    assert list(found.neighbour.isna()) == [True, True, False]
    assert found.word_frequency.isna()[0] and found.word_frequency[1] == 0
    assert "No neighbours for 'Zebra', 'd1'" in caplog.text


def test_stability_is_the_mean_overlap_of_pairs_of_splits(thirds):
    each = thirds.neighbours("a1", n=4)
    lists = [set(own.neighbour) for _, own in each.groupby("split")]
    overlaps = [len(one & other) / 4 for one, other in itertools.combinations(lists, 2)]
    found = thirds.stability("a1", "d1", n=4).set_index("word")
    assert found.overlap["a1"].iloc[0] == pytest.approx(np.mean(overlaps))
    assert list(found.found_in["a1"]) == list(each.neighbour.value_counts()[:4])
    assert set(found.splits["d1"]) == {1} and found.overlap["d1"].isna().all()


def test_stability_needs_splits(topics):
    with pytest.raises(SelectionError, match="--splits N"):
        topics.stability("a1")


def test_an_explanation_adds_up_to_the_cosine_of_the_rows(count):
    # Over x, y and z, a is (2, 1, 0) and b is (1, 1, 1).
    counts = count("a x / a x / a y / b x / b y / b z")
    found = cs.weight(counts, "count").vectors().explain("a", "b")
    assert found[["context", "value1", "value2"]].values.tolist() == [["x", 2, 1], ["y", 1, 1]]
    np.testing.assert_allclose(found.contribution, np.array([2, 1]) / math.sqrt(15))
    np.testing.assert_allclose(found.row_similarity, 3 / math.sqrt(15))


def test_svd_vectors_are_explained_by_the_weights_they_were_made_from(store):
    vectors = cs.build(store, topical_text(), rank=4, measure="count", stop_contexts=["the"])
    found = store.find_vectors().explain("a1", "a2", n=50)
    assert "of" in set(found.context) and "the" not in set(found.context)
    assert (found.value1 % 1 == 0).all()
    with pytest.raises(SelectionError, match="are not in"):
        without(vectors, "counts").explain("a1", "a2")


def test_every_measure_agrees_with_its_own_weights(topics):
    counts = cs.Counts(topics.name, topics.weights.result)
    found = cs.weight(counts).contexts("a1", n=3, every_measure=True)
    for measure in MEASURES:
        own = cs.weight(counts, measure).contexts("a1", n=50).set_index("context").value
        np.testing.assert_allclose(found[measure], own[found.context])


def test_contexts_side_by_side_are_empty_where_a_pair_was_never_seen(count):
    one, two = count("a x a x a y / a z a z a y", splits=2), count("a y / a w / a w / b x")
    found = side_by_side([one, two], "a", n=1, min_pairs=1)
    found = found.set_index("context").drop(columns="word")
    assert list(found.columns) == [f"{one.name}:0", f"{one.name}:1", f"{two.name}:all"]
    assert list(found.index) == ["x", "z", "w"]
    nan = np.nan
    np.testing.assert_array_equal(found, [[4, nan, nan], [nan, 4, nan], [nan, nan, 2]])
    assert side_by_side([one, two], "b", min_pairs=1).iloc[0, 1:].fillna(0).tolist() == [
        "x",
        0,
        0,
        1,
    ]
    with pytest.raises(UnknownWordError, match="'q'"):
        side_by_side([one, two], "a", "q")


def test_frequency_is_by_split_and_per_million(store, count):
    counts = count("a a b c / a b b b", splits=2, min_count=2)
    found = counts.frequency("A", "b", "c").fillna(-1)
    assert list(found.frequency) == [2, 1, -1, 1, 3, -1]
    assert list(found.per_million) == [500_000, 250_000, -1, 250_000, 750_000, -1]
    assert list(store.corpus(counts.name).frequency("C", "q").per_million) == [125_000, 0]


def test_factors_of_chosen_words_say_so(store, caplog):
    vectors = cs.build(store, topical_text(), rank=4, keep=["a1", "a2", "b1"])
    assert list(vectors.neighbours("a1").neighbour) == ["a2", "b1"]
    assert "only the words of --keep" in caplog.text
    with pytest.raises(UnknownWordError, match="only the words of --keep"):
        vectors.similarity("a1", "a3")


def test_included_words_have_vectors_however_rare(store):
    vectors = cs.build(store, [*topical_text(), "a0 a1 rarity a2"], rank=4, include=["rarity"])
    for each in (vectors, vectors.rows):
        assert each.neighbours("rarity", n=1).neighbour[0].startswith("a")


def test_without_the_text_an_unknown_word_may_have_been_rare(topics):
    with pytest.raises(UnknownWordError, match="or was too rare to keep; did you mean 'the'"):
        without(topics, "corpus").neighbours("thee")


def test_aligned_vectors_keep_their_cosines_and_lie_near_the_reference(thirds):
    targets = thirds.labels.find(["a1", "b2", "c3", "the"])
    own, reference = (thirds.parts(split)[0].vectors(targets) for split in "10")
    for to in ("0", "thirds:0", (thirds, "0")):
        (part,) = thirds.aligned(to).parts("1")
        turned = part.vectors(targets)
        np.testing.assert_allclose(turned @ turned.T, own @ own.T, atol=1e-9)
        assert (np.sum(unit(turned) * unit(reference), axis=1)[:3] > 0.7).all()
    ((numbers, block),) = part.blocks()
    np.testing.assert_allclose(block, part.vectors(numbers), atol=1e-6)
    found = [each.neighbours("a1").neighbour for each in (thirds, thirds.aligned(0))]
    assert found[0].equals(found[1])
    with pytest.raises(SelectionError, match="several splits"):
        thirds.aligned("thirds")


def test_memory_does_not_grow_with_the_splits_that_answer(store):
    text = [" ".join(f"w{i}" for i in range(20_000))]
    weights = cs.weight(cs.count(cs.ingest(store, text), min_count=1, window=1, splits=20))
    weights.contexts("w5", split=0)
    peaks = []
    for split in (0, None):
        tracemalloc.start()
        weights.contexts("w5", split=split)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 3 * peaks[0]


def test_imported_vectors_answer_without_frequencies(store, topics, caplog):
    vectors = cs.import_file(store, cs.export(topics, "v.txt"), name="outside")
    found, expected = vectors.neighbours("a1"), topics.neighbours("a1")
    assert list(found.neighbour) == list(expected.neighbour) and found.frequency.isna().all()
    assert vectors.similarity_of_words(["a1", "a2"]).frequency1.isna().all()
    for question in (lambda: vectors.explain("a1", "a2"), vectors.factors.singular_values):
        with pytest.raises(SelectionError, match="was imported as vectors"):
            question()
    compared = cs.compare(vectors, topics)
    assert compared.distance.max() < 1e-6 and compared.p.isna().all()


def test_imported_counts_answer_without_frequencies(store, count):
    own = count("a x / a x / a y / b x / b y / b z")
    counts = cs.import_file(store, cs.export(own, "c.csv"), name="outside")
    found = counts.contexts("a", every_measure=True)
    assert list(found.probability) == [2 / 3, 1 / 3] and found.frequency.isna().all()
    nearest = cs.weight(counts, "count").vectors().neighbours("a", n=1)
    assert nearest.similarity[0] == pytest.approx(3 / math.sqrt(15))
    with pytest.raises(SelectionError, match="imported without frequencies"):
        counts.frequency("a")
