"""Records as CSV, JSON or a workbook. Users' text stays text."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from corpusstore.display import inert
from corpusstore.queries.records import Numeral
from corpusstore.queries.spool import Spool
from corpusstore.tables.quoting import csv_field


def write(rows: Spool, format: str, source: str | None, file: BinaryIO) -> None:
    if format == "xlsx":
        from corpusstore.queries.workbook import write_workbook

        write_workbook(_cells(rows), (len(rows) + 1, len(rows.columns)), source, file)
    else:
        file.writelines(
            f"{line}\n".encode(errors="backslashreplace") for line in LINES[format](rows)
        )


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
