"""Multiple-choice questions and their answers, from a table."""

import os
import re
from collections import Counter
from pathlib import Path
from unicodedata import normalize

from corpusstore.errors import InputError
from corpusstore.tables.reading import read_table
from corpusstore.tables.rows import line_error
from corpusstore.tasks.task_table import CORRECT_OR_COMMENT, LETTERED, NUMBERED, Items, TaskTable


def parse_choices(
    table: TaskTable, block: int | None, answers: Path | None, encoding: str
) -> Items:
    """The target, the answer and the distractors of each question."""
    keys: list[tuple[int, str]] = []
    if table.is_lettered:
        items = _parse_lettered(table)
    elif table.is_list:
        items = table.blocks(block or 5)
    elif table.columns:
        if not table.columns_for("target", "word"):
            raise InputError(f"{table.path} does not say which words are asked; head them target")
        columns = table.columns_for("target", "word")[:1] + table.columns_for("option")
        items = [[row.cell(column) for column in columns] for row in table.rows]
        if blank := next((row for row in table.rows if not row.cell(columns[0])), None):
            raise line_error(
                table.path, blank.line, "this question has no target", CORRECT_OR_COMMENT
            )
        keys = [
            (row.line, row.cell(i)) for i in table.columns_for("answer")[:1] for row in table.rows
        ]
        if not keys and not answers:
            cure = "add a column named answer, or a file of them with --answers"
            raise InputError(f"{table.path} does not say which choices are right; {cure}")
    else:
        width = Counter(len(row.cells) for row in table.rows).most_common(1)[0][0]
        items = table.cells((), max(width, 3), f"a target and {max(width - 1, 2)} choices")
    if answers:
        if not os.path.exists(answers):
            raise InputError(f"{table.path} needs its answers in {answers}, or in --answers FILE")
        keys = [(row.line, row.cells[-1]) for row in read_table(answers, 2, encoding).rows]
        if len(keys) != len(items):
            problem = f"has {len(keys):,} answers for {len(items):,} questions"
            raise InputError(f"{answers} {problem}; give one a line, and start a title with '# '")
    for item, (line, key) in zip(items, keys, strict=False):
        item[1:] = _answer_first(item[1:], key, may_be_unlisted=not answers)
        if len(item) < 3 or not item[0]:
            problem = f"{key!r} is not the answer to a target with several choices"
            raise line_error(answers or table.path, line, problem, "give its word or its letter")
    return items


def _parse_lettered(table: TaskTable) -> Items:
    items: Items = []
    for row in table.rows:
        option = LETTERED.fullmatch(row.cells[0])
        if len(row.cells) > 1 and NUMBERED.fullmatch(row.cells[0]):
            items.append([])
        elif not (items and row.cells[1:] and option and ord(option[1]) == 96 + len(items[-1])):
            problem = f"{row.cells!s:.100} is neither a numbered target nor its next option"
            raise line_error(table.path, row.line, problem, CORRECT_OR_COMMENT)
        items[-1].append(" ".join(row.cells[1:]).strip())
    return items


def _answer_first(options: list[str], key: str, may_be_unlisted: bool) -> list[str]:
    """The options with the answer first, or an empty list if `key` names no answer.

    `key` is an option or its letter. If `may_be_unlisted`, it may also be a word that is not among
    the options, which are then all distractors.
    """
    wanted, *folded = (normalize("NFC", word).casefold() for word in [key, *options])
    letter = wanted.strip("().")
    if wanted in folded:
        place = folded.index(wanted)
    elif re.fullmatch("[a-z]", letter):
        place = ord(letter) - ord("a")
    else:
        is_word = may_be_unlisted and key and not key.isdecimal()
        return [key, *filter(None, options)] if is_word else []
    if place >= len(options) or not options[place]:
        return []
    return [options[place], *filter(None, options[:place] + options[place + 1 :])]
