"""The command that finds phrases."""

from typing import Any

import corpusstore as cs
from corpusstore.cli.options import Call, command, corpus_option, limit_option


@command("phrases")
@limit_option
@corpus_option
def phrases(call: Call, n: Any, corpus: str | None) -> None:
    """Show sequences of two to four words that belong together, such as "new york".

    `build --phrases auto` counts all of these as single words. To choose among them, save the list
    with `-n all --output phrases.csv`, edit it, and give that file to --phrases.
    """
    call.show(cs.phrases.stream(call.store, n=n, corpus=corpus, **call.settings))
