"""The command that finds phrases."""

from typing import Any

import click

import corpusstore as cs
from corpusstore.cli.options import Call, command, corpus_option


@command("phrases")
@click.option("-n", default="20", metavar="N|all", help="How many to show. Default: 20.")
@corpus_option
def phrases(call: Call, n: str, corpus: str | None) -> None:
    """Show sequences of two to four words that belong together, such as "new york".

    `build --phrases auto` counts all of these as single words. To choose among them, save the list
    with `-n all --output phrases.csv`, edit it, and give that file to --phrases.
    """
    limit: Any = None if n.lower() == "all" else int(n) if n.isdecimal() else n
    call.show(cs.phrases.stream(call.store, n=limit, corpus=corpus, **call.settings))
