"""Stored scores: one result for each model, list of tasks, sweep and way of scoring."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap
from typing import TYPE_CHECKING, Any

import numpy as np

from corpusstore.api.destinations import StoreLike, carry_name, destination
from corpusstore.api.evaluation.scorer import Scorer
from corpusstore.api.handles import WeightedVectors
from corpusstore.errors import SelectionError, StoreError
from corpusstore.matrix.outdated import mended, usable_key, why_outdated
from corpusstore.queries.records import Records
from corpusstore.selection import descriptions, matching
from corpusstore.selection.groups import SCORE_GROUPS
from corpusstore.selection.outdated import settings_of
from corpusstore.selection.subjects import Names, ancestor
from corpusstore.settings import given, identity
from corpusstore.settings.scoring import SweepSettings
from corpusstore.storage import hierarchy
from corpusstore.storage.arrays import InMemory
from corpusstore.storage.drafts import Draft
from corpusstore.storage.kinds.scores import ScoresResult, score_variables
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find, find_all
from corpusstore.storage.names import name_of
from corpusstore.storage.results import Result, digest
from corpusstore.tasks import scoring
from corpusstore.tasks.scoring import Score
from corpusstore.tasks.sweeps import ALL, AXES, View, dataset

if TYPE_CHECKING:
    import xarray as xr

VERSION = 2
# A split's label, a task's name, a view, and its score.
ScoreRow = tuple[str, str, View, Score]
_log = logging.getLogger("corpusstore")


def find_scores(scorer: Scorer, store: StoreLike | None) -> ScoresResult | None:
    location = destination(scorer.model.name, scorer.model.result, store)
    return find(location, "scores", _key(scorer, location))


def find_or_compute(scorer: Scorer, store: StoreLike | None) -> list[ScoreRow]:
    """A model's own store that is read-only leaves the scores unsaved."""
    if reason := why_outdated(scorer.model.result):
        raise SelectionError(f"These vectors are outdated, as {reason}; make them again.")
    if result := find_scores(scorer, store):
        return list(_rows(result))
    rows = list(scorer.results(scoring.score))
    location = destination(scorer.model.name, scorer.model.result, store)
    try:
        if store is not None or location.writable:
            carry_name(scorer.model.name, scorer.model.result, _save(location, scorer, rows))
    except StoreError as error:
        if store is not None:
            raise
        # Nobody asked for them to be kept, so a full disk must not cost the answer.
        _log.warning(f"The scores are not saved. {error}")
    return rows


def notice_unequal_coverage(records: Records) -> None:
    """Scores that skipped unknown words stand side by side as if they could be compared."""
    seen = {(each["task"], each["covered"]) for each in records if each["covered"]}
    if unequal := sorted(task for task, n in Counter(task for task, _ in seen).items() if n > 1):
        _log.warning(
            f"The scores on {', '.join(unequal)} skip different items; "
            "to compare them, evaluate with --unknown penalise."
        )


def _settings(scorer: Scorer) -> dict[str, Any]:
    model = scorer.model
    if isinstance(model, WeightedVectors):
        return model.weights.settings | {"rows": True} | scorer.settings.record()
    return (model.space or model.result).settings | scorer.settings.record()


def _key(scorer: Scorer, location: Location) -> str:
    tasks, sweep = [(task.name, task.key) for task in scorer.tasks], scorer.sweep
    views = list(scorer.ranks), sweep.power, sweep.drop, sweep.dims
    key = digest("scores", VERSION, scorer.model.key, identity(_settings(scorer)), tasks, views)
    return usable_key(location, "scores", key, _settings(scorer))


def _save(location: Location, scorer: Scorer, rows: list[ScoreRow]) -> ScoresResult:
    splits, tasks, views, scores = zip(*rows, strict=True)
    labels, names = list(scorer.ranks), [task.name for task in scorer.tasks]
    split_numbers = {label: number for number, label in enumerate(labels)}
    numbers = [split_numbers[label] for label in splits], list(map(names.index, tasks))
    table = np.column_stack([*numbers, np.array(views, float), np.array(scores, float)])
    model, settings = scorer.model.result, _settings(scorer)
    shape = len(labels), len(names), len(set(views))
    hierarchy.prepare(location)
    result = ScoresResult(
        location=location,
        key=_key(scorer, location),
        origin=model.origin,
        inputs=[model.key],
        settings=settings,
        split=InMemory(labels),
        split_rank=InMemory(np.array(list(scorer.ranks.values()), np.int64)),
        task=InMemory(names),
        task_key=InMemory([task.key for task in scorer.tasks]),
        tasks=names,
        views=shape[2],
        **score_variables(shape, lambda: table),
        **mended(settings),
    )
    with Draft(location, result.kind, name_of(model), settings) as draft:
        return draft.commit(result)


def _rows(result: ScoresResult) -> Iterator[ScoreRow]:
    """In the order in which they were scored: by split, then by task, then by view."""
    axes = result.power, result.drop, result.dims
    views = list(map(View, *(axis[:].tolist() for axis in axes)))
    fields = result.score, result.low, result.high, result.coverage, result.items, result.covered
    is_scored = result.items[:] >= 0
    scores = map(Score, *(field[:][is_scored].tolist() for field in fields))
    for (split, task, view), score in zip(np.argwhere(is_scored).tolist(), scores, strict=True):
        yield result.split_labels[split], result.tasks[task], views[view], score


def stored_scores(location: Location, corpus: Names, settings: Mapping[str, Any]) -> xr.Dataset:
    """All that is stored of one model of each corpus. Settings that vary become dimensions."""
    wanted = given(settings, *SCORE_GROUPS)
    sweep = SweepSettings.among(settings)
    chosen = matching.select(location, "scores", corpus, wanted)
    every = [each for each in find_all(location, "scores") if not why_outdated(each)]
    asked = {name: set(np.ravel(getattr(sweep, name)).tolist()) - {None} for name in AXES}
    records: Records = []
    for name, one in chosen.items():
        model = one.inputs, identity(one.settings)
        records += _merged(
            name, [each for each in every if (each.inputs, identity(each.settings)) == model]
        )
    is_whole = {record.pop("is_whole") for record in records} == {True}
    records = [
        record
        for record in records
        if all(not values or record[axis] in values for axis, values in asked.items())
    ]
    if not records:
        raise SelectionError("No stored scores have that --power, --drop and --dims; run evaluate.")
    # Models that are all scored whole belong side by side, whatever their ranks.
    varying = [axis for axis in AXES[: 2 if is_whole else 3] if len({r[axis] for r in records}) > 1]
    records = [{k: v for k, v in each.items() if k in varying or k not in AXES} for each in records]
    policies = {each.settings.get("unknown", "skip") for each in chosen.values()}
    unknown = "skip" if "skip" in policies else "penalise"
    if unknown == "skip" and "unknown" not in wanted:
        notice_unequal_coverage(records)
    scores = dataset(records, ["corpus", "split", "task", *varying], unknown)
    return scores.assign_attrs(source="; ".join(starmap(_source, chosen.items())))


def _source(name: str, scores: Result) -> str:
    """As `evaluate` names it: by the model's key, unless the model is in another store."""
    model = ancestor(scores, "counts" if scores.settings.get("rows") else "factors")
    return descriptions.source(name, model or scores, settings_of(scores))


def _merged(corpus: str, results: Sequence[ScoresResult]) -> Records:
    """Of tasks that share a name, such as a file before and after an edit, the newest counts."""
    keys = [dict(zip(each.tasks, each.task_key, strict=True)) for each in results]
    newest = {name: key for own in keys for name, key in own.items()}
    records = {}
    for result, own in zip(results, keys, strict=True):
        ranks = dict(zip(result.split_labels, result.split_rank[:].tolist(), strict=True))
        for split, task, view, score in _rows(result):
            if own[task] == newest[task]:
                counted = view._replace(dims=view.dims or max(ranks[split] - view.drop, 0))
                place = {"corpus": corpus, "split": split, "task": task, **counted._asdict()}
                records[split, task, counted] = (
                    place | score._asdict() | {"is_whole": view.dims == ALL}
                )
    return list(records.values())
