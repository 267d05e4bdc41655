"""Descriptions of one stored result, for `ls`, `info`, reprs and the sources of answers."""

from collections.abc import Mapping
from typing import Any

from corpusstore import settings
from corpusstore.selection.groups import not_default
from corpusstore.selection.outdated import has_default_rank, settings_of
from corpusstore.storage.kinds import (
    CorpusResult,
    CountsResult,
    FactorsResult,
    IndexResult,
    ScoresResult,
)
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result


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


def regrouped(source: str, grouping: Mapping[str, str]) -> str:
    """The source of counts whose uses are divided by a --split-by or a --where of the question."""
    typed = " ".join(map(settings.format_option, grouping, grouping.values()))
    return f"{source}; uses regrouped by {typed}" if grouping else source


def contents(result: Result) -> str:
    """What a result holds, in a few words."""
    if isinstance(result, CorpusResult):
        return f"{result.tokens:,} tokens, {result.words:,} distinct words"
    if isinstance(result, IndexResult):
        return f"the positions of {result.tokens:,} tokens"
    count = len(result.split_labels)
    splits = f", {count} splits" if count > 1 else ""
    if isinstance(result, CountsResult):
        return f"{result.targets:,} × {result.contexts:,}, {result.cells:,} cells{splits}"
    if isinstance(result, FactorsResult):
        return f"{result.targets:,} words × {result.components:,} components{splits}"
    if isinstance(result, ScoresResult):
        return f"{_some(len(result.tasks), 'task')} × {_some(result.views, 'view')}{splits}"
    sizes = {name: it for name, it in result.shown_facts.items() if isinstance(it, int | str)}
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in sizes.items())


def _some(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def details(name: str, result: Result) -> dict[str, Any]:
    """Everything that is recorded of a result, apart from its arrays."""
    return {
        "corpus": name,
        "kind": result.kind,
        "key": result.key,
        **result.shown_facts,
        **({"splits": result.split_labels} if result.split_labels else {}),
        "settings": settings_of(result),
        "inputs": result.inputs,
        "path": result.path,
        "bytes": result.stored_bytes,
        "created": result.created,
        "format": result.format,
        "software": result.software,
    }
