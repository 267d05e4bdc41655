from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import topical_text

import corpusstore as cs
from corpusstore.errors import InputError
from corpusstore.queries import similarities
from corpusstore.queries.stimuli import read_stimuli


@pytest.fixture(scope="module")
def thirds(tmp_path_factory):
    """Vectors in three splits, of which only the last holds the words d0 to d9."""
    text = topical_text("abc", 800) + topical_text("abd", 400, seed=1)
    return cs.build(tmp_path_factory.mktemp("thirds"), text, splits=3, rank=6)


def saved(text):
    Path("list.csv").write_bytes(text.encode())
    return "list.csv"


def test_rows_order_and_columns_come_back_with_a_summary_of_the_splits(thirds):
    path = saved("id,prime,target,n\n007,A1,a2,x\n008,zebra,a1,\n007,A1,a2,x\n009,d1,d2,null\n")
    found = thirds.similarity_of_pairs(path)
    assert found.iloc[:, :4].values.tolist() == [
        ["007", "A1", "a2", "x"],
        ["008", "zebra", "a1", ""],
        ["007", "A1", "a2", "x"],
        ["009", "d1", "d2", "null"],
    ]
    each = thirds.similarity("a1", "a2")
    assert list(found.model_n) == [3, 0, 3, 1]
    assert found["mean"][0] == pytest.approx(each.similarity.mean())
    assert found.standard_deviation[0] == pytest.approx(each.similarity.std())
    assert " ".join(found.columns[4:]) == (
        "mean standard_error model_n frequency1 frequency2 standard_deviation"
    )
    assert found.standard_error[0] == pytest.approx(each.similarity.sem())
    assert list(found.standard_error.isna()) == [False, True, False, True]
    assert found.frequency1[0] == each.frequency1.sum() and np.isnan(found.frequency1[1])
    long = thirds.similarity_of_pairs(path, by_split=True)
    np.testing.assert_allclose(long.similarity[long.id == "007"][::2], each.similarity)


@pytest.mark.parametrize("from_rows", [False, True])
def test_all_pairs_of_a_list_equal_the_pairs_asked_one_by_one(thirds, from_rows):
    vectors = thirds.rows if from_rows else thirds
    table = pd.DataFrame({"word": ["b1", "a1", "zebra", "d1"], "group": [1, 2, 3, 4]})
    found = vectors.similarity_of_words(table)
    assert list(found.columns[:4]) == ["word1", "group1", "word2", "group2"]
    assert list(10 * found.group1 + found.group2) == [12, 13, 14, 23, 24, 34]
    expected = vectors.similarity_of_pairs(found[["word1", "word2"]])
    pd.testing.assert_frame_equal(found.iloc[:, 4:], expected.iloc[:, 2:])
    square = vectors.similarity_of_words(table, matrix=True)[list(table.word)].to_numpy()
    np.testing.assert_allclose(square[np.triu_indices(4, 1)], expected["mean"])


@pytest.mark.parametrize(
    ("text", "columns", "names"),
    [
        ("null nan\ncat dog", None, ["word1", "word2"]),
        ("\ufeffWord 1;Word 2;RT\r\nnull;nan;1,5\r\n;;\r\ncat;dog;2\r\n", None, None),
        ("List A,,\n\nid,cue,target\n1,null,nan\n2,cat,dog\n", None, ["id", "cue", "target"]),
        ("Study 1, list A\nword1,word2\nnull,nan\ncat,dog\n", None, ["word1", "word2"]),
        ("links\trechts\tZeit\nnull\tnan\t3\ncat\tdog\t4\n", None, ["links", "rechts", "Zeit"]),
        ("null,nan,n/a\ncat,dog,4\n", None, ["word1", "word2", "column3"]),
        ("kind,b,a\nx,nan,null\ny,dog,cat\n", "a,b", ["kind", "b", "a"]),
        ("x,null,nan\ny,cat,dog\n", "2,3", ["column1", "word1", "word2"]),
        (",w1,w2,x,x\n0,null,nan\n1,cat,dog,a,b\n", None, ["column1", "w1", "w2", "x", "x_"]),
    ],
)
def test_pairs_are_found_in_files_as_people_save_them(text, columns, names):
    stimuli = read_stimuli(saved(text), 2, columns)
    assert stimuli.words == [["null", "cat"], ["nan", "dog"]]
    assert list(stimuli.rows[0]) == (names or ["Word 1", "Word 2", "RT"])


@pytest.mark.parametrize(
    "text",
    [
        "target\nice cream\nword\n",
        "Word\ntarget\nice cream\nword\n",
        "item,word\n1,target\n2,ice cream\n3,word\n",
        "word;note\ntarget\nice cream;cold\nword\n",
        "target\t1\nice cream\t2\nword\t3\n",
    ],
)
def test_a_list_of_words_may_hold_what_looks_like_a_heading(text):
    assert read_stimuli(saved(text), 1).words == [["target", "ice cream", "word"]]


@pytest.mark.parametrize(
    ("text", "columns", "cure"),
    [
        ("related,cat,dog\nunrelated,cat,cup\n", None, "--columns 2,3"),
        ("a,b\ncat,dog\n", "a,c", "--columns"),
        ("cat\ndog\n", None, "two"),
        ("word1,word2\n", None, "holds no words"),
        ("", None, "holds no words"),
    ],
)
def test_an_ambiguous_file_is_refused(text, columns, cure):
    with pytest.raises(InputError, match=cure):
        read_stimuli(saved(text), 2, columns)


def test_a_plain_list_may_start_with_a_phrase():
    assert read_stimuli(saved("ice cream\ncat\ndog\n"), 1).words == [["ice cream", "cat", "dog"]]


def test_a_tables_index_comes_back_so_that_a_column_can_be_assigned(thirds):
    table = pd.DataFrame({"prime": ["a1", "b1"], "target": ["a2", "a2"]}, index=[1, 0])
    table["cosine"] = thirds.similarity_of_pairs(table, split=0).similarity
    assert table.cosine[1] == thirds.similarity("a1", "a2", split=0).similarity[0]
    assert list(thirds.similarity_of_pairs(table, by_split=True).index) == [1, 0] * 3
    assert list(thirds.similarity_of_words(table, columns="prime", matrix=True).index) == [1, 0]


def test_the_notice_names_words_that_only_other_splits_hold(thirds, caplog):
    thirds.similarity_of_pairs([("a1", "d1"), ("zebra", "c1")], split=[0, 1])
    assert "No vector for 'd1', 'zebra'." in caplog.text


def test_a_row_that_is_taken_for_a_comment_is_pointed_out(caplog):
    assert read_stimuli(saved("cat,dog\n# cup,mug\n"), 2).words == [["cat"], ["dog"]]
    assert "first line 2" in caplog.text


def test_a_catalog_name_serves_as_a_file(thirds):
    cs.add_to_catalog("mine", saved("a1\nb1\n"), "words")
    assert thirds.similarity_of_words("mine").equals(thirds.similarity_of_words(["a1", "b1"]))
    with pytest.raises(InputError, match="absent is no file or catalog name"):
        thirds.similarity_of_pairs("absent")


def test_too_many_pairs_are_refused_before_any_is_made(topics):
    with pytest.raises(InputError, match="--matrix"):
        topics.similarity_of_words(["a1"] * 1500)
    with pytest.raises(InputError, match="limit of 3,000"):
        topics.similarity_of_words(["a1"] * (similarities.MAX_WORDS + 1), matrix=True)
