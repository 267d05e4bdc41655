"""Word lists inside a result, so that its text or matrix can be read again as it was."""

from typing import Any

from corpusstore.settings import Settings, WordList
from corpusstore.settings.declarations import list_labels
from corpusstore.storage.blocks import Block
from corpusstore.storage.drafts import Draft
from corpusstore.storage.results import Result


def write_lists(draft: Draft, *groups: Settings) -> dict[str, Block]:
    """What a layout gains from these settings."""
    lists: dict[str, Any] = {
        name: group.words(name) for group in groups for name in list_labels(group.record())
    }
    return {"lists": draft.write("lists", 0, 0, lists)} if lists else {}


def with_lists(result: Result) -> dict[str, Any]:
    """Its settings, with a `WordList` for each list that it holds and a label for any other."""
    lists = list_labels(result.settings)
    for name in result.layout["lists"]["arrays"] if "lists" in result.layout else ():
        lists[name] = WordList.of(lists[name].name, result.read(result.layout["lists"], name))
    return result.settings | lists
