"""Stores that release 0.3.0 wrote, with right and wrong results side by side."""

import tarfile
from pathlib import Path

import pytest
from reference import cells

import corpusstore as cs
from corpusstore.api.handles import Counts
from corpusstore.errors import SelectionError
from corpusstore.selection.outdated import has_default_rank, settings_of, why_outdated
from corpusstore.storage.manifests import find, find_all

ARCHIVE = Path(__file__).parent / "archive" / "release-0.3.0.tar.xz"
# The first digits of the keys, by a word of the reason. Counts come first, then what they led to.
WRONG = {
    "pooling": ["b5859b", "34e738", "57e885", "dc8c18", "b96def", "cf7c47", "6e22e1"],
    "--where": ["39a2ed", "d9d129"],
    "German": ["710531", "f42224"],
    "log-dice": ["36ed78", "6e1c10", "f53654"],
}
REASONS = {key: word for word, keys in WRONG.items() for key in keys}
RIGHT_FACTORS = "18afe626d00421bba2f8793c"


@pytest.fixture
def old(store):
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            Path(member.name).write_bytes(archive.extractfile(member).read())
    cs.copy("work.h5", store, quiet=True)
    return store


def outdated(store):
    found = {each.key[:6]: why_outdated(each) for each in find_all(cs.open_store(store).location)}
    return {key: reason for key, reason in found.items() if reason}


def chain(store, measure="ppmi", **settings):
    counts = cs.count(store.corpus("a"), min_count=2, **settings)
    return counts, cs.svd(cs.weight(counts, measure), rank=3)


def test_exactly_the_wrong_results_are_outdated(old):
    found = outdated(old)
    assert found.keys() == REASONS.keys()
    assert all(REASONS[key] in reason for key, reason in found.items())


def test_published_results_are_told_apart_without_their_lists(old):
    assert outdated("published.h5").keys() == {
        *("b5859b", "34e738", "cf7c47", "6e22e1", "710531", "f42224", "36ed78")
    }
    # Without the counts, nothing shows whether a word was deleted. An included one shows.
    assert outdated("published-factors.h5").keys() == {
        *("34e738", RIGHT_FACTORS[:6], "6e22e1", "f42224", "36ed78")
    }
    cs.publish(old, "again.zarr", RIGHT_FACTORS, "34e738ad91fa2654ce838de6")
    assert list(cs.open_store("again.zarr").ls().key) == [RIGHT_FACTORS]
    assert not outdated("again.zarr")


@pytest.mark.parametrize(
    "settings",
    [
        {"where": "by=z", "delete": ["the"]},
        {"where": "by=z", "include": ["r3"]},
        {"where": "by=y;rev=r@3f9a61c07b2e"},
        {"lemmatise": "de"},
        {"measure": "log-dice"},
    ],
)
def test_wrong_results_are_computed_anew_under_other_keys(old, settings):
    cs.copy(old, "fresh.zarr", old.corpus("a"))
    counts, factors = chain(old, **settings)
    fresh_counts, fresh = chain(cs.open_store("fresh.zarr"), **settings)
    assert cells(counts) == cells(fresh_counts)
    assert factors.vectors().to_pandas().equals(fresh.vectors().to_pandas())
    assert not {counts.key[:6], factors.key[:6]} & REASONS.keys()
    assert outdated(old).keys() == REASONS.keys()
    # The new results are still found once the wrong ones have gone.
    cs.remove(old, *(it.key for it in find_all(old.location) if why_outdated(it)), derived=True)
    assert [each.key for each in chain(old, **settings)] == [counts.key, factors.key]


@pytest.mark.parametrize(
    ("settings", "keys"),
    [({"delete": ["the"]}, ["ac953b", "18afe6"]), ({"include": ["r3"]}, ["f7ea6f", "169079"])],
)
def test_right_results_keep_their_keys_also_in_a_new_store(old, settings, keys):
    cs.copy(old, "fresh.zarr", old.corpus("a"))
    for store in old, cs.open_store("fresh.zarr"):
        assert [each.key[:6] for each in chain(store, **settings)] == keys


def test_right_counts_do_not_vouch_for_the_factors_of_wrong_ones_that_had_their_key(old):
    cs.remove(old, "b5859bfb932f400ce63e2402", derived=False)
    counts, factors = chain(old, where="by=z", delete=["the"])
    assert counts.key[:6] == "b5859b"
    assert "the" not in factors.targets
    assert {"34e738", "57e885", "b96def"} <= outdated(old).keys()


def test_nothing_new_is_made_from_wrong_counts(old):
    wrong = Counts("a", find(old.location, "counts", "b5859bfb932f400ce63e2402"))
    with pytest.raises(SelectionError, match="count the corpus again"):
        cs.svd(cs.weight(wrong))
    parts = cs.count(old.corpus("a"), min_count=2, split_by="by", where="by=z", delete=["the"])
    assert "the" not in parts.pool().targets


def test_a_pipeline_gives_the_tables_that_it_gives_in_a_new_store(old):
    cs.copy(old, "fresh.zarr", old.corpus("a"))
    tables = cs.run("pipeline.yaml", "a", store=old, quiet=True).tables
    fresh = cs.run("pipeline.yaml", "a", store="fresh.zarr", quiet=True).tables
    assert tables["lost"].vocabulary.item() == 13  # 0.3.0 stored 14, with the deleted word.
    assert all(tables[name].equals(fresh[name]) for name in fresh)
    assert outdated(old).keys() == REASONS.keys()
    assert not outdated("fresh.zarr")


@pytest.mark.parametrize("address", ["work.h5", "published-factors.h5"])
def test_a_default_rank_that_differed_between_splits_is_read_as_auto(old, address):
    location = cs.open_store(address).location
    auto, spelt_out = (
        find(location, "factors", key)
        for key in ("7bd7a5270ba8a6eec40a1f94", "d9d27ff6bdc50d27d57f0291")
    )
    assert auto.settings == spelt_out.settings
    assert [settings_of(each)["rank"] for each in (auto, spelt_out)] == ["auto", 7]
    assert [has_default_rank(each) for each in (auto, spelt_out)] == [True, False]


def test_both_ranks_keep_their_keys(old):
    weights = cs.weight(cs.count(old.corpus("a"), min_count=2, split_by="by", where="by!=y"))
    keys = [cs.svd(weights, rank=rank, space="separate").key[:6] for rank in (None, "auto", 7)]
    assert keys == ["7bd7a5", "7bd7a5", "d9d27f"]


def test_subsampled_counts_know_how_many_tokens_were_left(old):
    counts = cs.count(old.corpus("a"), min_count=1, subsample=0.01)
    (part,) = counts.parts()
    assert counts.key[:6] == "a0cd16"
    assert part.tokens == part.frequencies.sum() < part.result.tokens / 2


def test_a_query_refuses_a_wrong_result_with_the_command_that_mends_it(old, run):
    (key,) = (each.key for each in find_all(old.location) if each.key.startswith("36ed78"))
    assert "outdated" in run(f"spectrum --corpus {key}", 2).err
    error = run("spectrum --corpus a --measure log-dice", 2).err
    run(error.partition("make them again with: corpusstore ")[2])
    assert old.find_vectors("a", measure="log-dice").key != key
    assert old.ls().set_index("key").status[key] == "outdated"


def test_an_option_chooses_between_the_two_ranks(old, run):
    question = "spectrum --corpus a --split-by by --where by!=y"
    assert "[--rank auto] or [--rank 7]" in run(question, 2).err
    assert "key 7bd7a5" in run(f"{question} --rank auto").out
    assert "key d9d27f" in run(f"{question} --rank 7").out
