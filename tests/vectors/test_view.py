import numpy as np
import pytest
from reference import dense_vectors, topical_text, unit

import corpusstore as cs
from corpusstore.errors import SettingError, UnknownWordError
from corpusstore.storage.kinds import factors


@pytest.mark.parametrize(
    ("power", "drop", "dims"), [(0.25, 0, None), (1, 2, 3), (0, 1, None), (-1, 0, 4)]
)
def test_views_neighbours_and_cosines_equal_a_dense_svd(store, monkeypatch, power, drop, dims):
    monkeypatch.setattr(factors, "VALUES_IN_CHUNK", 50)
    weights = cs.weight(cs.count(cs.ingest(store, topical_text())))
    view = {"power": power, "drop": drop, "dims": dims}
    vectors = cs.svd(weights, rank=8).vectors(**view)
    expected = dense_vectors(weights, drop + dims if dims else 8, power, drop)
    np.testing.assert_allclose(store.vectors(**view).squeeze(), expected, atol=1e-6)

    cosines, words = unit(expected) @ unit(expected)[5], vectors.targets
    order = [i for i in np.argsort(-cosines) if i != 5][:7]
    found = vectors.neighbours(words[5], n=7)
    assert list(found.neighbour) == [words[i] for i in order]
    np.testing.assert_allclose(found.similarity, cosines[order], atol=1e-6)
    pairs = [(words[5], word) for word in words]
    np.testing.assert_allclose(vectors.similarity(pairs).similarity, cosines, atol=1e-6)


def test_words_of_a_topic_are_each_others_neighbours(topics):
    found = topics.factors.vectors(dims=4).neighbours("A3", "c1", n=9)
    assert list(found.neighbour.str[0]) == ["a"] * 9 + ["c"] * 9
    text = " ".join(topical_text()).split()
    assert list(found.frequency) == [text.count(word) for word in found.neighbour]


@pytest.mark.parametrize("view", [{"dims": 9}, {"drop": 8}, {"drop": 5, "dims": 4}])
def test_asking_for_more_components_than_are_stored_is_an_error(topics, view):
    with pytest.raises(SettingError, match="needs 9 components, and 8 are stored"):
        topics.factors.vectors(**view)


def test_rounding_noise_gets_no_neighbours(store):
    # The island's only pair has a weight far below the two components that are kept.
    vectors = cs.build(store, [*topical_text(), *["isle land"] * 5], measure="count", rank=2)
    with pytest.raises(UnknownWordError, match="hold next to nothing"):
        vectors.neighbours("isle")
    assert set(vectors.neighbours("the", n=100).neighbour) == set(vectors.targets) - {
        "the",
        "isle",
        "land",
    }


def test_unknown_words_get_a_spelling_or_the_option_that_keeps_them(store):
    vectors = cs.build(
        store, [*topical_text(), "a0 rarity a1", *["a0 kingdom"] * 6], rank=4, targets=43
    )
    with pytest.raises(UnknownWordError, match="did you mean 'the'"):
        vectors.neighbours("thee")
    with pytest.raises(UnknownWordError, match=r"too rare.*--min-count 1 --targets all"):
        vectors.neighbours("rarity")
    with pytest.raises(UnknownWordError, match=r"frequency 6\); run svd again with --targets all"):
        vectors.similarity("a0", "kingdom")


def test_among_many_pairs_an_unknown_word_keeps_its_row(topics):
    found = topics.similarity([("a0", "a1"), ("a0", "zebra")])
    assert list(found.word2) == ["a1", "zebra"]
    assert list(found.similarity.isna()) == [False, True]
