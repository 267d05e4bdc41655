"""The command that shows the text behind a word or a count."""

from typing import Any

import click

from corpusstore.api import concordances
from corpusstore.api.handles.results import Splits, labels_of
from corpusstore.cli.options import Call, command, corpora_option, splits_option
from corpusstore.settings import CountSettings


@command(selecting=(CountSettings,))
@click.argument("word")
@click.option("--near", metavar="WORD", help="Only where this word is in the counts' window.")
@click.option("-n", default="20", metavar="N|all", help="How many to show. Default: 20.")
@click.option("--width", default=8, metavar="N", help="Tokens on either side. Default: 8.")
@corpora_option
@splits_option
def concordance(
    call: Call,
    word: str,
    near: str | None,
    n: str,
    width: int,
    corpora: tuple[str, ...],
    split: Splits,
) -> None:
    """Show the passages that hold a word, or that make up a cell of the counts.

    The text is read as the options say, in the splits of its last build unless others are given.
    With --near, it is read as the stored counts read it, and the weights of all hits add up to
    the cell (WORD, --near).
    """
    most: Any = None if n.lower() == "all" else int(n) if n.isdecimal() else n
    found = [
        concordances.find_concordance(
            call.store, each, word, near, labels_of(split), call.only(CountSettings)
        )
        for each in corpora or [None]
    ]
    records = (
        ({"corpus": name} if len(found) > 1 else {}) | passage
        for name, (hits, _) in zip(corpora or [None], found, strict=True)
        for passage in hits.passages(most, width)
    )
    call.answer(records, "; ".join(source for _, source in found), right=("left",))
    shown, total = sum(hits.shown for hits, _ in found), sum(hits.total for hits, _ in found)
    if shown < total or not total:
        call.say(f"{shown:,} of {total:,} hits{'; -n all shows them all' * bool(total)}.")
