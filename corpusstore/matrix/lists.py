"""Word lists inside a result, so that its text or matrix can be read again as it was."""

from collections.abc import Mapping
from typing import Any

from corpusstore.settings import WordList
from corpusstore.storage.blocks import Block
from corpusstore.storage.drafts import Draft
from corpusstore.storage.results import Result


def write_lists(draft: Draft, recorded: Mapping[str, Any]) -> dict[str, Block]:
    """What a layout gains from these settings."""
    lists = {name: value.words for name, value in recorded.items() if isinstance(value, WordList)}
    return {"lists": draft.write("lists", 0, 0, lists)} if lists else {}


def with_lists(result: Result) -> dict[str, Any]:
    """Its settings, with words behind the labels of those lists that it holds."""
    found = dict(result.settings)
    for name in result.layout["lists"]["arrays"] if "lists" in result.layout else ():
        words = result.read(result.layout["lists"], name)
        found[name] = WordList.of(found[name].rpartition("@")[0], words)
    return found
