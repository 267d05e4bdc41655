"""The one way to read a small table: a task, its answers, a word list, stimuli or norms."""

from pathlib import Path
from typing import NamedTuple

from corpusstore.tables.headers import HeaderTest, split_header
from corpusstore.tables.rows import Row, read_rows


class Table(NamedTuple):
    """A file's header, if it has one, and its rows of data."""

    path: Path
    header: Row | None
    rows: list[Row]


def read_table(
    path: Path,
    width: int,
    encoding: str = "utf-8-sig",
    *,
    is_header: HeaderTest | None = None,
    may_be_header: HeaderTest | None = None,
    ignore: str = "",
    warn_of_comments: bool = False,
) -> Table:
    """Read a text file or a workbook's first sheet, without its titles, comments and empty rows.

    `width` is the fewest cells in a complete row, which tells the separator from punctuation.
    Shorter rows are returned too, for the caller to judge. With a width of 1, the file may be a
    plain list, whose entries are not split.

    `is_header` recognises names that leave no doubt, and `may_be_header` names that could be data.
    What the pattern `ignore` matches outside quotes is removed. `warn_of_comments` reports the
    lines that were left out, for tables whose rows may start with any text.
    """
    rows = read_rows(path, width, encoding, ignore, warn_of_comments)
    return Table(path, *split_header(path, rows, is_header, may_be_header))
