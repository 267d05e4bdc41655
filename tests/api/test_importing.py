import gzip
import pickle
import struct
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from reference import cells, topical_text, written

import corpusstore as cs
from corpusstore.errors import InputError, SettingError, StoreError
from corpusstore.matrix.files import numbered, tables
from corpusstore.text import documents

PAIR = {"naïve": [3.0, 4.0], "null": [-0.5, 0.25]}
BINARY = [word.encode() + b" " + struct.pack("<2f", *row) for word, row in PAIR.items()]
TEXT = "naïve 3 4\nnull -0.5 2.5e-1\n"
TABLE = {("a", "x"): 1, ("a", "null"): 2, ("b", "x"): 3}


def rows(vectors):
    values = vectors.parts()[0].vectors(np.arange(len(vectors.targets)))
    return dict(zip(vectors.targets, values.tolist(), strict=True))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", TEXT),
        ("w.txt", "2 2\n" + TEXT.rstrip()),
        ("w.vec", "2 2\n" + TEXT.replace("\n", " \n")),
        ("text.bin", "2 2\n" + TEXT),
        ("windows.txt", "\ufeff2 2\r\n" + TEXT.replace("\n", "\r\n\r\n").replace(" ", "\t")),
        ("wide.txt", ("2 2\n" + TEXT).encode("utf-16")),
        ("w.txt.gz", gzip.compress(TEXT.encode(), mtime=0)),
        ("tight.bin", b"2 2\n" + b"".join(BINARY)),
        ("lines", b"2 2\n" + b"\n".join(BINARY) + b"\n"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_every_layout_of_vectors_gives_the_same(store, name, content):
    assert rows(cs.import_file(store, written(name, content))) == PAIR


@pytest.mark.parametrize("binary", [False, True])
def test_gensims_files_are_read_exactly_across_pieces(gensim, store, monkeypatch, binary):
    for module in "text.documents", "vectors.reading":
        monkeypatch.setattr(f"corpusstore.{module}.PIECE", 101)
    monkeypatch.setattr("corpusstore.storage.kinds.factors.VALUES_IN_CHUNK", 700)
    theirs, random = gensim.models.KeyedVectors(7), np.random.default_rng(0)
    values = random.normal(size=(300, 7)) * 10.0 ** random.integers(-8, 8, (300, 7))
    theirs.add_vectors([f"w{i}é" for i in range(300)], values.astype(np.float32))
    theirs.save_word2vec_format("theirs", binary=binary)
    ours = cs.import_file(store, "theirs")
    assert rows(ours) == dict(zip(theirs.index_to_key, theirs.vectors.tolist(), strict=True))


def test_vectors_fill_the_same_chunks_however_their_file_is_cut_into_pieces(store, monkeypatch):
    monkeypatch.setattr("corpusstore.storage.kinds.factors.VALUES_IN_CHUNK", 70)
    expected = {f"w{i}": [i, -i, 0.5] for i in range(100)}
    lines = [" ".join([word, *map(str, row)]) for word, row in expected.items()]
    whole = cs.import_file(store, written("whole.txt", "\n".join(lines)))
    monkeypatch.setattr(documents, "PIECE", 101)
    cut = cs.import_file("other", written("cut.txt", "\n".join(lines[:50] + lines)))
    assert cut.key == whole.key
    assert len(cut.result.u.grid) == 5
    assert rows(cut) == expected
    assert not list(Path("other").glob(".corpusstore-scratch-*"))


def test_imported_vectors_are_queried_by_name_whatever_the_power(store):
    cs.import_file(store, written("v.txt", "a 1 0\nB 3 4\nb 0 1\nzero 0 0\n"), name="mine")
    found = store.find_vectors("mine", power=1).neighbours("A")
    assert dict(zip(found.neighbour, found.similarity, strict=True)) == pytest.approx(
        {"B": 0.6, "b": 0}
    )


def test_a_word_may_hold_spaces_and_keeps_its_first_vector(store, caplog):
    found = cs.import_file(store, written("v.txt", "a 1 2\n. . . 3 4\na 5 6\n7 8 9\n"))
    assert rows(found) == {"a": [1, 2], ". . .": [3, 4], "7": [8, 9]}
    assert "first vector: 1, such as 'a'" in caplog.text


def test_loose_accents_are_composed_unless_that_would_lose_a_word(store):
    found = cs.import_file(store, written("v.txt", "e\u0301 1 0\no\u0301 3 4\n\xf3 0 1\n"))
    assert found.targets == ["\xe9", "o\u0301", "\xf3"]
    assert found.similarity("\xe9", "o\u0301").similarity[0] == pytest.approx(0.6)


def test_an_archive_is_read_in_place_if_it_holds_one_file(store):
    with zipfile.ZipFile("v.zip", "w") as archive:
        archive.writestr("../../escape.txt", TEXT)
    assert rows(cs.import_file(store, "v.zip")) == PAIR
    assert not Path("../../escape.txt").exists()
    with zipfile.ZipFile("v.zip", "a") as archive:
        archive.writestr("other.txt", TEXT)
    with pytest.raises(InputError, match="several files"):
        cs.import_file(store, "v.zip", name="two")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", "3 2\n" + TEXT, "has 2 words, and its first line says 3"),
        ("v.txt", TEXT + "c 1\n", "line 3: it is not a word and 2 numbers"),
        ("v.txt", TEXT + "c 1 2 3\n", "line 3: it has more than 2"),
        ("v.txt", "2 2\na 1 2\nb nan 1\n", "line 3: 'nan' is not a finite"),
        ("v.txt", "a 1,5 2\n", "line 1: '1,5' is not a finite"),
        ("v.txt", "just some words\n", "line 1: expected a word and its numbers"),
        ("v.txt", "a\tx\t1\nb\tx\t2\n", "line 1: .* for counts give --format csv"),
        ("v.txt", "a 1 1\nb 1 -1e25\n", "vector of 'b' holds a value that .* is beyond"),
        ("v.bin", b"1 2\na " + struct.pack("<2f", 1, np.nan), "'a' holds a value that is not fin"),
        ("v.txt", "", "holds no vectors"),
        ("v.txt", "1 99999999\n", "at most 1,000,000"),
        ("v.txt", TEXT.encode("cp1252"), "--encoding"),
        ("v.bin", b"2 2\n" + b"".join(BINARY)[:-1], "cut short or damaged after 1 words"),
        ("v.bin", struct.pack("<2i", 793712314, 12), "fastText model"),
        ("v.kv", pickle.dumps({"a": 1}), "not a vector file"),
        ("c.csv", "target,context,value\na,b,-1\n", "value -1.0, which is no count"),
        ("c.csv", "target,context,value\na,b,many\n", "'many' is not a plain number"),
        ("c.csv", "target;context;value\na;b;1.234\na;c;2,5\n", "'1.234' may be thousands"),
        ("c.csv", "target,context,value\na,b,1\nc,2\n", "'c,2' does not have 3 fields"),
        ("c.csv", "target,context,value\nTotal,,1\n", "without a context"),
        ("c.csv", "x,y,z\na,b,c\n", "under the columns target, context and value"),
        ("c.csv", "target,context,value\n", "holds no counts"),
        ("c.parquet", "PAR1", "not Parquet"),
        ("c.npz", "PK", "cut short, damaged"),
        ("c.mtx", "%%MatrixMarket", "holds no labels; give --rows"),
    ],
    ids=lambda value: "",
)
def test_a_bad_file_is_named_and_nothing_is_stored(store, name, content, message):
    with pytest.raises(cs.CorpusstoreError, match=message):
        cs.import_file(store, written(name, content))
    assert not list(store.location.folder.glob("*/*/*"))


def test_broken_lines_are_passed_over_when_asked(store, caplog):
    path = written("v.txt", b"4 2\nbad 1\n\xff 1 2\n" + TEXT.encode())
    assert rows(cs.import_file(store, path, skip_bad=True)) == PAIR
    assert "Passed over: 2" in caplog.text


def test_a_name_moves_to_other_content_only_when_asked(store):
    first = cs.import_file(store, written("v.txt", TEXT))
    assert cs.import_file(store, written("v.txt", TEXT.replace("\n", "\r\n"))).key == first.key
    with pytest.raises(StoreError, match="--replace"):
        cs.import_file(store, written("v.txt", "a 1 2\n"))
    cs.import_file(store, "v.txt", replace=True)
    assert store.find_vectors("v").targets == ["a"]


def test_a_matlab_matrix_takes_its_words_from_a_list(store):
    scipy.io.savemat("x.mat", {"X": np.array(list(PAIR.values()))})
    assert (
        rows(cs.import_file(store, "x.mat", rows=written("words.txt", "naïve\r\nnull\r\n"))) == PAIR
    )
    with pytest.raises(InputError, match="a row for each of 1 words"):
        cs.import_file(store, "x.mat", rows=written("words.txt", "one"))


@pytest.mark.parametrize(
    "content",
    [
        "target,context,value\nb,x,3\na,null,2\na,x,1",
        "\ufeffMy counts;;\r\n;;\r\nCount;Word1;Word2\r\n1,0;a;x\r\n2;a;null\r\n;;\r\n3;b;x\r\n",
        "a\tx\t1\na\tnull\t2\nb\tx\t1\nb\tx\t2\na\tx\t0\n",
        '"","item1","item2","n"\n"1","a","x",1\n"2","a","null",2\n"3","b","x",3e0\n',
    ],
    ids=["ours", "spreadsheet", "bare", "r"],
)
def test_tables_as_people_save_them_give_the_same_counts(store, content):
    counts = cs.import_file(store, written("c.csv", content))
    assert cells(counts) == TABLE
    assert (counts.context_labels, counts.to_scipy().dtype) == (["x", "null"], np.int64)


def test_a_quote_is_a_word_in_tsv_without_quoting(store):
    counts = cs.import_file(store, written("c.tsv", '"\tx\t1\n"\ty\t2\na\t"\t3\n'))
    assert cells(counts) == {('"', "x"): 1, ('"', "y"): 2, ("a", '"'): 3}


def test_a_quoted_field_may_span_lines_wherever_reading_is_cut(store, monkeypatch):
    monkeypatch.setattr(documents, "PIECE", 8)
    monkeypatch.setattr(tables, "CELLS_IN_BATCH", 4)
    content = "target,context,value,note\n" + 'a,x,1,"one\ntwo\nthree"\n' * 20
    assert cells(cs.import_file(store, written("c.csv", content))) == {("a", "x"): 20}


def test_a_frame_saved_as_parquet_keeps_large_counts_exact(store):
    table = {"target": ["a", "b"], "context": ["x", "x"], "count": [2**53 + 1, 1]}
    pd.DataFrame(table).to_parquet("c.parquet")
    assert cells(cs.import_file(store, "c.parquet")) == {("a", "x"): 2**53 + 1, ("b", "x"): 1}


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "mtx", "symmetric"])
def test_scipys_files_are_sorted_into_blocks(store, monkeypatch, layout):
    monkeypatch.setattr(numbered, "CELLS_IN_BATCH", 50)
    monkeypatch.setattr("corpusstore.matrix.counts.BLOCK_CELLS", 100)
    dense = np.random.default_rng(0).poisson(0.5, (30, 30))
    matrix = scipy.sparse.coo_array(dense := dense + dense.T if layout == "symmetric" else dense)
    if layout in ("mtx", "symmetric"):
        scipy.io.mmwrite(path := "m.mtx", matrix, symmetry=layout.replace("mtx", "general"))
    else:
        scipy.sparse.save_npz(path := "m.npz", matrix.asformat(layout))
    labels = written("labels.txt", "\n".join(map(str, range(30))))
    counts = cs.import_file(store, path, rows=labels, columns=labels)
    assert cells(counts) == {(str(i), str(j)): n for (i, j), n in np.ndenumerate(dense) if n}
    assert len(counts.parts()[0].blocks) > 2
    with pytest.raises(InputError, match="is 30 × 30, but has 30 row labels and 1 column"):
        cs.import_file(store, path, rows=labels, columns=written("one.txt", "x"))


@pytest.mark.parametrize("field", ["unsigned-integer", "double"])
def test_matrix_market_has_other_names_for_numbers(store, field):
    path = written("m.mtx", f"%%MatrixMarket matrix coordinate {field} general\n1 1 1\n1 1 7\n")
    labels = written("labels.txt", "a")
    assert cells(cs.import_file(store, path, rows=labels, columns=labels)) == {("a", "a"): 7}


def test_gloves_header_does_not_count_its_last_row(store):
    vectors = cs.import_file(store, written("v.txt", "2 2\n" + TEXT + "<unk> 1 0\n"))
    assert rows(vectors) == PAIR | {"<unk>": [1, 0]}


def test_pickled_labels_are_never_loaded(store):
    np.savez("m.npz", targets=np.array(["a"], object))
    with pytest.raises(InputError, match="plain numbers and strings"):
        cs.import_file(store, "m.npz")


def test_labels_are_refused_for_a_format_that_has_its_own(store):
    with pytest.raises(SettingError, match="leave out --rows"):
        cs.import_file(store, written("v.txt", TEXT), rows="words.txt")


def test_imported_counts_are_weighted_and_factorised(store):
    counts = cs.import_file(store, written("c.csv", "a,x,1\na,y,2\nb,x,3\n"))
    weights = cs.weight(counts, "ppmi")
    assert cells(weights) == pytest.approx({("a", "y"): np.log(2), ("b", "x"): np.log(1.5)})
    values = cs.svd(weights, rank=2).singular_values().singular_value
    assert list(values) == pytest.approx([np.log(2), np.log(1.5)])
    assert store.find_vectors("c").similarity("a", "b").similarity[0] == pytest.approx(0, abs=1e-6)
    assert list(weights.contexts("a").context) == ["y"]


def test_the_commands_carry_counts_to_the_same_vectors_as_matrix_margins(store, ask):
    cs.count(cs.ingest(store, topical_text(), name="own"), contexts=12)
    ask("export counts c.parquet")
    assert ask("import c.parquet --name theirs")[0]["format"] == "parquet"
    ask("svd own --contexts 12 --margins matrix --rank 3")
    ask("svd theirs --rank 3")
    ask("export vectors v.bin --corpus theirs")
    ask("import v.bin")
    own, *others = (ask(f"similarity a0 b1 --corpus {name}") for name in ("own", "theirs", "v"))
    for (other,) in others:
        assert other["similarity"] == pytest.approx(own[0]["similarity"], abs=1e-4)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".npz", ".mtx"])
def test_separate_sides_stay_together_and_are_dropped_together(store, count, suffix):
    counts = count("a b a b a c a / b c / d b", side="separate")
    imported = cs.import_file(store, cs.export(counts, f"sides{suffix}"))
    assert imported.context_labels == [f"{w}:{side}" for w in "abcd" for side in ("left", "right")]
    left = cs.weight(imported, "count", drop_contexts=2).to_pandas()
    assert set(left.context) == {"c:left", "c:right", "d:left"}


def test_log_dice_is_refused_without_frequencies(store, count):
    imported = cs.import_file(store, cs.export(count("a b c"), "cells.csv"))
    with pytest.raises(SettingError, match="needs word frequencies"):
        cs.weight(imported, "log-dice").contexts("a")
