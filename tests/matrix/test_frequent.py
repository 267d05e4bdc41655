"""The commonest n-grams, against a naive count."""

import random
from collections import Counter, defaultdict

import pytest

import corpusstore as cs
from corpusstore.matrix.count import frequent, ngram_counts
from corpusstore.settings import CountSettings, Resources
from corpusstore.text import assembly
from corpusstore.text.corpus import StoredCorpus


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 64)
    monkeypatch.setattr(ngram_counts, "CHUNK_TOKENS", 128)
    monkeypatch.setattr(ngram_counts, "MERGED_AT_ONCE", 64)
    monkeypatch.setattr(ngram_counts, "KEYS_IN_PAGE", 4)


def random_documents(rng):
    def line():
        return " ".join(rng.choices("abcdef", [9, 5, 3, 2, 1, 1], k=rng.randint(1, 40)))

    return [
        {"group": group, "text": "\n\n".join(line() for _ in range(rng.randint(1, 4)))}
        for group in rng.choices("xyz", k=7) + list("xyz")
    ]


def naive_ngrams(documents, order, split_of, deleted=()):
    """The positions of each n-gram in each split."""
    found, position = defaultdict(list), 0
    for document in documents:
        for words in map(str.split, document["text"].split("\n\n")):
            for i in range(len(words) - order + 1):
                own, split = words[i : i + order], split_of(document, position + i)
                if split is not None and not set(own) & set(deleted):
                    found[split, " ".join(own)].append(position + i)
            position += len(words)
    return found


@pytest.mark.parametrize("seed", range(8))
def test_ngrams_and_their_positions_equal_a_naive_count(store, small_steps, seed):
    rng = random.Random(seed)
    documents, order, least = random_documents(rng), rng.randint(2, 5), rng.randint(1, 3)
    corpus = StoredCorpus(cs.ingest(store, documents, boundary="paragraph").result)
    settings, split_of = [
        ({"split_by": "group"}, lambda document, _: document["group"]),
        ({"where": "group=y"}, lambda document, _: "all" if document["group"] == "y" else None),
        ({"splits": 2}, lambda _, position: str(int(position >= corpus.size // 2))),
        ({"delete": ["c"]}, lambda *_: "all"),
    ][seed % 4]
    expected = naive_ngrams(documents, order, split_of, settings.get("delete", ()))

    found = frequent.commonest_ngrams(
        corpus, CountSettings(**settings), Resources(workers=2), order, least=least
    )
    rows = list(zip([found.split_labels[i] for i in found.splits], found.texts(), strict=True))
    assert dict(zip(rows, found.frequencies.tolist(), strict=True)) == {
        row: len(positions) for row, positions in expected.items() if len(positions) >= least
    }
    places = defaultdict(list)
    for block in corpus.blocks:
        for position, row in zip(*found.occurrences(block), strict=True):
            places[rows[row]].append(position)
    assert places == {row: expected[row] for row in rows}


@pytest.mark.parametrize("n", [1, 25, 1000])
def test_the_bound_is_lowered_until_each_split_has_its_list(store, monkeypatch, n):
    monkeypatch.setattr(frequent, "_first_bounds", lambda sizes, *_: sizes)
    # No two splits then fit in memory together.
    monkeypatch.setattr(frequent, "PER_FREQUENT_NGRAM", 10**12)
    documents = random_documents(random.Random(n))
    corpus = StoredCorpus(cs.ingest(store, documents, boundary="paragraph").result)
    settings = CountSettings(split_by="group")
    found = frequent.commonest_ngrams(corpus, settings, Resources(), 3, n, splits=["x", "z"])

    expected = naive_ngrams(documents, 3, lambda document, _: document["group"])
    ranks = corpus.commonest(6).tolist()
    rows = []
    for split in "xz":
        own = Counter({text: len(it) for (group, text), it in expected.items() if group == split})
        best = sorted(own, key=lambda text: (-own[text], *map(ranks.index, text.split())))
        rows += [("xyz".index(split), text, own[text]) for text in best[:n]]
    assert list(zip(found.splits, found.texts(), found.frequencies, strict=True)) == rows
