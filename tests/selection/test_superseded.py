from dataclasses import replace

import pytest
from reference import topical_text

import corpusstore as cs
from corpusstore.api.handles import Counts
from corpusstore.selection.superseded import current_names
from corpusstore.storage.drafts import Draft
from corpusstore.storage.manifests import find_all


def old_control(a, b):
    """Counts of both texts that no name leads to, as the `compare` of 0.3.0 stored them."""
    cs.count(a), cs.count(b)
    mixed, key = cs.count([a, b]).result, "c" * 24
    control = replace(mixed, key=key, origin=key, sources=None, control="a and b")
    with Draft(mixed.location, "counts", "a", mixed.settings) as draft:
        return Counts("control", draft.commit(control))


@pytest.fixture
def replaced(store):
    """A hybrid under two names and a control, all of a text that `a` no longer stands for."""
    a = cs.ingest(store, [f"{line} secret" for line in topical_text(lines=40)], name="a")
    b = cs.ingest(store, topical_text(lines=40, seed=1), name="b")
    cs.count([a, b], name="mix")
    for counts in cs.count([a, b]), old_control(a, b):
        cs.svd(cs.weight(counts), rank=2)
    assert current_names(store.location).keys() == {"a", "b", "a+b", "mix"}
    cs.ingest(store, topical_text(lines=40), name="a", replace=True)
    return a


def labels(store):
    found = [each for each in find_all(store.location) if each.kind in ("counts", "factors")]
    return {word for each in found for word in each.target}


def test_a_hybrid_of_replaced_text_is_not_current_until_it_is_counted_again(store, replaced):
    assert current_names(store.location).keys() == {"a", "b"}
    cs.count([store.corpus("a"), store.corpus("b")])
    assert current_names(store.location).keys() == {"a", "b", "a+b"}


def test_a_hybrid_stays_current_while_any_name_stands_for_its_text(store, replaced):
    cs.ingest(store, [f"{line} secret" for line in topical_text(lines=40)], name="kept")
    assert {"a+b", "mix"} <= current_names(store.location).keys()


@pytest.mark.parametrize("gone", [None, "corpus", "counts"])
def test_nothing_of_a_replaced_text_outlasts_the_superseded(store, replaced, gone):
    for result in find_all(store.location, gone) if gone else ():
        if result.origin == replaced.key or "sources" in result.facts:
            cs.remove(store, result.key, derived=False)
    assert "secret" in labels(store)
    cs.remove(store, superseded=True)
    assert "secret" not in labels(store)
    assert store.ls()[["corpus", "kind"]].values.tolist() == [
        ["a", "corpus"],
        ["b", "corpus"],
        ["b", "counts"],
    ]


def test_nothing_of_a_replaced_text_is_current_or_published(store, replaced):
    listed = store.ls()
    assert set(listed.corpus[listed.status == "current"]) == {"a", "b"}
    cs.publish(store, "public.zarr")
    assert "secret" not in labels(cs.open_store("public.zarr"))


def test_removing_a_name_reaches_the_hybrids_of_its_earlier_text(store, replaced):
    cs.remove(store, replaced.key, derived=False)
    cs.remove(store, "a", derived=True)
    assert "secret" not in labels(store)
