"""Word lists inside a result, so that its text or matrix can be read again as it was."""

from typing import Any

from corpusstore.settings import Settings, WordList
from corpusstore.settings.declarations import list_labels
from corpusstore.storage.arrays import InMemory
from corpusstore.storage.kinds.matrices import MatrixResult, list_variable
from corpusstore.storage.results import Result


def list_variables(*groups: Settings) -> dict[str, Any]:
    """The variables that hold the word lists of these settings, by keyword."""
    return {
        list_variable(name): InMemory(group.words(name) or ())
        for group in groups
        for name in list_labels(group.record())
    }


def with_lists(result: Result) -> dict[str, Any]:
    """Its settings, with a `WordList` for each list that it holds and a label for any other."""
    lists = list_labels(result.settings)
    for name, label in lists.items():
        if isinstance(result, MatrixResult) and (words := result.word_list(name)) is not None:
            lists[name] = WordList.of(label.name, words)
    return result.settings | lists
