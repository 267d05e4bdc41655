"""What a question is about: a corpus, which is given by its name or by a key from `ls`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from corpusstore.display import shell_quote
from corpusstore.errors import SelectionError, SettingError
from corpusstore.selection.superseded import current_names
from corpusstore.settings import NONE
from corpusstore.storage import builds, hierarchy, names
from corpusstore.storage.kinds import CorpusResult
from corpusstore.storage.kinds.matrices import MatrixResult
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find, listed
from corpusstore.storage.results import Result

Names = str | Sequence[str] | None
MOST_LISTED = 12


class _HasName(Protocol):
    @property
    def name(self) -> str: ...


@dataclass(frozen=True, eq=False)
class Subject:
    """A corpus, by its name and the key of its text, which results record as their `origin`.

    `key` is the key that was given, if one was, and `chosen` its result unless that is the text.
    """

    location: Location
    name: str
    origin: str
    key: str | None = None
    chosen: Result | None = None
    # The keys of every text that the name has stood for.
    known_origins: tuple[str, ...] = ()

    @property
    def address(self) -> str:
        """What was typed to mean this."""
        return self.key or self.name

    @cached_property
    def text(self) -> CorpusResult | None:
        """Hybrids, imports and most published results have none."""
        return find(self.location, "corpus", self.origin)

    @cached_property
    def model(self) -> Result | None:
        """The result whose settings stand for omitted options: the chosen one, or the built one."""
        if self.chosen:
            return ancestor(self.chosen, "factors") or self.chosen
        build = builds.latest(self.location, self.name)
        factors = find(self.location, "factors", build.factors) if build else None
        return factors if factors and factors.origin in self.known_origins else None

    @property
    def language(self) -> str:
        """That of its text or, where that is absent, the one that its model records."""
        if self.text:
            return self.text.settings.get("language", NONE)
        if isinstance(self.model, MatrixResult):
            return self.model.normaliser.get("language", NONE)
        return NONE

    def own(self, kind: str) -> Result | None:
        """The result of this kind that was chosen or built, or that such a result was made from."""
        start = self.chosen or self.model
        return ancestor(start, kind) if start and start.origin == self.origin else None

    def has_splits(self, labels: Sequence[str]) -> bool:
        """Whether it has a model with these splits."""
        return self.model is not None and set(labels) <= set(self.model.split_labels)


def ancestor(result: Result, kind: str) -> Result | None:
    """`result` if it is of this kind, or else the stored one of this kind that it was made from."""
    if result.kind == kind:
        return result
    if result.kind not in ("factors", "scores") or not result.inputs:
        return None
    is_of_counts = result.kind == "factors" or result.settings.get("rows")
    source = find(result.location, "counts" if is_of_counts else "factors", result.inputs[0])
    return ancestor(source, kind) if source else None


def require_store(location: Location) -> None:
    if not hierarchy.exists(location):
        cure = (
            f"name one with --store, or make one with: corpusstore build FILE...{location.option}"
        )
        if not location.is_listed:
            cure = "check the address. A published store's ends in .zarr or .h5."
        raise SelectionError(f"There is no store at {location.address}; {cure}")


def subjects(location: Location, corpus: Names) -> list[Subject]:
    """Those with these names or keys, or one for each current name."""
    require_store(location)
    log = names.history(location)
    stored = {binding.name: binding.key for binding in log}
    wanted = sorted(stored) if corpus is None else [corpus] if isinstance(corpus, str) else corpus
    if not isinstance(wanted, Collection) or not all(isinstance(name, str) for name in wanted):
        raise SettingError(f"Give a corpus by its name, not as a {type(corpus).__name__}.")
    found = []
    for name in dict.fromkeys(wanted):
        if name in stored:
            origins = tuple(binding.key for binding in log if binding.name == name)
            found.append(Subject(location, name, stored[name], known_origins=origins))
        elif result := result_with_key(location, name):
            called = [binding.name for binding in log if binding.key == result.origin]
            own, chosen = (
                called[-1] if called else name,
                None if result.kind in ("corpus", "index") else result,
            )
            found.append(Subject(location, own, result.origin, name, chosen, (result.origin,)))
        else:
            raise SelectionError(
                f"{location.address} has no corpus {name!r} (it has: {abbreviated_list(stored)}); "
                f"add it with: corpusstore ingest FILE... --name {shell_quote(name)}"
                + location.option
            )
    # A hybrid has no text of its own, and is superseded once one of its corpora is.
    textless = [each for each in found if not each.key and not each.text]
    current = current_names(location) if textless else {}
    superseded = [each for each in textless if each.name not in current]
    if superseded and corpus is not None:
        raise SelectionError(
            f"The hybrid {superseded[0].name} was made of text that has been replaced since; "
            f"count its corpora again, or give a key from: corpusstore ls{location.option}"
        )
    return [each for each in found if each not in superseded]


def subject_called(location: Location, name: str) -> Subject | None:
    """The one with this current name or this key, where the word may also mean something else."""
    is_stored = name in current_names(location) or result_with_key(location, name)
    return subjects(location, name)[0] if is_stored else None


def result_with_key(location: Location, key: str) -> Result | None:
    kinds = [kind for kind, its_key in listed(location) if its_key == key]
    return find(location, kinds[0], key) if kinds else None


def keys_of(location: Location, corpus: Names) -> dict[str, str]:
    """The keys of the named corpora, or of all."""
    return {subject.address: subject.origin for subject in subjects(location, corpus)}


def by_name[Named: _HasName](given: Mapping[str, Named]) -> dict[str, Named]:
    """Under their corpora's names, or as they were given if one corpus stands there twice."""
    named = {each.name: each for each in given.values()}
    return named if len(named) == len(given) else dict(given)


def abbreviated_list(labels: Iterable[str]) -> str:
    """For a message: all of a few labels, or the first ones and the last."""
    every = list(labels)
    return ", ".join([*every[:10], "…", every[-1]] if len(every) > MOST_LISTED else every) or "none"
