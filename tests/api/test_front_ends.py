"""What the public interface offers to programs such as the explorer."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import corpusstore as cs

LETTERS = pd.DataFrame(
    {
        "text": ["a b a c", "a c c", "b a d", "d d"],
        "year": [1801, 1815, 1822, 1829],
        "sent": ["1801-01-05", "1801-02-07", "1801-03-01", "1801-03-09"],
        "writer": ["Ann", "Bob", "Ann", "Ann"],
    }
)


@pytest.fixture
def letters(store):
    return cs.ingest(store, LETTERS, name="letters")


def test_fields_have_their_kinds_values_and_fitting_groupings(letters, ask):
    year, sent, writer = ask("fields letters")
    assert (year["kind"], year["values"], year["range"]) == ("number", 4, ["1801", "1829"])
    assert year["split_by"] == ["year", "year:5", "year:10"]
    assert (sent["kind"], sent["split_by"]) == ("date", ["sent", "sent:day", "sent:month"])
    assert (writer["kind"], writer["commonest"]) == ("text", ["Ann", "Bob"])
    assert ask("fields letters --split-by writer") == [
        {"split": "Ann", "documents": 3, "tokens": 9},
        {"split": "Bob", "documents": 1, "tokens": 3},
    ]


@pytest.mark.parametrize("counted_by", [None, "year"])
def test_regrouped_contexts_are_a_splits_pairs_against_the_whole_corpus(letters, ask, counted_by):
    cs.count(letters, window=1, min_count=1, split_by=counted_by)
    rows = ask("contexts a --regroup --split-by writer --measure ratio --min-pairs 1")
    pairs = {("Ann", "b"): 3, ("Ann", "c"): 1, ("Ann", "d"): 1, ("Bob", "c"): 1}
    assert {(row["split"], row["context"]): row["count"] for row in rows} == pairs
    # Of the corpus's 16 pairs, b has 3, c 4 and d 3. Ann's uses of "a" have 5, and Bob's 1.
    expected = {("Ann", "b"): 15 / 16, ("Ann", "c"): 20 / 16, ("Ann", "d"): 15 / 16}
    expected["Bob", "c"] = 4 / 16
    values = {(row["split"], row["context"]): row["value"] for row in rows}
    assert values == pytest.approx({key: pairs[key] / expected[key] for key in pairs})
    hits = ask("concordance a --near c --regroup --split-by writer")
    assert Counter(hit["split"] for hit in hits) == {"Ann": 1, "Bob": 1}
    (hit,) = ask("concordance a --near b --regroup --where year=1820..1829")
    assert (hit["year"], hit["split"]) == ("1822", "1822" if counted_by else "all")


def test_abilities_grow_with_what_is_stored(letters, store):
    of_text = {"fields", "frequency", "concordance", "keywords"}
    assert cs.abilities(store, "letters") == ("letters", of_text, ["all"], {}, None)
    cs.build(store, LETTERS, name="letters", min_count=1, rank=2, split_by="writer")
    every = of_text | {"contexts", "near", "vectors", "uses"}
    built = cs.abilities(store, "letters")
    assert (built.can, built.splits, built.split_by) == (every, ["Ann", "Bob"], "writer")
    cs.publish(store, "public.zarr")
    assert cs.abilities("public.zarr", "letters").can == {"frequency", "contexts", "vectors"}


def test_a_literal_pattern_finds_only_its_word(store):
    corpus = cs.ingest(store, ["why? whys a|b a"], tokens="whitespace")
    for word in "why?", "a|b":
        assert [hit["word"] for hit in corpus.concordance.stream(cs.literal_pattern(word))] == [
            word
        ]


def test_watched_progress_goes_to_the_watcher_alone(letters, capsys):
    seen = []
    capsys.readouterr()
    with cs.watch_progress(lambda *progress: seen.append(progress)):
        cs.count(letters, min_count=1)
    assert ("Counting", 1) in seen
    assert not capsys.readouterr().err


def test_a_sites_front_page_tells_of_each_store_and_of_nothing_left_out(letters, store, tmp_path):
    cs.count(letters, min_count=1, where="writer=Ann")
    cs.publish_to_catalog(store, "letters", "site", licence="CC0", citation="Ann & Bob (1830)")
    cs.publish_to_catalog(store, "second", "site", hdf5=True, include=["text"])
    page = Path("site/index.html").read_text("utf-8")
    first, second = page.split("</section>")[:2]
    assert "CC0" in first and "Ann &amp; Bob (1830)" in first
    assert "No passages" in first and "Passages of" in second and "second.h5" in second
    assert "writer" not in page and tmp_path.name not in page

    Path("site/index.html").write_text("Mine")
    cs.publish_to_catalog(store, "letters", "site", replace=True)
    assert Path("site/index.html").read_text() == "Mine"
