"""Which SVD answers a question that names a grouping."""

import numpy as np
import pytest
from reference import topical_text

import corpusstore as cs
from corpusstore.errors import SelectionError
from corpusstore.svd import factorise

DOCUMENTS = [
    {"text": "\n".join(topical_text(lines=40, seed=i)), "side": "ab"[i % 2], "year": 1990 + i}
    for i in range(6)
]


@pytest.fixture
def svd(store):
    cs.ingest(store, DOCUMENTS, name="text")
    return lambda **settings: cs.svd_by_name(store, "text", **{"rank": 4} | settings)[1]


def test_splits_by_a_field_store_the_one_svd_of_their_sum(svd, store):
    shared = svd(split_by="side", smoothing=0.75, contexts=20)
    assert store.ls().kind.tolist() == ["corpus", "counts", "factors"]
    whole = svd(smoothing=0.75, contexts=20)
    assert shared.splits == ["a", "b"] and shared.result.u.shape == whole.result.u.shape
    for name in "s", "frequency", "use_transform":
        found, expected = (each.result.variables[name][:] for each in (shared, whole))
        np.testing.assert_allclose(found, expected, rtol=1e-4)
    assert set(shared.singular_values("a").split) == {"all"}


@pytest.mark.parametrize("settings", [{"splits": 2}, {"split_by": "side", "keep": ["a1", "a2"]}])
def test_equal_parts_and_kept_words_get_an_svd_each(svd, settings):
    assert svd(**settings).result.u.shape[0] == 2


def test_the_built_model_answers_any_grouping_whatever_else_is_stored(svd, store):
    built = cs.build(store, DOCUMENTS, name="text", rank=4, split_by="year:3")
    separate, part = svd(split_by="side", space="separate"), svd(where="side=a")
    svd(split_by="side", window=2)
    stored = len(store.ls())
    for asked, splits in [
        ({}, ["1989-1991", "1992-1994", "1995-1997"]),
        ({"split_by": "side"}, ["a", "b"]),
        ({"split_by": "none"}, ["all"]),
        ({"split": "all"}, ["all"]),
        ({"where": "year<1994"}, ["1989-1991", "1992-1994"]),
        ({"where": "side=a", "split_by": "none"}, ["all"]),
    ]:
        found = store.find_vectors(**asked)
        assert (found.key, found.splits) == (built.key, splits)
    assert "overall" not in store.find_vectors(split_by="none").similarity("a1", "a2")
    assert len(store.ls()) == stored
    found = store.find_vectors(split_by="side", space="separate")
    assert found.key == separate.key and "--space separate" in found.source
    assert store.find_vectors(where="side=a", space="separate").key == part.key


def test_a_field_may_have_the_value_all(store):
    documents = [each | {"side": ("all", "some")[i % 2]} for i, each in enumerate(DOCUMENTS)]
    cs.build(store, documents, name="text", rank=4, split_by="side")
    found = store.find_vectors(split="all").similarity("the", "of", "all")
    assert found.documents1.tolist() == [3]


def test_where_narrows_a_model_that_was_built_of_a_part(store):
    cs.build(store, DOCUMENTS, name="text", rank=4, where="side=a")
    found = store.find_vectors(where="year>1990").similarity("the", "of")
    assert found.documents1.tolist() == [2]


@pytest.mark.parametrize("grouping", [{"split_by": "side"}, {"where": "side=a"}])
def test_separate_svds_from_before_the_shared_space_answer_as_they_did(
    svd, store, monkeypatch, grouping
):
    about = factorise._about_splits
    monkeypatch.setattr(factorise, "_about_splits", lambda *it: about(*it) | {"chosen_apart": None})
    earlier, built = svd(**grouping, space="separate"), cs.build(store, DOCUMENTS, name="text")
    assert store.find_vectors(**grouping).key == earlier.key
    assert store.find_vectors(**grouping, space="shared").key == built.key


def test_without_a_build_a_later_svd_never_changes_the_answer(svd, store):
    first = svd()
    svd(split_by="side")
    assert store.find_vectors(split_by="side").key == first.key
    svd(split_by="side", space="separate")
    with pytest.raises(SelectionError, match=r"add \[--space shared\] or \[--space separate\]"):
        store.find_vectors(split_by="side")
