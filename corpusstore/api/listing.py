"""Descriptions of stored results, for `ls`, `info` and the handles' reprs."""

from dataclasses import asdict
from typing import Any

from corpusstore import settings
from corpusstore.api.answers import Records
from corpusstore.api.groups import SCORE_GROUPS
from corpusstore.api.selection import Names, keys_of, require_store
from corpusstore.storage import names
from corpusstore.storage.location import Location
from corpusstore.storage.results import Result, find_all
from corpusstore.text.settings import IngestSettings

_GROUPS = IngestSettings, *SCORE_GROUPS
_SPLIT_KINDS = "counts", "factors", "scores"
_INTERNAL = "normaliser", "sources"
_DEFAULTS = {name: value for group in _GROUPS for name, value in asdict(group()).items()}


def options(values: dict[str, Any]) -> str:
    """The settings that differ from their defaults, as command-line options."""
    changed = {name: value for name, value in values.items() if value != _DEFAULTS.get(name)}
    return " ".join(map(settings.spell, changed, changed.values()))


def contents(result: Result) -> str:
    """What a result holds, in a few words."""
    facts = result.facts
    if result.kind == "corpus":
        return f"{facts['tokens']:,} tokens, {facts['words']:,} distinct words"
    if result.kind not in _SPLIT_KINDS:
        sizes = {name: value for name, value in facts.items() if isinstance(value, int | str)}
        return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in sizes.items())
    count = len(result.layout["splits"])
    splits = f", {count} splits" if count > 1 else ""
    if result.kind == "scores":
        return f"{_some(len(facts['tasks']), 'task')} × {_some(facts['views'], 'view')}{splits}"
    if result.kind == "counts":
        return f"{facts['targets']:,} × {facts['contexts']:,}, {facts['cells']:,} cells{splits}"
    return f"{facts['targets']:,} words × {facts['components']:,} components{splits}"


def _some(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def facts(result: Result) -> dict[str, Any]:
    """What its stage measured."""
    return {fact: value for fact, value in result.facts.items() if fact not in _INTERNAL}


def details(name: str, result: Result) -> dict[str, Any]:
    """Everything that is recorded of a result, apart from its blocks."""
    return {
        "corpus": name,
        "kind": result.kind,
        "key": result.key,
        **facts(result),
        **(
            {"splits": [split["label"] for split in result.layout["splits"]]}
            if result.kind in _SPLIT_KINDS
            else {}
        ),
        "settings": result.settings,
        "inputs": result.inputs,
        "bytes": result.stored_bytes,
        "created": result.created,
        "format": result.format,
        "software": result.software,
    }


def ls(location: Location) -> Records:
    """A record for each stored result. Those whose name has moved on are superseded."""
    require_store(location)
    bindings = [(each.name, each.key) for each in names.history(location)]
    current, results = dict(bindings), find_all(location)
    # The controls of comparisons have no name.
    bindings += [
        (f"(control for {each.facts['control']})", each.key)
        for each in results
        if "control" in each.facts
    ]
    return [
        {
            "corpus": name,
            "kind": result.kind,
            "settings": options(result.settings),
            "contents": contents(result),
            "bytes": result.stored_bytes,
            "status": "current" if current.get(name, key) == key else "superseded",
            "key": result.key,
        }
        for name, key in sorted(dict.fromkeys(bindings), key=lambda binding: binding[0])
        for result in results
        if result.origin == key
    ]


def info(location: Location, corpus: Names) -> Records:
    """The details of each current result of a corpus, or of all corpora."""
    keys, results = keys_of(location, corpus), find_all(location)
    return [
        details(name, each) for name, key in keys.items() for each in results if each.origin == key
    ]
