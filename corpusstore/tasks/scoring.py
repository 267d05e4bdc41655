"""Combines the scores of a task's items into its score, coverage and 95% interval."""

import math
from typing import NamedTuple

import numpy as np

from corpusstore.tasks import similarity
from corpusstore.tasks.item_scores import ItemScores
from corpusstore.tasks.kinds import TASK_KINDS
from corpusstore.tasks.task import Task, Values


class Score(NamedTuple):
    """A score and its interval, NaN where undefined, over `covered` of a task's `items`."""

    score: float
    low: float
    high: float
    coverage: float
    items: int
    covered: int


def score(task: Task, item_scores: ItemScores, unknown: str) -> Score:
    kind, values = TASK_KINDS[task.kind], _apply_unknown_policy(task, item_scores, unknown)
    counted = ~np.isnan(values)
    covered, items = item_scores.pairs or (
        int(np.count_nonzero(~np.isnan(item_scores.values))),
        len(values),
    )
    values, result = values[counted], (math.nan,) * 3
    if kind.is_rated:
        result = similarity.spearman(task.truth[counted], values)
    elif len(values):
        groups = [kind.groups(task)[counted]] if kind.groups else []
        result = kind.estimate(values, *groups)
    return Score(*result, covered / items if items else 0.0, items, covered)


def credits(task: Task, item_scores: ItemScores, unknown: str) -> Values:
    """Each item's credit, or NaN if it is left out. The mean credit is the task's score."""
    values = _apply_unknown_policy(task, item_scores, unknown).copy()
    if TASK_KINDS[task.kind].is_rated:
        counted = ~np.isnan(values)
        values[counted] = similarity.pseudo_values(task.truth[counted], values[counted])
    return values


def _apply_unknown_policy(task: Task, item_scores: ItemScores, unknown: str) -> Values:
    """The items' values under a policy for unknown words."""
    values, known = item_scores.values, ~np.isnan(item_scores.values)
    if unknown == "skip" or not known.any():
        return values
    if item_scores.pairs:
        return values * item_scores.pairs[0] / item_scores.pairs[1]
    if known.all():
        return values
    failed = np.median(values[known]) if TASK_KINDS[task.kind].is_rated else 0
    return np.where(known, values, failed)
