"""The concordance of a store's corpus: from its text, or as some counts read it."""

from collections.abc import Mapping, Sequence
from typing import Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.handles import Splits
from corpusstore.api.handles.results import flatten, labels_of
from corpusstore.api.store import Store, open_store
from corpusstore.queries.answers import Question
from corpusstore.queries.concordance import Concordance, Passages
from corpusstore.selection import descriptions, suggestions
from corpusstore.selection.subjects import Names, Subject, subjects
from corpusstore.selection.text_settings import text_settings, with_splits
from corpusstore.settings import CountSettings, given, takes
from corpusstore.text.corpus import StoredCorpus


@Question
@takes(CountSettings)
def concordance(
    store: StoreLike | None,
    word: str,
    *,
    near: str | None = None,
    n: int | None = None,
    width: int = 8,
    corpus: Names = None,
    split: Splits = None,
    **settings: Any,
) -> Passages:
    """The passages that hold a word: `n` of each corpus, or all.

    The text is read as `settings` say, in the splits of its last build unless others are given.
    With `near` it is read as the stored counts read it, and the hits make up that cell.

    >>> concordance("work.zarr", "liberty", where="year=1861..1864")
    """
    opened, splits, options = open_store(store), labels_of(split), given(settings, CountSettings)
    found, sources = {}, []
    for name in flatten([corpus or None]):
        found[name], source = _find(opened, name, word, near, splits, options)
        sources.append(source)
    return Passages(found, n, width, "; ".join(sources))


def _find(
    store: Store,
    corpus: str | None,
    word: str,
    near: str | None,
    splits: Sequence[str],
    options: Mapping[str, Any],
) -> tuple[Concordance, str]:
    """The hits and their source. Only counts know a window, or a hybrid's share of each text."""
    subject = None if near else _with_text(store, corpus)
    if subject and subject.text:
        settings = text_settings(with_splits(subject, options, splits))
        hits = Concordance([StoredCorpus(subject.text)], settings, word, None, splits)
        return hits, descriptions.source(subject.name, subject.text, settings.record())
    counts = store.find_counts(corpus, split=splits or None, **options)
    return Concordance.of_counts(counts.labels, word, near, splits), counts.source


def _with_text(store: Store, corpus: str | None) -> Subject | None:
    """The corpus that was named, or else the only one with a text, or the only built one."""
    every = subjects(store.location, corpus)
    texts = [each for each in every if each.text and not each.chosen]
    if len(texts) <= 1:
        return next(iter(texts), None)
    if len(built := [each for each in texts if each.model]) != 1:
        raise suggestions.several_corpora("are stored", texts)
    return built[0]
