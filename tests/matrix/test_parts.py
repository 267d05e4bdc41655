"""Counting parts of a corpus: by metadata, by sample, in hybrids, and pooled."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from reference import cells, naive_counts, segments_of, topical_text

import corpusstore as cs
from corpusstore.errors import SettingError
from corpusstore.matrix.count import plan, splits
from corpusstore.text import assembly

EVERY = {"window": 2, "min_count": 1}
BOOKS = [
    {"author": "Austen, Jane", "year": 1811, "text": "a b c\nb c"},
    {"author": "Eliot", "year": 1859, "text": "c c d"},
    {"author": "Austen, Jane", "year": 1815, "text": "a d e e"},
    {"author": "Nobody", "year": 1700, "text": ""},
    {"year": 1850, "text": "e a"},
    {"author": "Eliot", "text": "b d b"},
]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 500)
    monkeypatch.setattr(plan, "CHUNK_TOKENS", 1000)
    monkeypatch.setattr(splits, "PIECE", 7)


def ingest(store, documents, name="books"):
    Path(f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in documents))
    return cs.ingest(store, f"{name}.jsonl", name=name)


def naive(*numbers):
    lines = [line.split() for i in numbers for line in BOOKS[i]["text"].splitlines()]
    return naive_counts(lines, 2)


@pytest.mark.parametrize(
    ("split_by", "expected"),
    [
        ("Author", {"Austen, Jane": [0, 2], "Eliot": [1, 5], "(no Author)": [4]}),
        ("year:10", {"1810-1819": [0, 2], "1850-1859": [1, 4], "(no year)": [5]}),
        (
            "author,year:century",
            {
                "Austen, Jane/1800-1899": [0, 2],
                "Eliot/1800-1899": [1],
                "Eliot/(no year)": [5],
                "(no author)/1800-1899": [4],
            },
        ),
    ],
)
def test_each_split_holds_the_documents_with_its_value(store, split_by, expected):
    counts = cs.count(ingest(store, BOOKS), split_by=split_by, **EVERY)
    assert counts.splits == list(expected)
    for label, numbers in expected.items():
        assert cells(counts, label) == naive(*numbers)


@pytest.mark.parametrize(
    ("where", "numbers"),
    [
        ("author=eliot", [1, 5]),
        ("author != Eliot", [0, 2, 4]),
        ("year=1811..1850", [0, 2, 4]),
        ("year=..1811|1859", [0, 1]),
        ("year>1811; author=Eliot|Austen, Jane", [1, 2]),
        ({"year": [1811, 1850]}, [0, 4]),
        ({"year": np.array([1811, 1850])}, [0, 4]),
        ({"year": range(1811, 1850)}, [0, 2]),
    ],
)
def test_a_part_is_counted_as_if_it_were_the_corpus(store, where, numbers):
    counts = cs.count(ingest(store, BOOKS), where=where, **EVERY)
    alone = cs.count(ingest(store, [BOOKS[i] for i in numbers], "alone"), **EVERY)
    assert cells(counts) == naive(*numbers)
    assert counts.targets == alone.targets
    assert cells(cs.weight(counts, smoothing=0.5)) == pytest.approx(
        cells(cs.weight(alone, smoothing=0.5))
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"where": "author=Elliot"}, "did you mean 'Eliot'"),
        ({"where": "genre=novel"}, "No document has the field 'genre'.*author"),
        ({"where": "year<1000"}, "No document with text meets"),
        ({"where": "year"}, "--where must be conditions"),
        ({"where": {"year": (1811, 1859)}}, "--where must be conditions"),
        ({"where": "year=1810-1819"}, r"write a range as 1850\.\.1899"),
        ({"where": "year=1811,1815"}, r"put \| between values"),
        ({"where": "year>1800,year<1900"}, "put ; between them"),
        ({"where": "year>=01/02/1811"}, "its day or its month first"),
        ({"split_by": "author:10"}, "'Austen, Jane' is not a number or a date"),
        ({"split_by": "year:month"}, "too vague to tell its month"),
        ({"split_by": "year:0"}, "--split-by must be"),
        ({"split_by": "year", "splits": 2}, "give one of them"),
        ({"sample": "1k"}, "more than the 17 tokens"),
    ],
)
def test_a_mistake_about_metadata_is_named(store, settings, message):
    with pytest.raises(SettingError, match=message):
        cs.count(ingest(store, BOOKS), **settings, **EVERY)


@pytest.mark.parametrize(
    "dates",
    [
        ["2020-03-01", "2020-03-25T10:00:00+01:00", "2020-11-02"],
        ["01/03/2020", "25.03.2020 10:00", "2/11/2020"],
        ["3/1/2020", "3/25/2020", "11/2/2020"],
        ["March 1, 2020", "Wed Mar 25 20:19:24 +0000 2020", "Nov 2020"],
        ["20200301", "2020/3/25", "11/2020"],
        ["20200301", "20200325101500", "20201102"],
        ["1583020800", "1585130400.5", "1604275200000"],
    ],
)
def test_dates_are_binned_however_they_are_spelled(store, dates):
    corpus = ingest(store, [{"date": date, "text": "a b"} for date in dates])
    counts = cs.count(corpus, split_by="date:month", **EVERY)
    assert counts.splits == ["2020-03", "2020-11"]
    assert cells(counts, "2020-03")["a", "b"] == 2
    for where, kept in (("date>=25.04.2020", 1), ("date=2020-03", 2), ("date<2021", 3)):
        assert cells(cs.count(corpus, where=where, **EVERY))["a", "b"] == kept


def test_a_date_elsewhere_in_the_field_shows_that_days_come_first(store):
    dates = {"x": "01/02/2024", "y": "25/02/2024"}
    corpus = ingest(store, [{"by": by, "date": date, "text": "a b"} for by, date in dates.items()])
    assert cs.count(corpus, where="by=x", split_by="date:month", **EVERY).splits == ["2024-02"]


def test_years_serve_as_pandas_and_r_save_them(store):
    corpus = ingest(store, [{"year": year, "text": "a b"} for year in ("1859.0", "NA", "1860.0")])
    assert cs.count(corpus, split_by="year:100", **EVERY).splits == ["1800-1899", "(no year)"]
    for where in ("year=1859", "year<1860"):
        assert cells(cs.count(corpus, where=where, **EVERY))["a", "b"] == 1


def test_values_that_differ_only_in_case_are_pointed_out(store, caplog):
    corpus = ingest(store, [{"by": by, "text": "a b"} for by in ("Eliot", "eliot")])
    cs.count(corpus, split_by="by", **EVERY)
    assert "'Eliot' and 'eliot' are two splits" in caplog.text


def test_a_date_whose_day_may_be_its_month_serves_only_for_years(store):
    corpus = ingest(store, [{"date": "01/02/2024", "text": "a b"}])
    assert cs.count(corpus, split_by="date:year", where="date=2024..", **EVERY).splits == ["2024"]
    with pytest.raises(SettingError, match="its day or its month first"):
        cs.count(corpus, split_by="date:month", **EVERY)


def test_unequal_and_small_splits_are_pointed_out(store, caplog):
    documents = [{"by": "x", "text": "a b"}, {"by": "y", "text": "a b " * 20}]
    cs.count(ingest(store, documents), split_by="by", **EVERY)
    assert "2 of 2 splits hold under" in caplog.text
    assert "from 2 tokens (x) to 40 (y)" in caplog.text


@pytest.fixture
def mixed(store):
    rng = random.Random(1)
    lines = topical_text(lines=300)
    return ingest(store, [{"by": rng.choice("xyz"), "text": line} for line in lines], "mixed")


def test_splits_of_a_part_are_equal(mixed):
    counts = cs.count(mixed, where="by=x|y", splits=4, **EVERY)
    sizes = counts.margins.frequency.sum("target").values
    assert sizes.max() - sizes.min() <= 1
    assert sizes.sum() == 12 * (mixed.documents().by != "z").sum()


def test_samples_have_their_size_and_nest(mixed):
    small, large, other = (
        cs.count(mixed, sample=size, seed=seed, **EVERY)
        for size, seed in ((1001, 0), (2000, 0), (1001, 1))
    )
    assert [int(each.margins.frequency.sum()) for each in (small, large)] == [1001, 2000]
    assert (
        Counter(cells(small)) < Counter(cells(large)) < Counter(naive_counts(segments_of(mixed), 2))
    )
    assert cells(small) != cells(other)


def checksums_of(counts):
    return {name: array.record["checksums"] for name, array in counts.result.variables.items()}


@pytest.mark.parametrize(
    ("made", "into"),
    [
        ({"splits": 6}, 3),
        ({"splits": 6, "shuffle": True, "seed": 3, "side": "separate"}, 2),
        ({"splits": 4, "shuffle": True, "sample": 2000, "include": ["d0"], "targets": 2}, 1),
        ({"split_by": "by"}, 1),
        ({"splits": 202, "subsample": 0.01, "stem": "porter"}, 101),
    ],
)
def test_pooling_stores_what_counting_would(mixed, made, into):
    made = EVERY | {"contexts": 20} | made
    pooled = cs.count(mixed, **made).pool(into)
    afresh = made | {"splits": into, "split_by": None, "shuffle": made.get("shuffle") and into > 1}
    counted = cs.count(mixed, store="other.zarr", **afresh)
    assert (pooled.key, pooled.splits) == (counted.key, counted.splits)
    assert pooled.result.facts == counted.result.facts
    assert checksums_of(pooled) == checksums_of(counted)
    assert pooled.margins.identical(counted.margins)
    for split in counted.splits:
        ours, theirs = (cells(cs.weight(each, smoothing=0.75), split) for each in (pooled, counted))
        assert ours == pytest.approx(theirs)


def test_splits_pool_only_into_a_divisor(mixed):
    with pytest.raises(SettingError, match="pool into 1, 2, 3, 6, not 4"):
        cs.count(mixed, splits=6).pool(4)


def test_a_hybrid_has_equal_shares_of_pairs(store):
    # At window 2 a line of two words holds one pair a token, and a line of six holds three.
    short = cs.ingest(store, ["a b"] * 900, name="short")
    long = cs.ingest(store, ["c d e c d e"] * 900, name="long")
    for sample, tokens in ((None, 2400), (1200, 1200)):
        hybrid = cs.count([short, long], sample=sample, **EVERY)
        sums = hybrid.margins.target_margin.sel(split="all")
        assert sums.sel(target=["a", "b"]).sum() == pytest.approx(tokens * 3 / 4, abs=1)
        assert sums.sel(target=["c", "d", "e"]).sum() == pytest.approx(tokens * 3 / 4, abs=3)
    assert store.find_counts("short+long", sample=1200).key == hybrid.key
    assert store.find_counts("short+long", sample="none").info()["tokens"] == 2400
