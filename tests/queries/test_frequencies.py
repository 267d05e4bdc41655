"""Frequencies, word lists and keywords against a naive count of each document's tokens."""

import math
from collections import Counter, defaultdict
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import Stemmer
from scipy import stats

import corpusstore as cs
from corpusstore.errors import BudgetError, SelectionError
from corpusstore.queries import keyness, rankings, rates
from corpusstore.queries.rates import Tally
from corpusstore.text import assembly

WORDS = ["the", "of", "walk", "walks", "walked", "war", "civil", "wars", "sea", "ship", "owl"]
PATTERNS = ["the", "walk*", "walked", "war|sea", "of the", "the * of", "wa?s", "zebra", "the"]
READINGS = [
    {},
    {"split_by": "author"},
    {"split_by": "author", "where": "year>1900"},
    {"splits": 4},
    {"split_by": "author", "delete": ["of"]},
]


def random_documents(seed):
    """Of very different lengths and tastes: some are empty, and some span many blocks."""
    generator = np.random.default_rng(seed)
    documents = []
    for size in generator.choice([0, 1, 2, 5, 9, 60], 30):
        shares = generator.dirichlet(3 / np.arange(1, len(WORDS) + 1))
        lengths = generator.integers(1, 9, size)
        text = "\n".join(" ".join(generator.choice(WORDS, each, p=shares)) for each in lengths)
        author, year = generator.choice(list("ABC")), generator.choice([1900, 1950, 2000])
        documents.append({"text": text, "author": str(author), "year": int(year)})
    return documents


@pytest.fixture(scope="module", params=range(2))
def text(request, tmp_path_factory):
    """A corpus in blocks of 64 tokens, its store and its documents."""
    store, documents = tmp_path_factory.mktemp("text"), random_documents(request.param)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(assembly, "TOKENS_IN_BLOCK", 64)
        corpus = cs.ingest(store, documents, name="text", boundary="line")
    assert corpus.result.tokens > 10 * 64
    return corpus, store, documents


@pytest.fixture
def small_passes(monkeypatch):
    monkeypatch.setattr(rankings, "ROWS_AT_ONCE", 7)
    monkeypatch.setattr(rankings, "_LARGEST_TABLE", 200)
    monkeypatch.setattr("corpusstore.queries.documents._HITS_AT_ONCE", 16)
    monkeypatch.setattr(rates, "_CELLS_KEPT", 20)


def naive_splits(documents, split_by=None, where=None, splits=None, delete=()):
    """For each split and document, the rest of the line from each token on. None is deleted."""
    found = defaultdict(lambda: defaultdict(list))
    total, position = sum(len(each["text"].split()) for each in documents), 0
    for number, document in enumerate(documents):
        for line in document["text"].splitlines():
            words = [None if word in delete else word for word in line.split()]
            for i in range(len(words)):
                label = document[split_by] if split_by else "all"
                if splits:
                    label = str(
                        sum(part * total // splits <= position for part in range(1, splits))
                    )
                if not where or document["year"] > 1900:
                    found[label][number].append(words[i:])
                position += 1
    return {label: list(own.values()) for label, own in sorted(found.items())}


def matches(pattern, words):
    parts = pattern.split()
    return len(words) >= len(parts) and all(
        word and any(fnmatchcase(word, each) for each in part.split("|"))
        for part, word in zip(parts, words, strict=False)
    )


def counts_and_sizes(pattern, documents):
    counts = [sum(matches(pattern, each) for each in document) for document in documents]
    return np.array(counts), np.array(list(map(len, documents)))


def design_effect(counts, sizes):
    rate, shares = counts.sum() / sizes.sum(), sizes / sizes.sum()
    if len(sizes) == 1 or not rate:
        return 1
    variance = np.sum((counts - rate * sizes) ** 2) / (1 - shares @ shares)
    return max(variance / (sizes.sum() * rate * (1 - rate)), 1)


def naive_row(pattern, documents):
    counts, sizes = counts_and_sizes(pattern, documents)
    total, shares, has_several = counts.sum(), sizes / sizes.sum(), len(sizes) > 1
    rate, ends = total / sizes.sum(), [math.nan] * 2
    if has_several:
        # Wilson's ends are the rates p for which (rate - p)² = t² p (1 - p) / size.
        quantile = stats.t.ppf(0.975, max(1 / (shares @ shares) - 1, 1))
        ratio = quantile**2 * design_effect(counts, sizes) / sizes.sum()
        ends = sorted(np.roots([1 + ratio, -2 * rate - ratio, rate**2]) * 1e6)
    return {
        "frequency": total,
        "per_million": rate * 1e6,
        "low": ends[0],
        "high": ends[1],
        "documents": np.count_nonzero(counts),
        "dispersion": abs(counts / total - shares).sum() / 2 if total and has_several else math.nan,
        "tokens": sizes.sum(),
        "total_documents": len(sizes),
    }


def check_rows(table, splits):
    for row in table.to_dict("records"):
        expected = naive_row(row["word"], splits[row["split"]])
        found = {name: row[name] for name in expected}
        assert found == pytest.approx(expected, abs=1e-6, nan_ok=True), row


@pytest.mark.parametrize("reading", READINGS)
def test_patterns_have_the_figures_of_a_naive_count(text, reading, small_passes):
    corpus, _, documents = text
    splits, table = naive_splits(documents, **reading), corpus.frequency(PATTERNS, **reading)
    assert table[["split", "word"]].values.tolist() == [[s, p] for s in splits for p in PATTERNS]
    check_rows(table, splits)


def check_list(table, splits, order, n):
    for label, documents in splits.items():
        starts = (tuple(each[:order]) for document in documents for each in document)
        counted = Counter(each for each in starts if len(each) == order and all(each))
        own = table[table.split == label]
        assert own.frequency.tolist() == [count for _, count in counted.most_common(n)]
        assert own.word.is_unique
    check_rows(table, splits)


@pytest.mark.parametrize("reading", READINGS)
def test_word_lists_have_the_figures_of_a_naive_count(text, reading, small_passes):
    corpus, _, documents = text
    splits = naive_splits(documents, **reading)
    check_list(corpus.frequency(n=4, **reading), splits, 1, 4)
    check_list(corpus.frequency(n="all", **reading), splits, 1, None)


@pytest.mark.parametrize(("order", "reading"), [(2, READINGS[4]), (3, READINGS[3])])
def test_lists_of_ngrams_have_the_figures_of_a_naive_count(text, order, reading):
    corpus, _, documents = text
    table = corpus.frequency(n=6, ngrams=order, workers=1, **reading)
    check_list(table, naive_splits(documents, **reading), order, 6)


def test_a_list_agrees_with_patterns_under_shuffles_samples_and_stems(text):
    corpus, *_ = text
    reading = {"splits": 3, "shuffle": True, "sample": 500, "subsample": 0.05, "stem": "porter"}
    listed = corpus.frequency(n="all", split=2, **reading)
    assert set(listed.word) <= set(Stemmer.Stemmer("porter").stemWords(WORDS))
    assert listed.frequency.sum() == listed.tokens[0]
    assert listed.equals(corpus.frequency(listed.word, split=2, **reading))


def test_a_list_can_keep_to_the_words_of_a_pattern_or_of_a_least_frequency(store, ask):
    cs.ingest(store, ["walks the the walk the walks", "walked walks war"])
    assert [each["word"] for each in ask("frequency 'walk*' -n 2")] == ["walks", "walk"]
    assert [each["word"] for each in ask("frequency --min-count 2")] == ["the", "walks"]
    assert ask("frequency 'zebra*' -n all") == []


def test_case_is_matched_on_request(store, ask):
    cs.ingest(store, ["The Union and the union.", "UNION Union"])
    (found,) = ask("frequency Union --match-case")
    assert (found["frequency"], found["documents"]) == (2, 2)
    assert ask("frequency Union")[0]["frequency"] == 4


def test_dispersion_weighs_documents_by_their_size(store):
    # The documents hold 1%, 1% and 98% of the tokens.
    cs.ingest(store, ["a " * 98 + "b c", "a b " + "d " * 98, "a " + "b " * 98 + "e " * 9701])
    assert cs.frequency(store, "a", "b").dispersion.tolist() == pytest.approx([0.97, 0])


def test_intervals_cover_the_rate_of_a_word_that_comes_in_bursts():
    generator = np.random.default_rng(0)
    sizes = generator.integers(500, 5000, (2000, 30)).astype(float)
    counts = generator.poisson(sizes * generator.gamma(1, 0.01, sizes.shape))
    terms = counts, counts > 0, counts**2, counts * sizes, sizes, sizes > 0, sizes**2
    low, high = Tally(*(each.sum(axis=1) for each in terms)).interval()
    assert 0.92 < np.mean((low < 0.01) & (high > 0.01)) < 0.97


def test_a_store_without_its_text_lists_the_words_of_its_counts(store):
    counts = cs.count(cs.ingest(store, ["b a b c b a"]), min_count=1)
    assert cs.frequency(store, corpus=counts.key, n=2).word.tolist() == ["b", "a"]
    with pytest.raises(SelectionError, match="only its single words"):
        cs.frequency(store, corpus=counts.key, ngrams=2)


def test_a_corpus_of_ngrams_answers_for_single_words(run, ask):
    Path("googlebooks-eng-all-1gram-20120701-w").write_text("war\t1990\t90\t1\nwars\t2000\t45\t1\n")
    run("ingest googlebooks-* --name g")
    assert [each["frequency"] for each in ask("frequency 'war*' wars peace")] == [135, 45, 0]
    assert [each["word"] for each in ask("frequency -n 1")] == ["war"]
    assert [each["word"] for each in ask("frequency --min-count 50")] == ["war"]
    assert "only for single words" in run("frequency 'war wars'", 2).err


def test_frequencies_are_drawn_over_splits_or_by_word(text):
    corpus, *_ = text
    corpus.frequency("the", "of the", split_by="year:50", plot="years.svg")
    corpus.frequency(n=3, plot="words.svg")
    years, words = (
        set(ElementTree.parse(f"{it}.svg").getroot().itertext()) for it in ("years", "words")
    )
    assert {" of the", "1950-1999", "year", "Bars are 95% intervals over documents."} < years
    assert set(corpus.vocabulary(3).word) < words


def signed_g2(hits, tokens, other_hits, other_tokens):
    if not hits + other_hits:
        return 0
    table = [[hits, tokens - hits], [other_hits, other_tokens - other_hits]]
    statistic = stats.chi2_contingency(table, False, "log-likelihood").statistic
    return math.copysign(statistic, hits / tokens - other_hits / other_tokens)


def naive_keywords(focus, reference, least=5):
    rows = {}
    for word in WORDS:
        sides = [counts_and_sizes(word, each) for each in (focus, reference)]
        (a, own), (b, other) = totals = [(x.sum(), n.sum()) for x, n in sides]
        if a >= least and a / own > b / other:
            effects = [design_effect(*each) for each in sides]
            rows[word] = {
                "keyness": signed_g2(*(np.array(totals) / np.c_[effects]).flat),
                "log_ratio": math.log2(a / own / (max(b, 0.5) / other)),
                "log_likelihood": signed_g2(a, own, b, other),
                "simple_maths": (a / own * 1e6 + 1) / (b / other * 1e6 + 1),
                "frequency": a,
                "documents": np.count_nonzero(sides[0][0]),
                "dispersion": naive_row(word, focus)["dispersion"],
                "reference_frequency": b,
                "reference_documents": np.count_nonzero(sides[1][0]),
            }
    return rows


def check_keywords(table, expected, sort="keyness"):
    assert table.word.tolist() == sorted(expected, key=lambda word: -expected[word][sort])
    for row in table.to_dict("records"):
        own = expected[row["word"]]
        assert {name: row[name] for name in own} == pytest.approx(own, nan_ok=True)


@pytest.mark.parametrize("reading", READINGS[1:])
def test_each_split_has_its_naive_keywords_against_the_rest(text, reading, small_passes):
    _, store, documents = text
    splits, table = naive_splits(documents, **reading), cs.keywords(store, n="all", **reading)
    for label, own in splits.items():
        rest = [each for other in splits if other != label for each in splits[other]]
        check_keywords(table[table.split == label], naive_keywords(own, rest))


def test_keywords_against_a_split_or_the_documents_left_out(text):
    _, store, documents = text
    a, b, c = naive_splits(documents, "author").values()
    found = cs.keywords(store, split_by="author", split="A", against="C", sort="log-ratio")
    check_keywords(found, naive_keywords(a, c), "log_ratio")
    assert f"in {len(a)} documents) against C (" in found.attrs["source"]
    check_keywords(cs.keywords(store, where="author=A", min_count=1), naive_keywords(a, b + c, 1))
    less = cs.keywords(store, split_by="author", split="C", against="A", negative=True)
    assert dict(zip(less.word, -less.keyness, strict=True)) == pytest.approx(
        dict(zip(found.word, found.keyness, strict=True))
    )


def test_keywords_against_another_corpus_or_a_split_of_it(store):
    one, other = random_documents(5), random_documents(6)
    cs.ingest(store, one, name="one", boundary="line")
    cs.ingest(store, other, name="other", boundary="line")
    expected = naive_keywords(naive_splits(one)["all"], naive_splits(other)["all"])
    check_keywords(cs.keywords(store, against="other"), expected)
    expected = naive_keywords(naive_splits(one, "author")["A"], naive_splits(other, "author")["B"])
    found = cs.keywords(store, corpus="one", split_by="author", split="A", against="other:B")
    check_keywords(found, expected)


def test_a_habit_outranks_one_novels_heroine_unless_tokens_are_asked_for(store, run, ask):
    own = ["indoors " * 20 + "tess " * 200 * (i == 0) + "the " * 500 for i in range(5)]
    novels = [(text, "Hardy") for text in own] + [("indoors " + "the " * 500, "Eliot")]
    cs.ingest(store, [{"text": text, "author": author} for text, author in novels])
    question = "keywords --split-by author --split Hardy"
    assert [each["word"] for each in ask(question)] == ["indoors", "tess"]
    assert ask(f"{question} --sort log-likelihood")[0]["word"] == "tess"
    assert ask(f"{question} --min-count 5000") == []


def test_a_single_document_is_ranked_by_its_tokens_with_a_notice(store, caplog):
    cs.ingest(store, ["a a a a a a b"], name="one")
    cs.ingest(store, ["a b b b b c"], name="other")
    (row,) = cs.keywords(store, against="other").to_dict("records")
    assert row["keyness"] == row["log_likelihood"] == pytest.approx(signed_g2(6, 7, 1, 6))
    assert math.isnan(row["dispersion"])
    assert "only one document" in caplog.text


def test_simple_maths_gives_sketch_engines_example():
    focus, reference = (
        Tally(*np.array([[hits], [1], [0], [0], [tokens], [1], [0]], float))
        for hits, tokens in [(35, 112_289_776), (263, 1_559_716_979)]
    )
    assert keyness.simple_maths(focus, reference).round(4) == [1.1224]


def test_keywords_refuse_a_budget_that_cannot_hold_them(text):
    with pytest.raises(BudgetError, match="use --memory"):
        cs.keywords(text[1], split_by="author", memory="300MB")


def test_corpora_that_treat_case_differently_are_not_compared(store):
    cs.ingest(store, ["The cat"], name="one", keep_case=True)
    cs.ingest(store, ["The dog"], name="other")
    with pytest.raises(cs.errors.SettingError, match="keeps case"):
        cs.keywords(store, against="other")


def test_a_split_that_a_sample_leaves_empty_has_no_rate_and_no_keywords(text):
    corpus, store, _ = text
    reading = {"split_by": "author", "sample": 1}
    assert sorted(corpus.frequency("the", **reading).per_million.isna()) == [False, True, True]
    assert cs.keywords(store, min_count=1, **reading).empty
