"""The command that describes a corpus's metadata."""

import click

from corpusstore.cli.completion import complete_corpus
from corpusstore.cli.options import Call, command


@command(selecting=("count",))
@click.argument("name", shell_complete=complete_corpus)
def fields(call: Call, name: str) -> None:
    """Show the fields of a corpus's metadata, and the values of --split-by that suit them.

    With --split-by or --where, show the documents and tokens of each split instead.
    """
    corpus, settings = call.store.corpus(name), call.only("count")
    call.show(corpus.split_sizes.stream(**settings) if settings else corpus.fields.stream())
