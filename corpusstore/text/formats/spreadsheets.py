"""Spreadsheets as records: each row of each visible sheet that has the text field."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter

from corpusstore.tables.headers import ROWS_SEARCHED, locate_header
from corpusstore.text.documents import DocumentBatch, OpenFile
from corpusstore.text.formats.records import (
    NumberedRecords,
    check_unique_names,
    no_text_field_error,
    read_records,
    text_field,
)

Rows = list[list[str]]
# A header's names are short, so this much of each cell is enough to find it by.
_CELL_START = 200


def read_spreadsheet(file: OpenFile, runs: Iterable[tuple[str, Rows]]) -> Iterator[DocumentBatch]:
    """`runs` are of rows that are not empty, each with the name of its sheet."""
    return read_records(_records(file, runs), file, "row")


def _records(file: OpenFile, runs: Iterable[tuple[str, Rows]]) -> Iterator[NumberedRecords]:
    other_names: list[str] = []
    has_text = False
    for sheet, own in groupby(runs, itemgetter(0)):
        top = next(own)[1]
        position = _header_position(top, f"{file.label}, sheet {sheet!r}", file)
        header = [name.strip() for name in top[position]]
        if text_field(header, file.settings) is None:
            other_names += filter(None, header)
            file.skip("sheets without the text field")
            continue
        has_text = True
        check_unique_names(header, file)
        file.skip("rows above a header", position)
        for run in chain([top[position + 1 :]], (rows for _, rows in own)):
            # In a table of one column, a row like the header could as well be text.
            rows = [row for row in run if row != top[position] or len(header) == 1]
            file.skip("repeated headers", len(run) - len(rows))
            named = zip(header, zip(*rows, strict=True), strict=False)
            columns = {name: list(map(str.strip, cells)) for name, cells in named if name}
            if rows:
                yield range(len(rows)), {"sheet": [sheet] * len(rows)} | columns
    if other_names and not has_text:
        raise no_text_field_error(file, other_names)


def _header_position(rows: Rows, label: str, file: OpenFile) -> int:
    if text_field(rows[0], file.settings):
        return 0
    writer = csv.writer(text := io.StringIO(), "excel-tab", quoting=csv.QUOTE_ALL)
    writer.writerows([cell[:_CELL_START] for cell in row] for row in rows[:ROWS_SEARCHED])
    start = text.getvalue().encode()
    header = locate_header(label, start, lambda row: text_field(row, file.settings), is_tsv=True)
    return header.title_rows
