"""Splits a line into cells, and finds out which separator a table uses."""

import csv
from collections.abc import Sequence

from corpusstore.tables.values import looks_numeric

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
    return without_padding([cell.strip() for cell in cells])


def without_padding(cells: list[str]) -> list[str]:
    """Drop the empty cells at the end, with which spreadsheets give every row the same width."""
    while cells and not cells[-1]:
        cells.pop()
    return cells


def choose_separator(lines: Sequence[str], width: int) -> str:
    """The separator of a table whose complete rows have at least `width` cells."""
    if width == 1:
        return _list_separator(lines)
    # Spaces come last, since they also pad cells and join words.
    separator = likely_separators(lines, width, SEPARATORS + " ")[0]
    if not any(separator in line for line in lines):
        # A table of one column may show its separator only at the end of every line.
        ends = {line.rstrip()[-1] for line in lines}
        if ends in ({","}, {";"}):
            return ends.pop()
    return separator


def _list_separator(lines: Sequence[str]) -> str:
    """A space or a comma in only a few lines belongs to an entry, such as "ice cream"."""
    for separator in SEPARATORS + " ":
        if 2 * sum(separator in line.strip() for line in lines) > len(lines):
            return separator
    # A header may name further columns, which most rows leave empty.
    separator = likely_separators(lines, 2)[0]
    names = (split_cells(lines[0], separator) or []) if lines else []
    return separator if len(names) > 1 and not any(map(looks_numeric, names)) else "\t"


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
