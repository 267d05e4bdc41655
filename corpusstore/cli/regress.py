"""The command that regresses a word's uses on metadata."""

from collections.abc import Sequence
from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import FACTOR_GROUPS, Call, cluster_option, command, corpora_option
from corpusstore.cli.queries import find_models, typed_or_listed_words


@command("view", selecting=FACTOR_GROUPS)
@click.option(
    "--on",
    metavar="FIELDS",
    multiple=True,
    required=True,
    help="Fields of the documents, as in party,year. Bins, as in year:20, are categories.",
)
@typed_or_listed_words
@cluster_option
@corpora_option
def regress(call: Call, words: Sequence[str], corpora: Sequence[str], **options: Any) -> None:
    """Show how far each field moves a word's contexts, with the other fields held constant."""
    models = find_models(call, corpora, None)
    call.show(cs.Answer.of_each(models, lambda each: each.regress.stream(words, **options)))
