"""The command that compares splits or corpora. It computes whatever that needs."""

from collections.abc import Iterable, Iterator
from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import (
    PATH,
    VECTOR_GROUPS,
    Call,
    cluster_option,
    command,
    corpus_option,
)
from corpusstore.cli.output import Record

_PASSAGES = "passages_a", "passages_b"


@command(*VECTOR_GROUPS)
@click.argument("arguments", metavar="[A B] [WORD]...", nargs=-1)
@click.option("--words", "listed", metavar="FILE", type=PATH, help="Ask about each word of a file.")
@click.option("-n", default=20, metavar="N", help="How many words to show. Default: 20.")
@click.option("--all", "every", is_flag=True, help="Show every word.")
@click.option("--neighbours", default=5, metavar="N", help="How many on each side. Default: 5.")
@click.option("--passages", default=1, metavar="N", help="How many on each side. Default: 1.")
@cluster_option
@corpus_option
@click.option("--into", metavar="STORE", help="Write what is computed to this store.")
def compare(
    call: Call, arguments: tuple[str, ...], listed: str | None, n: int, every: bool, **options: Any
) -> None:
    """Show the words whose use differs most between A and B, or without them among all splits.

    A and B are NAME, NAME:SPLIT or SPLIT. A key from ls may stand for NAME.
    """
    words = list(cs.read_stimuli(listed, 1).words[0]) if listed else []
    options |= call.settings | {"n": None if every else n}
    answer = cs.compare_by_name.stream(call.store, *arguments, words, **options)
    if call.output != "table":
        return call.show(answer)
    # Passages would make the lines too long to read, so they get a table of their own.
    with answer.spooled() as rows:
        names = [name for name in rows.columns if name not in _PASSAGES]
        call.show(cs.Answer(({name: row[name] for name in names} for row in rows), answer.source))
        if next(_passages(rows), None):
            click.echo()
            call.show(cs.Answer(_passages(rows)))


def _passages(rows: Iterable[Record]) -> Iterator[Record]:
    for row in rows:
        for end, name in zip("ab", _PASSAGES, strict=True):
            side = row.get(f"split_{end}", end)
            yield from ({"word": row["word"], "side": side, "passage": each} for each in row[name])
