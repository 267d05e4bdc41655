"""Word lists inside a result, so that its text or matrix can be read again as it was."""

from typing import Any

from corpusstore.settings import Settings, WordList
from corpusstore.settings.declarations import list_labels
from corpusstore.storage.arrays import Array, InMemory
from corpusstore.storage.kinds.matrices import MatrixResult, list_variable
from corpusstore.storage.manifests import find
from corpusstore.storage.results import Result


def list_variables(*groups: Settings) -> dict[str, Any]:
    """The variables that hold the word lists of these settings, by keyword."""
    return {
        list_variable(name): InMemory(group.words(name) or ())
        for group in groups
        for name in list_labels(group.record())
    }


def stored_list(result: Result, setting: str) -> Array | None:
    """The words of a setting's list. Factors leave the lists of their count with those counts."""
    if not isinstance(result, MatrixResult):
        return None
    if (words := result.word_list(setting)) is not None:
        return words
    if result.kind != "factors" or not result.inputs:
        return None
    counts = find(result.location, "counts", result.inputs[0])
    return counts.word_list(setting) if counts else None


def with_lists(result: Result) -> dict[str, Any]:
    """Its settings, with a `WordList` for each list that is stored and a label for any other."""
    lists = list_labels(result.settings)
    for name, label in lists.items():
        if (words := stored_list(result, name)) is not None:
            lists[name] = WordList.of(label.name, words)
    return result.settings | lists
