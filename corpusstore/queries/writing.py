"""Records as CSV, JSON or a workbook. Users' text stays text."""

import json
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any, BinaryIO

from corpusstore.display import inert
from corpusstore.queries.records import Numeral
from corpusstore.queries.spool import Spool
from corpusstore.tables.quoting import csv_field

_LINES_AT_ONCE = 100


def write_lines(lines: Iterable[str], file: BinaryIO) -> None:
    for some in batched(lines, _LINES_AT_ONCE):
        file.write("\n".join([*some, ""]).encode(errors="backslashreplace"))


def write_workbook(rows: Spool, source: str | None, file: BinaryIO) -> None:
    from corpusstore.queries import workbook

    workbook.write_workbook(_cells(rows), (len(rows) + 1, len(rows.columns)), source, file)


def _cells(rows: Spool) -> Iterator[list[Any]]:
    """The header and the rows, in which a list is JSON."""
    if rows.columns:
        yield rows.columns
    for record in rows:
        yield [
            json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
            for value in map(record.get, rows.columns)
        ]


def _csv(rows: Spool) -> Iterator[str]:
    def field(value: Any) -> str:
        if isinstance(value, str) and not isinstance(value, Numeral):
            return csv_field(value)
        return "" if value is None else str(value)

    return (",".join(map(field, row)) for row in _cells(rows))


def _json(rows: Spool) -> Iterator[str]:
    """A list of records, written one record at a time."""
    yield "[" if rows else "[]"
    for number, record in enumerate(rows, 1):
        comma = "," if number < len(rows) else ""
        text = json.dumps(record, ensure_ascii=False, indent=2) + comma
        yield from (f"  {inert(line)}" for line in text.split("\n"))
    if rows:
        yield "]"


LINES = {"csv": _csv, "json": _json}
