"""Reads a small text file or workbook as numbered rows of strings. No cell is ever given a type."""

import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from corpusstore.errors import InputError, SettingError
from corpusstore.tables.frames import (
    are_default_names,
    are_row_numbers,
    as_standard_csv,
    is_quoted_header,
    lacks_index_name,
)
from corpusstore.tables.separators import choose_separator, split_cells, without_padding
from corpusstore.tables.values import looks_numeric
from corpusstore.tables.workbooks import is_workbook, sheet_text

# Published tasks stay near 1 MiB, so anything larger is a corpus given by mistake.
MAX_BYTES = 16 * 2**20
_MAX_LINE_BREAKS = 20
# Holds the place of R's bare NA until the cells have been counted. No text has this character.
_MISSING = "\uffff"

_COMMENT = re.compile(r'\s*"?#+( |$)')
# Excel's note of the separator, and the fence around a table that was copied from Markdown.
_MARKUP = re.compile(r'"?sep=.?"?|```\w*')
_log = logging.getLogger("corpusstore")


class Row(NamedTuple):
    """The trimmed cells of a line, up to the last one that is filled. Lines count from 1."""

    line: int
    cells: list[str]
    separator: str = ""

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return sum(map(bool, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def line_error(path: Path | str, line: int, problem: str, cure: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}; {cure}")


def read_rows(
    path: Path, width: int, encoding: str, ignore: str, warn_of_comments: bool
) -> list[Row]:
    """Every row but comments and empty ones. `read_table` explains the parameters."""
    is_sheet = is_workbook(path)
    content = sheet_text(path) if is_sheet else read_text(path, encoding)
    lines: dict[int, str] = {}
    comments: list[int] = []
    for line, text in enumerate(re.split(r"\r\n?|\n", content), 1):
        if _COMMENT.match(text):
            comments.append(line)
            continue
        if ignore:
            text = re.sub(f'{ignore}|(?P<quoted>"[^"]*")', r"\g<quoted>", text)
        if text.strip() and not _MARKUP.fullmatch(text.strip()):
            lines[line] = text
    is_quoted = not is_sheet and is_quoted_header(next(iter(lines.values()), ""))
    if is_quoted:
        lines = {line: as_standard_csv(text, _MISSING) for line, text in lines.items()}
    separator = "\t" if is_sheet else choose_separator(list(lines.values()), width)
    if width == 1 and any(separator in text for text in lines.values()):
        width = 2  # The list has turned out to be a table.
    rows: list[Row] = []
    for line, text in (rest := iter(lines.items())):
        cells = split_cells(text, separator)
        # Notes beside a complete row may have line breaks.
        if cells is None and len(split_cells(text + '"', separator) or ()) > width:
            cells = _continued_row(text, rest, separator)
        if cells is None:
            problem = f"a quote is left open in {text[:60]!r}"
            raise line_error(path, line, problem, "close it, and keep each row on one line")
        if re.match(r"\s*#+\w", text) and (rows or cells[0] != "#id"):
            if len(cells) >= width:
                problem = f"{cells[0]!r} may be a word or start a comment"
                raise line_error(path, line, problem, "quote the word, or put a space after the #")
            comments.append(line)
        elif cells:
            rows.append(Row(line, cells, separator))
    if comments and warn_of_comments:
        message = "Lines of %s that start with # are left out as comments: %d, first line %d."
        _log.warning(message, path, len(comments), min(comments))
    return _without_frame(rows, is_quoted) if rows else rows


def _without_frame(rows: list[Row], is_quoted: bool) -> list[Row]:
    """Undo what R and pandas do: a header that is one name short, names such as V1, and NA."""
    header, *data = rows
    cells = [row.cells for row in data]
    # A title may be one cell short too, but then it does not stand above row numbers.
    is_numbered = are_row_numbers([row[0] for row in cells])
    may_be_short = (is_quoted or is_numbered) and not any(map(looks_numeric, header.cells))
    if may_be_short and lacks_index_name(header.cells, cells):
        header = header._replace(cells=["", *header.cells])
    rows = [header, *data]
    # The name that pandas gives a single column is the only numeral in a list of words.
    is_lone_zero = header.cells == ["0"] and not any(looks_numeric(row[0]) for row in cells)
    if are_default_names(header.cells, is_quoted) or (is_lone_zero and data):
        has_numbers = not header.cells[0] and is_numbered
        rows = [row._replace(cells=row.cells[has_numbers:]) for row in data]
    if is_quoted:
        rows = [row._replace(cells=_without_missing(row.cells)) for row in rows]
    return [row for row in rows if row.cells]


def _without_missing(cells: list[str]) -> list[str]:
    return without_padding(["" if cell == _MISSING else cell for cell in cells])


def _continued_row(text: str, rest: Iterator[tuple[int, str]], separator: str) -> list[str] | None:
    """The cells of a row that has line breaks inside quotes.

    The quotes must enclose whole cells and close within a few lines, so that a stray one cannot
    swallow the rows after it. Tab-separated rows never continue, since a quote may be a word there.
    """
    cell = rf'(?: *"(?:[^"]|"")*+" *|[^"{separator}]*+){separator}'
    for _, more in islice(rest, _MAX_LINE_BREAKS) if separator in ",;" else ():
        if re.fullmatch(f"(?:{cell})++", (text := f"{text} {more}") + separator):
            return split_cells(text, separator)
    return None


def read_text(path: Path, encoding: str) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        problem = "is a folder" if path.is_dir() else f"cannot be read ({error.strerror})"
        raise InputError(f"{path} {problem}; give a file, or a name from `catalog list`") from error
    if len(data) > MAX_BYTES:
        raise InputError(
            f"{path} is over the {MAX_BYTES >> 20} MiB limit for a list or table of words; "
            "check that it is not a corpus, or split it"
        )
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise SettingError(
            f"--encoding {encoding!r} is unknown; give one such as utf-8, utf-16 or cp1252"
        ) from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig')} text; save it as UTF-8 CSV, "
            "or name its encoding with --encoding (such as cp1252 or utf-16)"
        ) from error
