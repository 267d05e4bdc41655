"""The command that compares two splits or corpora. It computes whatever that needs."""

from contextlib import suppress

import click

from corpusstore.api import comparing, stages
from corpusstore.api.answers import check_count
from corpusstore.api.groups import VECTOR_GROUPS
from corpusstore.api.handles import Counts, Vectors
from corpusstore.api.selection import choose_split, keys_of
from corpusstore.cli.options import Call, command
from corpusstore.cli.output import show
from corpusstore.errors import SelectionError
from corpusstore.settings import CountSettings, Resources, ViewSettings
from corpusstore.settings.shell import shell_quote
from corpusstore.storage.results import find_all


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
    """Show the words whose use differs most. A and B are NAME, NAME:SPLIT or SPLIT."""
    check_count(n)  # Mistakes are found before any long work.
    check_count(neighbours, "--neighbours")
    sides = [_side(call, each) for each in (a, b)]
    first, second = ((_vectors(call, name, split, into), split) for name, split in sides)
    records = comparing.changes(
        first, second, words, n, neighbours, not no_control, store=into, **call.only(Resources)
    )
    show(records, call.output)


def _side(call: Call, address: str) -> tuple[str, str | None]:
    """A corpus and its split. The label of a stored split needs no corpus, if only one has it."""
    location = call.store.location
    name, _, split = address.partition(":")
    if name in (stored := keys_of(location, None)):
        return name, split or None
    called = {key: own for own, key in stored.items()}
    every = {
        (called[each.origin], part["label"])
        for each in find_all(location)
        if each.origin in called
        for part in each.layout.get("splits", ())
    }
    exact = [each for each in every if each[1] == address]
    if len(exact) == 1:
        return exact[0]
    close = exact or [each for each in every if address.casefold() in each[1].casefold()]
    cure = f"its corpora are: {', '.join(stored) or 'none'}"
    if close:
        cure = "give " + " or ".join(shell_quote(":".join(each)) for each in sorted(close)[:5])
    raise SelectionError(f"{location.address} has no corpus {name!r}; {cure}.")


def _vectors(call: Call, name: str, split: str | None, into: str | None) -> Vectors:
    """The one stored result that matches and has that split, or else one made as `svd` would."""
    with suppress(SelectionError):
        vectors = call.store.find_vectors(name, **call.only(*VECTOR_GROUPS))
        if split in vectors.splits or (split is None and len(vectors.splits) == 1):
            return vectors
    with suppress(SelectionError):
        vectors = call.store.find_vectors(name, **call.only(ViewSettings))
        if not vectors.result.inputs:  # Imported: the other options are for the other side.
            return vectors
    call.settings.update(stages.checked(call.settings))
    counts = _counts(call, name, split, into)
    choose_split(counts.parts(), split)  # Before the long work.
    if len(counts.splits) > 2:
        call.say(f"All {len(counts.splits):,} splits of {name} get factors, for later use too.")
    return stages.factorise(counts, call.settings, into).vectors(**call.only(ViewSettings))


def _counts(call: Call, name: str, split: str | None, into: str | None) -> Counts:
    wanted = call.only(CountSettings)
    # Without an option that makes splits, only stored counts can have the one that is named.
    must_be_stored = split not in (None, "all") and not wanted.keys() & {"splits", "split_by"}
    try:
        counts = call.store.find_counts(name, **wanted)
        if split is not None or len(counts.splits) == 1:
            return counts
    except SelectionError as error:
        if must_be_stored:
            hint = "Say how the splits are made, with --split-by FIELD or --splits N."
            raise SelectionError(f"{hint} {error}") from None
    return stages.count(call.store.corpus(name), store=into, **wanted, **call.only(Resources))
