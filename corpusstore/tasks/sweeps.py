"""Scoring many views at once. One pass over the components serves every dimensionality."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from corpusstore.errors import SettingError
from corpusstore.settings import Resources, ViewSettings, takes
from corpusstore.settings.scoring import MOST_VIEWS, ScoreSettings, SweepSettings
from corpusstore.tasks import scoring
from corpusstore.tasks.item_scores import ItemScores
from corpusstore.tasks.kinds import TASK_KINDS
from corpusstore.tasks.products import SLAB, WordRows
from corpusstore.tasks.task import Task
from corpusstore.vectors.space import Numbers

if TYPE_CHECKING:
    import xarray as xr

    from corpusstore.compute.run import Run

AXES = "power", "drop", "dims"
# Stands for all the dimensions that remain.
ALL = 0
# What is kept of each view's marks, given the task and the policy for unknown words.
Digest = Callable[[Task, ItemScores, str], Any]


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


def digests(
    run: Run,
    rows: WordRows,
    tasks: Sequence[tuple[Task, Numbers]],
    sweep: Sweep,
    settings: ScoreSettings,
    digest: Digest,
) -> list[list[Any]]:
    """For each task, given with its words' places in `rows`, the digest of each of the views."""
    rank = rows.rows.shape[1] // rows.sides
    passes: dict[tuple[float, int], list[int]] = {}
    for view in sweep.views(rank):
        stop = min(view.drop + view.dims, rank) if view.dims else rank
        passes.setdefault(view[:2], []).append(stop)
    own = [rows.take(places) for _, places in tasks]
    jobs = [
        partial(_one_pass, task, its_rows, *start, stops, settings, digest)
        for (task, _), its_rows in zip(tasks, own, strict=True)
        for start, stops in passes.items()
    ]
    done = iter(run.map(partial(_report, run), jobs))
    return [[each for _ in passes for each in next(done)] for _ in tasks]


def working_bytes(task: Task) -> int:
    """What one pass holds beside its words' rows."""
    slabs = 8 * SLAB * (3 * len(task.words) + 2 * len(task.items))
    if TASK_KINDS[task.kind].within_items:
        return slabs
    return (
        slabs
        + 40 * max(len(task.words), len(task.items)) ** 2
        + 250_000_000 * bool(task.recordings)
    )


def _report(run: Run, job: Callable[[], list[Any]]) -> list[Any]:
    found = job()
    run.advance(len(found))
    return found


def _one_pass(
    task: Task,
    rows: WordRows,
    power: float,
    drop: int,
    stops: Sequence[int],
    settings: ScoreSettings,
    digest: Digest,
) -> list[Any]:
    kind = TASK_KINDS[task.kind]
    assert kind.scorer
    score_items = kind.scorer(task, settings)
    sums = rows.running(task.items if kind.within_items else None, power, drop, stops)
    return [digest(task, score_items(*each), settings.unknown) for each in sums]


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

    def spell(word: str) -> str:
        return word if word in places else word.lower()

    def placed() -> Iterator[tuple[Task, Numbers]]:
        for task in (task.merged(partial(map, spell)) for task in tasks):
            yield task, np.array([places.get(spell(word), -1) for word in task.words])

    # The last row, which is empty, stands for unknown words.
    padded = np.vstack([np.nan_to_num(matrix), np.zeros(len(values))])
    rows = WordRows(padded, values, np.zeros(len(padded)))
    with Run(Resources.among(settings)) as run:
        run.plan("Scoring", max(map(working_bytes, tasks)))
        found = digests(run, rows, list(placed()), sweep, chosen, scoring.score)
    records = [
        {"task": task.name, **sweep.labels(view), **score._asdict()}
        for task, scores in zip(tasks, found, strict=True)
        for view, score in zip(sweep.views(len(values)), scores, strict=True)
    ]
    return dataset(records, ["task", *sweep.swept], chosen.unknown)
