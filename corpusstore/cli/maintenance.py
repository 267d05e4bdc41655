"""Commands that look after a store."""

from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import PATH, Call, command
from corpusstore.cli.output import Record, show_details, table_lines
from corpusstore.errors import StoreError

_chosen = click.argument("chosen", nargs=-1, metavar="[NAME|KEY]...")
_yes = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


@command()
def ls(call: Call) -> None:
    """List what is stored."""
    call.show(call.store.ls.stream())


@command()
@click.argument("name", metavar="[NAME|KEY]", required=False)
def info(call: Call, name: str | None) -> None:
    """Show the sizes, settings and provenance of a corpus's results."""
    show_details(call.store.info(name), call.output)


@command()
@_chosen
def verify(call: Call, chosen: tuple[str, ...]) -> None:
    """Check that every block is there, and is what was written."""
    verdicts = cs.verify.stream(call.store, *chosen, quiet=call.quiet)
    call.show(verdicts)
    verdicts.check()


@command()
@_chosen
@click.option("--superseded", is_flag=True, help="Also results whose name has moved on.")
@click.option("--damaged", is_flag=True, help="Also results that fail verify.")
@click.option("--keep-derived", is_flag=True, help="Keep what was computed from them.")
@_yes
def rm(call: Call, chosen: tuple[str, ...], keep_derived: bool, yes: bool, **options: Any) -> None:
    """Delete corpora or results, and what was derived from them. Asks first."""
    options |= {"derived": not keep_derived, "confirm": None if yes else _confirm}
    records = list(cs.remove.stream(call.store, *chosen, quiet=call.quiet, **options))
    _report(call, records, yes, bool(records))


@command()
@_yes
def clean(call: Call, yes: bool) -> None:
    """Delete the partial work of runs that have ended. Asks first."""
    records = list(cs.clean.stream(call.store, confirm=None if yes else _confirm))
    _report(call, records, yes, any(record["status"] == "abandoned" for record in records))


@command()
@click.argument("source", type=PATH)
@click.argument("destination", type=PATH)
@_chosen
@click.option("--replace", is_flag=True, help="Move names and built models that differ there.")
def copy(call: Call, source: str, destination: str, chosen: tuple[str, ...], replace: bool) -> None:
    """Copy a store, or some of its results, to a folder, FILE.h5 or s3://BUCKET/PATH."""
    call.show(cs.copy.stream(source, destination, *chosen, replace=replace, quiet=call.quiet))


def _confirm(records: list[Record]) -> None:
    click.echo("\n".join(table_lines(cs.Answer(records))), err=True)
    try:
        click.confirm("Delete for good?", abort=True, err=True)
    except click.Abort:
        raise StoreError("Nothing was deleted; answer y, or add --yes.") from None


def _report(call: Call, records: list[Record], yes: bool, is_changed: bool) -> None:
    if yes or not is_changed or call.output != "table":  # Otherwise the question has shown them.
        call.show(cs.Answer(records))
    call.say("Deleted." if is_changed else "Nothing to delete.")
