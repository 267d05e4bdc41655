"""The statistics that `evaluate_by_name` gives, as records."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from corpusstore.api.destinations import StoreLike
from corpusstore.api.evaluation import evaluate, evaluate_items
from corpusstore.api.handles import Splits, Vectors
from corpusstore.errors import SettingError
from corpusstore.queries.records import Records
from corpusstore.settings.scoring import SweepSettings
from corpusstore.tasks import statistics
from corpusstore.tasks.sweeps import AXES, Sweep
from corpusstore.tasks.task import Task

if TYPE_CHECKING:
    import xarray as xr

_PLACES = "corpus", "split", "task", *AXES


@dataclass(frozen=True)
class ScoredModel:
    """A model, and how it is to be scored."""

    vectors: Vectors
    split: Splits
    store: StoreLike | None
    settings: dict[str, Any]

    def penalised(self) -> Self:
        if self.settings.get("unknown") == "skip":
            raise SettingError(
                "Comparisons count unknown words as failures, so that a smaller vocabulary does "
                "not sit an easier test; leave out --unknown skip."
            )
        return replace(self, settings=self.settings | {"unknown": "penalise"})

    def scores(self, tasks: Sequence[Task]) -> xr.Dataset:
        return evaluate(self.vectors, tasks, split=self.split, store=self.store, **self.settings)

    def items(self, task: Task) -> xr.Dataset:
        return evaluate_items(self.vectors, task, split=self.split, **self.settings)


def summary_records(
    model: ScoredModel,
    tasks: Sequence[Task],
    across_splits: bool,
    smooth: bool,
    choose: str | None,
) -> Records:
    """Means across splits come first, and are then smoothed or chosen among."""
    if choose and smooth:
        raise SettingError("Leave out --smooth; --choose smoothed takes the smoothed curve's peak.")
    if choose or smooth:  # Before any scores are stored.
        swept = Sweep.of(SweepSettings.among(model.settings), model.vectors.view).swept
        sizes = dict.fromkeys(["task", "item", *swept], len(tasks))
        statistics.check_choice(sizes, choose or "smoothed")
    if choose == "items":
        if across_splits:
            raise SettingError("--choose items works within each split; leave out --across-splits.")
        return [r for task in tasks for r in _records(statistics.choose(model.items(task), choose))]
    if across_splits:
        each = model.penalised().scores(tasks)
        scores = statistics.across_splits(each).assign(coverage=each.coverage.mean("split"))
    else:
        scores = model.scores(tasks)
    if choose:
        return _records(statistics.choose(scores, choose))
    return _records(scores.assign(smoothed=statistics.smooth(scores)) if smooth else scores)


def paired_test_records(
    first: ScoredModel, second: ScoredModel, tasks: Sequence[Task], over: str | None
) -> Records:
    """Paired tests of `first` − `second`, with Holm's correction over all of them."""
    first, second = first.penalised(), second.penalised()
    splits, others = ({part.label for part in s.vectors.parts(s.split)} for s in (first, second))
    if splits != others and len(splits) + len(others) > 2:
        raise SettingError(
            "The two models have other splits; compare one of each by items, "
            "with --split LABEL and --against split=LABEL."
        )
    has_splits = len(splits) > 1
    if over == "split" and not has_splits:
        raise SettingError(
            "--over split needs several splits; use --over item, "
            "or run svd with --splits N, and add that here too."
        )
    if has_splits and over != "item":
        return _records(statistics.paired_test(first.scores(tasks), second.scores(tasks)))
    tests = (
        statistics.paired_test(first.items(each), second.items(each), "item") for each in tasks
    )
    records = [record for test in tests for record in _records(test)]
    adjusted = statistics.holm([record["p"] for record in records]).tolist()
    return [record | {"holm": p} for record, p in zip(records, adjusted, strict=True)]


def _records(results: xr.Dataset) -> Records:
    results = results if "task" in results.dims else results.expand_dims("task")
    table = results.to_dataframe([name for name in _PLACES if name in results.dims]).reset_index()
    # Counts turn into floats beside a missing value.
    whole = {"drop", "dims", "items", "covered"}
    return [
        {
            name: int(value) if name in whole and value == value else value
            for name, value in row.items()
        }
        for row in table.to_dict("records")
    ]
