"""The command that shows passages of the text."""

from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import (
    Call,
    command,
    corpora_option,
    limit_option,
    regroup_option,
    splits_option,
)


@command(selecting=("count",))
@click.argument("word", metavar="PATTERN")
@click.option(
    "--near",
    metavar="WORD",
    help="Only where this word is in the counts' window. WORD:left and WORD:right keep to a side.",
)
@regroup_option
@click.option("--match-case", is_flag=True, help="Only where the capitals are as typed.")
@limit_option
@click.option("--random", is_flag=True, help="Draw those at random, by --seed.")
@click.option(
    "--sort",
    metavar="KEYS",
    multiple=True,
    help="Sort by left, word, right, split or a field of the metadata; commas join several.",
)
@click.option("--width", default=8, metavar="N", help="Tokens on either side. Default: 8.")
@click.option(
    "--passage", type=int, metavar="N", help="Add the whole passage, with N tokens on either side."
)
@click.option(
    "--at", type=int, metavar="POSITION", multiple=True, help="Only the hit at this position."
)
@corpora_option
@splits_option
def concordance(call: Call, word: str, n: Any, corpora: tuple[str, ...], **options: Any) -> None:
    """Show the passages that hold a word or a phrase, as they were written.

    In PATTERN, * stands for any letters, ? for one, and a|b for either word. Quote it.

    The text is read as the options say, in the splits of its last build unless others are given.
    With --near, it is read as the stored counts read it, and the weights of all hits add up to
    their cell.
    """
    limit = 20 if n is None else None if n == "all" else n
    options |= call.only("count", "resources")
    passages = cs.concordance.stream(call.store, word, n=limit, corpus=corpora, **options)
    call.show(passages, right=("left",))
    if not passages.total:
        call.say("0 of 0 hits.")
    elif passages.shown < passages.total:
        call.say(f"{passages.shown:,} of {passages.total:,} hits; -n all shows them all.")
