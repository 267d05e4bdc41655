"""Choosing among stored results by corpus name, settings and split."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Protocol, TypeVar

from corpusstore.api.groups import FACTOR_GROUPS, SCORE_GROUPS
from corpusstore.api.wordlists import resolved
from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.weights import WeightSettings
from corpusstore.settings import (
    DEFAULT_RANK,
    NONE,
    CountSettings,
    Settings,
    SvdSettings,
    identity,
    spell,
)
from corpusstore.settings.shell import shell_quote
from corpusstore.storage import hierarchy, names
from corpusstore.storage.location import Location
from corpusstore.storage.results import Result, find_all

Names = str | Sequence[str] | None
_MOST_LISTED = 12
COMMANDS = {"counts": "count", "factors": "svd", "scores": "evaluate --corpus"}
_GROUPS: dict[str, tuple[type[Settings], ...]] = {
    "counts": (CountSettings,),
    "factors": FACTOR_GROUPS,
    "scores": SCORE_GROUPS,
}


class _Labelled(Protocol):
    @property
    def label(self) -> str: ...


Split = TypeVar("Split", bound=_Labelled)


def require_store(location: Location) -> None:
    if not hierarchy.exists(location):
        cure = (
            f"name one with --store, or make one with: corpusstore build FILE...{location.option}"
        )
        if not location.is_listed:
            cure = "check the address. A published store's ends in .zarr or .h5."
        raise SelectionError(f"There is no store at {location.address}; {cure}")


def keys_of(location: Location, corpus: Names) -> dict[str, str]:
    """The keys of the named corpora, or of all."""
    require_store(location)
    stored = names.current(location)
    wanted = sorted(stored) if corpus is None else [corpus] if isinstance(corpus, str) else corpus
    if not isinstance(wanted, Collection) or not all(isinstance(name, str) for name in wanted):
        raise SettingError(f"Give a corpus by its name, not as a {type(corpus).__name__}.")
    for name in wanted:
        if name not in stored:
            raise SelectionError(
                f"{location.address} has no corpus {name!r} (it has: {_listed(stored)}); "
                f"add it with: corpusstore ingest FILE... --name {shell_quote(name)}"
                + location.option
            )
    return {name: stored[name] for name in wanted}


def select(
    location: Location, kind: str, corpus: Names, wanted: Mapping[str, Any], single: bool = False
) -> dict[str, Result]:
    """The one result of `kind` with the `wanted` settings, for each corpus that has any."""
    if not (keys := keys_of(location, corpus)):
        raise SelectionError(
            f"{location.address} holds no corpus; "
            f"add one with: corpusstore build FILE...{location.option}"
        )
    asked = identity(resolved(wanted, selecting=True)).items()
    matching = [each for each in find_all(location, kind) if asked <= identity(_all(each)).items()]
    matches = {
        name: _whole_first(distinct(each for each in matching if each.origin == key))
        for name, key in keys.items()
    }
    found = {name: results for name, results in matches.items() if results}
    lacking = [name for name in keys if name not in found]
    if not found or (lacking and corpus is not None):
        if corpus or len(lacking) == 1:
            usual = _usual(location, kind, keys[lacking[0]])
            raise _no_match(location, kind, lacking[0], wanted, usual)
        raise _no_match(location, kind, "NAME", wanted, {})
    if single and len(found) > 1:
        options = " or ".join(f"[--corpus {shell_quote(name)}]" for name in found)
        raise SelectionError(f"Several corpora have stored {kind} that match; add {options}.")
    for name, results in found.items():
        if len(results) > 1:
            options = " or ".join(f"[{' '.join(each)}]" for each in telling_options(results))
            raise SelectionError(f"{name} has several stored {kind} that match; add {options}.")
    return {name: results[0] for name, results in found.items()}


def keeps_some(result: Result) -> bool:
    """Whether these are factors that hold the rows of chosen words only."""
    return result.settings.get("keep", NONE) != NONE


def _whole_first(results: list[Result]) -> list[Result]:
    """Studies store SVDs of a few words, which must not get in the way of those of all."""
    return [each for each in results if not keeps_some(each)] or results


def distinct(results: Iterable[Result]) -> list[Result]:
    """Of results that no setting tells apart, such as those of two releases, the newest."""
    return list({tuple(sorted(each.settings.items())): each for each in results}.values())


def telling_options(results: Sequence[Result]) -> list[list[str]]:
    """For each result, the options in which the results differ."""
    every = list(map(_all, results))
    named = dict.fromkeys(name for each in every for name in each)
    telling = [name for name in named if len({each.get(name) for each in every}) > 1]
    return [[spell(name, each[name]) for name in telling if name in each] for each in every]


def _all(result: Result) -> dict[str, Any]:
    """Its settings, with those that it did not record because they were at their defaults."""
    found = dict(result.settings)
    for group in _GROUPS.get(result.kind, ()):
        found = group.completed(found)
    return found


def _usual(location: Location, kind: str, origin: str) -> dict[str, Any]:
    """The options behind a corpus's only result of `kind`, or else behind its only counts.

    What is made with them too can be compared with that result, or builds on it.
    """
    defaults = asdict(CountSettings()) | asdict(WeightSettings())
    defaults |= asdict(SvdSettings(rank=DEFAULT_RANK))
    for its_kind in dict.fromkeys([kind, "counts"]) if kind != "scores" else ():
        own = [r for r in find_all(location, its_kind) if r.origin == origin and not keeps_some(r)]
        if len(own := distinct(own)) == 1:
            changed = {n: v for n, v in own[0].settings.items() if v != defaults.get(n)}
            # A list's label or a withheld value cannot be typed.
            is_typable = changed.keys() <= defaults.keys() and identity(changed) == changed
            return changed if is_typable and "withheld" not in own[0].facts else {}
    return {}


def _no_match(
    location: Location, kind: str, name: str, wanted: Mapping[str, Any], usual: dict[str, Any]
) -> SelectionError:
    options = {**wanted, **{key: usual[key] for key in usual if key not in wanted}}
    try:
        CountSettings.among(options), WeightSettings.among(options)
    except SettingError as error:
        if usual:
            return _no_match(location, kind, name, wanted, {})
        return SelectionError(f"No stored {kind} match. To make them: {error}")
    words = COMMANDS[kind], shell_quote(name), *map(spell, options, options.values())
    command = " ".join(word for word in words if not word.startswith("--no-")) + location.option
    return SelectionError(f"No stored {kind} match; make them with: corpusstore {command}")


def choose_splits(splits: Sequence[Split], label: str | int | None) -> list[Split]:
    """The split with this label, or all."""
    chosen = [split for split in splits if label is None or split.label == str(label)]
    if not chosen:
        every, asked = [split.label for split in splits], str(label)
        close = [each for each in every if asked.casefold() in each.casefold()]
        close = close or difflib.get_close_matches(asked, every)
        labels = _listed(close if len(every) > _MOST_LISTED and close else every)
        raise SelectionError(f"There is no split {label!r}; give --split one of: {labels}.")
    return chosen


def choose_split(splits: Sequence[Split], label: str | int | None) -> Split:
    first, *others = choose_splits(splits, label)
    if others:
        labels = _listed(split.label for split in splits)
        raise SelectionError(f"This takes one split at a time; give --split one of: {labels}.")
    return first


def _listed(labels: Iterable[str]) -> str:
    every = list(labels)
    return (
        ", ".join([*every[:10], "…", every[-1]] if len(every) > _MOST_LISTED else every) or "none"
    )
