"""The command that finds the words typical of a split or a corpus."""

from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.completion import complete_split
from corpusstore.cli.options import Call, command, corpus_option, limit_option, splits_option


@command(selecting=("count",))
@corpus_option
@splits_option
@click.option(
    "--against",
    metavar="SPLIT|NAME",
    help="A split, a corpus or NAME:SPLIT to compare with. Default: the rest of the text.",
    shell_complete=complete_split,
)
@limit_option
@click.option(
    "--sort",
    type=click.Choice(["keyness", "log-ratio", "log-likelihood", "simple-maths"]),
    default="keyness",
    help="The measure that ranks. Default: keyness, which rests on documents.",
)
@click.option("--negative", is_flag=True, help="Show the words that are used less, not more.")
def keywords(call: Call, **options: Any) -> None:
    """Show the words that a split or a corpus uses more than other text does.

    The text is read as the options say, in the splits of its last build unless others are given.
    With --where and no splits, the chosen documents are set against the others. A keyword occurs
    at least --min-count times.
    """
    call.show(cs.keywords.stream(call.store, **options, **call.settings))
