"""The sides of `compare` by name: the built model's vectors, or those that the options make."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from corpusstore.api import stages
from corpusstore.api.destinations import StoreLike
from corpusstore.api.handles import Corpus, Counts, Vectors
from corpusstore.api.joint_spaces import CorpusSide, joint_space_serves
from corpusstore.api.store import Store
from corpusstore.display import shell_quote
from corpusstore.errors import SelectionError, SettingError
from corpusstore.selection.groups import FACTOR_GROUPS, VECTOR_GROUPS
from corpusstore.selection.matching import fits
from corpusstore.selection.splits import places_of_splits
from corpusstore.selection.subjects import Subject, result_with_key, subject_called, subjects
from corpusstore.selection.suggestions import AmbiguityError, no_corpus, several_corpora
from corpusstore.selection.text_settings import says_how_to_split, with_splits
from corpusstore.selection.wordlists import with_word_lists
from corpusstore.settings import NONE, CountSettings, Resources, SvdSettings, ViewSettings, given
from corpusstore.storage.manifests import find_all
from corpusstore.text.corpus import StoredCorpus
from corpusstore.vectors.groups import group

# A side is the whole corpus and all of its words, unless an option says otherwise.
_WHOLE = dict.fromkeys(("where", "sample", "keep"), NONE)
_SPLITTING = "split_by", "splits", "shuffle"
_log = logging.getLogger("corpusstore")


class Located(NamedTuple):
    """A corpus, and one of its splits or None for the whole."""

    subject: Subject
    split: str | None


class Finder:
    """A bare split is sought in `corpus`, or in all corpora. What is computed goes to `into`."""

    def __init__(
        self, store: Store, corpus: str | None, into: StoreLike | None, settings: Mapping[str, Any]
    ) -> None:
        self._store, self._into, self._is_quiet = store, into, settings.get("quiet")
        self._typed = stages.check_settings(given(settings, *VECTOR_GROUPS, Resources))
        self._says_how_to_split = says_how_to_split(self._typed, [])
        self._subjects = subjects(store.location, corpus)

    def locate(self, arguments: Sequence[Any]) -> list[Located]:
        """The two sides with which `arguments` begin, or none if they are all words."""
        addresses = [each for each in arguments[:2] if isinstance(each, str)]
        found = [self._locate(each) for each in addresses]
        unknown = [each for each, side in zip(addresses, found, strict=True) if not side]
        if not unknown and len(found) != 1:
            return [side for side in found if side]
        if not unknown:
            raise SelectionError(
                f"{addresses[0]!r} is one side; name another, or give it in --words FILE to ask "
                "about the word."
            )
        # Were two words enough, storing a split of that name would make them mean something else.
        are_words = len(addresses) == 1 or self._says_how_to_split
        if are_words and not any(found) and not self._are_ambiguous(addresses):
            return []
        raise self._no_such_side(unknown[0], may_be_words=not any(found))

    def _are_ambiguous(self, addresses: Sequence[str]) -> bool:
        """Whether all are splits, but of several corpora."""
        return set(addresses) <= {label for _, label in self._splits}

    def corpora(self, *sides: Located) -> list[CorpusSide] | None:
        """The sides as texts, if they are to share a space. They then need no SVDs of their own."""
        one, other = (each.subject.text for each in sides)
        if not (one and other and joint_space_serves(one, other, self._typed.get("space"))):
            return None
        found = []
        for (subject, split), text in zip(sides, (one, other), strict=True):
            if built := self._built(subject, [split or "all"]):
                found.append(CorpusSide.of(built, split or "all"))
                continue
            typed = with_word_lists(given(self._typed, *VECTOR_GROUPS), language=subject.language)
            settings = with_splits(subject, typed, [split]) if split else _unsplit(typed)
            found.append(CorpusSide(Corpus(subject.name, text), settings, split or "all"))
        return found

    def vectors(self, one: Located, other: Located) -> list[tuple[Vectors, str | None]]:
        """Two splits of one corpus are sought together, so that nothing is said or done twice."""
        first = self._vectors(one.subject, [one.split or "all"])
        is_one_corpus = one.subject.address == other.subject.address
        if is_one_corpus and one.split and other.split in first.splits:
            return [(first, one.split), (first, other.split)]
        second = self._vectors(other.subject, [other.split or "all"])
        return [(first, one.split), (second, other.split)]

    def split_vectors(self) -> Vectors:
        """Those of the one corpus whose splits are all compared."""
        if not self._subjects:
            raise no_corpus(self._store.location)
        texts = [each for each in self._subjects if each.text] or self._subjects
        built = [each for each in texts if each.model] or texts
        if len(built) > 1:
            raise several_corpora("could be compared", built)
        (subject,) = built
        splitting = CountSettings.among(with_splits(subject, self._typed, []))
        is_whole = (splitting.split_by, splitting.splits) == (NONE, 1)
        if is_whole and subject.text and not subject.chosen:  # Before an SVD is made in vain.
            raise one_side_only(subject.name)
        return self._vectors(subject, [])

    def _vectors(self, subject: Subject, splits: list[str]) -> Vectors:
        store, typed, into = self._store, self._typed, self._into
        if built := self._built(subject, splits):
            return built
        can_store = into is not None or store.location.writable
        if not (subject.text and can_store):
            try:
                wanted = _WHOLE | given(typed, *VECTOR_GROUPS)
                return store.find_vectors(subject.address, split=splits or None, **wanted)
            except AmbiguityError:
                raise
            except SelectionError:
                if not can_store:
                    raise
        counts = self._counts(subject, splits)
        places_of_splits(counts.splits, splits)  # Before the long work.
        is_shared = SvdSettings.among(typed).shares_space(counts.settings)
        if len(counts.splits) > 2 and not (is_shared or self._is_quiet):
            _log.warning(f"All {len(counts.splits):,} splits of {counts.name} get factors.")
        texts = (subject.text,) if subject.text else ()
        factors = stages.weight_and_svd(counts, typed, into, texts)
        made = factors.vectors(**given(typed, ViewSettings))
        if made.space and texts:
            return replace(made, space=replace(made.space, texts=texts))
        return made

    def _built(self, subject: Subject, splits: list[str]) -> Vectors | None:
        """The vectors that were imported, chosen by their key or built, if they serve."""
        store, view = self._store, given(self._typed, ViewSettings)
        origin, own = result_with_key(store.location, subject.origin), subject.own("factors")
        if origin and origin.kind == "factors":  # The other options are for the other side.
            return store.find_vectors(origin.key, **view)
        wanted = given(self._typed, *FACTOR_GROUPS)
        if own and subject.chosen:
            return store.find_vectors(own.key, **wanted, **view)
        wanted = _WHOLE | (_unsplit(wanted) | {"split_by": NONE} if splits == ["all"] else wanted)
        if own and fits(own, wanted, splits):
            return store.find_vectors(own.key, **wanted, **view)
        return None

    def _counts(self, subject: Subject, splits: list[str]) -> Counts:
        store, wanted = self._store, given(self._typed, CountSettings)
        if subject.chosen and subject.own("counts"):
            return store.find_counts(subject.address, **wanted)
        if not subject.text:
            whole = given(_WHOLE, CountSettings)
            return store.find_counts(subject.address, split=splits or None, **whole | wanted)
        wanted = _unsplit(wanted) if splits == ["all"] else with_splits(subject, wanted, splits)
        resources = given(self._typed, Resources)
        return stages.count_into([store.corpus(subject.address)], wanted | resources, self._into)

    def _locate(self, address: str) -> Located | None:
        """NAME, NAME:SPLIT, or a SPLIT that only one corpus has."""
        name, _, split = address.partition(":")
        if subject := subject_called(self._store.location, name):
            return Located(subject, split or None)
        built = [each for each in self._subjects if each.has_splits([address])]
        for having in built, [each for each, label in self._splits if label == address]:
            if len(having) == 1:
                return Located(having[0], address)
        return None

    @cached_property
    def _splits(self) -> set[tuple[Subject, str]]:
        """Those that the options make of any text, or else those of all stored results."""
        texts = [(each, each.text) for each in self._subjects if each.text]
        if texts and self._says_how_to_split:
            wanted, found, errors = CountSettings.among(self._typed), set(), []
            for subject, text in texts:
                try:
                    own = group(
                        [StoredCorpus(text)], wanted.split_by, wanted.where, None, wanted.splits
                    )
                    found |= {(subject, label) for label in own.labels}
                except SettingError as error:  # Only some corpora may have that field.
                    errors.append(error)
            if not found:
                raise errors[0]
            return found
        return {
            (subject, label)
            for result in find_all(self._store.location)
            for subject in self._subjects
            if subject.origin == result.origin
            for label in result.split_labels
        }

    def _no_such_side(self, address: str, may_be_words: bool) -> SelectionError:
        exact = [each for each in self._splits if each[1] == address]
        close = exact or [each for each in self._splits if address.casefold() in each[1].casefold()]
        cure = f"its corpora are: {', '.join(self._store.names) or 'none'}"
        if close:
            sides = sorted(shell_quote(f"{subject.name}:{label}") for subject, label in close)
            cure = "give " + " or ".join(sides[:5])
        elif may_be_words:
            cure += ". For splits, or for words in all splits, add --split-by FIELD"
        name = address.partition(":")[0]
        return SelectionError(f"{self._store.location.address} has no corpus {name!r}; {cure}.")


def one_side_only(name: str) -> SelectionError:
    return SelectionError(f"{name} gives one side only; name two, or add --split-by FIELD.")


def _unsplit(settings: Mapping[str, Any]) -> dict[str, Any]:
    """For a side that is a whole corpus. How to split is said only for the other side."""
    return {name: value for name, value in settings.items() if name not in _SPLITTING}
