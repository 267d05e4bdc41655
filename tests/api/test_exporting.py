import csv
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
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


def test_gensim_reads_our_vectors_and_finds_the_same_neighbours(topics):
    loaded = KeyedVectors.load_word2vec_format(cs.export(topics, "vectors.txt"))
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
    next(store.location.folder.glob("data/*/rows-*/data/c.0")).unlink()
    with pytest.raises(DamagedError):
        cs.export(counts, path, replace=True)
    assert path.read_text() == "mine"
    assert sorted(each.name for each in Path().iterdir()) == ["cells.csv", "corpusstore.zarr"]


def test_a_wrong_suffix_and_mixed_axes_are_refused(count, topics):
    with pytest.raises(SettingError, match=r"exported as \.txt"):
        cs.export(topics, "vectors.csv")
    with pytest.raises(SelectionError, match="--split one of: 0, 1"):
        cs.export(cs.svd(cs.weight(count("a b c a c b", splits=2))).vectors(), "vectors.txt")
