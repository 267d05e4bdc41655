"""The command that compares two splits or corpora. It computes whatever that needs."""

import click

from corpusstore.api import comparing, comparison_sides
from corpusstore.cli.options import Call, command
from corpusstore.queries.records import check_count
from corpusstore.selection.groups import VECTOR_GROUPS
from corpusstore.settings import Resources


@command(*VECTOR_GROUPS)
@click.argument("a")
@click.argument("b")
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("-n", default=20, metavar="N", help="How many words to show. Default: 20.")
@click.option("--neighbours", default=5, metavar="N", help="How many on each side. Default: 5.")
@click.option("--no-control", is_flag=True, help="Do not count and factorise a shuffled control.")
@click.option("--into", metavar="STORE", help="Write what is computed to this store.")
def compare(
    call: Call,
    a: str,
    b: str,
    words: tuple[str, ...],
    n: int,
    neighbours: int,
    no_control: bool,
    into: str | None,
) -> None:
    """Show the words whose use differs most. A and B are NAME, NAME:SPLIT or SPLIT.

    A key from ls may stand for NAME.
    """
    check_count(n)  # Mistakes are found before any long work.
    check_count(neighbours, "--neighbours")
    first, second = (
        comparison_sides.find_side(call.store, each, into, call.settings) for each in (a, b)
    )
    records = comparing.comparison_records(
        first, second, words, n, neighbours, not no_control, store=into, **call.only(Resources)
    )
    call.answer(records, comparing.source_of_sides(first, second))
