import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from reference import cells

import corpusstore as cs
from corpusstore.errors import DamagedError, SelectionError, SettingError, StoreError


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("measure", ["count", "ppmi"])
def test_csv_holds_every_cell_of_every_split_exactly(count, measure):
    matrix = cs.weight(count("a b é a c / é b b a", window=2, splits=2), measure)
    header, *rows = rows_of(cs.export(matrix, "cells.csv"))
    assert header == ["split", "target", "context", "value"]
    expected = [
        (split, *cell, str(value)) for split in "01" for cell, value in cells(matrix, split).items()
    ]
    assert list(map(tuple, rows)) == expected


def test_awkward_words_stay_text_in_a_spreadsheet(store):
    counts = cs.count(
        cs.ingest(store, ['=1+1 "a,b"'], tokens="whitespace"), side="right", min_count=1
    )
    assert rows_of(cs.export(counts, "cells.csv"))[1:] == [["all", "'=1+1", '"a,b"', "1"]]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npz", "mtx"])
@pytest.mark.parametrize("distance", ["flat", "harmonic"])
def test_counts_come_back_from_every_format(store, suffix, distance):
    words = ["=1", "'=1", "'s", "-", '"a,b"', "null", "007", "é", "new york", "007", "=1"]
    corpus = cs.ingest(store, [words, words[::-2]])
    counts = cs.count(corpus, window=3, distance=distance, min_count=1, splits=2)
    split = None if suffix in ("csv", "parquet") else "1"
    back = cs.import_file(store, cs.export(counts, f"back.{suffix}", split=split))
    for label in split or "01":
        assert cells(back, "all" if split else label) == cells(counts, label)


@pytest.mark.parametrize("measure", ["count", "ppmi"])
def test_scipy_and_pandas_read_our_matrices_exactly(count, measure):
    matrix = cs.weight(count("a b é a c / é b b a", window=2, side="separate"), measure)
    expected, labels = matrix.to_scipy().toarray(), [matrix.targets, matrix.context_labels]
    assert (scipy.sparse.load_npz(cs.export(matrix, "m.npz")).toarray() == expected).all()
    with np.load("m.npz") as arrays:
        assert [arrays[name].tolist() for name in ("targets", "contexts")] == labels
    assert (scipy.io.mmread(cs.export(matrix, "m.mtx"), spmatrix=False).toarray() == expected).all()
    assert [
        Path(f"m.{axis}.txt").read_text("utf-8").split() for axis in ("rows", "columns")
    ] == labels
    for table in pd.read_parquet(cs.export(matrix, "m.parquet")), matrix.to_pandas():
        assert list(table.columns) == ["split", "target", "context", "value"]
        assert {(row[2], row[3]): row[4] for row in table.itertuples()} == cells(matrix)


def test_a_matrix_is_not_written_if_its_labels_would_overwrite_a_file(count):
    Path("m.rows.txt").write_text("mine")
    with pytest.raises(StoreError, match=r"m\.rows\.txt exists"):
        cs.export(count("a b"), "m.mtx")
    assert not Path("m.mtx").exists()


def test_spaces_in_words_and_missing_words_leave_the_header_right(store):
    zeros = "".join(f"z{i} 0 0\n" for i in range(10))
    Path("in.txt").write_text(f"a_b 1 2\na b 3 0.1\n{zeros}")
    text = cs.export(cs.import_file(store, "in.txt"), "out.txt").read_text("utf-8")
    assert text == "2 2\na_b 1.0 2.0\na_b_ 3.0 0.1\n"


def test_weighted_rows_convert_like_other_vectors(count):
    table = cs.weight(count("a b a c"), "count").vectors().to_pandas()
    assert table.T.to_dict("list") == {"a": [0, 2, 1], "b": [2, 0, 0], "c": [1, 0, 0]}


@pytest.mark.parametrize("suffix", ["txt", "bin", "vec", "glove", None])
def test_gensim_reads_our_vectors_and_finds_the_same_neighbours(gensim, topics, suffix):
    loaded = topics.to_gensim()
    if suffix:
        path, exact = cs.export(topics, f"vectors.{suffix}"), loaded.vectors
        if suffix == "glove":  # gensim's `no_header` leaves a file open.
            path.write_bytes(b"%d %d\n" % exact.shape + path.read_bytes())
        loaded = gensim.models.KeyedVectors.load_word2vec_format(path, binary=suffix == "bin")
        assert (loaded.vectors == exact).all()
    assert loaded.index_to_key == topics.targets
    words, cosines = zip(*loaded.most_similar("b2"), strict=True)
    ours = topics.neighbours("b2")
    assert list(words) == list(ours.neighbour)
    np.testing.assert_allclose(cosines, ours.similarity, atol=1e-6)


def test_an_existing_file_survives_unless_it_is_replaced_whole(count, store):
    counts, path = count("a b"), Path("cells.csv")
    path.write_text("mine")
    with pytest.raises(StoreError, match="--replace"):
        cs.export(counts, path)
    next(store.location.folder.glob("*/counts-*/data/c.0")).unlink()
    with pytest.raises(DamagedError):
        cs.export(counts, path, replace=True)
    assert path.read_text() == "mine"
    assert sorted(each.name for each in Path().iterdir()) == ["cells.csv", "corpusstore.zarr"]


def test_a_wrong_suffix_and_mixed_axes_are_refused(count, topics):
    with pytest.raises(SettingError, match=r"exported as \.txt"):
        cs.export(topics, "vectors.csv")
    with pytest.raises(SelectionError, match="--split one of: 0, 1"):
        cs.export(cs.svd(cs.weight(count("a b c a c b", splits=2))).vectors(), "vectors.txt")


def test_aligned_vectors_are_turned_back_onto_the_reference(store, ask):
    Path("one.txt").write_text("a 1 0\nb 0 2\nc 3 4\n")
    Path("turned.txt").write_text("c -4 3\nb -2 0\na 0 1\nd 5 0\n")
    ask("import one.txt"), ask("import turned.txt")
    ask("export vectors back.glove --corpus turned --align-to one")
    np.testing.assert_allclose(
        np.loadtxt("back.glove", usecols=(1, 2)), [[3, 4], [0, 2], [1, 0], [0, -5]], atol=1e-6
    )
