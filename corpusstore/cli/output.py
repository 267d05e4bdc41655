"""Answers as a table, CSV or JSON on stdout, or in a file. Users' text stays text."""

import sys
from collections.abc import Collection, Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

import corpusstore as cs
from corpusstore.cli.messages import say
from corpusstore.display import format_bytes, inert

FORMATS = "table", "csv", "json"
_NUMBERS = int, float
Record = dict[str, Any]


class Output(click.ParamType[str]):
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


def show(answer: cs.Answer, output: str, right: Collection[str] = ()) -> None:
    """A table sets its numbers flush right, and the columns named in `right`.

    The source stands above a table, and goes to stderr if the format cannot hold it.
    """
    if output == "table":
        _echo(table_lines(answer, right))
    elif output in FORMATS:
        is_exposed = output == "csv" and sys.stdout.isatty()  # Only CSV keeps control codes.
        _echo(map(inert, answer.lines(output)) if is_exposed else answer.lines(output))
    else:
        answer.save(output, replace=True)  # As the shell's > would.
    if answer.source and output != "table" and _suffix(output) != "xlsx":
        say(f"Source: {answer.source}")


def _echo(lines: Iterable[str]) -> None:
    """A hundred lines at a time, since each call flushes."""
    for some in batched(lines, 100):
        click.echo("\n".join(some))


def show_details(records: Iterable[Record], output: str) -> None:
    """Like `show`, but a table has a line for each field."""
    if output != "table":
        return show(cs.Answer(records), output)
    for i, record in enumerate(records):
        if i > 0:
            click.echo()
        _echo(f"{name.replace('_', ' '):<24}{_cell(name, record[name])}" for name in record)


def _suffix(path: str) -> str:
    return Path(path).suffix.lower()[1:]


def _cell(name: str, value: Any) -> str:
    match value:
        case str():
            return inert(value)
        case float():
            return f"{value:.2e}" if 0 < abs(value) < 0.001 else f"{value:,.3f}"
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case int() if name == "bytes":
            return format_bytes(value)
        case int():
            return f"{value:,}"
        case dict():
            return inert(", ".join(f"{key} {item}" for key, item in value.items()))
        case list():
            return inert(", ".join(map(str, value))) or "–"
    return inert(value)


def _width(text: str) -> int:
    """In the terminal's columns. Most cells are ASCII, and `inert` has left them no controls."""
    if text.isascii() or text == "–":  # The sign of a missing value is spared the import.
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def table_lines(answer: cs.Answer, right: Collection[str] = ()) -> Iterator[str]:
    """Padded by hand: a table must never wrap or cut a word, however narrow the terminal."""
    with answer.spooled() as rows:
        names = rows.columns
        header, flush_right = list(map(inert, names)), set(right)
        widths = list(map(_width, header))
        for record in rows:
            cells = map(_cell, names, map(record.get, names))
            widths = list(map(max, widths, map(_width, cells)))
            flush_right.update([name for name, it in record.items() if isinstance(it, _NUMBERS)])

        def line(cells: Iterable[str]) -> str:
            padded = []
            for name, width, cell in zip(names, widths, cells, strict=True):
                pad = " " * (width - _width(cell))
                padded.append(pad + cell if name in flush_right else cell + pad)
            return "  ".join(padded).rstrip()

        if answer.source:
            yield click.style(inert(f"Source: {answer.source}"), dim=True)
        if names:
            yield click.style(line(header), bold=True)
        yield from (line(map(_cell, names, map(record.get, names))) for record in rows)
