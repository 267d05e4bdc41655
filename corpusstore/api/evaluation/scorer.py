"""One model's sweep over some tasks, split by split."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from corpusstore.api.handles import Splits, Vectors, WeightedVectors
from corpusstore.errors import SettingError
from corpusstore.matrix.lists import with_lists
from corpusstore.selection.matching import keeps_chosen_words
from corpusstore.settings import Resources, ViewSettings, given
from corpusstore.settings.scoring import ScoreSettings, SweepSettings
from corpusstore.tasks import sweeps
from corpusstore.tasks.kinds import TASK_KINDS
from corpusstore.tasks.products import WordRows, bytes_per_word, rank_of
from corpusstore.tasks.sweeps import ALL, Digest, Sweep, View
from corpusstore.tasks.task import Task
from corpusstore.vectors.space import Space

if TYPE_CHECKING:
    from corpusstore.compute.run import Run

# These take no time worth a progress bar.
_FEW_SCORES = 500
_log = logging.getLogger("corpusstore")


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
        self._is_partial = keeps_chosen_words(model.result)
        if self._is_partial and any(TASK_KINDS[task.kind].needs_every_word for task in tasks):
            raise SettingError(
                "Analogies need every word's vector; "
                "run svd with --keep none, and add that here too."
            )
        list(self._viewed(View(0, 0, self.sweep.needed)).parts(split))
        self.ranks = {
            space.label: rank_of(space) for space in self._viewed(View(0, 0, ALL)).parts(split)
        }

    def results(self, digest: Digest) -> Iterator[tuple[str, str, View, Any]]:
        """The digest of the marks of each split, task and view."""
        from corpusstore.compute.run import Run

        labels = self.model.labels
        tasks = [task.merged(labels.as_targets) for task in self.tasks]
        targets = {task: labels.find(task.words) for task in tasks}
        among = [task for task in tasks if not TASK_KINDS[task.kind].needs_every_word]
        wanted = np.unique(np.concatenate([[-1], *(targets[task] for task in among)]))
        placed = [(task, np.searchsorted(wanted, targets[task])) for task in among]
        # The rows as they are read, as they are held, and each task's copy.
        words = 2 * len(wanted) + sum(len(task.words) for task in among)
        views = {label: self.sweep.views(rank) for label, rank in self.ranks.items()}
        with Run(self._resources) as run:
            total = len(tasks) * sum(map(len, views.values()))
            if total > _FEW_SCORES or any(task.recordings or task not in among for task in tasks):
                run.begin("Scoring", total)
            for label, rank in self.ranks.items():
                found = {
                    task: self._analogies(run, task, targets[task], label, digest)
                    for task in tasks
                    if task not in among
                }
                if among:
                    space = self._space(View(0, 0, self._widest(rank)), label)
                    held = words * bytes_per_word(space, wanted)
                    run.plan("Scoring", max(map(sweeps.working_bytes, among)), held)
                    rows = WordRows.of(space, wanted)
                    self._notice_unkept(space, wanted)
                    digests = sweeps.digests(run, rows, placed, self.sweep, self.settings, digest)
                    found |= dict(zip(among, digests, strict=True))
                for task in tasks:
                    for view, each in zip(views[label], found[task], strict=True):
                        yield label, task.name, view, each

    def _widest(self, rank: int) -> int:
        if self.sweep.dims == (ALL,):
            return ALL
        return min(self.sweep.drop[-1] + self.sweep.dims[-1], rank)

    def _analogies(
        self, run: "Run", task: Task, targets: Any, label: str, digest: Digest
    ) -> list[Any]:
        from corpusstore.tasks.analogy import solve

        digests = []
        for view in self.sweep.views(self.ranks[label]):
            item_scores = solve(
                run, self._space(view, label), targets[task.items], self.settings.analogy
            )
            words = self.model.labels.targets[item_scores.answers]
            digests.append(digest(task, item_scores._replace(answers=words), self.settings.unknown))
            run.advance()
        return digests

    def _viewed(self, view: View) -> Vectors:
        return replace(self.model, view=ViewSettings(view.power, view.drop, view.dims or None))

    def _space(self, view: View, label: str) -> Space:
        return self._viewed(view).parts(label)[0]

    def _notice_unkept(self, space: Any, targets: Any) -> None:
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
