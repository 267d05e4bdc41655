"""Tasks, from files, URLs and catalog names."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from corpusstore.catalog.lookup import local_file, reader_of
from corpusstore.catalog.names import PathLike, bare_name, could_be_name
from corpusstore.errors import InputError, SettingError
from corpusstore.settings import given, takes
from corpusstore.storage.addresses import file_name, is_url, public
from corpusstore.tasks.kinds import TASK_KINDS, TaskSettings
from corpusstore.tasks.reading import read_task
from corpusstore.tasks.task import Task

STANDARD_SUITE = (
    *("mcq200", "distance", "semcat", "mitchell60", "battig82", "aamp"),
    *("rg65", "wordsim203", "wordsim353", "men", "simlex"),
)

TaskLike = PathLike | Task
Tasks = TaskLike | Iterable[TaskLike] | None


@takes(TaskSettings)
def load_task(task: TaskLike, *, answers: PathLike | None = None, **settings: Any) -> Task:
    """The task of a catalog name, file or URL. `answers` is a multiple-choice test's key.

    >>> load_task("my-categories.txt", kind="clustering", block=10).words
    """
    if isinstance(task, Task):
        return task
    source = os.fspath(task)
    path, reader = local_file(source, *TASK_KINDS), reader_of(source)
    name, typed = (
        Path(file_name(source) if is_url(source) else source).stem,
        given(settings, TaskSettings),
    )
    if could_be_name(source):
        from corpusstore.catalog.entries import entry

        if found := entry(source):
            # The catalog knows its own layouts, so options meant for files beside it do not apply.
            name, answers = bare_name(source), None
            are_twins = {found.kind, typed.get("kind")} == {"clustering", "categorisation"}
            typed = {
                "kind": typed["kind"] if are_twins else found.kind,
                "clustering": typed.get("clustering", reader.get("clustering")),
            }
    categories = reader.get("categories")
    if categories is not None and not _is_word_table(categories):
        raise InputError(f"{name}: reader.categories must give a list of words for each category.")
    key = Path(local_file(answers)) if answers else None
    return read_task(name, Path(path), TaskSettings.among(reader | typed), key, categories)


def _is_word_table(value: Any) -> bool:
    return isinstance(value, dict) and all(
        isinstance(words, list) and all(isinstance(word, str) for word in words)
        for words in value.values()
    )


def _expand_glob(task: TaskLike) -> Sequence[str | Task]:
    """The files of a glob, which no shell expands on Windows."""
    if isinstance(task, Task):
        return [task]
    source = os.fspath(task)
    is_plain = is_url(source) or could_be_name(source) or os.path.exists(source)
    return [source] if is_plain else sorted(glob.glob(os.path.expanduser(source))) or [source]


def load_tasks(tasks: Tasks, answers: PathLike | None = None, **settings: Any) -> list[Task]:
    """Each task once, under a name of its own. None stands for the standard suite."""
    tasks = STANDARD_SUITE if tasks is None else tasks
    listed = list(tasks) if isinstance(tasks, Iterable) and not isinstance(tasks, str) else [tasks]
    if not listed or not all(isinstance(task, str | os.PathLike | Task) for task in listed):
        raise SettingError("Name at least one task: a file, or a catalog name such as wordsim353.")
    sources = list(dict.fromkeys(each for task in listed for each in _expand_glob(task)))
    file_settings = given(settings, TaskSettings)
    loaded = [load_task(source, answers=answers, **file_settings) for source in sources]
    names = [task.name for task in loaded]
    named = [
        replace(task, name=public(source))
        if names.count(task.name) > 1 and isinstance(source, str)
        else task
        for source, task in zip(sources, loaded, strict=True)
    ]
    if len({task.name for task in named}) < len(named):
        raise SettingError("Scores are labelled by task; give each task a name of its own.")
    return named
