"""A task file's rows of data, and the role that its header gives each column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from corpusstore.errors import InputError
from corpusstore.tables.headers import column_names
from corpusstore.tables.reading import read_table
from corpusstore.tables.rows import Row, line_error

Items = list[list[str]]

# The role of a column, by its name in lower case without spaces and punctuation.
_ROLES = {
    "group": re.compile("category|class|label|group|concept|type|section|relation"),
    "answer": re.compile("(correct|right)(answer|choice|option)?|answer|key|synonym|expected"),
    "target": re.compile("target(word)?|question|stem|prompt|probe|cue|prime"),
    "option": re.compile(r"(choice|option|alternative|distract[eo]r|wrong|foil)(\d*|[a-h])|[a-h]"),
    "word": re.compile(r"(word|w|term|item|member|noun)(\d*|[a-d])|partner|associate"),
}
NUMBERED, LETTERED = re.compile(r"\d+[.)]?"), re.compile(r"\(?([a-z])[.)]")
_TAGGED = re.compile(r".+-[nvj]", re.IGNORECASE)
CORRECT_OR_COMMENT = "correct it, or start the line with '# '"


@dataclass(frozen=True)
class TaskTable:
    """A file's rows of data, and the columns that its header, if any, gives each role."""

    path: Path
    rows: list[Row]
    columns: dict[str, list[int]]
    # Whether the rows began with their numbers, which have been removed.
    is_numbered: bool = False

    @property
    def is_list(self) -> bool:
        """Whether the file has one entry a line. A few entries may hold a space."""
        single = sum(len(row.cells) == 1 for row in self.rows)
        return not self.columns and single > 0.8 * len(self.rows)

    @property
    def is_lettered(self) -> bool:
        return _are_lettered(self.rows)

    def columns_for(self, *roles: str) -> list[int]:
        """The columns that have these roles, in the order of the roles."""
        return [column for role in roles for column in self.columns.get(role, ())]

    def blocks(self, size: int | None) -> Items:
        """The entries of a list, in groups of `size`."""
        if size is None:
            raise InputError(f"{self.path} has one word a line; give its blocks' size as --block N")
        if len(self.rows) % size:
            raise InputError(
                f"{self.path} has {len(self.rows):,} words, which do not make blocks of {size}; "
                "check --block, and start any title with '# '"
            )
        words = [" ".join(row.cells).strip() for row in self.rows]
        return [words[start : start + size] for start in range(0, len(words), size)]

    def cells(self, columns: Sequence[int], width: int, what: str) -> Items:
        """The `width` words of each row: those in `columns`, or all if none are given."""
        items = [[row.cell(column) for column in columns] or row.cells for row in self.rows]
        for row, item in zip(self.rows, items, strict=True):
            if len(item) != width or not all(item):
                problem = f"{row.cells!s:.100} is not {what}"
                raise line_error(self.path, row.line, problem, CORRECT_OR_COMMENT)
        return items


def read_task_table(path: Path, encoding: str) -> TaskTable:
    """Find the header or, if there is none, remove empty margins and row numbers."""
    _, header, rows = read_table(path, 2, encoding, may_be_header=_may_be_header)
    table = check_has_items(TaskTable(path, rows, _columns_by_role(header.cells) if header else {}))
    if header or table.is_lettered:
        return table
    rows = _without_margin(rows)
    index = [row.cells[0] for row in rows if len(row.cells) > 1]
    if index and all(map(NUMBERED.fullmatch, index)) and len(set(index)) == len(index):
        rows = [row._replace(cells=row.cells[1:] or row.cells) for row in rows]
        return replace(table, rows=rows, is_numbered=True)
    return replace(table, rows=rows)


def _are_lettered(rows: Sequence[Row]) -> bool:
    """Whether they have TOEFL's layout: a numbered target, then a line for each option."""
    return 2 * sum(bool(LETTERED.fullmatch(row.cells[0])) for row in rows) > len(rows)


def _may_be_header(cells: list[str], below: Sequence[Row]) -> bool:
    # A row such as "question, answer" could be a pair of the task, so these names leave a doubt.
    return bool(_columns_by_role(cells)) and not _are_lettered(below)


def _columns_by_role(cells: list[str]) -> dict[str, list[int]]:
    """Each role's columns in the order of their numbers or letters, if this row is a header."""
    names = column_names(cells)
    columns: dict[str, list[int]] = {}
    for column in sorted(names, key=lambda column: (len(names[column]), names[column])):
        for role in [role for role, its in _ROLES.items() if its.fullmatch(names[column])][:1]:
            columns.setdefault(role, []).append(column)
    known = [names[column] for own in columns.values() for column in own]
    # "class, category" is two words, and "word1, word2" a header.
    is_telling = len(columns) > 1 or len({name[:-1] for name in known}) < len(known)
    return columns if is_telling and 2 * len(known) >= len(names) else {}


def check_has_items(table: TaskTable) -> TaskTable:
    if not table.rows:
        raise InputError(f"{table.path} holds no items; give one on each line")
    return table


def without_tags(items: Sequence[Sequence[str]]) -> Items:
    """Remove MEN's part-of-speech tags if every word has one. A lone "vitamin-n" is just a word."""
    are_tagged = all(_TAGGED.fullmatch(word) for item in items for word in item)
    return [[word[:-2] if are_tagged else word for word in item] for item in items]


def _without_margin(rows: list[Row]) -> list[Row]:
    """The rows without the empty columns that spreadsheets keep to the left of a table."""
    margin = min(next(i for i, cell in enumerate(row.cells) if cell) for row in rows)
    return [row._replace(cells=row.cells[margin:]) for row in rows]
