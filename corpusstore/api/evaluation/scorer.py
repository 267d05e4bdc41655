"""One model's sweep over some tasks, split by split."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from corpusstore.api.handles import Splits, Vectors, WeightedVectors
from corpusstore.compute.graph import Graph
from corpusstore.errors import SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.lists import with_lists
from corpusstore.selection.matching import keeps_chosen_words
from corpusstore.settings import Resources, ViewSettings, given
from corpusstore.settings.scoring import ScoreSettings, SweepSettings
from corpusstore.tasks import sweeps
from corpusstore.tasks.kinds import TASK_KINDS
from corpusstore.tasks.products import WordRows, bytes_per_word, rank_of
from corpusstore.tasks.sweeps import ALL, Summariser, Sweep, View
from corpusstore.tasks.task import Task
from corpusstore.vectors.space import Numbers, Space

if TYPE_CHECKING:
    from corpusstore.compute.run import Run

# These take no time worth a progress bar.
_FEW_SCORES = 500
# More splits in one graph keep no more workers busy, and Dask holds some memory for each step.
_MAX_SPLITS_PER_WORKER, _MAX_STEPS = 4, 1000
_log = logging.getLogger("corpusstore")

# For a split's label and a task, the summary of each view.
Summaries = dict[tuple[str, Task], list[Any]]


@dataclass(frozen=True)
class _TaskWords:
    """Where the tasks' words are in a model.

    `analogies` has the targets of each such task's questions. All other tasks need only the rows
    of `targets`, and `places` has their words' places among those.
    """

    tasks: list[Task]
    analogies: dict[Task, Numbers]
    targets: Numbers
    places: dict[Task, Numbers]

    @classmethod
    def of(cls, tasks: Sequence[Task], labels: Labels) -> Self:
        tasks = [task.merged(labels.as_targets) for task in tasks]
        found = {task: labels.find(task.words) for task in tasks}
        # An unseen word could never be given as the answer, so for analogies it stays unknown.
        analogies = {
            task: np.where(own < len(labels.result.target), own, -1)[task.items]
            for task, own in found.items()
            if TASK_KINDS[task.kind].needs_every_word
        }
        found = {task: own for task, own in found.items() if task not in analogies}
        targets = np.unique(np.concatenate([[-1], *found.values()]))
        places = {task: np.searchsorted(targets, own) for task, own in found.items()}
        return cls(tasks, analogies, targets, places)

    @property
    def rows_held(self) -> int:
        """How many rows a split takes: as they are read, as they are kept, and for each task."""
        return 2 * len(self.targets) + sum(map(len, self.places.values()))

    @property
    def working_bytes(self) -> int:
        return max(map(sweeps.working_bytes, self.places), default=0)


class Scorer:
    """Refuses views that the model does not hold before anything is computed."""

    def __init__(
        self, model: Vectors, tasks: Sequence[Task], split: Splits, settings: Mapping[str, Any]
    ) -> None:
        self.model, self.tasks = model, tasks
        if isinstance(model, WeightedVectors) and given(settings, SweepSettings).keys() - {"dims"}:
            raise SettingError("Weighted rows have no components; leave out --power and --drop.")
        self.sweep = Sweep.of(SweepSettings.among(settings), model.view)
        self.settings, self._resources = ScoreSettings.among(settings), Resources.among(settings)
        if self.settings.unseen and ("letters" not in model.settings or model.shared):
            raise SettingError(
                "--unseen needs vectors with --letters, and no shared splits; leave it out."
            )
        # A shared space holds its contexts' vectors, and a task that places a split reads text.
        self._held_bytes, self._placing_bytes = model.shared.bytes() if model.shared else (0, 0)
        self._is_partial = keeps_chosen_words(model.result)
        if self._is_partial and any(TASK_KINDS[task.kind].needs_every_word for task in tasks):
            raise SettingError(
                "Analogies need every word's vector; "
                "run svd with --keep none, and add that here too."
            )
        list(self._with_view(View(0, 0, self.sweep.needed)).parts(split))
        self.ranks = {
            space.label: rank_of(space) for space in self._with_view(View(0, 0, ALL)).parts(split)
        }

    def results(self, summarise: Summariser) -> Iterator[tuple[str, str, View, Any]]:
        """The summary of the item scores of each split, task and view."""
        from corpusstore.compute.run import Run

        if self.settings.unseen and self.model.unseen is None:
            self.model = self.model.with_unseen(word for task in self.tasks for word in task.words)
        words = _TaskWords.of(self.tasks, self.model.labels)
        views = {label: self.sweep.views(rank) for label, rank in self.ranks.items()}
        with Run(self._resources, stage="score", reads=self.model.result.location) as run:
            total = len(words.tasks) * sum(map(len, views.values()))
            if total > _FEW_SCORES or words.analogies or any(t.recordings for t in words.tasks):
                run.begin("Scoring", total)
            for labels, rows_bytes in self._batches(words, run):
                found = self._score_analogies(labels, words, summarise, run)
                found |= self._score_rows(labels, rows_bytes, words, summarise, run)
                for label, task in product(labels, words.tasks):
                    for view, each in zip(views[label], found[label, task], strict=True):
                        yield label, task.name, view, each

    def _batches(self, words: _TaskWords, run: Run) -> Iterator[tuple[list[str], int]]:
        """The splits of each graph, and the bytes that their rows take. A graph has only as many
        as fit beside its tasks, since Dask may read the rows of all before it scores any."""
        room = (
            run.budget.usable
            - self._held_bytes
            - run.budget.workers * (words.working_bytes + self._placing_bytes)
        )
        steps = len(words.tasks) * len(self.sweep.power) * len(self.sweep.drop)
        max_splits = min(_MAX_SPLITS_PER_WORKER * run.most_workers, _MAX_STEPS // steps)
        # On a cluster, a worker holds rows both as arrays and as the pickle in which they travel.
        copies = words.rows_held * (2 if run.is_on_cluster else 1)
        labels: list[str] = []
        total = 0
        for label in self.ranks:
            space = _space(self._widest(label), label)
            self._warn_of_unkept_words(space, words.targets)
            size = copies * bytes_per_word(space, words.targets)
            if labels and (len(labels) >= max_splits or total + size > room):
                yield labels, total
                labels, total = [], 0
            labels.append(label)
            total += size
        yield labels, total

    def _score_rows(
        self,
        labels: Sequence[str],
        rows_bytes: int,
        words: _TaskWords,
        summarise: Summariser,
        run: Run,
    ) -> Summaries:
        """The graph rows → select → score, which reads each split's rows once for all tasks."""
        if not words.places:
            return {}
        run.plan(
            "Scoring", words.working_bytes + self._placing_bytes, rows_bytes + self._held_bytes
        )
        graph, steps = Graph(), {}
        for label in labels:
            rows = graph.add("rows", partial(_read_rows, self._widest(label), label, words.targets))
            views = self.sweep.views(self.ranks[label])
            for task, places in words.places.items():
                steps[label, task] = sweeps.add_scoring(
                    graph, rows, task, places, views, self.settings, summarise, run
                )
        outputs = run.compute(graph)
        return {
            pair: [each for key in keys for each in outputs[key]] for pair, keys in steps.items()
        }

    def _score_analogies(
        self, labels: Sequence[str], words: _TaskWords, summarise: Summariser, run: Run
    ) -> Summaries:
        """The graph analogy → score, which searches the whole vocabulary for each view."""
        if not words.analogies:
            return {}
        from corpusstore.tasks import analogy

        solving = max(map(analogy.working_bytes, words.analogies.values()))
        run.plan("Solving analogies", solving + self._placing_bytes, self._held_bytes)
        vocabulary, settings = self.model.labels.targets, self.settings

        def score(task: Task, *parts: analogy.Answers) -> Any:
            found = analogy.item_scores(parts)
            run.advance()
            return summarise(
                task, found._replace(answers=vocabulary[found.answers]), settings.unknown
            )

        graph, steps = Graph(), defaultdict(list)
        for label, (task, questions) in product(labels, words.analogies.items()):
            for view in self.sweep.views(self.ranks[label]):
                open_space = partial(_space, self._with_view(view), label)
                parts = analogy.add_analogies(graph, open_space, questions, settings.analogy, run)
                steps[label, task].append(graph.add("score", partial(score, task), *parts))
        outputs = run.compute(graph)
        return {
            pair: [outputs[key] for key in steps[pair]] for pair in product(labels, words.analogies)
        }

    def _widest(self, label: str) -> Vectors:
        """The model with all the components of that split that any view needs."""
        if self.sweep.dims == (ALL,):
            return self._with_view(View(0, 0, ALL))
        dims = min(self.sweep.drop[-1] + self.sweep.dims[-1], self.ranks[label])
        return self._with_view(View(0, 0, dims))

    def _with_view(self, view: View) -> Vectors:
        return replace(self.model, view=ViewSettings(view.power, view.drop, view.dims or None))

    def _warn_of_unkept_words(self, space: Any, targets: Any) -> None:
        if self._is_partial:
            known = targets[(targets >= 0) & space.frequent_enough[targets]]
            # A listed word lacks a row if it has no weights. Published lists may be withheld.
            listed = getattr(with_lists(self.model.result)["keep"], "words", ())
            kept = np.union1d(space.factors.rows, self.model.labels.find(listed))
            if count := len(np.setdiff1d(known, kept)):
                _log.warning(
                    f"These factors keep no row for {count:,} of the tasks' words, which count as "
                    "unknown; name every task in svd's --keep."
                )


def _space(model: Vectors, label: str) -> Space:
    return model.parts(label)[0]


def _read_rows(model: Vectors, label: str, targets: Numbers) -> WordRows:
    return WordRows.of(_space(model, label), targets)
