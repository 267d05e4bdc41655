"""The command that stores other tools' files."""

from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import (
    PATH,
    Call,
    command,
)


@command()
@click.argument("file", type=PATH)
@click.option("--name", help="What to call it. Default: the file's name.")
@click.option(
    "--format",
    type=click.Choice(cs.list_choices("import_file")),
    help="Default: by suffix and content.",
)
@click.option(
    "--rows",
    metavar="FILE",
    type=PATH,
    help="The words or row labels of a file that holds none, one a line.",
)
@click.option(
    "--columns",
    metavar="FILE",
    type=PATH,
    help="The column labels of .npz or .mtx, one a line.",
)
@click.option("--encoding", metavar="NAME", help="The encoding of its words. Default: utf-8.")
@click.option("--skip-bad", is_flag=True, help="Pass over broken lines of vectors.")
@click.option("--replace", is_flag=True, help="Move a name that stands for other content.")
def import_(call: Call, file: str, **options: Any) -> None:
    """Store vectors or counts that another tool made.

    FILE is a path, URL or catalog name, in a format that `export` writes, or a table or matrix
    from R, pandas, NumPy or MATLAB.
    """
    made = cs.import_file(call.store, file, **options, **call.only("resources"))
    about = {
        "corpus": made.name,
        "kind": made.summary()["kind"],
        "format": made.settings["imported"],
    }
    call.show(cs.Answer([about | {"contents": made.contents}]))
