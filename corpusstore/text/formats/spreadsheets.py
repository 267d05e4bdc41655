"""Spreadsheets as records: each row of each visible sheet that has the text field."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import contains, itemgetter

from corpusstore.tables.headers import locate_header
from corpusstore.text.documents import DocumentBatch, OpenFile
from corpusstore.text.formats.records import (
    NumberedRecords,
    check_unique_names,
    no_text_field_error,
    read_records,
    text_field,
)

Cells = list[list[str]]
# A header's names are short, so this much of each cell is enough to find it by.
_CELL_START = 200


def read_spreadsheet(file: OpenFile, runs: Iterable[tuple[str, Cells]]) -> Iterator[DocumentBatch]:
    """Each of `runs` is the name of a sheet, and the columns of some of its rows."""
    return read_records(_records(file, runs), file, "row")


def _records(file: OpenFile, runs: Iterable[tuple[str, Cells]]) -> Iterator[NumberedRecords]:
    other_names: list[str] = []
    has_text = False
    for sheet, own in groupby(runs, itemgetter(0)):
        top = [row for row in zip(*next(own)[1], strict=True) if any(row)] or [("",)]
        position = _header_position(top, f"{file.label}, sheet {sheet!r}", file)
        header = top[position]
        if text_field(header, file.settings) is None:
            other_names += filter(None, header)
            file.skip("sheets without the text field")
            continue
        has_text = True
        check_unique_names(header, file)
        file.skip("rows above a header", position)
        first = _as_columns(top[position + 1 :])
        for run in filter(None, chain([first], (columns for _, columns in own))):
            if columns := _without_repeats(run, header, file):
                named = {name: cells for name, cells in zip(header, columns, strict=True) if name}
                yield range(len(columns[0])), {"sheet": [sheet] * len(columns[0])} | named
    if other_names and not has_text:
        raise no_text_field_error(file, other_names)


def _as_columns(rows: list[tuple[str, ...]]) -> Cells:
    return list(map(list, zip(*rows, strict=True)))


def _without_repeats(columns: Cells, header: tuple[str, ...], file: OpenFile) -> Cells:
    # In a table of one column, a row like the header could as well be text.
    if len(header) == 1 or not all(map(contains, columns, header)):
        return columns
    rows = [row for row in zip(*columns, strict=True) if row != header]
    file.skip("repeated headers", len(columns[0]) - len(rows))
    return _as_columns(rows)


def _header_position(rows: list[tuple[str, ...]], label: str, file: OpenFile) -> int:
    if text_field(rows[0], file.settings):
        return 0
    writer = csv.writer(text := io.StringIO(), "excel-tab", quoting=csv.QUOTE_ALL)
    writer.writerows([cell[:_CELL_START] for cell in row] for row in rows)
    start = text.getvalue().encode()
    header = locate_header(label, start, lambda row: text_field(row, file.settings), is_tsv=True)
    return header.title_rows
