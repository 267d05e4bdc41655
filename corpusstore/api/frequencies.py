"""Word frequencies in the corpora of a store: from the text, or where it is absent from counts."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.handles import Splits, Words
from corpusstore.api.handles.results import flatten, labels_of
from corpusstore.api.store import Store, open_store
from corpusstore.errors import SelectionError, SettingError
from corpusstore.queries import frequencies
from corpusstore.queries.answers import Answer, Question
from corpusstore.queries.frequencies import Found, Sought
from corpusstore.queries.plotting import Plot, check_plot
from corpusstore.queries.text_frequencies import in_text
from corpusstore.selection.groups import not_default
from corpusstore.selection.subjects import Names, Subject, by_name, keys_of, subjects
from corpusstore.selection.suggestions import AmbiguityError, several_corpora
from corpusstore.selection.text_settings import OF_TEXT, says_how_to_split, with_splits
from corpusstore.settings import NONE, CountSettings, Resources, Size, given, takes
from corpusstore.storage.manifests import find_all
from corpusstore.text.corpus import StoredCorpus

if TYPE_CHECKING:
    from corpusstore.api.handles import Counts, Vectors

# Counts stand in for n-grams only if they have none of these that was not asked for.
_CHANGING = "split_by", "where", "sample", "stem", "lemmatise"
_log = logging.getLogger("corpusstore")


@Question
@takes(CountSettings, Resources)
def frequency(
    store: StoreLike | None,
    *words: Words,
    corpus: Names = None,
    split: Splits = None,
    n: Size | None = None,
    ngrams: int = 1,
    match_case: bool = False,
    strict: bool = True,
    plot: Plot = None,
    replace: bool = False,
    **settings: Any,
) -> Answer:
    """How often each word or pattern occurs in some corpora, or in every one that can answer.

    Without words, it lists the `n` commonest (20, or "all"), or with `ngrams` those of so many
    words. With both words and `n`, it lists the words that those patterns match.
    The text is read as `settings` say, in the splits of its last build unless others are given.
    Unless `strict`, what cannot be sought gets an empty row instead of an error.

    >>> frequency("work.zarr", "civil war", "free*", split_by="year:20", plot="war.svg")
    >>> frequency("work.zarr", n=100, ngrams=2)
    """
    check_plot(plot, replace)
    sought = Sought(
        flatten(words) if words else None,
        n,
        ngrams,
        match_case,
        strict,
        Resources.among(settings),
    )
    store, splits, options = open_store(store), labels_of(split), given(settings, CountSettings)
    every = subjects(store.location, corpus)
    if corpus is None:
        every = [subject for subject in every if _has_own_frequencies(store, subject)]
    # Only stored results can say what such a split is, and more of them must not add a corpus.
    is_open = corpus is None and bool(splits) and not says_how_to_split(options, splits)
    built = [subject for subject in every if is_open and subject.has_splits(splits)]
    answers, refusals = {}, {}
    for subject in built or every:
        try:
            answers[subject] = _in_corpus(store, subject, sought, splits, options)
        except (SelectionError, SettingError) as error:
            if corpus is not None or isinstance(error, AmbiguityError):
                raise
            refusals[subject.name] = error
    if not answers:
        raise next(iter(refusals.values()), None) or SelectionError(
            f"{store.location.address} holds no frequencies; "
            f"add text with: corpusstore ingest FILE...{store.location.option}"
        )
    if is_open and not built and len(answers) > 1:
        raise several_corpora(f"have the split {splits[0]!r}", list(answers))
    if not is_open:
        for name, refusal in refusals.items():
            _log.warning("%s is left out. %s", name, refusal)
    labelled = by_name({subject.address: subject for subject in answers})
    found = [_under_label(answers[subject], label) for label, subject in labelled.items()]
    return frequencies.as_answer(found, plot, replace)


def _under_label(found: Found, label: str) -> Found:
    return found._replace(records=(record | {"corpus": label} for record in found.records))


def _has_own_frequencies(store: Store, subject: Subject) -> bool:
    """An import has no frequencies, and a hybrid's are those of other corpora."""
    if subject.text:
        return True
    stored = keys_of(store.location, None)
    if "+" in subject.name and set(subject.name.split("+")) <= stored.keys():
        return False  # This spares reading every manifest for a hybrid under its usual name.
    return not any(
        "imported" in each.settings
        or (len(each.corpora) > 1 and set(each.corpora) & set(stored.values()))
        for each in find_all(store.location)
        if each.origin == subject.origin
    )


def _in_corpus(
    store: Store,
    subject: Subject,
    sought: Sought,
    splits: Sequence[str],
    options: Mapping[str, Any],
) -> Found:
    if subject.text and not subject.chosen:
        wanted = with_splits(subject, options, splits)
        needs_counts = not_default(wanted).keys() & OF_TEXT - {"stem", "lemmatise"}
        # N-grams have a vocabulary, but no running text from which a part could be read.
        if not (StoredCorpus(subject.text).is_ngrams and needs_counts):
            return in_text(subject.name, subject.text, sought, splits, wanted)
        options = dict.fromkeys(_CHANGING, NONE) | wanted
    found = _stored(store, subject, splits, options)
    parts = found.parts(splits or None)
    from corpusstore.queries.counted_frequencies import in_counts

    records = in_counts(found.name, found.labels, parts, sought)
    return Found(records, found.source, found.settings.get("split_by", NONE))


def _stored(
    store: Store, subject: Subject, splits: Sequence[str], options: Mapping[str, Any]
) -> "Counts | Vectors":
    """Counts, or factors where they were published without their counts."""
    try:
        return store.find_counts(subject.address, split=splits or None, **options)
    except AmbiguityError:
        raise
    except SelectionError:
        with suppress(SelectionError):
            return store.find_vectors(subject.address, split=splits or None, **options)
        raise
