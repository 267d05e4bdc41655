import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import ranked, segments_of

import corpusstore as cs
from corpusstore.errors import InputError
from corpusstore.text import documents
from corpusstore.text.tokenisers import Normaliser


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The cat's hat, and rock’n’roll!", "the cat's hat and rock'n'roll"),
        ("'quoted' dogs' a''b", "quoted dogs a b"),
        ("well-known snake_case 3.14 1984", "well known snake case 3 14 1984"),
        ("hy\xadphen", "hyphen"),
        ("nai\u0308vete\u0301 NAÏVETÉ", "naïveté naïveté"),
        ("a—b «c»\xa0d…e", "a b c d e"),
        ("Привет, мир", "привет мир"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("اللُّغة، می\u200cخواهم \u200cx", "اللُّغة می\u200cخواهم x"),
        ("Straße İstanbul ışık", "straße istanbul ışık"),
        ("ΟΔΟΣ.Α", "οδος α"),
        ("love ❤\ufe0f you", "love you"),
        ("\ufeffmarked", "marked"),
    ],
)
def test_words_are_runs_of_letters_marks_and_digits(store, text, expected):
    assert segments_of(cs.ingest(store, [text])) == [expected.split(" ")]


def test_whitespace_keeps_punctuation(store):
    corpus = cs.ingest(store, ["\ufeffDon't  stop\t-\u2003n/a ."], tokens="whitespace")
    assert segments_of(corpus) == [["don't", "stop", "-", "n/a", "."]]


def test_case_can_be_kept_and_queries_follow(store):
    corpus = cs.ingest(store, ["Turkey turkey Turkey"], keep_case=True)
    counts = cs.count(corpus, window=1, min_count=1)
    assert list(counts.contexts("Turkey", min_pairs=1).context) == ["turkey"]


@settings(max_examples=60)
@given(
    st.lists(st.text("aAb \t'’-.=é\u0301\u0338\xad\u200dΣİ\xa0中😀1", max_size=40), max_size=6),
    st.sampled_from(["words", "whitespace"]),
)
def test_tokenising_each_distinct_string_equals_tokenising_the_text(lines, tokens):
    lines = [*lines, "end"]
    normaliser = Normaliser(tokens, keep_case=False)
    expected = [words for each in lines if (words := normaliser.tokenise(each))]
    corpus = cs.ingest(
        tempfile.mkdtemp(dir="."), ["\n".join(lines)], tokens=tokens, boundary="line"
    )
    assert segments_of(corpus) == expected
    assert list(corpus.vocabulary().itertuples(index=False, name=None)) == ranked(expected)


@pytest.mark.parametrize(
    ("tokens", "text", "expected"),
    [
        ("letters", "“Well-known,” — it’s U.S.A. (1984) b2b", "well-known it's u.s.a _ _"),
        ("letters", "हिन्दी। ΟΔΟΣ! love❤\ufe0f $5 ...", "हिन्दी οδος love _"),
        ("tweet", "RT @ann_1: #Big#news (https://t.example/a1)", "rt [PERSON] big news [LINK]"),
        ("tweet", ".@bob's 2nd a@b.example", "[PERSON] _ a@b.example"),
    ],
)
def test_a_token_with_more_than_letters_and_punctuation_only_keeps_its_place(
    store, tokens, text, expected
):
    corpus = cs.ingest(store, [text], tokens=tokens)
    assert " ".join(word or "_" for word in segments_of(corpus)[0]) == expected
    assert (corpus.info().get("rejected_tokens", 0), corpus.info()["overlong_tokens"]) == (
        expected.count("_"),
        0,
    )


def test_a_function_is_given_whole_segments_and_runs_every_time(store, monkeypatch):
    monkeypatch.setattr(documents, "PIECE", 4)
    Path("a.txt").write_text("New York/is big\n\nx y/z")
    corpus = cs.ingest(store, "a.txt", tokens=lambda segment: iter(segment.split("/")))
    assert segments_of(corpus) == [["new york", "is big"], ["x y", "z"]]
    assert cs.ingest(store, "a.txt", tokens=str.split, replace=True).info()["tokens"] == 5
    with pytest.raises(InputError, match="The tokeniser gave 'a b'"):
        cs.ingest(store, ["a b"], tokens=str.lower)
