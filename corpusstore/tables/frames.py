"""What R, pandas and NumPy add to a table when they write it: row names, column names and NA."""

import re
from collections.abc import Sequence

_NAME = r'"(?:\\"|""|[^"\n])*+"'
# R's `write.table` and `write.csv` quote every name of the header, and every text.
_QUOTED_NAMES = re.compile(rf"{_NAME}(?:([\t,;| ]){_NAME}(?:\1{_NAME})*\1?)?")
# A backslash before a quote that ends its cell may as well be the cell's last character.
_CELL = re.compile(r'"(?:\\"(?![\t,;|]|$)|""|[^"])*+"|(?<![^\t,;| ])NA(?![^\t,;| ])')
_ESCAPED_CELL = re.compile(r'"(?:\\"|[^"])*+"|(?<![^\t,;| ])NA(?![^\t,;| ])')
_SERIES_HEADER = re.compile(r'"x"|("")?[,;]"?\w+"?')
_ROW_NUMBER = re.compile(r'"?\d+"?[\t,; ](.*)')
_NUMBERED_NAME = re.compile(r"(\D*)(\d{1,9})")


def is_quoted_header(line: str) -> bool:
    return _QUOTED_NAMES.fullmatch(line.strip()) is not None


def as_standard_csv(line: str, missing: str = '""') -> str:
    """A line of R's with its quotes doubled instead of escaped, and `missing` for each bare NA."""
    escapes = '\\"' in line and '"' not in _ESCAPED_CELL.sub("", line)

    def standard(cell: re.Match[str]) -> str:
        if cell[0] == "NA":
            return missing
        return '"' + cell[0][1:-1].replace('\\"', '""') + '"' if escapes else cell[0]

    return (_ESCAPED_CELL if escapes else _CELL).sub(standard, line)


def lacks_index_name(names: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether the header is one name short, as `write.table` leaves it above the row names."""
    fitting = [row for row in rows if len(row) == len(names) + 1]
    # A separator at the end of the rows, or of every line, adds no column.
    last = -2 if names and not names[-1] else -1
    if 2 * len(fitting) <= len(rows) or not any(row[last] for row in fitting):
        return False
    return len({row[0] for row in fitting}) == len(fitting)


def are_row_numbers(cells: Sequence[str]) -> bool:
    """Whether these could be a frame's own row numbers, which filtering and sorting leave odd."""
    return bool(cells) and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)


def numbered_columns(names: Sequence[str]) -> range:
    """The longest run of columns whose names only count them, such as V1, V2 or 0, 1."""
    best, start, last = range(0), 0, None
    for column, name in enumerate(names):
        match = _NUMBERED_NAME.fullmatch(name)
        own = (match[1], int(match[2])) if match else None
        if own is None or last != (own[0], own[1] - 1):
            start = column
        if own is not None and column + 1 - start > len(best):
            best = range(start, column + 1)
        last = own
    return best


def are_default_names(names: Sequence[str], is_quoted: bool) -> bool:
    """Whether this is the header that a frame gets when nobody has named its columns."""
    has_index = list(names[:1]) == [""]
    own = list(names[has_index:])
    if len(own) == 1 and own[0] in ("x", "0"):  # Alone and bare, either could be a word of a list.
        return has_index or (is_quoted and own[0] == "x")
    return bool(own) and own[0] in ("V1", "X1", "0") and len(numbered_columns(own)) == len(own)


def single_column(lines: list[str]) -> list[str]:
    """The entries of a list, without the header, row numbers and quotes that R or pandas added."""
    if not (header := _SERIES_HEADER.fullmatch(lines[0])):
        are_quoted = all(len(line) > 2 and line[0] == line[-1] == '"' for line in lines)
        return [_unquoted(line) for line in lines] if are_quoted else lines
    cells = [_ROW_NUMBER.fullmatch(line) for line in lines[1:]]
    if all(cells):
        return [_unquoted(cell[1]) for cell in cells if cell]
    return [_unquoted(line) for line in lines[1:]] if header[0] == '"x"' else lines


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return as_standard_csv(cell)[1:-1].replace('""', '"') if is_quoted else cell
