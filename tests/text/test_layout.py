import pytest

from corpusstore.text.layout import header_in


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
    assert header_in(text.encode(), lambda row: "text" in row)[:3] == (separator, names, lines)
