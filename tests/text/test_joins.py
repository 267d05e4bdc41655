from pathlib import Path

import pytest

import corpusstore as cs
from corpusstore.errors import InputError


@pytest.fixture
def joined(store):
    for name in ("old/Émile.txt", "old/b.txt", "new/b.txt"):
        Path("books", name).parent.mkdir(parents=True, exist_ok=True)
        Path("books", name).write_text("a")

    def joined(table):
        Path("books/books.csv").write_text(table, "utf-8")
        return cs.ingest(store, "books", metadata=Path("books/books.csv"), replace=True)

    return joined


@pytest.mark.parametrize(
    "table",
    [
        "file,year\nnew/b.txt,1\nold/b.txt,02\nÉmile.txt,3\n",
        "\ufeffMy books;\r\n\r\nyear;Book\r\n1;new\\b\r\n;\r\n02;old\\B\r\n3;e\u0301mile\r\n",
        "year\tpath\n1\tbooks/new/b.txt\n02\t./old/b.txt\n3\t/home/books/old/Émile.txt\n",
    ],
)
def test_rows_find_their_files_however_they_name_them(joined, table):
    corpus = joined(table)
    assert list(corpus.documents().year) == ["1", "02", "3"]
    assert list(corpus.documents().path) == ["new/b.txt", "old/b.txt", "old/Émile.txt"]
    assert (corpus.info()["files_without_row"], corpus.info()["rows_without_file"]) == (0, 0)


def test_what_does_not_match_is_reported(joined):
    info = joined("file,year\nold/b.txt,1\nÉmile.txt,2\nother/b.txt,3\nz.txt,4\n").info()
    assert (info["files_without_row"], info["rows_without_file"]) == (1, 2)
    assert info["unmatched"] == ["new/b.txt", "other/b.txt", "z.txt"]


def test_a_changed_table_is_read_again(joined):
    years = [joined(f"file,year\nÉmile,{year}").documents().year[2] for year in (1, 22)]
    assert years == ["1", "22"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("file,year\nz.txt,1\n", "No column .* names any input, such as 'new/b.txt'"),
        ("file,year\nÉmile.txt,1\némile.txt,2\n", "two different rows"),
        ("file,year\nb.txt,1\n", "'b.txt' could be new/b.txt or old/b.txt"),
        ("file,year\n", "no rows"),
    ],
)
def test_a_table_that_cannot_be_joined_is_explained(joined, table, message):
    with pytest.raises(InputError, match=message):
        joined(table)


def test_two_columns_that_name_the_files_differently_are_refused(store):
    for name in ("1.txt", "2.txt"):
        Path(name).write_text("a")
    Path("books.csv").write_text("rank,id\n2,1\n1,2\n")
    with pytest.raises(InputError, match="'rank' and 'id' could both name the files"):
        cs.ingest(store, "*.txt", metadata="books.csv")
    Path("books.csv").write_text("id,source\n1,1.txt\n2,2.txt\n")
    assert list(cs.ingest(store, "*.txt", metadata="books.csv").documents().id) == ["1", "2"]


def test_a_table_in_another_format_is_to_be_saved_as_csv(store):
    Path("a.txt").write_text("a")
    Path("books.parquet").write_bytes(b"PK\3\4\0")
    with pytest.raises(InputError, match="reads CSV, TSV and XLSX; save"):
        cs.ingest(store, "a.txt", metadata="books.parquet")
