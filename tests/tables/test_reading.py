from datetime import datetime
from pathlib import Path

import pytest
from openpyxl import Workbook

import corpusstore as cs
from corpusstore.errors import InputError
from corpusstore.tables import workbooks
from corpusstore.tables.reading import read_table


def workbook(path, *rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.create_sheet().append(["unread"])
    book.save(path)
    return Path(path)


def test_a_sheet_gives_its_cells_as_text(tmp_path, caplog):
    day = datetime.fromisoformat("2020-03-01")
    rows = ["# note"], [], ["ice cream, too", True, 1.0, 0.25], ["#tag", None, 'a\n"b"', day]
    found = read_table(workbook(tmp_path / "a.XLSX", *rows), 2).rows
    assert [(row.line, row.cells) for row in found] == [
        (3, ["ice cream, too", "TRUE", "1", "0.25"]),
        (4, ["#tag", "", 'a "b"', "2020-03-01"]),
    ]
    assert "only the first sheet" in caplog.text


def test_a_quoted_cell_may_hold_line_breaks_but_a_stray_quote_takes_no_rows(tmp_path):
    (path := tmp_path / "a.csv").write_text('a,b,"one\n\n""two"", three"\nc,d,e\n')
    assert [row[:2] for row in read_table(path, 2).rows] == [
        (1, ["a", "b", 'one "two", three']),
        (4, ["c", "d", "e"]),
    ]
    path.write_text('a,b,1\nc,d,"2\n"e",f,3\n')
    with pytest.raises(InputError, match="line 2: a quote is left open"):
        read_table(path, 2)


def test_metadata_may_come_from_a_sheet(store):
    Path("a.txt").write_text("a")
    table = workbook("books.xlsx", ["My books"], [], ["file", "year", "note"], ["a.txt", 1851])
    assert list(cs.ingest(store, "a.txt", metadata=table).documents().year) == ["1851"]


@pytest.mark.parametrize(("name", "cause"), [("a.xlsx", "damaged"), ("a.ods", "as .xlsx or CSV")])
def test_a_workbook_that_cannot_be_read_says_why(tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"PK\3\4\0")
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / name, 1)


def test_a_sheet_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_CELLS", 5)
    with pytest.raises(InputError, match="limit of 5 cells"):
        read_table(workbook(tmp_path / "a.xlsx", ["a"], [1, 2, 3], [4]), 1)


def test_comments_are_noted_where_they_could_be_rows(tmp_path, caplog):
    (path := tmp_path / "a.csv").write_text("a,b\n# of legs,four\n#note\n")
    assert [row.cells for row in read_table(path, 2).rows] == [["a", "b"]]
    assert not caplog.text
    read_table(path, 2, warn_of_comments=True)
    assert "left out as comments: 2, first line 2" in caplog.text


@pytest.mark.parametrize("text", ["sep=;\na\nb c\n", "```csv\na\nb c\n```\n", "a,\nb c,\n"])
def test_what_other_programs_add_around_one_column_is_left_out(tmp_path, text):
    (path := tmp_path / "a.csv").write_text(text, "utf-8")
    assert [row.cells for row in read_table(path, 1).rows] == [["a"], ["b c"]]


def test_a_broken_row_of_metadata_is_not_said_to_be_skippable(store):
    Path("a.txt").write_text("a", "utf-8")
    Path("books.csv").write_text("file,year\na.txt,1851,x\n", "utf-8")
    with pytest.raises(InputError, match=r"line 2: .* or a line end\.$"):
        cs.ingest(store, "a.txt", metadata="books.csv", skip_bad=True)
