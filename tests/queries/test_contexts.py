"""The least number of pairs, and phrases as targets."""

import random

import pytest

import corpusstore as cs
from corpusstore.errors import UnknownWordError
from corpusstore.text import assembly


@pytest.mark.parametrize("distance", ["flat", "linear", "harmonic"])
def test_a_word_seen_once_does_not_lead_the_list(count, caplog, distance):
    text = " / ".join(["white whale"] * 6 + ["whale hapax whale"] + ["white sail x y z"] * 9)
    weights = cs.weight(count(text, window=4, distance=distance))
    assert weights.contexts("whale", min_pairs=1).context[0] == "hapax"
    assert not caplog.messages
    assert weights.contexts("whale").context.tolist() == ["white"]
    assert "--min-pairs 1" in caplog.text
    assert cs.side_by_side(weights, "whale").context.tolist() == ["white"]


@pytest.mark.parametrize(
    "settings",
    [
        {"side": "separate", "distance": "linear", "contexts": 3},
        {"splits": 2, "delete": ["b"], "distance": "harmonic"},
        {"phrases": ["a b"], "side": "left", "stem": "porter"},
    ],
)
def test_a_phrase_without_a_row_gets_the_one_that_it_would_have(store, monkeypatch, settings):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 16)
    rng = random.Random(0)
    # No two uses lie in one window, where they would be a phrase to each other only if joined.
    lines = [
        " ".join([*rng.choices("abcde", k=left), "civil war", *rng.choices("abcde", k=right)])
        for left, right in ((rng.randint(0, 9), rng.randint(0, 9)) for _ in range(30))
    ]
    # These keep the phrase and its words out of the commonest contexts.
    corpus = cs.ingest(store, [*lines, "a c d " * 20])
    plain = cs.count(corpus, min_count=1, window=3, **settings)
    listed = [*settings.get("phrases", []), "civil war"]
    joined = cs.count(corpus, min_count=1, window=3, **settings | {"phrases": listed})

    def row(counts, asked):
        table = cs.weight(counts, "probability").contexts(asked, n=99, min_pairs=1)
        return table.drop(columns="word").sort_values(["split", "context"]).to_dict("list")

    expected = {name: pytest.approx(it) for name, it in row(joined, "civil war").items()}
    assert row(plain, "Civil War") == expected
    assert row(plain, "civil w*") == expected
    with pytest.raises(UnknownWordError, match="does not occur"):
        plain.contexts("war civil")


@pytest.mark.parametrize("joined", [{}, {"phrases": ["house of commons"]}])
def test_a_phrase_is_lost_with_a_deleted_word_as_in_the_concordance(count, monkeypatch, joined):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 4)
    counts = count("x cup of tea y / z cup with tea y / house of commons", delete=["of"], **joined)
    assert counts.concordance("cup * tea").position.tolist() == [6]
    assert len(counts.concordance("house * commons")) == len(joined)
    found = counts.contexts("cup * tea", min_pairs=1)
    assert dict(zip(found.context, found.word_frequency, strict=True)) == {"y": 1, "z": 1}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("york city", {"old": 1, "walls": 1}),
        ("yor*", {"old": 1, "city": 1}),
        ("in new", {"city": 1}),
    ],
)
def test_a_hit_that_starts_inside_a_joined_phrase_is_lost_as_in_the_concordance(
    count, monkeypatch, pattern, expected
):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 4)
    text = "in new york city today / old york city walls / the new york city hall"
    counts = count(text, phrases=["new york"])
    found = counts.contexts(pattern, min_pairs=1)
    assert dict(zip(found.context, found["count"], strict=True)) == expected
    assert set(found.word_frequency) == {len(counts.concordance(pattern))} == {1}


def test_a_phrase_too_rare_for_a_row_does_not_gain_the_uses_of_a_longer_one(count):
    text = "a new york b / a new york times b / a new york times b"
    counts = count(text, phrases=["new york", "new york times"], min_count=2)
    found = counts.contexts("new york", min_pairs=1)
    assert set(found.word_frequency) == {len(counts.concordance("new york"))} == {1}
