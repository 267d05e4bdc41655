"""The command that shows the text behind a word or a count."""

from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import Call, command, corpora_option, splits_option


@command(selecting=("count",))
@click.argument("word")
@click.option("--near", metavar="WORD", help="Only where this word is in the counts' window.")
@click.option("-n", default="20", metavar="N|all", help="How many to show. Default: 20.")
@click.option("--width", default=8, metavar="N", help="Tokens on either side. Default: 8.")
@corpora_option
@splits_option
def concordance(call: Call, word: str, n: str, corpora: tuple[str, ...], **options: Any) -> None:
    """Show the passages that hold a word, or that make up a cell of the counts.

    The text is read as the options say, in the splits of its last build unless others are given.
    With --near, it is read as the stored counts read it, and the weights of all hits add up to
    the cell (WORD, --near).
    """
    most: Any = None if n.lower() == "all" else int(n) if n.isdecimal() else n
    options |= call.only("count")
    passages = cs.concordance.stream(call.store, word, n=most, corpus=corpora, **options)
    call.show(passages, right=("left",))
    shown, total = passages.shown, passages.total
    if shown < total or not total:
        call.say(f"{shown:,} of {total:,} hits{'; -n all shows them all' * bool(total)}.")
