"""Hits and passages beside a naive search, in texts that are cut into tiny blocks and shards."""

import random
import re
from fnmatch import fnmatchcase
from itertools import accumulate, chain, product

import numpy as np
import pytest

import corpusstore as cs
from corpusstore.search import hits, sorting
from corpusstore.search.hits import find_patterns, find_words
from corpusstore.search.patterns import parse_patterns
from corpusstore.search.surroundings import quote, tokens_around, wider_passages
from corpusstore.settings import Resources
from corpusstore.text import assembly, marking, outline, quoting, spellings
from corpusstore.text import corpus as corpus_module
from corpusstore.text.corpus import NO_WORD, StoredCorpus

WORDS = [
    "the",
    "The",
    "THE",
    "of",
    "war",
    "War",
    "walk",
    "walks",
    "Walked",
    "Émile",
    "été",
    "McCoy",
]
RARE = [f"w{number}x" for number in range(700)]
PATTERNS = [
    *["the", "War", "mccoy", "w1x", "w69*", "walk*", "w?r", "*é*", "*", "* *", "of|war|w5x"],
    *["the war", "The War", "of the w*", "war * the", "the the", "* w1*", "w2* the", "THE|Of *"],
    *["of/the|war", "the|the/the of|of/war", "w*x w*x", "été émile|walk?"],
]


def random_documents(seed):
    rng = random.Random(seed)

    def token():
        word = rng.choice(WORDS if rng.random() < 0.7 else RARE)
        return rng.choice(["", "", "", "“", "("]) + word + rng.choice(["", "", "", ",", ".”", " –"])

    def line():
        return " ".join(token() for _ in range(rng.choice([1, 2, 5, 20, 150])))

    return ["\n".join(line() for _ in range(rng.randint(1, 6))) for _ in range(14)]


def naive_hits(lines, pattern, match_case):
    """The longest match at each position, of lines that are lists of tokens as written."""
    fold = str if match_case else str.lower
    choices = [[each.split("/") for each in word.split("|")] for word in fold(pattern).split()]
    sequences = [list(chain(*each)) for each in product(*choices)]
    found = {}
    for first, line in zip(accumulate(map(len, lines), initial=0), lines, strict=False):
        for at, sequence in product(range(len(line)), sorted(sequences, key=len)):
            tokens = list(map(fold, line[at : at + len(sequence)]))
            if len(tokens) == len(sequence) and all(map(fnmatchcase, tokens, sequence)):
                found[first + at] = len(sequence)
    return sorted(found.items())


def pairs(batches):
    return [pair for batch in batches for pair in zip(*(it.tolist() for it in batch), strict=True)]


@pytest.fixture(params=["scanned", "indexed"])
def ingest(request, store, monkeypatch):
    for module in assembly, marking, spellings:
        monkeypatch.setattr(module, "TOKENS_IN_PAGE", 24)
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 200)
    monkeypatch.setattr(outline, "WORDS_IN_CHUNK", 100)
    monkeypatch.setattr(quoting, "_PAGES_AT_ONCE", 16)
    for name, value in {"SHARD_TOKENS": 128, "VALUES_IN_CHUNK": 64, "COMMON_WORDS": 4}.items():
        monkeypatch.setattr(sorting, name, value)
    # Most words here are common, so this leaves a scan only the widest patterns.
    monkeypatch.setattr(hits, "_INDEXED_SHARE", 0.6)

    def ingest(documents, **settings):
        corpus = StoredCorpus(cs.ingest(store, documents, boundary="line", **settings).result)
        if request.param == "indexed":
            sorting.store_index(corpus, Resources(workers=1))
        return corpus

    return ingest


def tokenised(documents):
    return [re.findall(r"\w+", line) for each in documents for line in each.split("\n")]


@pytest.mark.parametrize(("seed", "match_case"), [(0, False), (1, False), (2, True)])
def test_hits_equal_a_naive_search(ingest, seed, match_case):
    documents = random_documents(seed)
    corpus, lines = ingest(documents), tokenised(documents)
    patterns = parse_patterns(corpus, PATTERNS, match_case=match_case)
    expected = [naive_hits(lines, text, match_case) for text in PATTERNS]
    assert sum(map(bool, expected)) > 18
    for text, pattern, own in zip(PATTERNS, patterns, expected, strict=True):
        assert pairs(each[1:] for each in find_patterns(corpus, [pattern])) == own, text
    together = list(find_patterns(corpus, patterns[10:16]))
    for number, own in enumerate(expected[10:16]):
        assert pairs(each[1:] for each in together if each[0] == number) == own


@pytest.mark.parametrize("seed", range(3))
def test_words_that_come_in_bursts_are_found_among_many_chunks(ingest, monkeypatch, seed):
    """The search of a word's chunks guesses that it is spread evenly, and here it is not."""
    monkeypatch.setattr(sorting, "VALUES_IN_CHUNK", 8)
    monkeypatch.setattr(sorting, "SHARD_TOKENS", 256)
    monkeypatch.setattr(corpus_module, "_SEGMENTS_AT_ONCE", 4)
    rng = random.Random(seed)
    # The last four are rare enough to share a group.
    weights = {"a": 9, "b": 9, "c": 6, "d": 6, "e": 3, "f": 3, "g": 2, "x": 1}
    lines = [
        rng.choices(rng.choices(list(weights), list(weights.values()), k=4), k=rng.randint(1, 50))
        for _ in range(30)
    ]
    corpus = ingest(["\n".join(map(" ".join, lines))])
    texts = [*map(" ".join, product("abfx", repeat=2)), "x a|g", "a|b|f g", "e * a b", "c|d a|b"]
    found = list(find_patterns(corpus, parse_patterns(corpus, texts)))
    assert len({each[0] for each in found}) > len(texts) / 2
    for number, text in enumerate(texts):
        own = pairs(each[1:] for each in found if each[0] == number)
        assert own == naive_hits(lines, text, False), text


def test_many_words_are_found_in_one_pass_among_rejected_tokens(ingest):
    rng = random.Random(0)
    words = ["".join(each) for each in product("abcdefgh", repeat=3)]
    corpus = ingest([" ".join(rng.choices([*words, *["1984"] * 50], k=1500))], tokens="letters")
    tokens = corpus.result.token[:].tolist()
    assert NO_WORD in tokens
    last = corpus.vocabulary_size - 1
    for numbers in [last], [0], [4], [3, 4, 5, 255, 256, last], rng.sample(range(last), 40):
        expected = [(at, token) for at, token in enumerate(tokens) if token in numbers]
        assert pairs(find_words(corpus, numbers)) == expected


def test_passages_are_those_of_the_source(ingest):
    documents = random_documents(3)
    corpus, rng = ingest(documents), random.Random(0)
    # Each token with its document, its line and its place in that.
    tokens = [
        (document, line, list(re.finditer(r"\w+", line)), at)
        for document in documents
        for line in document.split("\n")
        for at in range(len(re.findall(r"\w+", line)))
    ]
    positions = np.array(rng.sample(range(corpus.size), corpus.size))
    passages = zip(*quote(corpus, positions, width=3), strict=True)
    wider = wider_passages(corpus, positions, 1, 30)
    around = tokens_around(corpus, positions, 2, 3)
    for position, (left, word, right), whole, row in zip(
        positions, passages, wider, around, strict=True
    ):
        document, line, found, at = tokens[position]
        assert word == found[at][0]
        assert line[: found[at].start()].rstrip().endswith(left)
        assert line[found[at].end() :].lstrip().startswith(right)
        written = [each[0] for each in found]
        assert re.findall(r"\w+", left) == written[max(at - 3, 0) : at]
        assert re.findall(r"\w+", right) == written[at + 1 : at + 4]
        assert whole in document
        assert left in whole
        assert right in whole
        padded = [None] * 2 + [each.lower() for each in written] + [None] * 3
        assert corpus.words(row).tolist() == padded[at : at + 6]
