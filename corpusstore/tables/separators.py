"""Splits a line into cells, and finds out which separator a table uses."""

import csv
from collections.abc import Sequence

# In order of preference: commas also mark decimals, and any of these may be punctuation.
SEPARATORS = "\t;,|"
_LINES_SAMPLED = 1000


def split_cells(line: str, separator: str) -> list[str] | None:
    """The trimmed cells of one line, up to the last that is filled; None if a quote stays open."""
    if separator == " ":
        line = " ".join(line.split())
    try:
        cells = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # A cell is over the csv module's limit, so this is not the separator.
        return [line[:60]]
    if cells and cells[-1].endswith("\n"):
        return None
    return without_empty_end([cell.strip() for cell in cells])


def without_empty_end(cells: list[str]) -> list[str]:
    """The cells up to the last that is filled. Spreadsheets pad every row to the same width."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def likely_separators(lines: Sequence[str], width: int, among: str = SEPARATORS) -> list[str]:
    """The separators that split many lines into at least `width` cells, in order of preference."""
    sample = lines[:_LINES_SAMPLED]
    complete = {
        separator: sum(len(split_cells(line, separator) or ()) >= width for line in sample)
        for separator in among
    }
    if width > 2 and not any(complete.values()):
        # The table is too narrow, but the error about that should show the right cells.
        return likely_separators(lines, width - 1, among)
    # The highest count must not simply win, since spaces split titles and padded rows too.
    return [each for each in among if 2 * complete[each] >= max(complete.values())]
