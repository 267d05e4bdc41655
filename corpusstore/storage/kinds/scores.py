"""Scores of one model on some tasks. They are never published."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.storage.arrays import Array, Computed
from corpusstore.storage.results import Result, fact, result_class, variable

_VIEW = {"power": np.float64, "drop": np.int64, "dims": np.int64}
_SCORE = dict.fromkeys(("score", "low", "high", "coverage"), np.float64) | dict.fromkeys(
    ("items", "covered"), np.int64
)


def _of_score(description: str) -> Any:
    return variable("split task view", description, coordinates=" ".join(_VIEW))


@result_class
class ScoresResult(Result):
    """A *view* is one choice of power, drop and dims."""

    kind: str = "scores"

    split: Array = variable("split", "the part of the corpus")
    task: Array = variable("task", "the task's name")
    task_key: Array = variable("task", "a hash of the task's content")
    split_rank: Array = variable("split", "the number of components that the model has")
    power: Array = variable("view", "the power of the singular values")
    drop: Array = variable("view", "the number of first components that are left out")
    dims: Array = variable("view", "the number of components that are used, or 0 for all")
    score: Array = _of_score("the score")
    low: Array = _of_score("the lower end of its 95% interval")
    high: Array = _of_score("the upper end of its 95% interval")
    coverage: Array = _of_score("the share of the items that the model covers")
    items: Array = _of_score("the number of items, or -1 where the split lacks the view")
    covered: Array = _of_score("the number of those that the model covers")

    tasks: list[str] = fact()
    views: int = fact()

    @cached_property
    def split_labels(self) -> list[str]:
        return self.split[:].tolist()


def score_variables(
    shape: tuple[int, int, int], read_table: Callable[[], NDArray[np.float64]]
) -> dict[str, Any]:
    """The variables of the views and the scores. Nothing is read yet.

    Each row of the table has a split's number, a task's number, a view and a score.
    """

    @cache
    def values() -> dict[str, NDArray[Any]]:
        table = read_table()
        # A sweep's views are sorted, so each split's own keep their order among those of all.
        views, numbers = np.unique(table[:, 2:5], axis=0, return_inverse=True)
        places = *table[:, :2].T.astype(np.intp), numbers.ravel()
        found = dict(zip(_VIEW, views.T, strict=True))
        for (name, dtype), column in zip(_SCORE.items(), table[:, 5:].T, strict=True):
            found[name] = np.full(shape, np.nan if dtype is np.float64 else -1.0)
            found[name][places] = column
        return found

    def rows(name: str, start: int, stop: int) -> NDArray[Any]:
        return values()[name][start:stop]

    return {
        name: Computed(shape[2:] if name in _VIEW else shape, dtype, partial(rows, name))
        for name, dtype in (_VIEW | _SCORE).items()
    }
