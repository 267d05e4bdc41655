"""Stop lists, stems, lemmas, included words, subsampling and the cut-off."""

import random
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from reference import cells, naive_counts, ranked, topical_text

import corpusstore as cs
from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.count import counting, plan
from corpusstore.matrix.count.occurrences import Finder
from corpusstore.matrix.count.sources import Scope
from corpusstore.matrix.counts import StoredMatrix
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.origins import as_counted
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import CountSettings, ListLabel, Resources, SvdSettings
from corpusstore.storage.manifests import find_all
from corpusstore.svd.factorise import factorise
from corpusstore.text import assembly, forms
from corpusstore.text.corpus import StoredCorpus

S = "a d a c e a d f e b a c e d"


@pytest.mark.parametrize("seed", range(4))
def test_windows_close_over_deleted_words_across_chunks(count, monkeypatch, seed):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 16)
    monkeypatch.setattr(plan, "CHUNK_TOKENS", 32)
    rng = random.Random(seed)
    lines = [rng.choices("abcXY", [1, 1, 1, 9 * seed, 1], k=rng.randint(1, 90)) for _ in range(5)]
    settings = {"window": 3, "side": "separate", "distance": "linear"}
    counts = count(" / ".join(map(" ".join, lines)), delete=["X", "Y"], **settings)
    left = [[word for word in line if word not in "XY"] for line in lines]
    assert cells(counts) == naive_counts(left, **settings)
    assert counts.targets == [word for word, _ in ranked(left)]


@pytest.mark.parametrize("side", ["both", "separate"])
def test_stopped_contexts_leave_the_other_weights_alone(count, side):
    counts = count(S, side=side)
    whole = cells(cs.weight(counts, "pmi"))
    for settings, gone in (({"drop_contexts": 2}, "ad"), ({"stop_contexts": ["C", "f"]}, "cf")):
        expected = {cell: value for cell, value in whole.items() if cell[1][0] not in gone}
        assert cells(cs.weight(counts, "pmi", **settings)) == expected


def test_the_cutoff_keeps_the_fewest_high_counts_that_hold_the_share(count):
    counts = count(" / ".join(["a b"] * 90 + ["a c"] * 9 + ["b c"]))
    for share, pairs in ((0.9, {"ab"}), (0.99, {"ab", "ac"}), (0.991, {"ab", "ac", "bc"})):
        kept = cells(cs.weight(counts, "count", cutoff=share))
        assert {"".join(sorted(cell)) for cell in kept} == pairs
    # Row a then sums to 99, column b to 90, and the matrix to 198.
    ratios = cells(cs.weight(counts, "ratio", cutoff=0.99, margins="matrix"))
    assert ratios["a", "b"] == pytest.approx(90 * 198 / (99 * 90))


def test_stems_are_counted_and_queries_are_stemmed_too(count):
    counts = count("ponies connected / pony s connecting / connection", stem="porter")
    assert counts.targets == ["connect", "poni", "s"]
    assert cells(counts)["poni", "connect"] == 1
    assert counts.contexts("Connections", n=1).word.tolist() == ["connect"]
    assert count("Häuser Haus", stem="german").targets == ["haus"]


def test_lemmas_come_from_a_dictionary_in_the_corpus_s_case(count):
    counts = count("mice were in Paris / a mouse is zzyzx", lemmatise="en")
    assert counts.targets == ["be", "mouse", "a", "in", "paris", "zzyzx"]
    assert cells(counts)["mouse", "be"] == 2


@pytest.mark.parametrize("wrong", [{"stem": "klingon"}, {"lemmatise": "xx"}, {"delete": ["zz"]}])
def test_an_unknown_language_or_a_list_that_fits_nothing_is_refused(count, wrong):
    with pytest.raises(SettingError, match=f"--{next(iter(wrong))}"):
        count(S, **wrong)


@pytest.mark.parametrize("contexts", [2, 4, 6])
def test_included_words_get_the_rows_that_they_have_in_the_whole_matrix(count, contexts):
    whole = count(S, contexts=contexts)
    some = count(S, targets=1, contexts=contexts, include=["f", "e", "absent"])
    assert some.targets == ["a", "e", "f"]
    assert some.margins.frequency.values.tolist() == [[4, 3, 1]]
    weights = cells(cs.weight(whole, smoothing=0.5))
    expected = {cell: value for cell, value in weights.items() if cell[0] in "aef"}
    assert cells(cs.weight(some, smoothing=0.5)) == pytest.approx(expected)


def test_an_included_word_has_a_vector_however_rare(store):
    text = [*topical_text(lines=300), "a1 a2 rare a3 a4"]
    vectors = cs.build(store, text, include=["rare"], rank=4)
    assert vectors.neighbours("rare", n=1).neighbour[0].startswith("a")


def test_subsampling_thins_common_words_by_the_root_of_their_frequency(store):
    text = " ".join(f"the the the w{i % 500}" for i in range(10_000))
    corpus = cs.ingest(store, [text])
    counts = cs.count(corpus, subsample=0.03, window=1)
    frequency = counts.margins.frequency.values[0]
    assert frequency[0] == pytest.approx(30_000 * np.sqrt(0.03 / 0.75), rel=0.03)
    assert (frequency[1:] == 20).all()
    assert counts.to_scipy().sum() == 2 * (frequency.sum() - 1)


def test_lists_are_known_by_their_content(store):
    corpus = cs.ingest(store, [S], name="s")
    Path("one.txt").write_text("a\nb\n")
    Path("two.csv").write_text("b,a")
    plain, stopped = (cs.count(corpus, min_count=1, delete=each) for each in (None, "one.txt"))
    assert cs.count(corpus, min_count=1, delete="two.csv").key == stopped.key
    assert store.find_counts(delete=["b", "a"]).key == stopped.key
    assert store.find_counts(delete=stopped.settings["delete"]).key == stopped.key
    assert store.find_counts(delete="none").key == plain.key
    with pytest.raises(SelectionError, match=r"\[--delete none\] or \[--delete \W?one@\w+\W?\]"):
        store.find_counts()


@pytest.mark.parametrize("name", ["delete", "include"])
def test_pooling_a_single_split_keeps_its_lists(store, name):
    corpus = cs.ingest(store, [{"text": "the a b a b the rare", "by": "x"}], name="a")
    settings = {"window": 1, "min_count": 2, name: ["the" if name == "delete" else "rare"]}
    pooled = cs.count(corpus, split_by="by", **settings).pool()
    assert pooled.targets == (["a", "b"] if name == "delete" else ["a", "b", "the", "rare"])


def test_a_value_that_looks_like_a_lists_label_is_no_list(store):
    texts = {"novel": "a b", "poem": "c d"}
    documents = [{"text": texts[it], "genre": it, "rev": "r@3f9a61c07b2e"} for it in texts]
    corpus = cs.ingest(store, documents, name="a")
    for genre, text in texts.items():
        counts = cs.count(corpus, where=f"genre={genre};rev=r@3f9a61c07b2e", min_count=1)
        assert counts.targets == text.split()


@pytest.mark.parametrize("label", ["stop@3f9a61c07b2e", ListLabel("stop", "3f9a61c07b2e")])
def test_no_stage_passes_over_a_list_whose_words_it_lacks(store, count, label):
    counts, location = count("a b c a"), store.location
    corpora = [StoredCorpus(store.corpus(counts.name).result)]
    whole, stopped = (
        StoredMatrix(counts.result, WeightSettings(stop_contexts=each)) for each in ("none", label)
    )
    for stage in (
        lambda: counting.count(corpora, CountSettings(delete=label), location, Resources()),
        lambda: counting.count(corpora, CountSettings(include=label), location, Resources()),
        lambda: factorise(stopped, SvdSettings(), location, Resources()),
        lambda: factorise(whole, SvdSettings(keep=label), location, Resources()),
    ):
        with pytest.raises(SettingError, match="are not at hand"):
            stage()


@pytest.mark.parametrize("keep_case", [False, True])
def test_german_nouns_are_not_taken_for_verbs(store, keep_case):
    text = "Haus Häuser Hause Krieg Kriege Herz hat habe würde wird ging"
    corpus = cs.ingest(store, [text], name="a", keep_case=keep_case)
    counts = cs.count(corpus, lemmatise="de", min_count=1)
    frequencies = counts.parts()[0].frequencies.tolist()
    found = dict(zip(map(str.lower, counts.targets), frequencies, strict=True))
    assert found == {"haus": 3, "krieg": 2, "haben": 2, "werden": 2, "herz": 1, "gehen": 1}
    assert counts.labels.find(["Haus", "Häuser"]).tolist() == [0, 0]


def test_words_are_stemmed_as_the_counts_did_after_an_upgrade(store, monkeypatch):
    corpus = cs.ingest(
        store, ["walked walks running runs runs secrets"] * 2 + ["secreted"], name="a"
    )
    counts = cs.count(corpus, stem="porter", min_count=1)
    cs.publish(store, "public.zarr", cs.svd(cs.weight(counts), rank=2))
    assert counts.result.facts["forms"] == f"PyStemmer {version('PyStemmer')}"
    monkeypatch.setattr(forms, "_stems", lambda _: lambda words: [word[:2] for word in words])
    (published,) = find_all(cs.open_store("public.zarr").location)
    for labels in counts.labels, Labels(published):
        assert labels.as_targets(["Walked", "runs", "secreted"]) == ["walk", "run", "secret"]
    assert "secreted" not in str([each[:].tolist() for each in published.variables.values()])
    (corpora, settings), form = as_counted(counts.result), counts.labels.form
    finder = Finder(Scope.unranked(corpora, settings, form), settings, form)
    assert finder.number("secrets") is not None


@pytest.mark.parametrize("settings", [{}, {"splits": 3}, {"sample": 900}, {"delete": ["the"]}])
def test_subsampled_splits_know_how_many_tokens_remain(count, settings):
    counts = count(" / ".join(topical_text(lines=200)), subsample=0.005, **settings)
    remaining = [part.frequencies.sum() for part in counts.parts()]
    few = count(" / ".join(topical_text(lines=200)), subsample=0.005, targets=5, **settings)
    for each in counts, few:
        assert [part.tokens for part in each.parts()] == remaining
    assert sum(remaining) < 0.6 * counts.result.facts["tokens"]


@pytest.mark.parametrize("asked", [1, 8, 9, 30])
def test_a_text_is_scanned_alike_for_few_words_and_for_many(store, asked):
    tokens = [f"w{i * i % 61}" for i in range(3000)]
    cs.ingest(store, [" ".join(tokens)])
    words = list(dict.fromkeys(tokens))[:asked]
    expected = [half.count(word) for half in (tokens[:1500], tokens[1500:]) for word in words]
    assert cs.frequency(store, words, splits=2).frequency.tolist() == expected
