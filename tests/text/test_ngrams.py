import gzip
import random
import tarfile
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
from reference import cells, naive_counts, ranked

import corpusstore as cs
from corpusstore.errors import InputError
from corpusstore.text import documents
from corpusstore.text.corpus import NO_WORD, StoredCorpus
from corpusstore.text.ngrams import batches as ngram_batches
from corpusstore.text.ngrams import storing as ngrams

TOKENS = ["the", "The", "cat", "Café", "well-known", "x.y.z", "it's", "1984", ",", '"', "#"]


def sentences(seed=0):
    rng = random.Random(seed)
    return [rng.choices(TOKENS, k=rng.randint(1, 6)) for _ in range(60)]


def words_of(tokens):
    text = " ".join(tokens).lower().translate(str.maketrans('-.,"#', "     "))
    return text.split()


def runs(segments, orders):
    return Counter(
        tuple(each[i : i + n])
        for each in segments
        for n in orders
        for i in range(len(each) - n + 1)
    )


def web1t(segments, orders=range(1, 9)):
    found = runs([["<S>", *each, "</S>"] for each in segments], orders)
    return "".join(f"{' '.join(ngram)}\t{count}\n" for ngram, count in sorted(found.items()))


def google_books(by_year, version):
    histories = {}
    for year, segments in by_year.items():
        edged = [["_START_", *each, "_END_"] for each in segments]
        for (*rest, last), count in runs(edged, range(1, 9)).items():
            for form in last, f"{last}_NOUN", "_._":
                entry = f"{year},{count},1" if version == 3 else f"{year}\t{count}\t1"
                histories.setdefault(" ".join([*rest, form]), []).append(entry)
    if version == 3:
        return "".join("\t".join([ngram, *each]) + "\n" for ngram, each in histories.items())
    return "".join(f"{ngram}\t{entry}\n" for ngram, each in histories.items() for entry in each)


def read(store, content, name="2gm-0000", **settings):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return cs.ingest(store, name, replace=True, **settings)


def vocabulary_of(corpus):
    table = corpus.vocabulary()
    return list(zip(table.word, table.frequency, strict=True))


def rows_of(corpus, year=None):
    """The stored n-grams as {words: count}, with None for no word."""
    words = dict(enumerate(corpus.vocabulary().word)) | {NO_WORD: None}
    years = [fields.get("year") for _, fields in StoredCorpus(corpus.result).documents()]
    found = Counter()
    stored = StoredCorpus(corpus.result)
    for columns in map(stored.ngrams, stored.blocks):
        for row, count, document in zip(*(each.tolist() for each in columns), strict=True):
            if year in (None, years[document]):
                found[tuple(words[token] for token in row)] += count
    return found


def test_uncensored_ngrams_give_back_the_ngrams_and_vocabulary_of_the_words(store):
    corpus, words = read(store, web1t(sentences())), list(map(words_of, sentences()))
    assert rows_of(corpus) == runs(words, range(1, 9))
    assert vocabulary_of(corpus) == ranked(words)
    assert corpus.result.tokens == sum(map(len, words))


@pytest.mark.parametrize("tokens", ["words", "letters", "whitespace"])
def test_counts_are_those_of_the_text_under_any_tokeniser(store, tokens):
    text = cs.ingest(store, map(" ".join, sentences()), name="text", tokens=tokens)
    corpus = read(store, web1t(sentences()), tokens=tokens)
    count = partial(cs.count, window=4, distance="linear", min_count=1)
    assert vocabulary_of(corpus) == vocabulary_of(text)
    assert cells(count(corpus)) == cells(count(text))


@pytest.mark.parametrize(
    ("version", "name"), [(2, "googlebooks-eng-all-2gram-20120701-a"), (3, "2-00000-of-00589")]
)
def test_years_are_documents_and_tagged_recounts_are_left_out(store, version, name):
    by_year = {1999: sentences(1), 1850: sentences(2)}
    corpus = read(store, google_books(by_year, version), name)
    words = {str(year): list(map(words_of, each)) for year, each in by_year.items()}
    assert list(StoredCorpus(corpus.result).documents()) == [
        (0, {"year": "1850"}),
        (sum(map(len, words["1850"])), {"year": "1999"}),
    ]
    counts = cs.count(corpus, window=2, min_count=1, split_by="year")
    for year, segments in words.items():
        assert rows_of(corpus, year) == runs(segments, range(1, 9))
        assert cells(counts, year) == naive_counts(segments, window=2)


def test_only_true_tags_are_tags(store):
    kept, tagged = ["a_", "a_noun", "a_nouns", "X", "NOUN"], ["a_X", "a_.", "_ROOT_", "a_b_NOUN"]
    content = "".join(f"{word}\t2000\t1\t1\n" for word in kept + tagged)
    corpus = read(store, content, format="google-books", tokens="whitespace", keep_case=True)
    assert sorted(corpus.vocabulary().word) == sorted(kept)
    assert corpus.result.skipped == {"lines of tagged n-grams": 4}


def test_unknown_words_keep_their_position_and_counts_pass_32_bits(store):
    corpus = read(store, f"a\t{2**40}\nA\t{2**33}\n<UNK>\t7\na <UNK>\t{2**32 + 1}\n<S>\t9")
    assert rows_of(corpus) == {("a",): 2**40 + 2**33, (None,): 7, ("a", None): 2**32 + 1}
    assert vocabulary_of(corpus) == [("a", 2**40 + 2**33)]


def test_pairs_pass_32_bits(store):
    counts = cs.count(read(store, f"a a\t{2**32}\nA b\t{2**40}\na B\t1\n"), window=1)
    assert cells(counts) == {("a", "a"): 2**33, ("a", "b"): 2**40 + 1, ("b", "a"): 2**40 + 1}


def test_the_papers_scaling_is_its_equation_3(store):
    corpus = read(store, "a b\t6\na b c\t6\na b c d e\t12\n")
    found = cells(cs.count(corpus, window=4, ngram_scaling="paper", min_count=1))
    # An n-gram of order o adds (5 - d) / (o - d) for each pair of its words at distance d.
    assert found["a", "b"] == found["b", "a"] == 6 * 4 / 1 + 6 * 4 / 2 + 12 * 4 / 4
    assert found["a", "c"] == 6 * 3 / 1 + 12 * 3 / 3
    assert found["a", "e"] == found["d", "e"] == 12


def test_a_hybrid_with_text_gives_each_the_same_pair_weight(store):
    text = cs.ingest(store, ["x y"] * 5000, name="text")
    corpus = read(store, f"a\t{2**40}\nb\t{2**40}\na b\t{2**40}\n")
    found = cells(cs.count([text, corpus], sample=8000, name="mix", window=1))
    # 4,000 tokens each make 2,000 pairs. Thinning has a standard deviation of about 45.
    assert found["x", "y"] == pytest.approx(2000, rel=0.1)
    assert found["a", "b"] == pytest.approx(found["x", "y"], rel=0.1)


def test_a_sample_has_its_size_though_most_words_are_rare(store):
    rng = random.Random(0)
    text = [[f"w{rng.randrange(400)}" for _ in range(20)] for _ in range(200)]
    counts = cs.count(read(store, web1t(text, range(1, 6))), sample=1000, min_count=1)
    # Three standard deviations of a binomial with n = 4,000 and p = 1/4.
    assert counts.margins.frequency.sum() == pytest.approx(1000, abs=82)


def test_without_unigrams_frequencies_are_the_largest_sum_at_any_place(store):
    assert vocabulary_of(read(store, "a b\t2\na c\t3\nc b\t4\n")) == [("b", 6), ("a", 5), ("c", 4)]
    corpus = read(store, web1t(sentences(), orders=[2]))
    assert vocabulary_of(corpus) == ranked(map(words_of, sentences()))


def test_an_order_that_stands_alone_keeps_rows_of_its_own_length(store):
    corpus = read(store, "a , b c\t1\n, a b c\t2\n<S> a b c\t3\nb </S> <S> c\t4\na b c d\t5\n")
    expected = {("a", "b", "c", None): 1, ("b", None, None, None): 4, ("a", "b", "c", "d"): 5}
    assert rows_of(corpus) == expected
    assert corpus.result.orders == [4]


@pytest.mark.parametrize("packed", [False, True])
def test_indexes_totals_and_the_second_copy_of_the_unigrams_are_skipped(store, packed):
    files = {
        "1gms/vocab.gz": gzip.compress(b"a\t2\nb\t3\n"),
        "1gms/vocab_cs.gz": gzip.compress(b"b\t3\na\t2\n"),
        "1gms/total": b"5\n",
        "2gms/2gm-0000.gz": gzip.compress(b"a b\t1"),
        "2gms/2gm.idx": b"2gm-0000.gz\ta b\n",
        "docs/readme.txt": b"Some notes.\n",
    }
    for name, content in files.items():
        Path("web", name).parent.mkdir(parents=True, exist_ok=True)
        Path("web", name).write_bytes(content)
    with tarfile.open("web.tar", "w") as archive:
        archive.add("web")
    corpus = cs.ingest(store, "web.tar", format="web1t") if packed else cs.ingest(store, "web")
    assert rows_of(corpus) == {("a",): 2, ("b",): 3, ("a", "b"): 1}
    assert corpus.result.skipped == {
        "files of indexes, totals and notes": 3,
        "files that repeat the unigrams": 1,
    }


def test_the_corpus_does_not_depend_on_pieces_chunks_or_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(ngrams, "ROWS_IN_BLOCK", 50)
    content = google_books({1900: sentences(1)[:20], 1901: sentences(1)[:30]}, 2)
    whole = read(tmp_path / "one", content, format="google-books")
    assert max(block.stop - block.start for block in StoredCorpus(whole.result).blocks) == 50
    monkeypatch.setattr(documents, "PIECE", 5000)
    monkeypatch.setattr(ngram_batches, "_VALUES_IN_CHUNK", 100)
    assert read(tmp_path / "chunks", content, format="google-books").key == whole.key
    monkeypatch.setattr(ngram_batches, "_BYTES_FOR_STRING", 10**9)
    assert read(tmp_path / "batches", content, format="google-books").key == whole.key


def test_files_as_people_save_them(store):
    clean = "café b\t2\nb\t3\n"
    saved = "\ncafe\u0301  b\t2 \r\n\t\r\nb\t3\t".encode("utf-16")
    assert read(store, saved).key == read(store, clean).key


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        *(("web1t", each) for each in ("a b", "a b 3", "a\t", "\t3", "a\t-3", "a\t1,000")),
        *(("web1t", each) for each in ("a\t" + "9" * 20, "a " * 11 + "\t1", "a\t1999\t1\t1")),
        *(("google-books", f"a\t{each}") for each in ("3", "1999\t3", "1999,3,1\t2000,4")),
    ],
)
def test_a_broken_line_is_named_or_skipped_whole(store, kind, line):
    good = "a\t2\n" if kind == "web1t" else "a\t1999\t2\t1\n"
    with pytest.raises(InputError, match=r"2gm-0000, line 2: .*--skip-bad"):
        read(store, f"{good}{line}\n{good}", format=kind)
    corpus = read(store, f"{good}{line}\n{good}", format=kind, skip_bad=True)
    assert rows_of(corpus) == {("a",): 4}
    assert corpus.result.skipped == {"broken records": 1}


@pytest.mark.parametrize("content", ["", "a_NOUN\t1999\t1\t1\n", ", .\t1999\t1\t1\n"])
def test_ngrams_without_words_are_refused(store, content):
    with pytest.raises(InputError, match="holds no"):
        read(store, content, format="google-books")


def test_counts_that_would_overflow_are_refused(store):
    with pytest.raises(InputError, match="add up to over"):
        read(store, f"a\t{10**15 - 1}\n" * 10_000)


@pytest.mark.parametrize("kind", ["web1t", "google-books"])
def test_any_damage_gives_rows_or_an_error_that_says_why(store, kind):
    rng, few = random.Random(0), sentences()[:2]
    whole = (web1t(few) if kind == "web1t" else google_books({1: few, 2: few}, 3)).encode()
    scraps = [b"", b"\t", b"\n", b"\0", b"\xc3", b" ", b",", b"_", b"0", b"<UNK>", b"x" * 300]
    for _ in range(25):
        content = bytearray(whole)
        for at in rng.sample(range(len(whole)), 4):
            content[at : at + rng.randrange(3)] = rng.choice(scraps)
        try:
            corpus = read(store, bytes(content), format=kind, skip_bad=rng.random() < 0.7)
        except InputError as error:
            outcome = "2gm-0000, line" in str(error)
        else:
            outcome = min(rows_of(corpus).values()) > 0
        assert outcome, content
