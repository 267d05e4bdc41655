"""Finds a table's header, by one rule for every kind of table.

The header is the first row near the top that the caller recognises. Rows above it are titles.
Names such as "word1, word2" leave no doubt, and are found below any title. Names such as
"question, answer" could be data, so they count only if every row above looks like a title.
"""

import csv
import io
import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from corpusstore.tables.frames import are_row_numbers, is_quoted_header, lacks_index_name
from corpusstore.tables.rows import Row, line_error
from corpusstore.tables.separators import SEPARATORS, likely_separators
from corpusstore.tables.values import looks_missing, looks_numeric

ROWS_SEARCHED = 50
_BYTES_SEARCHED = 1 << 16
_INDEX_NAME = re.compile(r"|id|index|n|no|nr|row|pair(id)?|unnamed\d+")
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum:?|all")
_log = logging.getLogger("corpusstore")

# It is given a row's cells and the rows below, and returns something true for a header.
HeaderTest = Callable[[list[str], Sequence[Row]], object]


class HeaderLocation(NamedTuple):
    """The header of a large file. It ends on line `last_line`, below `title_rows` other rows.

    `codes` lists the columns in which a bare NA is a value, and not R's mark of a missing one.
    """

    separator: str
    names: list[str]
    last_line: int
    title_rows: int
    codes: tuple[int, ...] = ()


def split_header(
    path: Path, rows: list[Row], is_header: HeaderTest | None, may_be_header: HeaderTest | None
) -> tuple[Row | None, list[Row]]:
    """The header, if there is one, and the rows of data."""
    position, is_doubtful = _find_header(rows, is_header, may_be_header)
    if position is None:
        if rows and heads_row_numbers(rows[0].cells, rows[1:]):
            return None, [row._replace(cells=row.cells[1:]) for row in rows if row.cells[1:]]
        return None, _without_total(path, _without_title(path, rows))
    header, data = rows[position], rows[position + 1 :]
    if is_doubtful:
        if stray := _first_data_row(rows[:position], data):
            problem = f"this looks like data, but lies above the header on line {header.line}"
            raise line_error(path, stray.line, problem, "move it below, or delete it")
        _warn_of_title(path, header)
    # Files that were joined repeat their header. In a single column, a repeat may be a word.
    if len(header.cells) > 1:
        data = [row for row in data if row.cells != header.cells]
    return header, _without_total(path, data)


def _without_title(path: Path, rows: list[Row]) -> list[Row]:
    """Without a header, a title shows only as a capitalised phrase set apart from single words."""
    if len(rows) < 3:
        return rows
    first, *rest = rows
    is_phrase = first.filled == 1 and " " in first.cell(0) and first.cell(0)[0].isupper()
    is_apart = rest[0].line > first.line + 1 and rest[-1].line - rest[0].line == len(rest) - 1
    if not (is_phrase and is_apart) or any(" " in row.cell(0) for row in rest):
        return rows
    _log.warning("Taking line %d of %s for a title.", first.line, path)
    return rest


def _without_total(path: Path, rows: list[Row]) -> list[Row]:
    """A list may hold the word "total", so its row is left out only if it does add up a column."""
    if len(rows) < 3 or not any(map(_TOTAL.fullmatch, rows[-1].cells)):
        return rows
    *above, last = rows
    for column in _numeric_columns(last):
        with suppress(ValueError):
            *parts, total = (float(row.cell(column).replace(",", ".") or 0) for row in rows)
            if total and math.isclose(sum(parts), total, rel_tol=1e-3) and total not in parts:
                _log.warning("Leaving out line %d of %s, which is a total.", last.line, path)
                return above
    return rows


def locate_header(
    label: str, start: bytes, is_header: Callable[[list[str]], object], is_tsv: bool = False
) -> HeaderLocation:
    """The separator and header of a file that is too large to read whole, from its `start`.

    If `is_header` recognises no row, the header is taken to be the first row below the titles.
    """
    text = start[:_BYTES_SEARCHED].decode(errors="replace")
    first_line = text.partition("\n")[0]
    separators = SEPARATORS
    if is_quoted := is_quoted_header(first_line):
        text = re.sub(r'\\"(?!"[^\t,;| \n])', "'", text)  # Escaped quotes would shift the cells.
        # Only R's `write.table` separates by spaces, and it does so by default.
        if '" "' in first_line or re.match(r'.*\n"[^"]*" ("|NA\n|[-\d.]+\n)', text):
            separators = " "
    top_rows = {separator: _top_rows(text, separator) for separator in separators}
    positions, doubtful = {}, set()
    for separator, rows in top_rows.items():
        position, is_doubtful = _find_header(rows, lambda cells, _: is_header(cells))
        if position is not None:
            positions[separator] = position
        if is_doubtful:
            doubtful.add(separator)
    if not positions:
        likely = likely_separators(text.split("\n"), 2, separators)
        positions = {
            separator: 0
            if _is_short_header(top_rows[separator], is_quoted)
            else _count_titles(top_rows[separator])
            for separator in likely
        }

    def preference(separator: str) -> tuple[int, ...]:
        row = top_rows[separator][positions[separator]]
        if len(row.cells) != 1:
            return row.line, -1
        # A single name fits every separator, so choose the one that is rarest in the text.
        return row.line, text.count(separator), (separator == "\t") != is_tsv

    separator = min(positions, key=preference)
    header = top_rows[separator][positions[separator]]
    if separator in doubtful:  # A large file is hard to edit, so this is no reason to refuse it.
        _warn_of_title(label, header)
    names, below = (
        header.cells,
        [row.cells for row in top_rows[separator][positions[separator] + 1 :]],
    )
    # Between bare commas, one cell too many is more likely a text that should have been quoted.
    if (is_quoted or separator == "\t") and lacks_index_name(names, below):
        names = ["", *names]
    codes = () if is_quoted else _code_columns(below)
    return HeaderLocation(separator, names, header.line, positions[separator], codes)


def _is_short_header(rows: list[Row], is_quoted: bool) -> bool:
    """Whether the first row is a header above row names. A title of one cell may be as short."""
    first, *below = rows
    return (
        (is_quoted or first.separator == "\t")
        and lacks_index_name(first.cells, [row.cells for row in below])
        and (first.filled > 1 or first.separator == " " or bool(_numeric_columns(below[0])))
    )


def _code_columns(rows: list[list[str]]) -> tuple[int, ...]:
    """The columns with other codes of two capitals, among which NA is Namibia or North America."""
    cells = ((column, cell) for row in rows for column, cell in enumerate(row) if cell != "NA")
    return tuple({column for column, cell in cells if re.fullmatch("[A-Z]{2}", cell)})


def plain_name(cell: str) -> str:
    """A column's name in lower case, without spaces and punctuation."""
    return re.sub(r"[\W_]", "", cell.casefold())


def column_names(cells: list[str]) -> dict[int, str]:
    """The plain name of each column, except those that only number the rows."""
    names = map(plain_name, cells)
    return {column: name for column, name in enumerate(names) if not _INDEX_NAME.fullmatch(name)}


def heads_numbers(cells: list[str], below: Sequence[Row]) -> bool:
    """Whether a row without numbers has text above a column of them, as only a header would."""
    if any(map(looks_numeric, cells)):
        return False
    for column, cell in enumerate(cells):
        values = [value for row in below if (value := row.cell(column))]
        if not looks_missing(cell) and 2 * sum(map(looks_numeric, values)) > len(values):
            return True
    return False


def heads_row_numbers(cells: list[str], below: Sequence[Row]) -> bool:
    """Whether a row has an empty cell above row numbers, as only a frame's header would."""
    return len(cells) > 1 and not cells[0] and are_row_numbers([row.cell(0) for row in below])


def usual_width(widths: Iterable[int]) -> int:
    """The commonest of the rows' widths, or the widest of several that are equally common."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _find_header(
    rows: list[Row], is_header: HeaderTest | None, may_be_header: HeaderTest | None = None
) -> tuple[int | None, bool]:
    """The header's position or None, and whether a row above it could be data after all."""
    for position, row in enumerate(rows[:ROWS_SEARCHED]):
        above, below = rows[:position], rows[position + 1 :]
        if is_header and is_header(row.cells, below):
            return position, _first_data_row(above, below) is not None
        if not may_be_header:
            continue
        # A title fills fewer cells than the table does. Failing that, it must hold a phrase.
        width = usual_width(each.filled for each in below[:ROWS_SEARCHED])
        wide = [each for each in above if each.filled >= width]
        if wide and (_has_phrase(row, width) or not all(_has_phrase(each, width) for each in wide)):
            continue
        if may_be_header(row.cells, below) and not _first_data_row(wide, below):
            return position, bool(wide)
    return None, False


def _has_phrase(row: Row, width: int) -> bool:
    """In a row that fits the table only the first cell counts, since the others may be notes."""
    return any(" " in cell for cell in (row.cells if row.filled > width else row.cells[:1]))


def _warn_of_title(label: Path | str, header: Row) -> None:
    message = "Taking line %d of %s for its header, and the lines above for a title."
    _log.warning(message, header.line, label)


def _first_data_row(above: list[Row], below: list[Row]) -> Row | None:
    """The first row of `above` that has a number where the table has numbers.

    Rows of two cells are exempt, since titles such as "Year, 2024" are common.
    """
    numeric = {column for row in below[:ROWS_SEARCHED] for column in _numeric_columns(row)}
    return next((row for row in above if row.filled > 2 and numeric & _numeric_columns(row)), None)


def _numeric_columns(row: Row) -> set[int]:
    return {column for column, cell in enumerate(row.cells) if looks_numeric(cell)}


def _top_rows(text: str, separator: str) -> list[Row]:
    """The first rows that are not empty, with all their cells and the line on which each ends."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = (Row(reader.line_num, [cell.strip() for cell in cells], separator) for cells in reader)
    return list(islice((row for row in rows if row.filled), ROWS_SEARCHED)) or [Row(0, [])]


def _count_titles(rows: list[Row]) -> int:
    """A title has fewer cells than the table, or a spreadsheet has padded it with empty ones."""
    width = usual_width(len(row.cells) for row in rows)
    # The first column is not counted, because the header of an index column is often empty.
    filled = [sum(map(bool, row.cells[1:])) for row in rows]
    fullest = max(count for count, row in zip(filled, rows, strict=True) if len(row.cells) == width)
    return next(position for position, count in enumerate(filled) if count >= min(fullest, 2))
