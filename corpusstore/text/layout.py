"""How a table lies in its text: which separator parts its cells, and which row is its header."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

# In order of trust: commas also mark decimals, and any of them may be punctuation.
SEPARATORS = "\t;,|"
_HEAD, _TOP_ROWS, _TOP_LINES = 1 << 16, 50, 1000


class Header(NamedTuple):
    """`lines` counts up to its end, and `rows_above` the rows of titles."""

    separator: str
    names: list[str]
    lines: int
    rows_above: int


def cells_in(line: str, separator: str) -> list[str] | None:
    """The trimmed cells of one line, up to the last that is filled; None if a quote stays open."""
    if separator == " ":
        line = " ".join(line.split())
    try:
        cells = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # A cell over the csv module's limit: not a table by this separator.
        return [line[:60]]
    if cells and cells[-1].endswith("\n"):
        return None
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def separators_in(lines: Sequence[str], width: int, among: str = SEPARATORS) -> list[str]:
    """Those that part many lines into `width` cells or more, most trusted first."""
    complete = {
        separator: sum(len(cells_in(line, separator) or ()) >= width for line in lines[:_TOP_LINES])
        for separator in among
    }
    if width > 2 and not any(complete.values()):
        return separators_in(lines, width - 1, among)  # So that an error shows the right cells.
    # Not simply the best: spaces split a title as well as every padded row.
    return [each for each in among if 2 * complete[each] >= max(complete.values())]


def header_in(run: bytes, is_header: Callable[[list[str]], object], is_tsv: bool = False) -> Header:
    """The first row whose names `is_header` knows, or else the first that is no title."""
    start = run[:_HEAD].decode(errors="replace")
    tops = {separator: _top_rows(start, separator) for separator in SEPARATORS}
    found = [row for rows in tops.values() for row in rows if is_header(row.names)] or [
        _below_titles(tops[separator]) for separator in separators_in(start.split("\n"), 2)
    ]

    def rank(row: Header) -> tuple[int, ...]:
        # A single name fits every separator, and then the text should hold few of that.
        strays = (start.count(row.separator), (row.separator == "\t") != is_tsv)
        return row.lines, *(strays if len(row.names) == 1 else (-1,))

    return min(found, key=rank)


def _top_rows(start: str, separator: str) -> list[Header]:
    reader = csv.reader(io.StringIO(start), delimiter=separator, skipinitialspace=True)
    rows = (([cell.strip() for cell in row], reader.line_num) for row in reader)
    filled = islice(((row, end) for row, end in rows if any(row)), _TOP_ROWS)
    found = [Header(separator, row, end, above) for above, (row, end) in enumerate(filled)]
    return found or [Header(separator, [], 0, 0)]


def _below_titles(rows: list[Header]) -> Header:
    """A title has fewer cells than the table, or a spreadsheet has padded it with empty ones."""
    widths = Counter(len(row.names) for row in rows)
    width = max(widths, key=lambda each: (widths[each], each))
    fullest = max(sum(map(bool, row.names[1:])) for row in rows if len(row.names) == width)
    return next(row for row in rows if sum(map(bool, row.names[1:])) >= min(fullest, 2))
