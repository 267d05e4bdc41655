"""The phrases of a stored corpus."""

from typing import Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.store import open_store
from corpusstore.errors import SelectionError
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.records import list_limit
from corpusstore.selection import descriptions
from corpusstore.selection.matching import with_text
from corpusstore.settings import PhraseSettings, Resources, Size, takes
from corpusstore.text.corpus import StoredCorpus


@Question
@takes(PhraseSettings, Resources)
def phrases(
    store: StoreLike | None, *, n: Size | None = None, corpus: str | None = None, **settings: Any
) -> Answer:
    """Sequences of two to four words that belong together: the `n` best (20, or "all").

    With the default `min_frequency` and `threshold`, `phrases="auto"` joins all of them.

    >>> phrases("work.zarr", n=30, where="party=Republican")
    """
    from corpusstore.matrix.count.collocations import phrases_of

    limit = list_limit(n)
    opened, wanted = open_store(store), PhraseSettings.among(settings)
    subject = with_text(opened.location, corpus)
    if not (subject and subject.text):
        raise SelectionError(
            f"Phrases are found in a text, and {corpus or opened.location.address} has none; "
            f"add one with: corpusstore ingest FILE...{opened.location.option}"
        )
    found = phrases_of(StoredCorpus(subject.text), wanted, Resources.among(settings))
    source = descriptions.source(subject.name, subject.text, wanted.record())
    return Answer((each._asdict() for each in found[:limit]), source)
