"""Wrong results that release 0.3.0 may have stored, and the keys of those that replace them.

Only a few settings could lead to one. A result that is made with them now has the fact `mended`.
"""

from collections.abc import Mapping
from typing import Any

from corpusstore.settings import NONE
from corpusstore.settings.declarations import list_labels
from corpusstore.settings.lists import parse_label
from corpusstore.storage.kinds import CountsResult, FactorsResult
from corpusstore.storage.kinds.matrices import MatrixResult, list_variable
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result, digest

_REASONS = {
    "collision": "0.3.0 could take the end of --where or --split-by for a word list's hash",
    "log-dice": "0.3.0 computed log-dice on another scale",
    "lemmas": "0.3.0 took German nouns for verbs",
    "lists": "0.3.0 could lose word lists when pooling",
}


def why_outdated(result: Result) -> str | None:
    """Why a result may be wrong, as a clause, or None. What cannot be told apart counts as wrong.

    Only an older result with one of the few settings, or a table, has its inputs' manifests read.
    """
    if result.mended:
        return None
    if result.kind == "table":  # It records no settings of its own.
        found = ((fault, each) for each in _inputs(result) for fault in faults(each.settings))
        return next((_REASONS[it] for it, each in found if not _vouches(each, result)), None)
    found_in = (fault for fault in faults(result.settings) if not _escaped(result, fault))
    return next(map(_REASONS.get, found_in), None)


def faults(settings: Mapping[str, Any]) -> list[str]:
    """The names of the faults that 0.3.0 could have in a result with these recorded settings."""
    is_unsplit = settings.get("splits") == 1 and settings.get("split_by", NONE) == NONE
    applies = {
        "collision": any(parse_label(settings.get(name, NONE)) for name in ("where", "split_by")),
        "log-dice": settings.get("measure") == "log-dice",
        "lemmas": settings.get("lemmatise") == "de",
        "lists": is_unsplit and list_labels(settings).keys() & {"delete", "include"},
    }
    return [fault for fault in _REASONS if applies[fault]]


def mended(settings: Mapping[str, Any]) -> dict[str, Any]:
    """By keyword, the fact that tells a right result from one that 0.3.0 may have got wrong."""
    return {"mended": True} if faults(settings) else {}


def usable_key(location: Location, kind: str, key: str, settings: Mapping[str, Any]) -> str:
    """Where the right result is or will be stored: under `key`, unless a wrong one may have it."""
    if not (possible := faults(settings)):
        return key
    spare = digest("mended", key)
    if find(location, kind, spare):
        return spare
    if stored := find(location, kind, key):
        return spare if why_outdated(stored) else key
    # Lists were seldom lost, so other stores hold the right result under this key.
    return key if possible == ["lists"] else spare


def _escaped(result: Result, fault: str) -> bool:
    """Whether the result, or what it was made from, shows that it is free of `fault`."""
    if fault in ("collision", "log-dice"):
        return False
    if fault == "lemmas" and isinstance(result, MatrixResult):
        return result.normaliser["keep_case"]
    if isinstance(result, CountsResult):
        return any(
            result.word_list(name) is not None or list_variable(name) in (result.withheld or [])
            for name in list_labels(result.settings)
        )
    if isinstance(result, FactorsResult) and result.included_target is not None:
        return True
    return any(_vouches(each, result) for each in _inputs(result))


def _vouches(source: Result, result: Result) -> bool:
    """A source that is younger than the result took the key of the one that was really used."""
    return source.created <= result.created and not why_outdated(source)


def _inputs(result: Result) -> list[Result]:
    """The counts and factors that went into it, as far as its store holds them."""
    kinds = ["counts"] if result.kind == "factors" else ["factors", "counts"]
    found = (find(result.location, kind, key) for key in result.inputs for kind in kinds)
    return list(filter(None, found))
