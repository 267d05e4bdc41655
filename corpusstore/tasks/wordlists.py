"""Word lists as people keep them: a word a line, rows of words, or the columns of a table."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from corpusstore.errors import InputError
from corpusstore.tables.headers import heads_numbers, split_header
from corpusstore.tables.rows import Row, read_rows
from corpusstore.tables.separators import without_empty_end
from corpusstore.tables.values import looks_numeric

_WORD_COLUMN = re.compile(
    r"(?i)(stop|function|target|test)?[ _-]?(word|term|lemma|token)s?[ _]?\d?"
)
# Snowball's lists start their comments with a bar.
_COMMENT = re.compile(r"(^|\s)\|.*|\s#\s.*")
_STARTS_LITERAL = re.compile(r"\[\s*([\"']|$)")


def read_word_list(path: Path) -> list[str]:
    """The words of a list. A number is a word only where it stands alone in its row."""
    lines = {
        row.line: text
        for row in read_rows(path, 1)
        if not (text := _COMMENT.sub("", "\t".join(row.cells))).startswith("// ")
    }
    texts = list(lines.values())
    if texts and texts[0].startswith("["):
        if words := _read_literal(path):
            return words
        if _STARTS_LITERAL.match(texts[0]) and texts[-1].endswith("]"):
            raise InputError(
                f"{path} is not a plain list of quoted words; give a word on each line."
            )
    words = [
        cell
        for row in _word_cells(path, _split_lines(lines))
        for cell in row.cells
        if cell and (row.filled == 1 or not looks_numeric(cell))
    ]
    if not words:
        raise InputError(f"{path} holds no words; give a file with a word on each line.")
    return words


def _read_literal(path: Path) -> list[str]:
    """The words of a list as JSON or Python prints it, or none if the file is no such list."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return list(map(str.strip, ast.literal_eval(path.read_text("utf-8-sig").strip())))
    return []


def _split_lines(lines: dict[int, str]) -> list[Row]:
    """Split at the separator that most lines hold. Quotes are not parsed, as one may be a word."""
    texts = [text.strip() for text in lines.values() if text]
    # If only a few lines have spaces, those lines are titles or phrases.
    common = (each for each in "\t;, " if 2 * sum(each in text for text in texts) > len(texts))
    separator = next(common, "")
    rows = []
    for line, text in lines.items():
        cells = [cell.strip(' "\t') for cell in re.split(separator or r"\t|,(?: |$)", text)]
        if any(cells):
            rows.append(Row(line, without_empty_end(cells), separator))
    return rows


def _word_cells(path: Path, rows: list[Row]) -> list[Row]:
    """The rows of data, with only the columns of words if a header names them."""

    def is_header(cells: list[str], below: Sequence[Row]) -> bool:
        return len(cells) > 1 and bool(_word_columns(cells)) and heads_numbers(cells, below)

    def may_be_header(cells: list[str], below: Sequence[Row]) -> bool:
        # Words with spaces between them are a list, even if one of them is "word".
        return bool(_word_columns(cells) and below) and below[0].separator != " "

    header, data = split_header(path, rows, is_header=is_header, may_be_header=may_be_header)
    if header is None:
        return rows
    columns = _word_columns(header.cells)
    return [row._replace(cells=[row.cell(column) for column in columns]) for row in data]


def _word_columns(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if _WORD_COLUMN.fullmatch(cell)]
