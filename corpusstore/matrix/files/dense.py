"""Tables with a word and many numbers in each row, as R, pandas and NumPy write a matrix."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from corpusstore.errors import InputError
from corpusstore.tables.frames import (
    are_row_numbers,
    as_standard_csv,
    is_quoted_header,
    numbered_columns,
)
from corpusstore.tables.headers import usual_width
from corpusstore.tables.separators import SEPARATORS
from corpusstore.tables.values import looks_missing, looks_numeric
from corpusstore.text.documents import OpenFile, check_utf8

WORDLESS = "rows without a word"
_ROWS_JUDGED = 50
# NumPy's `savetxt` makes a comment of its header. Before a number, # is a word.
_COMMENTS = re.compile(r"(?:\s*\n|# (?![-+.\d]+[ \n]).*\n)*+")


@dataclass(frozen=True)
class DenseLayout:
    """`words` is the column of the rows' words, if there is one, and `values` those of the numbers.

    `names` has a name for each column, or none without a header. The data follows `lines` lines.
    `are_counts` is whether the first rows all end in whole numbers.
    """

    separator: str
    names: list[str]
    lines: int
    width: int
    words: int | None
    values: range
    are_counts: bool

    @property
    def value_names(self) -> list[str]:
        return self.names[self.values.start : self.values.stop]

    @property
    def holds_vectors(self) -> bool:
        """Whether the columns are numbered or unnamed. Those of counts are named by contexts."""
        if self.names:
            in_order = sorted(self.value_names, key=lambda name: (len(name), name))
            starts_count = re.search(r"(?<!\d)0*[01]$", in_order[0]) is not None
            return starts_count and len(numbered_columns(in_order)) == len(in_order) > 1
        # Three columns may be a cell in each row, whose context is a numeral.
        return self.width > 3 or not self.are_counts


class DenseRow(NamedTuple):
    line: int
    word: str
    values: list[str]


def open_table(file: OpenFile) -> tuple[DenseLayout | None, Iterator[tuple[int, bytes]]]:
    """The layout of a file, if it is a table of numbers, and all its runs of lines."""
    runs = file.lines()
    # A last line without a line end comes in a run of its own.
    first = list(islice(runs, 2))
    return find_layout(b"".join(run for _, run in first)), chain(first, runs)


def find_layout(start: bytes) -> DenseLayout | None:
    """The layout of a file that has these first lines, if it is a table of numbers."""
    text = start.decode(errors="replace")
    skipped = _COMMENTS.match(text)[0]  # type: ignore[index]
    lines = text[len(skipped) :].split("\n", _ROWS_JUDGED)[:-1]
    for separator in SEPARATORS + " ":
        if layout := _layout_with(separator, lines, skipped.count("\n")):
            return layout
    return None


def _layout_with(separator: str, lines: list[str], above: int) -> DenseLayout | None:
    rows = [_split(line, separator) for line in lines]
    width = usual_width(len(row) for row in rows[1:] or rows if any(row))
    # A title fills one cell. Between spaces it could not be told from a row.
    is_title = [separator != " " and width > 2 and sum(map(bool, row)) < 2 for row in rows]
    if width < 2 or all(is_title):
        return None
    titles = is_title.index(False)
    first, below = rows[titles], [row for row in rows[titles + 1 :] if any(row)]
    is_quoted = is_quoted_header(lines[titles])
    if not width - (is_quoted or separator in "\t ") <= len(first) <= width:
        return None
    names = [""] * (width - len(first)) + [name.strip() for name in first]
    if _is_header(names, below, is_quoted):
        rows, above = below, above + titles + 1
    elif all(map(_is_value, first[1:])):
        rows, above, names = [first, *below], above + titles, []
    else:
        return None
    # Some programs end every line with a separator.
    used = width - (not any(row[-1] for row in [first, *below]))
    rows = [row[:used] for row in rows if len(row) == width]
    if not rows or not (columns := _find_columns(names, rows)):
        return None
    are_counts = all(row[-1].strip().isdecimal() for row in rows)
    return DenseLayout(separator, names, above, width, *columns, are_counts)


def _split(line: str, separator: str) -> list[str]:
    if '"' in line:
        reader = csv.reader([as_standard_csv(line, "NA")], delimiter=separator, strict=True)
        try:
            return next(reader)
        except csv.Error:  # Where nothing is quoted, a quote is a word.
            pass
    return line.split(None if separator == " " else separator)


def _is_header(names: list[str], below: list[list[str]], is_quoted: bool) -> bool:
    if not below:
        return False
    numbered = numbered_columns(names)
    # The names 0, 1, 2 are numbers, and could be a vector only among others of whole numbers.
    is_counted = (
        len(numbered) > 1
        and names[numbered.start] == "0"
        and (names[0] == "word" or (len(numbered) > 2 and "." in "".join(below[0])))
        and len(numbered) >= len(names) - 2
    )
    return (
        is_quoted
        or not names[0]
        or is_counted
        or 2 * sum(map(_is_value, names[1:])) < len(names) - 1
    )


def _is_value(cell: str) -> bool:
    return looks_numeric(cell := cell.strip()) or looks_missing(cell)


def _find_columns(names: list[str], rows: list[list[str]]) -> tuple[int | None, range] | None:
    """The column of words and those of numbers. A frame's row numbers are neither."""
    columns = list(zip(*rows, strict=True))
    # Numerals are words too, but most words are not numerals.
    texts = [i for i, each in enumerate(columns) if 2 * sum(map(_is_value, each)) <= len(each)]
    is_indexed = bool(names) and not names[0]
    start = int(is_indexed and 0 not in texts)
    if not texts:
        first = columns[0]
        is_count = are_row_numbers(first) and list(map(int, first)) in (
            list(range(len(first))),
            list(range(1, len(first) + 1)),
        )
        is_named = bool(names) and numbered_columns(names).start == 1 < len(columns)
        if is_named and not (is_indexed and is_count):
            return 0, range(1, len(columns))
        return (None, range(start, len(columns))) if start < len(columns) else None
    if texts == [start] and start + 1 < len(columns):
        return start, range(start + 1, len(columns))
    if texts == [len(columns) - 1] and names and start < texts[0]:
        return texts[0], range(start, texts[0])
    return None


def read_rows(
    file: OpenFile, runs: Iterator[tuple[int, bytes]], layout: DenseLayout
) -> Iterator[list[DenseRow]]:
    """The rows of each run of lines. A row's word is empty if the table has no words."""
    for first, run in runs:
        check_utf8(file.label, run)
        rows = []
        for number, line in enumerate(run.decode().split("\n"), first):
            if number <= layout.lines or not line.strip(layout.separator + " \t"):
                continue
            if len(cells := _split(line, layout.separator)) != layout.width:
                problem = f"it has {len(cells)} fields, and the first row has {layout.width}"
                file.report_broken(f"line {number}", problem)
            elif layout.words is not None and not cells[layout.words].strip():
                file.skip(WORDLESS)
            else:
                word = "" if layout.words is None else cells[layout.words].strip(" ")
                rows.append(DenseRow(number, word, cells[layout.values.start : layout.values.stop]))
        if rows:
            yield rows


def no_table_error(label: str) -> InputError:
    return InputError(
        f"{label} is not a table with one column of words and the others of numbers; "
        "leave out any other columns."
    )
