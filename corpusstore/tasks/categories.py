"""Words and their categories, from a table."""

from dataclasses import replace
from itertools import pairwise, zip_longest
from unicodedata import normalize

from corpusstore.errors import InputError
from corpusstore.tables.rows import line_error
from corpusstore.tasks.task_table import Items, TaskTable


def parse_categories(table: TaskTable, block: int | None) -> tuple[Items, list[str]]:
    if table.is_list:
        groups = [(str(number), words) for number, words in enumerate(table.blocks(block), 1)]
    elif not table.columns and 2 * sum(len(row.cells) > 2 for row in table.rows) > len(table.rows):
        groups = [(name, words) for name, *words in _lines_or_columns(table, block)]
        if table.is_numbered or len(dict(groups)) < len(groups) or not all(dict(groups).values()):
            raise InputError(
                f"{table.path} does not have one category a line or column, as its name and its "
                "words; start any title with '# ', or head two columns category and word"
            )
    else:
        groups = [(label, [word]) for label, word in _parse_labelled_rows(table)]
    # A category keeps its first spelling, so that "Animal" and "animal." are not two.
    spellings = {_plain_label(label): label.casefold() for label, _ in reversed(groups)}
    members = [
        (spellings[_plain_label(label)], word) for label, words in groups for word in words if word
    ]
    labels = [label for label, _ in members]
    if not 1 < len(set(labels)) < len(labels):
        raise InputError(f"{table.path} needs several categories of several words; check --kind")
    return [[word] for _, word in members], labels


def _plain_label(label: str) -> str:
    return normalize("NFKC", label).casefold().rstrip(".")


def _lines_or_columns(table: TaskTable, size: int | None) -> Items:
    """The lines or the columns, whichever are the categories.

    If both could be, `size` decides: it is the number of words in the first category.
    """
    lines = [row.cells for row in table.rows]
    columns = [list(each) for each in zip_longest(*lines, fillvalue="")]
    # Only a spreadsheet sets words in columns, and it leaves no gap above a word.
    if table.rows[0].separator == " " or any(map(_has_gap, columns)):
        return lines
    across, down = (sum(map(bool, each[0][1:])) for each in (lines, columns))
    if across != down and size in (across, down):
        return lines if size == across else columns
    cure = f"add --block {across} for a line or --block {down} for a column"
    if across == down:
        cure = "give a category and a word on each line"
    raise InputError(f"{table.path} may have a category a line, or a category a column; {cure}")


def _has_gap(cells: list[str]) -> bool:
    return any(later and not cell for cell, later in pairwise(cells))


def _parse_labelled_rows(table: TaskTable) -> Items:
    """The category and the word of each row. Published files have rows without a word."""
    columns = table.columns_for("group") + table.columns_for("word", "target")
    if not table.columns:
        first, second = ({row.cell(column) for row in table.rows} for column in (0, 1))
        columns = [0, 1] if len(first) <= len(second) else [1, 0]
    rows = [row for row in table.rows if len(columns) != 2 or row.cell(columns[1])]
    wanted = "a category and a word"
    if not table.columns:
        replace(table, rows=rows).cells((), 2, wanted)
        if [row.cell(columns[0]) for row in rows].count(table.rows[0].cell(columns[0])) == 1:
            problem = f"{table.rows[0].cells} may be a header, or a category of one word"
            raise line_error(table.path, table.rows[0].line, problem, "head it category, word")
    return replace(table, rows=rows).cells(columns, 2, wanted)
