"""The vectors of one side of `compare`: the built model, or those that the options make."""

import logging
from collections.abc import Mapping
from typing import Any

from corpusstore.api import stages
from corpusstore.api.destinations import StoreLike
from corpusstore.api.handles import Counts, Vectors
from corpusstore.api.store import Store
from corpusstore.display import shell_quote
from corpusstore.errors import SelectionError
from corpusstore.selection.groups import FACTOR_GROUPS, VECTOR_GROUPS
from corpusstore.selection.matching import fits
from corpusstore.selection.splits import choose_split
from corpusstore.selection.subjects import Subject, result_with_key, subjects
from corpusstore.selection.suggestions import AmbiguityError
from corpusstore.selection.text_settings import says_how_to_split, with_splits
from corpusstore.settings import NONE, CountSettings, Resources, ViewSettings, given
from corpusstore.storage.manifests import find_all

# A side is the whole corpus and all of its words, unless an option says otherwise.
_WHOLE = dict.fromkeys(("where", "sample", "keep"), NONE)
_log = logging.getLogger("corpusstore")


def find_side(
    store: Store, address: str, into: StoreLike | None, settings: Mapping[str, Any]
) -> tuple[Vectors, str | None]:
    """The vectors and the split of NAME, NAME:SPLIT or SPLIT. What is computed goes to `into`."""
    subject, split = _locate(store, address, settings)
    typed = stages.check_settings(given(settings, *VECTOR_GROUPS, Resources))
    view, wanted = given(typed, ViewSettings), _WHOLE | given(typed, *FACTOR_GROUPS)
    origin = result_with_key(store.location, subject.origin)
    if origin and origin.kind == "factors":  # Imported: the other options are for the other side.
        return store.find_vectors(origin.key, **view), split
    if subject.chosen and (own := subject.own("factors")):
        return store.find_vectors(own.key, **given(typed, *VECTOR_GROUPS)), split
    if (built := subject.own("factors")) and fits(built, wanted, [split or "all"]):
        return store.find_vectors(built.key, **view), split

    can_store = into is not None or store.location.writable
    if not (subject.text and can_store):
        try:
            chosen = store.find_vectors(subject.address, split=split or "all", **wanted, **view)
            return chosen, split
        except AmbiguityError:
            raise
        except SelectionError:
            if not can_store:
                raise
    counts = _counts(store, subject, split, into, typed)
    choose_split(counts.parts(), split)  # Before the long work.
    if len(counts.splits) > 2 and not settings.get("quiet"):
        _log.warning(f"All {len(counts.splits):,} splits of {counts.name} get factors.")
    return stages.weight_and_svd(counts, typed, into).vectors(**view), split


def _counts(
    store: Store, subject: Subject, split: str | None, into: StoreLike | None, typed: dict[str, Any]
) -> Counts:
    wanted = given(typed, CountSettings)
    if subject.chosen and subject.own("counts"):
        return store.find_counts(subject.address, **wanted)
    if not subject.text:
        whole = given(_WHOLE, CountSettings)
        return store.find_counts(subject.address, split=split or "all", **whole | wanted)
    if split is not None:
        wanted = with_splits(subject, wanted, [split])
    corpora = [store.corpus(subject.address)]
    return stages.count_into(corpora, wanted | given(typed, Resources), into)


def _locate(store: Store, address: str, settings: Mapping[str, Any]) -> tuple[Subject, str | None]:
    """A corpus and its split. A split needs no corpus, if only one can have it."""
    name, _, split = address.partition(":")
    every = subjects(store.location, None)
    if name in {each.name for each in every} or result_with_key(store.location, name):
        return subjects(store.location, name)[0], split or None
    built = [each for each in every if each.has_splits([address])]
    texts = [each for each in every if each.text]
    if len(built) == 1:
        return built[0], address
    stored = {
        (subject, label)
        for result in find_all(store.location)
        for subject in every
        if subject.origin == result.origin
        for label in result.split_labels
    }
    exact = [each for each in stored if each[1] == address]
    if len(exact) == 1:
        return exact[0]
    if len(texts) == 1 and says_how_to_split(settings, [address]):
        return texts[0], address
    close = exact or [each for each in stored if address.casefold() in each[1].casefold()]
    cure = f"its corpora are: {', '.join(each.name for each in every) or 'none'}"
    if close:
        sides = sorted(shell_quote(f"{subject.name}:{label}") for subject, label in close)
        cure = "give " + " or ".join(sides[:5])
    raise SelectionError(f"{store.location.address} has no corpus {name!r}; {cure}.")
