"""Commands that read and write catalogs."""

from collections.abc import Callable, Iterable
from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import PATH, Call, command
from corpusstore.cli.output import Record, show_details
from corpusstore.errors import SettingError

_BRIEF = "name", "kind", "status", "bytes", "catalog", "description"


def _entry_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--replace", is_flag=True, help="Replace an entry of this name."),
        click.option("--citation", metavar="TEXT", help="What its users should cite."),
        click.option("--licence", metavar="TEXT", help="The terms of its use."),
        click.option("--description", metavar="TEXT", help="What it is."),
    ):
        function = option(function)
    return function


def _show_in_full(records: Iterable[Record], output: str) -> None:
    if output == "table":
        records = [{key: value for key, value in each.items() if value} for each in records]
    show_details(records, output)


@command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--kind", metavar="KIND", help="Only entries of this kind, such as corpus.")
def list_(call: Call, names: tuple[str, ...], kind: str | None) -> None:
    """List the entries of every catalog in use, or show some in full."""
    records = cs.list_catalog.stream(*names, kind=kind)
    if names or call.output != "table":
        return _show_in_full(records, call.output)
    call.show(cs.Answer({key: each[key] for key in _BRIEF} for each in records))


@command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--from",
    "folder",
    metavar="FOLDER",
    type=PATH,
    help="Seek the files here, and download none.",
)
def fetch(call: Call, names: tuple[str, ...], folder: str | None) -> None:
    """Bring entries into the cache, from their addresses or from a folder."""
    found = cs.fetch(*names, folder=folder, quiet=call.quiet)
    call.show(cs.Answer({"name": name, "path": str(path)} for name, path in found.items()))


@command()
@click.argument("name")
@click.argument("address", type=PATH)
@click.option("--kind", required=True, metavar="KIND", help="Such as corpus, words or similarity.")
@click.option("--reader", multiple=True, metavar="KEY=VALUE", help="A setting to read it with.")
@click.option(
    "--to", default="catalog.yaml", metavar="FILE", type=PATH, help="Default: ./catalog.yaml."
)
@_entry_options
def add(call: Call, reader: tuple[str, ...], to: str, **entry: Any) -> None:
    """Give a file, folder or URL a name in the project's catalog."""
    if not all("=" in each for each in reader):
        raise SettingError("Give --reader as KEY=VALUE, such as encoding=cp1252.")
    settings = dict(each.split("=", 1) for each in reader)
    made = cs.add_to_catalog(catalog=to, reader=settings, quiet=call.quiet, **entry)
    _show_in_full([made], call.output)


@command()
@click.argument("name")
@click.argument("folder", type=PATH)
@click.option(
    "--corpus",
    multiple=True,
    metavar="NAME|KEY",
    help="A corpus, or one result, to publish. Default: the corpus NAME, or the only one.",
)
@click.option(
    "--include",
    multiple=True,
    metavar="PART",
    help=f"Also publish this: {', '.join(cs.list_choices('publish'))}.",
)
@click.option("--hdf5", is_flag=True, help="Write one HDF5 file, which is downloaded whole.")
@_entry_options
def publish(
    call: Call,
    name: str,
    folder: str,
    corpus: tuple[str, ...],
    include: tuple[str, ...],
    **entry: Any,
) -> None:
    """Write counts and factors, and their entry in FOLDER/catalog.yaml, for a web server."""
    parts = [part.strip() for each in include for part in each.split(",")]
    made = cs.publish_to_catalog(
        call.store, name, folder, *corpus, include=parts, quiet=call.quiet, **entry
    )
    _show_in_full([made], call.output)
    call.say(
        f"Put {folder} on a web server. Others then run: "
        f"corpusstore ls --store {name} --catalog URL/catalog.yaml"
    )


@click.group(commands=[list_, fetch, add, publish])
def catalog() -> None:
    """List, fetch, add and publish named corpora, tasks and stores."""
