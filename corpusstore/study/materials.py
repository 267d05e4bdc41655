"""The tasks, word lists and norms that a pipeline names, all read before any work starts."""

import logging
import os
from collections.abc import Mapping
from typing import Any

from corpusstore.catalog.entries import entry
from corpusstore.errors import SettingError, UnavailableError
from corpusstore.selection.wordlists import with_word_lists
from corpusstore.settings import AUTO, WordList
from corpusstore.storage.addresses import file_name, is_url
from corpusstore.study.grids import WORD_LISTS, at_key
from corpusstore.study.pipeline import Pipeline, Section, WrittenTask
from corpusstore.tasks.loading import load_task
from corpusstore.tasks.task import Task

# As a word list, this stands for the words of all the pipeline's tasks.
TASKS = "tasks"
_log = logging.getLogger("corpusstore")


class Materials:
    """`left_out` and `citations` are for the report, and so name no path.

    `language` is the one that the study's corpora share, if they do.
    """

    def __init__(self, pipeline: Pipeline, language: str) -> None:
        self._pipeline, self._language = pipeline, language
        self.left_out: dict[str, str] = {}
        self.citations: dict[str, str] = {}
        self._tasks: dict[WrittenTask, Task | None] = {}
        self._lists: dict[tuple[str, Any], Any] = {}
        for section in pipeline.sections.values():
            with at_key(f"{pipeline.label}: tasks"):
                self._tasks |= {
                    t: self._load_task(t) for t in section.tasks if t not in self._tasks
                }
                names = [task.name for task in self.tasks(section)]
                if twice := next((name for name in names if names.count(name) > 1), None):
                    raise SettingError(f"two tasks are called {twice}; rename or remove one.")
        loaded = [task for task in self._tasks.values() if task]
        if self._tasks and not loaded:
            cures = " ".join(f"{name}: {cure}" for name, cure in self.left_out.items())
            raise UnavailableError(f"No task of {pipeline.label} is at hand. {cures}")
        self.task_words = WordList.of(TASKS, (word for task in loaded for word in task.words))

    def tasks(self, section: Section) -> list[Task]:
        """Those at hand."""
        return [task for task in map(self._tasks.get, dict.fromkeys(section.tasks)) if task]

    def settings(self, written: Mapping[str, Any]) -> dict[str, Any]:
        """`written`, with its word lists read."""
        lists = {name: written[name] for name in WORD_LISTS if name in written}
        for name, value in lists.items():
            if (name, value) not in self._lists:
                with at_key(name):
                    self._lists[name, value] = self._read_list(name, value)
        return dict(written) | {name: self._lists[name, value] for name, value in lists.items()}

    def options(self, section: Section) -> dict[str, Any]:
        """The options of a section's analysis, with the files that they name read."""
        read = {}
        for name, (reader, default) in section.analysis.files.items():
            with at_key(name):
                read[name] = reader(self._locate(section.options.get(name, default)))
        return section.options | read

    def _read_list(self, name: str, value: WordList | str) -> Any:
        if isinstance(value, WordList):
            # Any other list in a grid is an axis, so one of lists is an easy mistake.
            if name == "phrases" and AUTO in value.words:
                raise SettingError(
                    "[…] holds the phrases themselves; compare auto with others as cases."
                )
            if named := next(filter(self._names_a_list, value.words), None):
                raise SettingError(
                    f"[…] holds the words themselves, but {named} is a list; join lists as "
                    "A,B without brackets, or compare them as cases."
                )
            return value
        if (name, value) == ("phrases", AUTO):
            return value
        if value == TASKS:
            return self.task_words
        names = ",".join(self._locate(each.strip()) for each in value.split(","))
        return with_word_lists({name: names}, language=self._language)[name]

    def _names_a_list(self, word: str) -> bool:
        """Plain words such as `men` and `distance` are also tasks, and stay words."""
        if word.isalpha():
            return word == TASKS
        places = word, str(self._pipeline.folder / word)
        return any(map(os.path.isfile, places)) or ("#" not in word and entry(word) is not None)

    def _locate(self, name: str) -> str:
        """A file beside the pipeline comes first. A catalog entry is noted for citing."""
        beside = self._pipeline.folder / name
        if os.path.isfile(beside):  # noqa: PTH113
            return str(beside)
        if not os.path.isfile(name) and not is_url(name) and (listed := entry(name)):  # noqa: PTH113
            self.citations[_label(name)] = listed.citation
            return name
        return str(beside) if os.path.exists(beside) else name

    def _load_task(self, task: WrittenTask) -> Task | None:
        try:
            return load_task(self._locate(task.file), **task.model_dump(exclude={"file"}))
        except UnavailableError as error:
            name = _label(task.file)
            _log.warning("%s is left out: %s", name, error)
            self.citations.pop(name, None)
            listed = None if is_url(task.file) else entry(task.file)
            self.left_out[name] = (
                f"{listed.obtain} `corpusstore catalog fetch {name}` says where its files go."
                if listed and listed.obtain
                else "It could not be fetched. Run again online, or give its file to "
                "`corpusstore catalog fetch --from FOLDER`."
            )
            return None


def _label(name: str) -> str:
    """Of a catalog name or a URL, the part that can hold no path or credential."""
    return file_name(name) if is_url(name) and "#" not in name else name.rpartition("#")[2]
