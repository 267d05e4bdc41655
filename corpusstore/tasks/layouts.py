"""The layouts in which task files circulate. Each function reads one of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from corpusstore.errors import InputError
from corpusstore.tables.reading import Table
from corpusstore.tables.rows import line_error
from corpusstore.tasks.categories import parse_categories
from corpusstore.tasks.choices import parse_choices
from corpusstore.tasks.pairs import parse_rated_pairs, read_rated_table
from corpusstore.tasks.task_table import (
    Items,
    TaskTable,
    check_has_items,
    read_task_table,
    without_tags,
)


@dataclass(frozen=True)
class TaskFile:
    """A task file, and what is needed to read it.

    `answers` is the file with a multiple-choice test's key. `categories` lists the members of each
    category, for a file that holds only words.
    """

    name: str
    path: Path
    encoding: str
    block: int | None
    answers: Path | None
    categories: Mapping[str, Sequence[str]] | None

    @cached_property
    def rated_table(self) -> Table:
        return read_rated_table(self.path, self.encoding)

    @cached_property
    def table(self) -> TaskTable:
        return read_task_table(self.path, self.encoding)

    @property
    def participants(self) -> list[Path]:
        """The MATLAB files in this folder, or the path itself if it is such a file."""
        inside = [self.path / each for each in sorted(glob("*.mat", root_dir=self.path))]
        return inside or [self.path] * (self.path.suffix.lower() == ".mat")


class TaskItems(NamedTuple):
    """The words of each item, and the rest of what a `Task` holds."""

    items: Sequence[Sequence[str]]
    truth: Any = ()
    recordings: tuple[tuple[Path, str], ...] = ()


def ratings(file: TaskFile) -> TaskItems:
    """Two words and a rating."""
    return TaskItems(*parse_rated_pairs(file.rated_table))


def choices(file: TaskFile) -> TaskItems:
    """A target, its answer and the distractors."""
    answers = file.answers or (file.path.with_suffix(".ans") if file.table.is_lettered else None)
    return _checked_items(file.table, parse_choices(file.table, file.block, answers, file.encoding))


def pairs(file: TaskFile) -> TaskItems:
    """A target and its partner."""
    table = file.table
    if table.is_list:
        return _checked_items(table, table.blocks(2))
    columns = table.columns_for("target", "word", "answer")
    return _checked_items(table, table.cells(columns, 2, "a target and its partner"))


def categories(file: TaskFile) -> TaskItems:
    """One word, and its category."""
    if not file.categories:
        words, truth = parse_categories(file.table, file.block)
        return TaskItems(without_tags(words), truth)
    labels = {word: label for label, members in file.categories.items() for word in members}
    words = file.table.blocks(1)
    if stray := next((word for (word,) in words if word not in labels), None):
        raise InputError(f"{file.name}: {stray!r} has no category; add it to reader.categories")
    return TaskItems(without_tags(words), [labels[word] for (word,) in words])


def analogies(file: TaskFile) -> TaskItems:
    """Four words, and their section."""
    table = file.table
    if table.is_list:
        return _checked_items(table, table.blocks(4))
    rows, sections, section = [], [], ""
    for row in table.rows:
        if row.cells[0] == ":" or row.cells[0].startswith(": "):
            section = " ".join(row.cells)[1:].strip()
        else:
            rows.append(row)
            sections.append(
                row.cell(table.columns_for("group")[0]) if table.columns_for("group") else section
            )
    columns = table.columns_for("word", "option") + table.columns_for("target", "answer")
    items = check_has_items(replace(table, rows=rows)).cells(columns, 4, "four words")
    return _checked_items(table, items, sections)


def recordings(file: TaskFile) -> TaskItems:
    """One word, whose images stay in the participants' files until they are needed."""
    from corpusstore.catalog.cache import checksum
    from corpusstore.tasks.recordings import shown_words

    paths = file.participants or [file.path]
    items = [[word] for word in shown_words(paths)]
    return TaskItems(items, recordings=tuple((path.absolute(), checksum(path)) for path in paths))


def _checked_items(table: TaskTable, items: Items, truth: Sequence[str] = ()) -> TaskItems:
    """The items, unless the first looks like a header whose names were not recognised."""
    capitalised = [all(word[:1].isupper() for word in item) for item in items]
    stands_out = capitalised[0] and len(items) > 2 and not any(capitalised[1:])
    has_title = table.is_list and table.rows[1].cells in (["Word"], ["Words"])
    if not table.columns and (stands_out or has_title):
        problem = f"{items[0]!s:.100} may be a header"
        cure = "start a header with '# ', or move this item down"
        raise line_error(table.path, table.rows[0].line, problem, cure)
    return TaskItems(without_tags(items), truth)
