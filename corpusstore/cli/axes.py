"""Commands that set lists of words against each other."""

from collections.abc import Callable, Sequence
from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import (
    FACTOR_GROUPS,
    PATH,
    Call,
    cluster_option,
    command,
    corpora_option,
    splits_option,
)
from corpusstore.cli.queries import find_models, plot_option, replace_option, typed_or_listed_words


def _pole_option(name: str, end: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        name,
        metavar="WORDS|FILE",
        type=PATH,
        multiple=True,
        required=True,
        callback=lambda _context, _option, lists: ",".join(lists),
        help=f"The words at the {end} end, with commas between them, or a file of them.",
    )


@command("view", selecting=FACTOR_GROUPS)
@_pole_option("--plus", "positive")
@_pole_option("--minus", "negative")
@typed_or_listed_words
@cluster_option
@plot_option
@replace_option
@corpora_option
@splits_option
def axis(call: Call, words: Sequence[str], corpora: Sequence[str], **options: Any) -> None:
    """Place words on an axis between two lists of words, by cosine."""
    models = find_models(call, corpora, options["split"], plot=options["plot"])
    call.show(cs.Answer.of_each(models, lambda each: each.axis.stream(words, **options)))


@command("view", selecting=FACTOR_GROUPS)
@click.argument("x", type=PATH)
@click.argument("y", type=PATH)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@cluster_option
@plot_option
@replace_option
@corpora_option
@splits_option
def weat(call: Call, corpora: Sequence[str], **options: Any) -> None:
    """Test whether the words X lie nearer to A, and Y to B, than the other way round.

    This is the Word Embedding Association Test. Each list is a file, or words with commas between
    them, as in: weat math,algebra art,poetry he,him she,her
    """
    models = find_models(call, corpora, options["split"], plot=options["plot"])
    call.show(cs.Answer.of_each(models, lambda each: each.weat.stream(**options)))
