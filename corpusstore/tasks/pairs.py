"""Word pairs and their human ratings, from a table."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import InputError
from corpusstore.tables.headers import column_names
from corpusstore.tables.reading import Table, read_table
from corpusstore.tables.rows import Row, line_error
from corpusstore.tasks.task_table import Items, without_tags

# Column names, as they read in lower case without spaces and punctuation.
_WORD = "(word|w|term|item|concept|lemma)"
_FIRST = re.compile(f"{_WORD}(1|a|one)|first{_WORD}")
_SECOND = re.compile(f"{_WORD}(2|b|two)|second{_WORD}")
_RATING = re.compile(
    r"(human|gold|mean|average|avg|similarity|sim|relatedness|rating|score|simlex(999)?)+"
)

# Stricter than `float`, which also takes "nan", "inf" and "1_0".
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")

_NAME_COLUMNS = "name the columns word1, word2 and rating in a header"


def read_rated_table(path: Path, encoding: str) -> Table:
    return read_table(path, 3, encoding, is_header=_is_header)


def is_rated(table: Table) -> bool:
    """Whether these rows are meant as rated pairs, though some may be faulty."""
    header, data = table.header, table.rows
    if header and _matching_columns(column_names(header.cells), _RATING):
        return True
    rated = 0
    for row in data[:1000]:
        are_numbers = [bool(_NUMBER.fullmatch(cell)) for cell in row.cells if cell]
        if header:
            rated += any(
                _NUMBER.fullmatch(row.cell(column)) for column in column_names(header.cells)
            )
        else:
            rated += len(are_numbers) > 2 and are_numbers[-1] and are_numbers.count(False) <= 2
    return 2 * rated >= len(data[:1000])


def parse_rated_pairs(table: Table) -> tuple[Items, NDArray[np.float64]]:
    """Two words and a rating from each row, or `InputError` at a row that lacks them."""
    path, header, rows = table
    if not rows:
        raise InputError(f"{path} holds no pairs; give two words and a rating on each line")
    if header:
        columns = _named_columns(path, header)
        known = set(range(len(header.cells)))
    else:
        known = _filled_columns(rows)
        columns = _unnamed_columns(path, rows, sorted(known))
    for row in rows:
        if not all(row.cell(column) for column in columns):
            problem = f"{row.cells!s:.100} lacks a word or the rating"
            raise line_error(path, row.line, problem, "complete it, or start the line with '# '")
        for column, cell in enumerate(row.cells):
            if cell and column not in known:
                cure = "quote any cell that holds the separator, or name every column in a header"
                raise line_error(path, row.line, f"{cell!r} is one cell too many", cure)
    pairs = without_tags([[row.cells[column] for column in columns[:2]] for row in rows])
    return pairs, _parse_ratings(path, {row.line: row.cells[columns[2]] for row in rows})


def _matching_columns(names: dict[int, str], pattern: re.Pattern[str]) -> list[int]:
    return [column for column, name in names.items() if pattern.fullmatch(name)]


def _is_header(cells: list[str], _: Sequence[Row]) -> bool:
    # Lacking a number is not enough: "cat, dog, n/a" is a faulty pair and must be reported.
    names = column_names(cells)
    named = _matching_columns(names, _FIRST) and _matching_columns(names, _SECOND)
    if any(map(_NUMBER.fullmatch, cells)):
        return bool(named and _matching_columns(names, _RATING))  # Raters may be numbered.
    if named or len(names) != 3:
        return bool(named)
    # Three columns in the usual order need only one familiar sign, as in "Wort 1, Wort 2, Wert".
    first, second, rating = names.values()
    numbered = first.endswith("1") and second == first[:-1] + "2"
    return numbered or bool(_RATING.fullmatch(rating))


def _named_columns(path: Path, header: Row) -> list[int]:
    names = column_names(header.cells)
    words = _matching_columns(names, _FIRST) + _matching_columns(names, _SECOND)
    if len(words) < 2:
        return list(names)
    others = {column: name for column, name in names.items() if column not in words}
    ratings = (
        _matching_columns(others, re.compile("rating"))
        or _matching_columns(others, _RATING)
        or list(others)
    )
    # A distance would turn the score upside down.
    if len(words) != 2 or len(ratings) != 1 or re.search("dist|dissim", names[ratings[0]]):
        problem = f"{header.cells} does not single out two words and a rating"
        raise line_error(path, header.line, problem, "name just those word1, word2 and rating")
    return words + ratings


def _filled_columns(rows: list[Row]) -> set[int]:
    """The columns that most rows fill, so that an error points at the odd row."""
    filled = Counter(column for row in rows for column, cell in enumerate(row.cells) if cell)
    common = {column for column, count in filled.items() if 2 * count > len(rows)}
    return common | {column for column, _ in filled.most_common(3)}


def _unnamed_columns(path: Path, rows: list[Row], columns: list[int]) -> list[int]:
    if len(columns) == 4:
        index = [row.cell(columns[0]) for row in rows]
        if all(map(str.isdecimal, index)) and len(set(index)) == len(index):
            return columns[1:]
    if len(columns) != 3:
        row = next((row for row in rows if row.filled != 3), rows[0])
        problem = f"{row.cells!s:.100} is not two words and a rating"
        raise line_error(path, row.line, problem, f"give just those, or {_NAME_COLUMNS}")
    return columns


def _parse_ratings(path: Path, cells: dict[int, str]) -> NDArray[np.float64]:
    """The numbers in `cells`, which are keyed by line."""
    values = []
    for line, cell in cells.items():
        plain = cell.replace(",", ".").replace("−", "-")
        if not _NUMBER.fullmatch(cell) or not math.isfinite(float(plain)):
            cure = "correct it, or start the line with '# '"
            if line == min(cells):  # It may be a header whose names are unknown.
                cure += f", or {_NAME_COLUMNS}"
            raise line_error(path, line, f"the rating {cell!r} is not a finite number", cure)
        values.append(float(plain))
    commas = {line: cell for line, cell in cells.items() if "," in cell}
    # Where every rating has a comma, both readings of "1,250" rank the pairs alike.
    if 0 < len(commas) < len(cells) and (
        all(map(_THOUSANDS.fullmatch, commas.values())) or "." in "".join(cells.values())
    ):
        line, cell = next(iter(commas.items()))
        problem = f"the comma in {cell!r} may mark decimals or thousands"
        raise line_error(path, line, problem, "write every rating without a comma, as in 1250.5")
    return np.array(values, dtype=np.float64)
