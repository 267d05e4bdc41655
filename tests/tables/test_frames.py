"""Tables, vectors and matrices, spelled as R 4, readr, pandas and NumPy write them."""

import pickle
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import cells, metadata, segments_of, written

import corpusstore as cs
from corpusstore.errors import InputError, SettingError
from corpusstore.queries.stimuli import read_stimuli
from corpusstore.tasks.wordlists import read_word_list
from corpusstore.text import documents

VECTORS = {"cat": [0.5, 0.25, -1.0], "dog": [0.75, -0.5, 0.125], "null": [-0.25, 1.0, 0.5]}
MATRIX = np.array(list(VECTORS.values()))
FRAME = pd.DataFrame(MATRIX, index=list(VECTORS))
R_ROWS = '"cat" 0.5 0.25 -1\n"dog" 0.75 -0.5 0.125\n"null" -0.25 1 0.5\n'
R_CORPUS = '"text" "year"\n"1" "one \\"two\\"" 1900\n"2" NA 1901\n"3" "5\\" NA\nthree" NA\n'


def rows(vectors):
    return {word: row.tolist() for word, row in vectors.to_pandas().iterrows()}


CORPORA = {
    "write.table": R_CORPUS,
    "write.table with tabs": '"text"\t"year"\n"1"\t"one \\"two\\""\t1900\n"2"\tNA\t1901\n'
    '"3"\t"5\\" NA\nthree"\tNA\n',
    "saved again": '"text","year",\n"1","one two",1900,\n"2",NA,1901,\n"3","5 NA\nthree",NA,\n',
    "write.csv": '"","text","year"\n"1","one ""two""",1900\n"2",NA,1901\n"3","5"" NA\nthree",NA\n',
    "readr": 'text,year\n"one ""two""",1900\nNA,1901\n"5"" NA\nthree",NA\n',
    "pandas": ',text,year\n0,"one ""two""",1900.0\n1,,1901.0\n2,"5"" NA\nthree",\n',
}


@pytest.mark.parametrize("writer", CORPORA)
def test_every_writer_gives_the_same_corpus(store, writer):
    corpus = cs.ingest(store, written("a.csv", CORPORA[writer]))
    assert segments_of(corpus) == [["one", "two"], ["5", "na"], ["three"]]
    assert metadata(corpus) == [{"year": "1900"}, {}]


def test_escaped_quotes_are_read_wherever_pieces_end(store, monkeypatch):
    monkeypatch.setattr(documents, "PIECE", 100)
    text = "".join(f'"{i}"\t"a \\"b\\"\n\\"c\\""\t"d"\n' for i in range(40))
    corpus = cs.ingest(store, written("a.tsv", '"text"\t"who"\n' + text))
    assert segments_of(corpus) == [["a", "b"], ["c"]] * 40


def test_na_stays_where_it_is_quoted_or_a_code_among_others(store):
    corpus = cs.ingest(store, written("a.csv", 'text,land,n\n"NA",NA,2.0\nb,DE,NA\n'))
    assert segments_of(corpus) == [["na"], ["b"]]
    assert metadata(corpus) == [{"land": "NA", "n": "2.0"}, {"land": "DE"}]


@pytest.mark.parametrize(
    "table",
    [
        '"year"\n"a.txt" 1900\n"b.txt" NA\n',
        '"year"\t"who"\n"a.txt"\t1900\tNA\n"b.txt"\tNA\tNA\n',
        "year\twho\na.txt\t1900\tNA\nb.txt\tNA\tNA\n",
        ",year\na.txt,1900.0\nb.txt,\n",
        '"file" "year"\n"1" "a.txt" 1900\n"2" "b.txt" NA\n',
    ],
)
def test_metadata_may_name_the_files_in_its_row_names(store, table):
    texts = written("a.txt", "a"), written("b.txt", "b")
    corpus = cs.ingest(store, *texts, name="both", metadata=written("table", table))
    assert metadata(corpus) == [{"file": "a.txt", "year": "1900"}, {"file": "b.txt"}]


@pytest.mark.parametrize(
    "table",
    [
        '"word1" "word2" "sim"\n"1" "cat" "dog" 1.5\n"2" "dog" "NA" 2\n',
        "word1\tword2\tsim\n1\tcat\tdog\t1.5\n2\tdog\tNA\t2\n",
        '"";"V1";"V2";"V3"\n"1";"cat";"dog";1,5\n"2";"dog";"NA";2\n',
        "X1,X2,X3\ncat,dog,1.5\ndog,NA,2\n",
        ",0,1,2\n0,cat,dog,1.5\n1,dog,NA,2.0\n",
        "#id;word1;word2;score;\n0;cat;dog;1.5;\n1;dog;NA;2;\n",
    ],
)
def test_every_writer_gives_the_same_task(table):
    task = cs.load_task(written("pairs.txt", table))
    assert [[task.words[i] for i in pair] for pair in task.items] == [["cat", "dog"], ["dog", "NA"]]
    assert list(task.truth) == [1.5, 2]


@pytest.mark.parametrize(
    "table",
    [
        '"x"\n"1" "cat"\n"2" "dog"\n',
        '"x"\n"cat"\n"dog"\n',
        '"","noun"\n"4","cat"\n"2","dog"\n',
        "word\n1\tcat\n2\tdog\n",
        ",0\n0,cat\n1,dog\n",
        "0\ncat\ndog\n",
    ],
)
def test_every_writer_gives_the_same_list(table):
    assert read_word_list(Path(written("words.txt", table))) == ["cat", "dog"]
    assert read_stimuli("words.txt", 1).words == [["cat", "dog"]]


def test_an_empty_frame_is_no_list_of_the_word_word():
    with pytest.raises(InputError, match="only the header"):
        read_word_list(Path(written("words.csv", "word\n")))
    assert read_word_list(Path(written("words.csv", "word\nword\n"))) == ["word"]


def test_stimuli_keep_their_columns_and_lose_what_is_missing():
    table = '"word" "conc"\n"1" "5\\"" NA\n"2" NA 2\n"3" "NA" 3\n'
    stimuli = read_stimuli(written("stimuli.txt", table), 1)
    assert stimuli.words == [['5"', "", "NA"]]
    assert [row["conc"] for row in stimuli.rows] == ["", "2", "3"]


WITH_WORDS = {
    "table.txt": '"V1" "V2" "V3"\n' + R_ROWS,
    "no header.txt": R_ROWS,
    "write.csv": '"","V1","V2","V3"\n' + R_ROWS.replace(" ", ","),
    "write2.csv": '"";"V1";"V2";"V3"\n' + R_ROWS.replace(" ", ";").replace(".", ","),
    "pandas.csv": FRAME.to_csv(),
    "spreadsheet.csv": "My vectors,,,,\r\n,,,,\r\nword, V2, V1, V3,\r\n"
    + FRAME.assign(end="").to_csv(header=False).rstrip(),
    "pandas.txt": FRAME.to_csv(sep=" "),
    "no header.csv": FRAME.to_csv(header=False),
    "numbered.tsv": FRAME.rename_axis("token").reset_index().to_csv(sep="\t"),
    "word last.csv": FRAME.add_prefix("dim").assign(word=list(VECTORS)).to_csv(index=False),
    "wide.parquet": FRAME.to_parquet(),
    "lists.parquet": pd.DataFrame({"word": list(VECTORS), "vector": list(MATRIX)}).to_parquet(),
}


@pytest.mark.parametrize("name", WITH_WORDS)
def test_every_writer_gives_the_same_vectors(store, name):
    assert rows(cs.import_file(store, written(name, WITH_WORDS[name]))) == VECTORS


@pytest.mark.parametrize("dims", [300, 2000])
@pytest.mark.parametrize("header", [True, False])
def test_lines_may_be_longer_than_the_opening_that_shows_the_format(store, dims, header):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3, dims)).astype("f4"), list("abc"))
    frame.to_csv("v.txt", sep=" ", header=header)
    assert (cs.import_file(store, "v.txt").to_pandas().to_numpy() == frame.to_numpy()).all()


WITHOUT_WORDS = {
    "v.npy": lambda name: np.save(name, MATRIX),
    "by column.npy": lambda name: np.save(name, np.asfortranarray(MATRIX, ">f4")),
    "v.npz": lambda name: np.savez_compressed(name, MATRIX),
    "v.txt": lambda name: np.savetxt(name, MATRIX),
    "v.csv": lambda name: np.savetxt(name, MATRIX, delimiter=",", header="My vectors"),
    "numbered.csv": lambda name: pd.DataFrame(MATRIX).to_csv(name),
}


@pytest.mark.parametrize("name", WITHOUT_WORDS)
def test_vectors_without_words_ask_for_them(store, name):
    WITHOUT_WORDS[name](name)
    with pytest.raises(SettingError, match="holds no labels; give --rows"):
        cs.import_file(store, name)
    with pytest.raises(InputError, match="has 3 vectors, but there are 2 words"):
        cs.import_file(store, name, rows=written("words.txt", "cat\ndog\n"))
    assert rows(cs.import_file(store, name, rows=written("w.txt", "cat\ndog\nnull\n"))) == VECTORS


def test_words_may_come_from_an_array_or_a_frame_but_not_from_a_pickle(store):
    np.savez("both.npz", vectors=MATRIX, words=list(VECTORS))
    assert rows(cs.import_file(store, "both.npz")) == VECTORS
    np.save("v.npy", MATRIX)
    np.save("words.npy", list(VECTORS))
    pd.Series(list(VECTORS)).to_csv("pandas.csv")
    written("r.txt", '"x"\n"1" "cat"\n"2" "dog"\n"3" "null"\n')
    for words in "words.npy", "pandas.csv", "r.txt":
        assert rows(cs.import_file(store, "v.npy", rows=words)) == VECTORS
    with pytest.raises(InputError, match="is a pickle"):
        cs.import_file(store, "v.npy", rows=written("vocab.pkl", pickle.dumps(list(VECTORS), 0)))


def test_a_damaged_array_or_row_is_named(store):
    words = written("words.txt", "cat\ndog\nnull\n")
    np.save("v.npy", MATRIX)
    with pytest.raises(InputError, match="cut short"):
        cs.import_file(store, written("v.npy", Path("v.npy").read_bytes()[:-1]), rows=words)
    np.save("v.npy", MATRIX.astype(object))
    with pytest.raises(InputError, match="not a matrix of numbers"):
        cs.import_file(store, "v.npy", rows=words)
    table = written("v.csv", FRAME.to_csv() + "owl,1,NA,2\n")
    with pytest.raises(InputError, match="line 5: a value is not a finite number"):
        cs.import_file(store, table)
    assert rows(cs.import_file(store, table, skip_bad=True)) == VECTORS


def test_a_broken_row_does_not_give_its_word_to_the_next(store):
    table = written("v.txt", "1.0 0.0\n1.0 nan\n0.0 1.0\n")
    with pytest.raises(InputError, match="line 2: a value is not a finite number"):
        cs.import_file(store, table, rows=written("words.txt", "cat\ndog\n"), skip_bad=True)


def test_a_word_that_word2vec_cut_loses_only_its_last_character(store):
    words = ["猫".encode(), ("語" * 33).encode()[:98], "犬".encode()]
    body = b"".join(word + b" " + struct.pack("<2f", 1, i) + b"\n" for i, word in enumerate(words))
    vectors = cs.import_file(store, written("v.bin", b"3 2\n" + body))
    assert rows(vectors) == {"猫": [1, 0], "語" * 32: [1, 1], "犬": [1, 2]}


def test_a_row_whose_word_is_a_space_is_left_out(store, caplog):
    vectors = cs.import_file(store, written("v.txt", "3 2\ncat 1 0\n  3 4\nfish 0 1\n"))
    assert rows(vectors) == {"cat": [1, 0], "fish": [0, 1]}
    assert "1 (rows without a word)" in caplog.text


@pytest.mark.parametrize(
    "table",
    [
        '"Var1" "Var2" "Freq"\n"1" "a" "x" 1\n"2" "b" "x" 3\n"3" "a" "\\"" 2\n"4" "b" "\\"" 0\n',
        ',level_0,level_1,0\n0,a,x,1.0\n1,a,"""",2.0\n2,b,x,3.0\n',
        '"x"\t"\\""\n"a"\t1\t2\n"b"\t3\t0\n',
        '"","x",""""\n"a",1,2\n"b",3,NA\n',
        'word;x;""""\na;1,0;2,0\nb;3,0;\n',
    ],
)
def test_every_writer_gives_the_same_counts(store, table):
    counts = cs.import_file(store, written("c.csv", table))
    assert cells(counts) == {("a", "x"): 1, ("a", '"'): 2, ("b", "x"): 3}


def test_the_margins_of_a_cross_table_are_not_counted(store):
    table = pd.crosstab(pd.Series(list("aab")), pd.Series(list("xyx")), margins=True).to_csv()
    for content in table, ",x,y\na,1,1\nb,1,0\nAll,2,1":
        with pytest.raises(InputError, match="'All' adds up the others"):
            cs.import_file(store, written("c.csv", content))
