"""Word lists as people keep them: a word a line, rows of words, or the columns of a table."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from corpusstore.errors import InputError
from corpusstore.tables.headers import heads_numbers, heads_row_numbers
from corpusstore.tables.reading import Table, read_table
from corpusstore.tables.rows import Row, read_rows, read_text
from corpusstore.tables.values import looks_numeric

_WORD_COLUMN = re.compile(
    r"(?i)(stop|function|target|test)?[ _-]?(word|term|lemma|token)s?[ _]?\d?"
)
_PHRASE_COLUMN = re.compile(r"(?i)(phrase|expression|compound|idiom|mwe)s?")
# Snowball's lists start their comments with a bar.
_COMMENT = r"(^|\s)\|.*|\s#\s.*|^\s*// .*"
# In a row of punctuation marks, a quote opens no cell.
_LONE_QUOTE = r'(?<=[\s,;])"(?![^\s,;])'
_IGNORED = f"{_COMMENT}|{_LONE_QUOTE}"
_STARTS_LITERAL = re.compile(r"\[\s*([\"']|$)")


def read_word_list(path: Path) -> list[str]:
    """The words of a list. A number is a word only where it stands alone in its row."""
    if words := _read_literal(path):
        return words
    table = read_table(path, 1, is_header=_is_header, may_be_header=_may_be_header, ignore=_IGNORED)
    rows = _word_cells(table)
    if rows and _STARTS_LITERAL.match(rows[0][0]) and rows[-1][-1].endswith("]"):
        raise InputError(f"{path} is not a plain list of quoted words; give a word on each line.")
    if table.header and not table.rows:
        raise InputError(f"{path} holds only the header {table.header.cells}; add words below it.")
    words = [word for row in rows for word in row if len(row) == 1 or not looks_numeric(word)]
    if not words:
        raise InputError(f"{path} holds no words; give a file with a word on each line.")
    return words


def read_phrase_list(path: Path) -> list[str]:
    """The entries of a list in which spaces do not separate them, as in "ice cream"."""
    if phrases := _read_literal(path):
        return phrases
    # Any line of a list could pass for a header, as "word order" would. So only a table has one,
    # in its first row of several cells. In a list, "phrase" is one word and so does no harm.
    rows = read_rows(path, 1, "utf-8-sig", ignore="", warn_of_comments=False)
    header = next((row for row in rows if row.filled > 1), None)
    if header and header.separator == " ":
        # A number that ends every line is a frequency, and no part of a name such as "apollo 11".
        has_counts = all(row.filled > 2 and looks_numeric(row.cells[-1]) for row in rows)
        cells = [" ".join(row.cells[: -1 if has_counts else None]) for row in rows]
    elif header and (columns := _phrase_columns(header.cells)):
        cells = [row.cell(column) for row in rows if row.line > header.line for column in columns]
    else:
        cells = [cell for row in rows for cell in row.cells]
    if not (phrases := [cell for cell in cells if cell and not looks_numeric(cell)]):
        raise InputError(f"{path} holds no phrases; give a file with a phrase on each line.")
    return phrases


def _phrase_columns(cells: list[str]) -> list[int]:
    named = [column for column, cell in enumerate(cells) if _PHRASE_COLUMN.fullmatch(cell)]
    return named or _word_columns(cells)


def _read_literal(path: Path) -> list[str]:
    """The words of a list as JSON or Python prints it, or none if the file is no such list."""
    with suppress(InputError, SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        if (text := read_text(path, "utf-8-sig").strip()).startswith("["):
            return list(map(str.strip, ast.literal_eval(text)))
    return []


def _word_cells(table: Table) -> list[list[str]]:
    """The filled cells of each row, from only the columns of words if a header names them."""
    if table.header:
        columns = _word_columns(table.header.cells) or list(range(1, len(table.header.cells)))
        rows = [list(map(row.cell, columns)) for row in table.rows]
    else:
        # A list of one word a line may still have a few lines such as "a, an".
        rows = [
            re.split(",(?: +|$)", row.cells[0]) if len(row.cells) == 1 else row.cells
            for row in table.rows
        ]
    return [list(filter(None, row)) for row in rows if any(row)]


def _is_header(cells: list[str], below: Sequence[Row]) -> bool:
    if heads_row_numbers(cells, below):
        return True
    return len(cells) > 1 and bool(_word_columns(cells)) and heads_numbers(cells, below)


def _may_be_header(cells: list[str], below: Sequence[Row]) -> bool:
    # Words with spaces between them are a list, even if one of them is "word".
    if not below:
        return len(_word_columns(cells)) == len(cells)
    return bool(_word_columns(cells)) and below[0].separator != " "


def _word_columns(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if _WORD_COLUMN.fullmatch(cell)]
