"""The keywords of a store's corpus or of its splits, and what they are set against."""

from collections.abc import Sequence
from typing import Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.handles import Splits
from corpusstore.api.handles.results import labels_of
from corpusstore.api.store import Store, open_store
from corpusstore.errors import SelectionError, SettingError
from corpusstore.queries import keywords as keyword_queries
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.documents import Documents
from corpusstore.queries.keywords import Contrast, Ranking
from corpusstore.queries.records import list_limit
from corpusstore.selection import descriptions
from corpusstore.selection.matching import only_or_built
from corpusstore.selection.splits import places_of_splits
from corpusstore.selection.subjects import (
    Subject,
    abbreviated_list,
    subject_called,
    subjects,
)
from corpusstore.selection.text_settings import text_settings, with_splits
from corpusstore.settings import NONE, CountSettings, Resources, Size, given, takes
from corpusstore.text.corpus import StoredCorpus

# These say what a word is, so they hold for another corpus too. The rest choose among documents.
_OF_WORDS = {"stem", "lemmatise", "delete"}
_OF_SPLITS = {"splits", "split_by", "shuffle", "seed"}


@Question
@takes(CountSettings, Resources)
def keywords(
    store: StoreLike | None,
    *,
    corpus: str | None = None,
    split: Splits = None,
    against: str | int | None = None,
    n: Size | None = None,
    sort: str = "keyness",
    negative: bool = False,
    **settings: Any,
) -> Answer:
    """The `n` words (20, or "all") that each split uses most beyond the rest of its corpus.

    `against` puts a split, another corpus or "CORPUS:SPLIT" in place of the rest. With `where`
    and no splits, the chosen documents are set against the others. `sort` names the column that
    ranks, and `negative` seeks words that are used less. A word must occur `min_count` times.

    >>> keywords("work.zarr", split_by="author", split="Thomas Hardy")
    """
    store, splits, options = open_store(store), labels_of(split), given(settings, CountSettings)
    least = options.pop("min_count", CountSettings().min_count)
    ranking = Ranking(list_limit(n), sort.replace("-", "_"), least, negative)
    other, other_split = _reference(store, None if against is None else str(against))
    subject = _focus(store, corpus, other)
    if other and other_split and other.address == subject.address:
        other = None  # Its own name only tells a split from a corpus that is called alike.
    # Two corpora are compared whole, however they were built, unless a split is named.
    if other is None or splits:
        options = with_splits(subject, options, splits)
    read = text_settings(options, subject.language)
    focus = _documents(subject, read)
    own = places_of_splits(focus.splits, splits)
    source = _source(subject, read)
    if other is not None:
        shared = _OF_WORDS | (_OF_SPLITS if other_split else set())
        other_options = {name: options[name] for name in shared & options.keys()}
        wanted = [other_split] if other_split else []
        other_read = text_settings(
            with_splits(other, other_options, wanted or ["all"]), other.language
        )
        reference = _documents(other, other_read)
        if focus.corpus.normaliser.keep_case != reference.corpus.normaliser.keep_case:
            raise SettingError(
                f"Only one of {subject.name} and {other.name} keeps case, so their words differ; "
                "ingest them alike to compare them."
            )
        contrast = Contrast(
            focus, own, reference, places_of_splits(reference.splits, wanted), False
        )
        described = " in ".join([*wanted, _source(other, other_read)])
    elif other_split is not None:
        contrast, described = _against_split(focus, splits, other_split), other_split
    else:
        contrast, described = _against_rest(subject, focus, own, read), "the rest"
    records = keyword_queries.keywords(contrast, ranking, Resources.among(settings))
    return Answer(records, f"{source}; {contrast.describe(described)}")


def _focus(store: Store, corpus: str | None, reference: Subject | None) -> Subject:
    """The corpus that was named, or else the only other text, or the only built one of those."""
    every = subjects(store.location, corpus)
    texts = [each for each in every if each.text] or every
    if reference is not None:
        texts = [each for each in texts if each.name != reference.name] or texts
    if not texts:
        raise SelectionError(f"{store.location.address} holds no text, and so no keywords.")
    return only_or_built(texts)


def _reference(store: Store, against: str | None) -> tuple[Subject | None, str | None]:
    """The corpus that `against` names, if any, and the split."""
    if against is None:
        return None, None
    name, _, split = against.partition(":")
    if subject := subject_called(store.location, name):
        return subject, split or None
    return None, against


def _against_split(focus: Documents, splits: Sequence[str], against: str) -> Contrast:
    if len(focus.splits) == 1:
        raise SelectionError(
            f"There is no corpus {against!r}, and the text is in one piece; name a stored corpus, "
            "or make splits with --split-by FIELD."
        )
    (other,) = places_of_splits(focus.splits, [against])
    if not (own := [each for each in places_of_splits(focus.splits, splits) if each != other]):
        others = abbreviated_list(label for label in focus.splits if label != against)
        raise SelectionError(
            f"A split has no keywords against itself; give --against one of: {others}."
        )
    return Contrast(focus, own, focus, [other], False)


def _against_rest(
    subject: Subject, focus: Documents, splits: Sequence[int], settings: CountSettings
) -> Contrast:
    if len(focus.splits) > 1:
        return Contrast(focus, splits, focus, range(len(focus.splits)), True)
    # A sample of some documents is no part of a sample of all, so it could not be subtracted.
    is_part = (
        settings.sample == settings.subsample == NONE and focus.sizes[0, 0] < focus.corpus.size
    )
    if not is_part:
        raise SelectionError(
            "Keywords need a text to stand against; make splits with --split-by FIELD, or name "
            "another corpus with --against NAME."
        )
    whole = CountSettings(**{name: getattr(settings, name) for name in _OF_WORDS})
    return Contrast(focus, splits, _documents(subject, whole), [0], True)


def _documents(subject: Subject, settings: CountSettings) -> Documents:
    if subject.text is None or StoredCorpus(subject.text).is_ngrams:
        raise SelectionError(
            f"Keywords need running text, which this store lacks for {subject.name}; "
            "ask about a corpus that was ingested from text."
        )
    return Documents(StoredCorpus(subject.text), settings)


def _source(subject: Subject, settings: CountSettings) -> str:
    assert subject.text is not None
    return descriptions.source(subject.name, subject.text, settings.record())
