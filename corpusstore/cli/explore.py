"""The command that opens the explorer."""

from functools import partial

import click

from corpusstore.cli.options import FACTOR_GROUPS, PATH, Call, command, corpora_option
from corpusstore.cli.stages import name_option, replace_name_option


@command("ingest", *FACTOR_GROUPS)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=PATH)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port on this machine. Default: any that is free.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@corpora_option
@name_option
@replace_name_option
def explore(
    call: Call,
    inputs: tuple[str, ...],
    port: int,
    no_browser: bool,
    corpora: tuple[str, ...],
    name: str | None,
    replace: bool,
) -> None:
    """Ask questions in a browser, and click from any word to its passages.

    INPUT is a file, folder, glob or catalog name, which is first built if it has not been. Without
    one, the store is shown as it is. Only you, on this machine, can open the address.
    """
    # The list of commands imports this file too, and must not wait for the web framework.
    from corpusstore.explorer.building import build_missing
    from corpusstore.explorer.server import serve

    options = call.only("ingest", *FACTOR_GROUPS)
    if not inputs and (options or name or replace):
        raise click.UsageError("Those options say how to build; give an INPUT, or leave them out.")
    if "-" in inputs:
        raise click.UsageError("The explorer reads no standard input; name a file or a folder.")
    options |= {"name": name, "replace": replace}
    catalogs = click.get_current_context().params["catalog"]
    build = partial(build_missing, call.store, inputs, catalogs, options) if inputs else None

    def announce(address: str) -> None:
        click.echo(address)
        call.say("The explorer is at that address, which is yours alone. Ctrl-C stops it.")

    serve(call.store, corpora, build, call.only("resources"), port, not no_browser, announce)
