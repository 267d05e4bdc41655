"""Commands that look after a store."""

from functools import partial

import click

from corpusstore.api import listing
from corpusstore.api.maintenance import removing, sharing, verifying
from corpusstore.cli.options import PATH, Call, command
from corpusstore.cli.output import show, show_details, table_lines
from corpusstore.errors import DamagedError, StoreError
from corpusstore.queries.records import Records

_chosen = click.argument("chosen", nargs=-1, metavar="[NAME|KEY]...")
_yes = click.option("--yes", "-y", is_flag=True, help="Do not ask.")


@command()
def ls(call: Call) -> None:
    """List what is stored."""
    show(listing.ls(call.store.location), call.output)


@command()
@click.argument("name", metavar="[NAME|KEY]", required=False)
def info(call: Call, name: str | None) -> None:
    """Show the sizes, settings and provenance of a corpus's results."""
    show_details(listing.info(call.store.location, name), call.output)


@command()
@_chosen
def verify(call: Call, chosen: tuple[str, ...]) -> None:
    """Check that every block is there, and is what was written."""
    records = verifying.verify_results(call.store, chosen, call.quiet)
    show(records, call.output)
    found, location = {record["status"] for record in records}, call.store.location
    if "damaged" in found:
        cure = location.cure("--damaged", "compute those results again")
        raise DamagedError(f"Part of {location.address} is damaged; {cure}")
    if "unnamed" in found:
        raise StoreError(
            f"Some results in {location.address} have no name, as after an unfinished copy; "
            "run the command that made them again, or rm them by key."
        )


@command()
@_chosen
@click.option("--superseded", is_flag=True, help="Also results whose name has moved on.")
@click.option("--damaged", is_flag=True, help="Also results that fail verify.")
@click.option("--keep-derived", is_flag=True, help="Keep what was computed from them.")
@_yes
def rm(
    call: Call,
    chosen: tuple[str, ...],
    superseded: bool,
    damaged: bool,
    keep_derived: bool,
    yes: bool,
) -> None:
    """Delete corpora or results, and what was derived from them. Asks first."""
    confirm, derived = partial(_confirm, yes), not keep_derived
    records = removing.remove_results(
        call.store, chosen, superseded, damaged, derived, confirm, call.quiet
    )
    _report(call, records, yes, bool(records))


@command()
@_yes
def clean(call: Call, yes: bool) -> None:
    """Delete the partial work of runs that have ended. Asks first."""
    records = removing.remove_abandoned_work(call.store, partial(_confirm, yes))
    _report(call, records, yes, any(record["status"] == "abandoned" for record in records))


@command()
@click.argument("source", type=PATH)
@click.argument("destination", type=PATH)
@_chosen
@click.option("--replace", is_flag=True, help="Move names and built models that differ there.")
def copy(call: Call, source: str, destination: str, chosen: tuple[str, ...], replace: bool) -> None:
    """Copy a store, or some of its results, to a folder, FILE.h5 or s3://BUCKET/PATH."""
    show(sharing.copy_results(source, destination, chosen, replace, call.quiet), call.output)


def _confirm(yes: bool, records: Records) -> None:
    if yes:
        return
    click.echo("\n".join(table_lines(records)), err=True)
    try:
        click.confirm("Delete for good?", abort=True, err=True)
    except click.Abort:
        raise StoreError("Nothing was deleted; answer y, or add --yes.") from None


def _report(call: Call, records: Records, yes: bool, is_changed: bool) -> None:
    if yes or not is_changed or call.output != "table":  # Otherwise the question has shown them.
        show(records, call.output)
    call.say("Deleted." if is_changed else "Nothing to delete.")
