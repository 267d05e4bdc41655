"""Scoring vectors on tasks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from corpusstore.api.destinations import StoreLike
from corpusstore.api.evaluation import stored
from corpusstore.api.evaluation.scorer import Scorer
from corpusstore.api.handles import Splits, Vectors, WeightedVectors
from corpusstore.catalog.names import PathLike
from corpusstore.errors import SettingError
from corpusstore.queries.records import Records
from corpusstore.selection import descriptions
from corpusstore.settings import NONE, Resources, given, takes
from corpusstore.settings.scoring import ScoreSettings, SweepSettings
from corpusstore.tasks import scoring
from corpusstore.tasks.kinds import TaskSettings
from corpusstore.tasks.loading import Tasks, load_tasks
from corpusstore.tasks.sweeps import dataset

if TYPE_CHECKING:
    import xarray as xr

GROUPS = SweepSettings, ScoreSettings, TaskSettings, Resources
Models = Vectors | Iterable[Vectors] | Mapping[str, Vectors]


def models_by_label(vectors: Models) -> dict[str, Vectors]:
    values = vectors.values() if isinstance(vectors, Mapping) else vectors
    models = list(values) if isinstance(values, Iterable) else [values]
    if not models or not all(isinstance(each, Vectors) for each in models):
        raise SettingError("evaluate() takes vectors; use factors.vectors() or build().")
    labels = map(str, vectors) if isinstance(vectors, Mapping) else (each.name for each in models)
    if len(found := dict(zip(labels, models, strict=True))) < len(models):
        raise SettingError(
            "Scores are labelled by corpus; evaluate one model of each at a time, "
            "or label them as in {'narrow': vectors, 'wide': others}."
        )
    return found


def scores(
    vectors: Models,
    tasks: Tasks = None,
    split: Splits = None,
    store: StoreLike | None = None,
    **settings: Any,
) -> Records:
    """A record for each corpus, split, task and view."""
    models, loaded = models_by_label(vectors), load_tasks(tasks, **settings)
    scorers = {label: Scorer(model, loaded, split, settings) for label, model in models.items()}
    records = [
        {
            "corpus": label,
            "split": part,
            "task": task,
            **scorer.sweep.labels(view),
            **score._asdict(),
        }
        for label, scorer in scorers.items()
        for part, task, view, score in stored.find_or_compute(scorer, store)
    ]
    if "unknown" not in given(settings, ScoreSettings):
        stored.notice_unequal_coverage(records)
    return records


@takes(*GROUPS)
def evaluate(
    vectors: Models,
    tasks: Tasks = None,
    *,
    split: Splits = None,
    answers: PathLike | None = None,
    store: StoreLike | None = None,
    **settings: Any,
) -> xr.Dataset:
    """Scores over (corpus, split, task), and over power, drop or dims where given as several.

    Tasks are files or catalog names, by default a standard English suite. Read `score` with
    `coverage`; `low` and `high` bound its 95% interval. Power, drop and dims default to those of
    `vectors`. Scores are kept in `store`, by default that of the vectors unless it is read-only.

    >>> evaluate(vectors, ["wordsim353", "my-pairs.csv"]).score
    >>> evaluate(vectors, power=[0, 0.25, 1], dims=range(100, 501, 100))
    """
    models = models_by_label(vectors)
    records = scores(models, tasks, split, store, answers=answers, **settings)
    dimensions = [name for name in records[0] if name not in scoring.Score._fields]
    found = dataset(records, dimensions, ScoreSettings.among(settings).unknown)
    # Periods or authors are no replicates, which the statistics across splits must know.
    if fields := {each.settings.get("split_by", NONE) for each in models.values()} - {NONE}:
        found.attrs["split_by"] = "; ".join(sorted(fields))
    return found.assign_attrs(source=source_of_scores(models.values(), settings))


def source_of_scores(models: Iterable[Vectors], settings: Mapping[str, Any]) -> str:
    """The models' sources, with the view and the way of scoring. A sweep labels its own values."""
    typed = given(settings, SweepSettings, ScoreSettings)
    swept = [name for name, value in typed.items() if isinstance(value, tuple)]

    def source(model: Vectors) -> str:
        values = model.settings | {"rows": isinstance(model, WeightedVectors)} | typed
        kept = {name: value for name, value in values.items() if name not in swept}
        return descriptions.source(model.name, model.result, kept)

    return "; ".join(dict.fromkeys(map(source, models)))


def is_stored(
    vectors: Vectors, tasks: Tasks = None, store: StoreLike | None = None, **settings: Any
) -> bool:
    """Whether `evaluate` would find these scores, and compute nothing."""
    scorer = Scorer(vectors, load_tasks(tasks, **settings), settings.get("split"), settings)
    return stored.find_scores(scorer, store) is not None
