"""Scoring many views at once. One pass over the components serves every dimensionality."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, product
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from corpusstore.compute.graph import Graph, Key
from corpusstore.errors import SettingError
from corpusstore.settings import Resources, ViewSettings, takes
from corpusstore.settings.scoring import MOST_VIEWS, ScoreSettings, SweepSettings
from corpusstore.tasks import scoring
from corpusstore.tasks.item_scores import ItemScores
from corpusstore.tasks.kinds import TASK_KINDS
from corpusstore.tasks.products import SLAB, WordRows
from corpusstore.tasks.task import Task
from corpusstore.vectors.space import Numbers, batches

if TYPE_CHECKING:
    import xarray as xr

    from corpusstore.compute.run import Run

AXES = "power", "drop", "dims"
# Stands for all the dimensions that remain.
ALL = 0
# Reduces a view's item scores to what is kept, given the task and the policy for unknown words.
Summariser = Callable[[Task, ItemScores, str], Any]
# The most steps that score one task, since Dask holds some memory for each.
_MAX_SCORE_STEPS = 64
_FLOAT64 = 8
# Tasks that compare all their words hold this much for each pair of them.
_BYTES_PER_PAIR = 40
_BYTES_FOR_RECORDINGS = 250_000_000


class View(NamedTuple):
    power: float
    drop: int
    dims: int


@dataclass(frozen=True)
class Sweep:
    """Every combination of these values. `swept` names the settings that were given as several."""

    power: tuple[float, ...]
    drop: tuple[int, ...]
    dims: tuple[int, ...]
    swept: tuple[str, ...]

    @classmethod
    def of(cls, asked: SweepSettings, view: ViewSettings) -> Self:
        """`view` supplies what `asked` leaves out."""
        values: list[Any] = [getattr(asked, name) for name in AXES]
        swept = tuple(name for name, each in zip(AXES, values, strict=True) if type(each) is tuple)
        own = view.power, view.drop, view.dims or ALL
        power, drop, dims = (
            each if type(each) is tuple else (default if each is None else each,)
            for each, default in zip(values, own, strict=True)
        )
        if (count := len(power) * len(drop) * len(dims)) > MOST_VIEWS:
            raise SettingError(
                f"This sweep has {count:,} views, over the limit of {MOST_VIEWS:,}; "
                "give --power, --drop or --dims fewer values."
            )
        return cls(power, drop, dims, swept)

    @property
    def needed(self) -> int:
        """The components without which some value of drop or dims would be in no view."""
        return max(self.drop[-1] + (self.dims[0] or 1), self.drop[0] + (self.dims[-1] or 1))

    def views(self, rank: int) -> list[View]:
        """Those that `rank` components hold. A split without text has all, and covers nothing."""
        every = map(View._make, product(self.power, self.drop, self.dims))
        return [view for view in every if not rank or view.drop + (view.dims or 1) <= rank]

    def labels(self, view: View) -> dict[str, Any]:
        return {name: getattr(view, name) for name in self.swept}


def add_scoring(
    graph: Graph,
    rows: Key,
    task: Task,
    places: Numbers,
    views: Sequence[View],
    settings: ScoreSettings,
    summarise: Summariser,
    run: Run,
) -> list[Key]:
    """Add the steps select → score for one task, whose words are at `places` in the `WordRows`
    that the step `rows` gives. Joined, the score steps' results are the summaries of `views`."""
    selected = graph.add("select", partial(WordRows.take, places=places), rows)
    passes = [list(own) for _, own in groupby(views, lambda view: (view.power, view.drop))]

    def score(some: Sequence[list[View]], own: WordRows) -> list[Any]:
        return [
            each for one in some for each in _score_pass(task, one, settings, summarise, run, own)
        ]

    parts = batches(len(passes), len(passes) // _MAX_SCORE_STEPS + 1)
    return [graph.add("score", partial(score, passes[some]), selected) for some in parts]


def working_bytes(task: Task) -> int:
    """What one pass holds beside its words' rows."""
    slabs = _FLOAT64 * SLAB * (3 * len(task.words) + 2 * len(task.items))
    if TASK_KINDS[task.kind].within_items:
        return slabs
    pairs = max(len(task.words), len(task.items)) ** 2
    return slabs + _BYTES_PER_PAIR * pairs + (_BYTES_FOR_RECORDINGS if task.recordings else 0)


def _score_pass(
    task: Task,
    views: Sequence[View],
    settings: ScoreSettings,
    summarise: Summariser,
    run: Run,
    rows: WordRows,
) -> list[Any]:
    """The summaries of views that differ only in their dims, which rise."""
    kind, (power, drop, _) = TASK_KINDS[task.kind], views[0]
    assert kind.scorer
    score_items = kind.scorer(task, settings)
    rank = rows.rows.shape[1] // rows.sides
    stops = [min(drop + view.dims, rank) if view.dims else rank for view in views]
    sums = rows.running_products(task.items if kind.within_items else None, power, drop, stops)
    summaries = [summarise(task, score_items(*each), settings.unknown) for each in sums]
    run.advance(len(summaries))
    return summaries


def dataset(
    records: Iterable[dict[str, Any]], dimensions: Sequence[str], unknown: str
) -> xr.Dataset:
    """Labels keep the order in which they first appear, and settings rise."""
    import pandas as pd

    table = pd.DataFrame(records)
    order = {name: list(table[name].unique()) for name in dimensions if name not in AXES}
    return with_policy(table.set_index(list(dimensions)).to_xarray().sel(order), unknown)


def with_policy(scores: xr.Dataset, unknown: str) -> xr.Dataset:
    """Comparisons look for the policy for unknown words, also on a variable taken by itself."""
    for name in scores.keys() & {"score", "credit"}:
        scores[name].attrs["unknown"] = unknown
    return scores.assign_attrs(unknown=unknown)


@takes(SweepSettings, ScoreSettings, Resources)
def score_arrays(
    tasks: Sequence[Task], words: Sequence[str], u: ArrayLike, s: ArrayLike, **settings: Any
) -> xr.Dataset:
    """Scores of U·S^power over (task) and the swept settings, from a row of `u` for each word.

    A task's word finds its row as it is written, or else in lower case.
    """
    from corpusstore.compute.run import Run

    matrix, values = np.asarray(u, np.float64), np.asarray(s, np.float64)
    sweep, chosen = (
        Sweep.of(SweepSettings.among(settings), ViewSettings()),
        ScoreSettings.among(settings),
    )
    if matrix.shape != (len(words), len(values)) or sweep.needed > len(values):
        raise SettingError(
            f"Give u a row for each word and a column for each of at least {sweep.needed:,} values."
        )
    if any(TASK_KINDS[task.kind].needs_every_word for task in tasks):
        raise SettingError("Analogies need a whole vocabulary; score them with evaluate().")
    places = dict(zip(words, range(len(words)), strict=True))

    def form_of(word: str) -> str:
        return word if word in places else word.lower()

    tasks = [task.merged(partial(map, form_of)) for task in tasks]
    # The last row, which is empty, stands for unknown words.
    padded = np.vstack([np.nan_to_num(matrix), np.zeros(len(values))])
    rows = WordRows(padded, values, np.zeros(len(padded)))
    views, graph = sweep.views(len(values)), Graph()
    with Run(Resources.among(settings), stage="score") as run:
        run.plan("Scoring", max(map(working_bytes, tasks)))
        given = graph.add("rows", lambda: rows)
        steps = []
        for task in tasks:
            own = np.array([places.get(form_of(word), -1) for word in task.words])
            steps.append(add_scoring(graph, given, task, own, views, chosen, scoring.score, run))
        outputs = run.compute(graph)
    found = [[score for key in keys for score in outputs[key]] for keys in steps]
    records = [
        {"task": task.name, **sweep.labels(view), **score._asdict()}
        for task, scores in zip(tasks, found, strict=True)
        for view, score in zip(views, scores, strict=True)
    ]
    return dataset(records, ["task", *sweep.swept], chosen.unknown)
