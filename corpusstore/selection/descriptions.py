"""Descriptions of one stored result, for `ls`, `info`, reprs and the sources of answers."""

from collections.abc import Mapping
from typing import Any

from corpusstore import settings
from corpusstore.selection.groups import not_default
from corpusstore.selection.outdated import has_default_rank, settings_of
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result

_SPLIT_KINDS = "counts", "factors", "scores"


_INTERNAL = "normaliser", "sources", "mended", "default_rank"


def options(values: dict[str, Any]) -> str:
    """The settings that differ from their defaults, as command-line options."""
    changed = not_default(values)
    return " ".join(map(settings.format_option, changed, changed.values()))


def source(name: str, result: Result, values: Mapping[str, Any]) -> str:
    """What an answer rests on: the corpus, each setting that is not the default, and the key.

    `values` are the settings of the answer. Those with which the text was read come before them.
    """
    text = result if result.kind == "corpus" else find(result.location, "corpus", result.origin)
    every = {**(text.settings if text else {}), **values}
    if has_default_rank(result):
        every["rank"] = None
    return " ".join(filter(None, [name, options(every), f"(key {result.key})"]))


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
        "settings": settings_of(result),
        "inputs": result.inputs,
        "bytes": result.stored_bytes,
        "created": result.created,
        "format": result.format,
        "software": result.software,
    }
