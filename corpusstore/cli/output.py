"""Records as a table, CSV or JSON on stdout, or in a file. Users' text stays text."""

import json
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import click
from click.shell_completion import CompletionItem
from rich.cells import cell_len

from corpusstore.cli.spool import Spool, spooled
from corpusstore.display import format_bytes, inert
from corpusstore.queries.records import Numeral, Record, Records
from corpusstore.storage.outputs import write_files
from corpusstore.tables.quoting import csv_field


class Output(click.ParamType):  # type: ignore[type-arg]  # Generic in the newest click only.
    """The name of a format, or a file whose suffix is one."""

    name = "table|csv|json|FILE"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value not in FORMATS and _suffix(value) not in ("csv", "json", "xlsx"):
            self.fail(f"{value!r} is not table, csv, json, or a .csv, .json or .xlsx file.")
        return value

    def shell_complete(self, _: click.Context, __: click.Parameter, typed: str) -> list[Any]:
        named = [CompletionItem(each) for each in FORMATS if each.startswith(typed)]
        return named or [CompletionItem(typed, "file")]


def show(
    records: Iterable[Record], output: str, right: Collection[str] = (), source: str | None = None
) -> None:
    """A table sets its numbers flush right, and the columns named in `right`.

    `source` stands above a table, and on a sheet of its own in a workbook.
    """
    with spooled(records) as rows:
        if output not in FORMATS:
            # As the shell's > would, it replaces a file of that name.
            path = Path(output).expanduser()
            write_files({path: partial(_write, rows, _suffix(output), source)}, replace=True)
        elif output == "table":
            if source:
                click.echo(click.style(inert(f"Source: {source}"), dim=True))
            _echo(_table(rows, right))
        else:
            is_exposed = output == "csv" and sys.stdout.isatty()  # Only CSV keeps control codes.
            lines = FORMATS[output](rows)
            _echo(map(inert, lines) if is_exposed else lines)


def holds_source(output: str) -> bool:
    """CSV and JSON hold the records and nothing else, so that any program can read them."""
    return output == "table" or _suffix(output) == "xlsx"


def table_lines(records: Records) -> list[str]:
    with spooled(records) as rows:
        return list(_table(rows))


def _echo(lines: Iterable[str]) -> None:
    """A hundred lines at a time, since each call flushes."""
    remaining = iter(lines)
    while some := list(islice(remaining, 100)):
        click.echo("\n".join(some))


def show_details(records: Records, output: str) -> None:
    """Like `show`, but a table has a line for each field."""
    if output != "table":
        return show(records, output)
    for i, record in enumerate(records):
        lines = (
            f"{name.replace('_', ' '):<24}{_cell(name, value)}" for name, value in record.items()
        )
        click.echo("\n" * (i > 0) + "\n".join(lines))


def _suffix(path: str) -> str:
    return Path(path).suffix.lower()[1:]


def _write(rows: Spool, kind: str, source: str | None, file: BinaryIO) -> None:
    if kind == "xlsx":
        from corpusstore.cli.workbook import write_workbook

        write_workbook(_cells(rows), (len(rows) + 1, len(rows.columns)), source, file)
    else:
        file.writelines(
            f"{line}\n".encode(errors="backslashreplace") for line in FORMATS[kind](rows)
        )


def _cell(name: str, value: Any) -> str:
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case int() if name == "bytes":
            return format_bytes(value)
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.2e}" if 0 < abs(value) < 0.001 else f"{value:,.3f}"
        case dict():
            return inert(", ".join(f"{key} {item}" for key, item in value.items()))
        case list():
            return inert(", ".join(map(str, value))) or "–"
    return inert(value)


def _table(rows: Spool, right: Collection[str] = ()) -> Iterator[str]:
    """Padded by hand: a table must never wrap or cut a word, however narrow the terminal."""
    names = rows.columns
    header, flush_right = list(map(inert, names)), set(right)
    widths = list(map(cell_len, header))
    for record in rows:
        cells = map(_cell, names, map(record.get, names))
        widths = list(map(max, widths, map(cell_len, cells)))
        flush_right.update(name for name, it in record.items() if isinstance(it, int | float))

    def line(cells: Iterable[str]) -> str:
        padded = []
        for name, width, cell in zip(names, widths, cells, strict=True):
            pad = " " * (width - cell_len(cell))
            padded.append(pad + cell if name in flush_right else cell + pad)
        return "  ".join(padded).rstrip()

    if names:
        yield click.style(line(header), bold=True)
    yield from (line(map(_cell, names, map(record.get, names))) for record in rows)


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
        text = json.dumps(record, ensure_ascii=False, indent=2) + "," * (number < len(rows))
        yield from (f"  {inert(line)}" for line in text.split("\n"))
    if rows:
        yield "]"


FORMATS: dict[str, Callable[[Spool], Iterator[str]]] = {"table": _table, "csv": _csv, "json": _json}
