from pathlib import Path

import pytest

from corpusstore.errors import InputError
from corpusstore.tables.headers import locate_header
from corpusstore.tables.reading import read_table


@pytest.mark.parametrize(
    ("text", "separator", "names", "lines"),
    [
        ("Notes, 2020\n\nid;text\n1;a, b, c\n", ";", ["id", "text"], 3),
        ("text\na, b\nc; d\ne\tf\n", "|", ["text"], 1),
        ('"A\ntitle"\n"text",id\n', ",", ["text", "id"], 3),
        ("book,genre\na,verse; drama\nb,prose; myth\n", ",", ["book", "genre"], 1),
        ("book;author\na;Eliot, G.\nb;Poe, E.\n", ";", ["book", "author"], 1),
        ("My books;;\nbook;year;n\na;1;2\n", ";", ["book", "year", "n"], 2),
    ],
)
def test_the_header_is_the_known_row_or_the_first_below_the_titles(text, separator, names, lines):
    found = locate_header("a.csv", text.encode(), lambda row: "text" in row)
    assert found[:3] == (separator, names, lines)


def split(text, **tests):
    Path("a.csv").write_text(text, "utf-8")
    _, header, rows = read_table(Path("a.csv"), 2, **tests)
    return header and header.line, [row.line for row in rows]


def starts_with_cue(cells, _):
    return cells[0] == "cue"


@pytest.mark.parametrize(
    ("text", "header", "data"),
    [
        ("Study,\n\ncue,target\na,b\ncue,target\nc,d\n", 3, [4, 6]),
        ("a,b\ncue,target\nc,d\n", None, [1, 2, 3]),
        ("a,b\nc,d\ncue,target,note\ne,f\n", None, [1, 2, 3, 4]),
        ("ice cream,b,1\ncue,target,none\nc,d,2\n", None, [1, 2, 3]),
        ("cue\na\ncue\n", 1, [2, 3]),
    ],
)
def test_names_that_could_be_data_are_a_header_only_below_titles(text, header, data, caplog):
    assert split(text, may_be_header=starts_with_cue) == (header, data)
    assert not caplog.text


@pytest.mark.parametrize("title", ["My list,draft", "Source,Smith et al.,2019"])
def test_a_title_as_wide_as_the_table_is_left_out_with_a_notice(title, caplog):
    assert split(f"{title}\ncue,target\na,b\n", may_be_header=starts_with_cue) == (2, [3])
    assert "line 2 of a.csv for its header" in caplog.text


def test_unmistakable_names_are_a_header_below_any_title():
    assert split("Year,2024\nx,y,z\ncue,n\na,1\n", is_header=starts_with_cue) == (3, [4])


def test_data_above_the_header_is_refused_or_in_a_large_file_pointed_out(caplog):
    text = "a,b,1\ncue,target,n\nc,d,2\n"
    with pytest.raises(InputError, match=r"line 1: .* above the header on line 2"):
        split(text, is_header=starts_with_cue)
    assert locate_header("a.csv", text.encode(), lambda cells: "cue" in cells).last_line == 2
    assert "line 2 of a.csv for its header" in caplog.text


@pytest.mark.parametrize(
    ("text", "data", "notice"),
    [
        ("cue,n\ncat,1\ndog,2.5\nTotal,3.5\n", [2, 3], "line 4 of a.csv, which is a total"),
        ("cue,n\ncat,1\ndog,2\ntotal,4\n", [2, 3, 4], None),
        ("My pairs, \n\ncat,dog\nowl,hen\n", [3, 4], "line 1 of a.csv for a title"),
        ("New York\ncat,dog\nowl,hen\n", [1, 2, 3], None),
        ("New York\n\nice cream,dog\nowl,hen\n", [1, 3, 4], None),
    ],
)
def test_a_total_or_a_title_is_left_out_only_where_it_is_plain(text, data, notice, caplog):
    assert split(text, may_be_header=starts_with_cue)[1] == data
    assert notice in caplog.text if notice else not caplog.text
