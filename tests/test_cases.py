"""Small inputs that other tools got wrong. Each comment names the public report."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from reference import cells, naive_counts, topical_text

import corpusstore as cs
from corpusstore.compute.run import Run
from corpusstore.matrix.count import partials
from corpusstore.matrix.count.partials import Piece, add_pieces
from corpusstore.matrix.rows import SparseRows
from corpusstore.settings import Resources
from corpusstore.text import assembly

S = "a d a c e a d f e b a c e d"


def test_a_word_next_to_itself_adds_two(count):  # quanteda 600
    found = cells(count(S, window=2))
    assert (found["a", "a"], found["a", "e"], sum(found.values())) == (2, 4, 50)


def test_distance_weights_apply_on_the_diagonal(count):  # text2vec 313
    assert cells(count(S, window=3, distance="harmonic"))["a", "a"] == pytest.approx(5 / 3)


def test_a_one_sided_window_keeps_direction(count):  # quanteda 2458
    assert cells(count("a b / a b / b a", side="right")) == {("a", "b"): 2, ("b", "a"): 1}


def test_no_window_crosses_documents(count):  # GloVe 20
    assert set(cells(count("a b / c d"))) == {("a", "b"), ("b", "a"), ("c", "d"), ("d", "c")}


def test_the_last_token_needs_no_newline(store):  # GloVe 28
    Path("text").write_bytes(b"a b")
    assert cells(cs.count(cs.ingest(store, "text"), min_count=1))["a", "b"] == 1


def test_a_rare_word_keeps_its_place(count):  # glove-python 12
    counts = count("a x b / a / b", min_count=2)
    assert (counts.targets, cells(counts)) == (["a", "b"], {})


def test_a_long_line_is_counted_to_its_end(count):  # gensim 2880
    found = cells(count("a b " * 10_001 + "x y"))
    assert (found["a", "b"], found["x", "y"]) == (20_001, 1)


def test_seventy_thousand_words_do_not_collide(count):  # quanteda 1076
    words = [f"w{i}" for i in np.random.default_rng(0).permutation(140_000) % 70_000]
    assert cells(count(" ".join(words), contexts="all")) == naive_counts([words])


def test_a_count_beyond_float32_is_exact(store):  # cellxgene-census 714
    counts = cs.count(cs.ingest(store, ["a b " * 8_388_609]), window=1)
    assert cells(counts)["a", "b"] == 16_777_217
    assert store.counts().sel(target="a", context="b").item() == 16_777_217


def test_a_count_beyond_32_bits_is_exact(count):
    length, window = 5000, 1000
    expected = 2 * sum((length - d) * (window + 1 - d) for d in range(1, window + 1))
    assert expected > 2**32
    assert cells(count("a " * length, window=window, distance="linear")) == {("a", "a"): expected}


def test_partial_counts_add_up_beyond_32_bits():
    rows = SparseRows(0, np.array([0, 1]), np.zeros(1, np.uint32), np.array([2**32 - 1], np.uint32))
    with Run(Resources(quiet=True)) as run:
        total = add_pieces(Piece.put(rows, 1, run.scratch) * 3, 0, 1, 1, np.int64)
    assert partials.narrowed(total.values, np.int32).tolist() == [3 * (2**32 - 1)]


def test_offsets_stay_right_beyond_2_to_the_31_cells(count, monkeypatch):  # anndata 453
    # Stored offsets are 64-bit, and those of a block that has been read start from 0.
    monkeypatch.setattr("corpusstore.matrix.counts.BLOCK_CELLS", 50)
    (part,) = count(" / ".join(topical_text())).parts()
    offsets = [part.counts(block).indptr for block in part.blocks]
    assert len(offsets) > 10
    assert all(each.dtype == np.int64 and each[0] == 0 and each[-1] < 200 for each in offsets)
    far = 2**31 + 5
    cells_of = np.broadcast_to(np.int32(7), far + 3)
    last = SparseRows(0, np.array([0, far, far + 3]), cells_of, cells_of).between(1, 2)
    assert (last.indptr.tolist(), last.values.tolist()) == ([0, 3], [7, 7, 7])


def test_counts_are_identical_under_two_budgets(monkeypatch):  # GloVe 215
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 1000)
    text = topical_text()
    small = cs.count(cs.ingest("small", text), memory="400MB", workers=1)
    large = cs.count(cs.ingest("large", text), memory="16GB", workers=4)
    assert cells(small) == cells(large) == naive_counts([line.split() for line in text], 4)


_FEW_FILES = """
import resource
import corpusstore as cs
from corpusstore.compute.scratch import Scratch
from corpusstore.matrix.count import plan
from corpusstore.text import assembly

resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
assembly.TOKENS_IN_BLOCK = plan.CHUNK_TOKENS = 10
Scratch.allow = lambda *_: None
print(cs.count(cs.ingest("store", ["a b " * 1500]), window=1).to_scipy()[0, 1])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no setrlimit, to limit open files")
def test_hundreds_of_partial_results_need_few_open_files():  # GloVe 155
    done = subprocess.run([sys.executable, "-c", _FEW_FILES], capture_output=True, text=True)
    assert done.stdout.strip() == "2999", done.stderr


def test_dropping_contexts_leaves_the_other_cells_unchanged(count):  # quanteda 1262
    whole, cut = (cells(cs.weight(count(S, contexts=n), "pmi", smoothing=0.75)) for n in ("all", 2))
    assert len(cut) < len(whole)
    assert cut == pytest.approx({cell: whole[cell] for cell in whole if cell[1] in "ad"})


def test_log_likelihood_copes_with_empty_cells(count):  # quanteda 2149
    weights = cs.weight(count(" / ".join(["a b", "c d"] * 10), side="right"), "log-likelihood")
    assert cells(weights)["a", "b"] == pytest.approx(27.726, abs=1e-3)


def test_singular_values_descend(topics):  # SciPy 12627
    assert topics.factors.singular_values().singular_value.is_monotonic_decreasing


def test_unicode_labels_return_unchanged(count, store):  # xarray 9037
    count("naïveté 東京 naïveté")
    cube = store.counts()
    assert list(cube.target.values) == ["naïveté", "東京"]
    assert cube.sel(target="naïveté", context="東京").item() == 2


def test_words_that_look_like_values_stay_words(store):  # pandas 24681
    words = ["null", "nan", "n/a", "true", "1e5", "007"]
    spelling = {f"a{i}": word for i, word in enumerate(words)}
    text = [" ".join(spelling.get(word, word) for word in line.split()) for line in topical_text()]
    vectors = cs.build(store, text, tokens="whitespace", rank=4)
    assert set(words) < set(store.counts().target.values)
    assert set(words[1:]) < set(vectors.neighbours("null").neighbour)
    Path("task.csv").write_text("".join(f"{word},b0,{i}\n" for i, word in enumerate(words)))
    assert cs.evaluate(vectors, "task.csv").coverage.item() == 1


def test_a_token_with_a_space_is_exported_as_one_word(store, gensim):  # gensim 2795
    spelling = {"a0": "New York", "a1": "new_york"}
    text = [[spelling.get(word, word) for word in line.split()] for line in topical_text()]
    vectors = cs.build(store, text, rank=4)
    loaded = gensim.models.KeyedVectors.load_word2vec_format(cs.export(vectors, "vectors.txt"))
    assert len(set(loaded.index_to_key)) == 43
    ours = vectors.similarity("new york", "b0").similarity[0]
    assert loaded.similarity("new_york_", "b0") == pytest.approx(ours, abs=1e-6)


def test_coverage_stands_beside_the_score(topics):  # GloVe 108
    Path("task.txt").write_text("a0 a1 9\na0 b1 1\nb0 b1 8\nc0 d1 2\nemu a0 5\nyak gnu 5\n")
    scores = cs.evaluate(topics, "task.txt").squeeze()
    assert (scores.coverage.item(), scores.covered.item()) == (pytest.approx(2 / 3), 4)
    assert scores.score.item() >= 0.6


def test_a_word_that_a_split_lacks_is_missing_there(store):  # histwords 12
    text = topical_text("abc", 600) + topical_text("abd", 600)
    found = cs.build(store, text, splits=2, rank=4).similarity("a0", "d0")
    assert list(found.similarity.isna()) == [True, False]
    assert found.frequency2[0] == 0
    assert store.vectors().sel(split="0", target="d0").isnull().all()
