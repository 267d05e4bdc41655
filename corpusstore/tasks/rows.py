"""A user's small table, as numbered rows of strings. No cell is ever given a type."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from corpusstore.errors import InputError, SettingError
from corpusstore.text.layout import SEPARATORS, cells_in, separators_in
from corpusstore.text.workbooks import is_workbook, sheet_text

# Published tasks stay near 1 MiB, so anything larger is a corpus given by mistake.
MAX_BYTES = 16 * 2**20
_MOST_BREAKS = 20

_INDEX = re.compile(r"|id|index|n|no|nr|row|pair(id)?|unnamed\d+")
_TAGGED = re.compile(r".+-[nvj]", re.IGNORECASE)
_COMMENT = re.compile(r'\s*"?#+( |$)')
_log = logging.getLogger("corpusstore")


class Row(NamedTuple):
    """The trimmed cells of a line, up to the last one that is filled. Lines count from 1."""

    line: int
    cells: list[str]
    separator: str = ""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def line_error(path: Path, line: int, problem: str, cure: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}; {cure}")


def plain_name(cell: str) -> str:
    """In lower case, without spaces and punctuation."""
    return re.sub(r"[\W_]", "", cell.casefold())


def column_names(row: Row) -> dict[int, str]:
    """A header's plain names, without an index."""
    names = map(plain_name, row.cells)
    return {column: name for column, name in enumerate(names) if not _INDEX.fullmatch(name)}


def untagged(items: Sequence[Sequence[str]]) -> list[list[str]]:
    """MEN tags every word with its part of speech; a lone "vitamin-n" is just a word."""
    tagged = all(_TAGGED.fullmatch(word) for item in items for word in item)
    return [[word[:-2] if tagged else word for word in item] for item in items]


def read_rows(
    path: Path, width: int, encoding: str = "utf-8-sig", notes_comments: bool = False
) -> list[Row]:
    """Every row of a text file or a workbook's first sheet, but comments and empty ones.

    `width` is the fewest cells in a complete row, which tells the separator from punctuation.
    Shorter rows are returned too, for the caller to judge. Where a row may start with any text,
    `notes_comments` says which lines were left out.
    """
    is_sheet = is_workbook(path)
    content = sheet_text(path) if is_sheet else _text(path, encoding)
    lines: dict[int, str] = {}
    comments: list[int] = []
    for line, text in enumerate(re.split(r"\r\n?|\n", content), 1):
        if _COMMENT.match(text):
            comments.append(line)
        elif text.strip():
            lines[line] = text
    # Spaces come last, since they also pad cells and join words.
    among = "\t" if is_sheet else SEPARATORS + " "
    separator = separators_in(list(lines.values()), width, among)[0]
    rows = []
    for line, text in (rest := iter(lines.items())):
        cells = cells_in(text, separator)
        # Notes beside a complete row may have line breaks.
        if cells is None and len(cells_in(text + '"', separator) or ()) > width:
            cells = _continued(text, rest, separator)
        if cells is None:
            problem = f"a quote is left open in {text[:60]!r}"
            raise line_error(path, line, problem, "close it, and keep each row on one line")
        if re.match(r"\s*#+\w", text):
            if len(cells) >= width:
                problem = f"{cells[0]!r} may be a word or start a comment"
                raise line_error(path, line, problem, "quote the word, or put a space after the #")
            comments.append(line)
        elif cells:
            rows.append(Row(line, cells, separator))
    if comments and notes_comments:
        message = "Lines of %s that start with # are left out as comments: %d, first line %d."
        _log.warning(message, path, len(comments), min(comments))
    return rows


def _continued(text: str, rest: Iterator[tuple[int, str]], separator: str) -> list[str] | None:
    """The cells of a row with line breaks in quotes. These must enclose whole cells, and soon, so
    that a stray quote cannot swallow the rows after it. Between tabs, a quote may be a word."""
    cell = rf'(?: *"(?:[^"]|"")*+" *|[^"{separator}]*+){separator}'
    for _, more in islice(rest, _MOST_BREAKS) if separator in ",;" else ():
        if re.fullmatch(f"(?:{cell})++", (text := f"{text} {more}") + separator):
            return cells_in(text, separator)
    return None


def _text(path: Path, encoding: str) -> str:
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
