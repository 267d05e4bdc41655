"""The words behind a setting such as --delete: lists and tasks, as files or catalog names."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from corpusstore.catalog.lookup import local_file
from corpusstore.errors import InputError, SettingError
from corpusstore.settings import AUTO, NONE, WordList, option
from corpusstore.settings.declarations import LIST_SETTINGS
from corpusstore.settings.kinds import WORDS
from corpusstore.settings.lists import parse_label
from corpusstore.text.languages import language_for, stop_words

_TESTED = "include", "keep"


def with_word_lists(
    settings: Mapping[str, Any], selecting: bool = False, language: str | None = None
) -> dict[str, Any]:
    """`settings`, with each word list read. A query may also give a stored result's label.

    `auto` is the stop list of the corpus's `language`. It stays as it is until that is known.
    """
    found = dict(settings)
    for name in sorted(LIST_SETTINGS & found.keys()):
        if found[name] is None or (value := WORDS.parse(found[name])) is None:
            continue
        if name == "phrases" and isinstance(value, str) and value.lower() == AUTO:
            found[name] = AUTO
            continue
        if value == AUTO and name not in _TESTED:
            if language is None:
                continue
            value = _stop_list(language_for(name, language))
        if isinstance(value, str) and value != NONE:
            label = None if os.path.exists(value) else parse_label(value)
            value = label or _read(value, name)
        if not (selecting or value == NONE or isinstance(value, WordList)):
            raise SettingError(f"{value} is a list's label; give {option(name)} the list itself.")
        found[name] = value
    return found


def _stop_list(language: str) -> WordList:
    if not (words := stop_words(language)):
        raise SettingError(
            f"There is no stop list for the language {language}; give a file with a word a line."
        )
    return WordList.of(f"stop-{language}", words)


def _read(given: str, setting: str) -> WordList:
    names = [given] if os.path.exists(given) else [each.strip() for each in given.split(",")]
    label = "+".join(re.sub(r"[^\w-]+", "-", Path(name).stem) for name in names)
    return WordList.of(label[:60], (word for name in names for word in _words(name, setting)))


def _words(name: str, setting: str) -> list[str]:
    from corpusstore.catalog.entries import entry
    from corpusstore.tasks.loading import load_task
    from corpusstore.tasks.wordlists import read_phrase_list, read_word_list

    listed = None if os.path.exists(name) else entry(name)
    is_built_in = name.startswith("stop-") and not (listed or os.path.exists(name))
    if is_built_in and (built_in := stop_words(name.removeprefix("stop-"))):
        return list(built_in)
    if listed and listed.kind != "words":
        return list(load_task(name).words)
    path = Path(local_file(name, "words"))
    if not os.path.exists(path):
        raise InputError(f"{name!r} is no file or catalog name; give a file with a word a line.")
    if setting == "phrases":
        return read_phrase_list(path)
    # A file may read both ways, and one word too many does no harm among those that are tested.
    words: list[str] = []
    with suppress(InputError):
        words += load_task(path).words if setting in _TESTED and not listed else []
    with suppress(*[InputError] * bool(words)):
        words += read_word_list(path)
    return words
