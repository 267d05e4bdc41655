"""Scoring vectors on tasks."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from corpusstore.api.answers import Records
from corpusstore.api.handles import SplitLabel, Vectors, frame
from corpusstore.api.inputs import PathLike, resolve
from corpusstore.errors import SettingError
from corpusstore.settings import IngestSettings
from corpusstore.tasks.pairs import read_pairs
from corpusstore.tasks.similarity import score_similarity

if TYPE_CHECKING:
    import xarray as xr


def scores(
    models: Sequence[Vectors], tasks: Sequence[PathLike], split: SplitLabel, encoding: str | None
) -> Records:
    """A record for each corpus, split and task."""
    if not tasks or not all(isinstance(task, str | os.PathLike) for task in tasks):
        raise SettingError("Name at least one task: a file of rated word pairs, or wordsim353.")
    paths = list(dict.fromkeys(os.fspath(task) for task in tasks))
    encoding = IngestSettings.among({"encoding": encoding}).encoding
    stems = [Path(path).stem for path in paths]
    named = {
        stem if stems.count(stem) == 1 else path: read_pairs(
            Path(resolve(path, "similarity")), encoding
        )
        for stem, path in zip(stems, paths, strict=True)
    }
    records = []
    for vectors in models:
        find = vectors.labels.find
        targets = {task: (find(pairs.first), find(pairs.second)) for task, pairs in named.items()}
        for part in vectors.parts(split):
            for task, pairs in named.items():
                score = asdict(score_similarity(pairs.ratings, part.cosines(*targets[task])))
                records.append({"corpus": vectors.name, "split": part.label, "task": task, **score})
    return records


def evaluate(
    vectors: Vectors | Iterable[Vectors],
    tasks: PathLike | Iterable[PathLike],
    *,
    split: SplitLabel = None,
    encoding: str | None = None,
) -> xr.Dataset:
    """Spearman's ρ against rated word pairs, over (corpus, split, task).

    Tasks are files or catalog names. Pairs with a missing word are skipped, so read `score` with
    `coverage`; `low` and `high` bound its 95% interval.

    >>> evaluate(vectors, ["wordsim353", "my-pairs.csv"]).score
    """
    models = list(vectors) if isinstance(vectors, Iterable) else [vectors]
    if not models or not all(isinstance(each, Vectors) for each in models):
        raise SettingError("evaluate() takes vectors; use factors.vectors() or build().")
    if len({each.name for each in models}) < len(models):
        raise SettingError("Scores are labelled by corpus; evaluate one model of each at a time.")
    listed = [tasks] if isinstance(tasks, str | os.PathLike) else list(tasks)
    table = frame(scores(models, listed, split, encoding))
    dimensions = ["corpus", "split", "task"]
    order = {name: list(table[name].unique()) for name in dimensions}
    return table.set_index(dimensions).to_xarray().sel(order)
