import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import ranked, segments_of

import corpusstore as cs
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
    assert list(counts.contexts("Turkey").context) == ["turkey"]


@settings(max_examples=60)
@given(
    st.lists(st.text("aAb \t'’-.=é\u0301\u0338\xad\u200dΣİ\xa0中😀1", max_size=40), max_size=6),
    st.sampled_from(["words", "whitespace"]),
)
def test_tokenising_each_distinct_string_equals_tokenising_the_text(lines, tokens):
    lines = [*lines, "end"]
    normaliser = Normaliser(tokens, keep_case=False)
    expected = [words for each in lines if (words := normaliser.tokenise(each).split())]
    corpus = cs.ingest(
        tempfile.mkdtemp(dir="."), ["\n".join(lines)], tokens=tokens, boundary="line"
    )
    assert segments_of(corpus) == expected
    assert list(corpus.vocabulary().itertuples(index=False, name=None)) == ranked(expected)
