"""The command that compares two splits or corpora. It computes whatever that needs."""

from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import VECTOR_GROUPS, Call, command


@command(*VECTOR_GROUPS)
@click.argument("a")
@click.argument("b")
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("-n", default=20, metavar="N", help="How many words to show. Default: 20.")
@click.option("--neighbours", default=5, metavar="N", help="How many on each side. Default: 5.")
@click.option("--no-control", is_flag=True, help="Do not count and factorise a shuffled control.")
@click.option("--into", metavar="STORE", help="Write what is computed to this store.")
def compare(
    call: Call, a: str, b: str, words: tuple[str, ...], no_control: bool, **options: Any
) -> None:
    """Show the words whose use differs most. A and B are NAME, NAME:SPLIT or SPLIT.

    A key from ls may stand for NAME.
    """
    options |= call.settings
    call.show(cs.compare_by_name.stream(call.store, a, b, words, control=not no_control, **options))
