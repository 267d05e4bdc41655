"""The result of each item of a task."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from corpusstore.api.evaluation.scorer import Scorer
from corpusstore.api.evaluation.scoring import GROUPS, Models, models_by_label, source_of_scores
from corpusstore.api.handles import Splits, Vectors
from corpusstore.catalog.names import PathLike
from corpusstore.queries.records import Record, Records
from corpusstore.settings import takes
from corpusstore.settings.scoring import ScoreSettings
from corpusstore.tasks import scoring
from corpusstore.tasks.item_scores import ItemScores
from corpusstore.tasks.kinds import TASK_KINDS
from corpusstore.tasks.loading import TaskLike, load_tasks
from corpusstore.tasks.sweeps import dataset, with_policy
from corpusstore.tasks.task import Task

if TYPE_CHECKING:
    import xarray as xr


@takes(*GROUPS)
def evaluate_items(
    vectors: Models,
    task: TaskLike,
    *,
    split: Splits = None,
    answers: PathLike | None = None,
    **settings: Any,
) -> xr.Dataset:
    """One task's results over (corpus, split, item) and the swept settings. They are not stored.

    The mean `credit` over items is the score. Beside it stand whether the item is `covered`, and
    the `answer` that was given or the pair's `cosine`.

    >>> evaluate_items(vectors, "mcq200").squeeze().to_dataframe().query("credit == 0")
    """
    import xarray as xr

    (loaded,) = load_tasks([task], answers, **settings)
    places: Records = []
    columns = []
    for label, model in (models := models_by_label(vectors)).items():
        scorer = Scorer(model, [loaded], split, settings)
        for part, _, view, results in scorer.results(_item_results):
            place = {"corpus": label, "split": part, **scorer.sweep.labels(view)}
            places.append(place | {"row": len(places)})
            columns.append(results)
    # A view that a split does not hold takes the last row, which is empty.
    rows = dataset(places, list(places[0])[:-1], "").row.fillna(-1).astype(int)
    variables = {}
    for name, first in columns[0].items():
        blank = np.full_like(first, {"covered": False, "answer": None}.get(name, np.nan))
        table = np.stack([*(each[name] for each in columns), blank])
        variables[name] = (*rows.dims, "item"), table[rows.values]
    grouping = TASK_KINDS[loaded.kind].groups
    groups = {"group": grouping(loaded)} if grouping else {}
    labels = {name: ("item", values) for name, values in (_item_labels(loaded) | groups).items()}
    results = (
        xr.Dataset(variables, rows.coords).assign_coords(labels).assign_coords(task=loaded.name)
    )
    results.attrs["source"] = source_of_scores(models.values(), settings)
    return with_policy(results, ScoreSettings.among(settings).unknown)


def item_records(
    vectors: Vectors, tasks: Sequence[Task], split: Splits, **settings: Any
) -> Iterator[Record]:
    """A record for each split, task, view and item."""
    scorer = Scorer(vectors, tasks, split, settings)
    labels = {task.name: _item_labels(task) for task in tasks}
    for part, task, view, results in scorer.results(_item_results):
        place = {"corpus": vectors.name, "split": part, "task": task, **scorer.sweep.labels(view)}
        columns = labels[task] | results
        for row in zip(*(each.tolist() for each in columns.values()), strict=True):
            yield place | dict(zip(columns, row, strict=True))


def _item_labels(task: Task) -> dict[str, Any]:
    names = np.array(task.item_names(), object)
    labels = {"item": np.arange(1, len(names) + 1), "words": names}
    return labels | ({TASK_KINDS[task.kind].truth: task.truth} if len(task.truth) else {})


def _item_results(task: Task, item_scores: ItemScores, unknown: str) -> dict[str, Any]:
    covered = ~np.isnan(item_scores.values)
    if item_scores.pairs:  # Each participant saw every word.
        covered &= item_scores.pairs[0] == item_scores.pairs[1]
    results = {"covered": covered, "credit": scoring.credits(task, item_scores, unknown)}
    if item_scores.answers is not None:
        results["answer"] = np.where(covered, item_scores.answers.astype(object), np.array(None))
    return results | ({"cosine": item_scores.values} if TASK_KINDS[task.kind].is_rated else {})
