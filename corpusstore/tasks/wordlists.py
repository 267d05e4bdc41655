"""Word lists as people keep them: a word a line, rows of words, or the columns of a table."""

import ast
import re
from contextlib import suppress
from pathlib import Path

from corpusstore.errors import InputError
from corpusstore.tasks.rows import read_rows

_HEADER = re.compile(r"(?i)(stop|function|target|test)?[ _-]?(word|term|lemma|token)s?[ _]?\d?")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?[%.)]?")
# Snowball's lists are commented with a bar.
_COMMENT = re.compile(r"(^|\s)\|.*|\s#\s.*")
_STARTS_LITERAL = re.compile(r"\[\s*([\"']|$)")
_MOST_TITLE_ROWS = 5


def read_word_list(path: Path) -> list[str]:
    """Beside words, numbers are frequencies or indexes; alone in a row, they are words too."""
    lines = [_COMMENT.sub("", "\t".join(row.cells)) for row in read_rows(path, 1)]
    lines = [line for line in lines if not line.startswith(("```", "// "))]
    words = _literal(path) if lines and lines[0].startswith("[") else []
    if not words and lines and _STARTS_LITERAL.match(lines[0]) and lines[-1].endswith("]"):
        raise InputError(f"{path} is not a plain list of quoted words; give a word on each line.")
    if not (words := words or _in_lines(lines)):
        raise InputError(f"{path} holds no words; give a file with a word on each line.")
    return words


def _literal(path: Path) -> list[str]:
    """The words of a list as JSON or Python prints it, or none if the file is no such list."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return list(map(str.strip, ast.literal_eval(path.read_text("utf-8-sig").strip())))
    return []


def _in_lines(lines: list[str]) -> list[str]:
    # Where few lines have spaces, those are titles or phrases.
    separator = next((each for each in "\t;, " if _in_most(lines, each)), None)
    pattern = separator or r"\t|,(?: |$)"
    rows = [[cell.strip(' "\t') for cell in re.split(pattern, line)] for line in lines]
    for at, cells in enumerate(rows[:_MOST_TITLE_ROWS] if len(rows) > 1 else ()):
        columns = [i for i, cell in enumerate(cells) if _HEADER.fullmatch(cell)]
        follows_titles = separator != " " and all(" " in line.strip() for line in lines[:at])
        if columns and (follows_titles or _heads_numbers(cells, rows[at + 1 :])):
            rows = [[later[i] for i in columns if i < len(later)] for later in rows[at + 1 :]]
            break
    return [
        cell
        for cells in rows
        for cell in cells
        if cell and (sum(map(bool, cells)) == 1 or not _NUMBER.fullmatch(cell))
    ]


def _heads_numbers(cells: list[str], below: list[list[str]]) -> bool:
    """A row without a number, above rows that have one, is a header whatever comes before it."""
    own, *others = (any(map(_NUMBER.fullmatch, row)) for row in [cells, *below[:3]])
    return len(cells) > 1 and not own and bool(others) and all(others)


def _in_most(lines: list[str], separator: str) -> bool:
    return 2 * sum(separator in line.strip() for line in lines) > sum(map(bool, lines))
