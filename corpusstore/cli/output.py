"""Records as a table, CSV or JSON on stdout, or in a file. Users' text stays text."""

import json
import math
import sys
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click
from click.shell_completion import CompletionItem
from rich.cells import cell_len

from corpusstore.api.answers import Numeral, Records
from corpusstore.api.outputs import write_files
from corpusstore.cli.messages import inert
from corpusstore.compute.budget import spell_bytes
from corpusstore.text.quoting import csv_field


class Output(click.ParamType):  # type: ignore[type-arg]  # Generic in the newest click only.
    """The name of a format, or a file whose suffix is one."""

    name = "table|csv|json|FILE"

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value not in WRITERS and _suffix(value) not in ("csv", "json", "xlsx"):
            self.fail(f"{value!r} is not table, csv, json, or a .csv, .json or .xlsx file.")
        return value

    def shell_complete(self, _: click.Context, __: click.Parameter, typed: str) -> list[Any]:
        named = [CompletionItem(each) for each in WRITERS if each.startswith(typed)]
        return named or [CompletionItem(typed, "file")]


def show(records: Records, output: str, right: Collection[str] = ()) -> None:
    """A table sets its numbers flush right, and the columns named in `right`."""
    known = [
        {name: None if _is_nan(value) else value for name, value in each.items()}
        for each in records
    ]
    if output not in WRITERS:
        # As the shell's > would, it takes the place of an earlier answer, but never of other work.
        path = Path(output).expanduser()
        write_files({path: partial(_write, known, _suffix(output))}, replace=True)
    elif records or output == "json":
        lines = _table(known, right) if output == "table" else WRITERS[output](known)
        is_exposed = output == "csv" and sys.stdout.isatty()  # Only CSV keeps control codes.
        click.echo("\n".join(map(inert, lines) if is_exposed else lines))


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


def _write(records: Records, kind: str, file: BinaryIO) -> None:
    if kind == "xlsx":
        from corpusstore.cli.workbook import write_workbook

        write_workbook(_rows(records), file)
    else:
        text = "".join(f"{line}\n" for line in WRITERS[kind](records))
        file.write(text.encode(errors="backslashreplace"))


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _columns(records: Records) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record))


def _cell(name: str, value: Any) -> str:
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case int() if name == "bytes":
            return spell_bytes(value)
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.2e}" if 0 < abs(value) < 0.001 else f"{value:,.3f}"
        case dict():
            return inert(", ".join(f"{key} {item}" for key, item in value.items()))
        case list():
            return inert(", ".join(map(str, value))) or "–"
    return inert(value)


def _table(records: Records, right: Collection[str] = ()) -> list[str]:
    """Padded by hand: a table must never wrap or cut a word, however narrow the terminal."""
    columns = []
    for name in _columns(records):
        cells = [inert(name), *(_cell(name, record.get(name)) for record in records)]
        width = max(map(cell_len, cells))
        pads = [" " * (width - cell_len(cell)) for cell in cells]
        is_number = name in right or any(
            isinstance(record.get(name), int | float) for record in records
        )
        columns.append(list(map(str.__add__, *((pads, cells) if is_number else (cells, pads)))))
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    return [click.style(line, bold=True) for line in lines[:1]] + lines[1:]


def _rows(records: Records) -> list[list[Any]]:
    """The header and the cells, in which a list is JSON."""
    columns = _columns(records)
    return [
        columns,
        *(
            [
                json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
                for value in map(record.get, columns)
            ]
            for record in records
        ),
    ]


def _csv(records: Records) -> list[str]:
    def field(value: Any) -> str:
        if isinstance(value, str) and not isinstance(value, Numeral):
            return csv_field(value)
        return "" if value is None else str(value)

    return [",".join(map(field, row)) for row in _rows(records)]


def _json(records: Records) -> list[str]:
    return list(map(inert, json.dumps(records, ensure_ascii=False, indent=2).split("\n")))


WRITERS: dict[str, Callable[[Records], list[str]]] = {"table": _table, "csv": _csv, "json": _json}
