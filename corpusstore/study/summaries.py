"""Analyses of scores. Each takes a Dataset from `evaluate`, with any further dimensions."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from corpusstore.api.evaluation import GROUPS, evaluate, evaluate_items
from corpusstore.api.handles import Vectors
from corpusstore.errors import SettingError
from corpusstore.settings import takes
from corpusstore.tasks.statistics import across_splits, choose, holm, paired_test, smooth
from corpusstore.tasks.sweeps import AXES
from corpusstore.tasks.task import Task

TUNED, HELD_OUT, FIXED = "tuned on test", "other tasks", "fixed"
# A variable that is 1 for the splits of --split-by. They are not replicates of one another.
BY_METADATA = "by_metadata"


def mean_scores(scores: xr.Dataset) -> pd.DataFrame:
    """The mean over splits, with its standard `error`; for one split, the 95% interval.

    Splits by metadata differ by more than chance, so their mean has no error.

    >>> mean_scores(evaluate(vectors, dims=[100, 300], unknown="penalise"))
    """
    return _table(_means(scores))


def by_split(scores: xr.Dataset) -> pd.DataFrame:
    """Each split's own score, with its 95% interval."""
    return _table(scores[["score", "low", "high", *_extra_variables(scores)]])


def peak(scores: xr.Dataset) -> pd.DataFrame:
    """The peak of each split's smoothed curve over dims, which is tuned on its own test.

    Beside it stands the score at the dims that are best on the other tasks.
    """
    found = choose(scores, "smoothed", ["dims"])
    at_peak = scores["dims"] == found["dims"]
    peaks = xr.Dataset(
        {name: smooth(scores[name]).where(at_peak).mean("dims") for name in ("low", "high")}
        | {name: scores[name].where(at_peak).mean("dims") for name in _extra_variables(scores)}
        | {name: scores[name].max("dims") for name in [BY_METADATA] if name in scores}
        | {"score": found.smoothed_on_test},
        attrs=scores.attrs,
    )
    return _tuned_table(_means(peaks).assign(held_out=_held_out(scores, ["dims"])))


def best(scores: xr.Dataset, *, along: str) -> pd.DataFrame:
    """Each curve `along` one view setting, with the others fixed where its mean peaks."""
    means, swept = _means(scores), _swept(scores)
    others = [name for name in swept if name != along]
    tuned = _at_views(means, _best_view(means.score, swept)[others])
    if scores.sizes["task"] > 1:
        tuned["held_out"] = _at_views(means.score, choose(means, "tasks", swept)[others])
    return _tuned_table(tuned.assign(_best_view(means.score, swept)[others]))


def top_mean(scores: xr.Dataset, *, n: int = 3) -> pd.DataFrame:
    """The mean of the `n` best scores over dims, beside the score at dims chosen on other tasks."""
    curves = _means(scores).score
    places = (
        curves.to_series().dropna().groupby([d for d in curves.dims if d != "dims"], sort=False)
    )
    table = places.agg(lambda curve: curve.nlargest(n).mean()).to_frame("tuned_on_test")
    held_out = _held_out(scores, ["dims"]).transpose(*table.index.names)
    return table.assign(held_out=held_out.to_series())


def mean_rank(scores: xr.Dataset) -> pd.DataFrame:
    """Each task ranks all points together, 1 for the best. A point without a score comes last."""
    means = _means(scores)
    points = [name for name in means.score.dims if name != "task"]
    wide = means.score.transpose(*points, "task").to_series().unstack("task", sort=False)
    ranks = (
        wide.dropna(how="all").dropna(axis=1, how="all").rank(ascending=False, na_option="bottom")
    )
    table = pd.DataFrame({"mean_rank": ranks.mean(axis=1), "error": ranks.sem(axis=1)})
    if "tokens" in means:
        table["tokens"] = means.tokens.max("task").transpose(*points).to_series()
    return table


def paired_tests(scores: xr.Dataset, *, between: str, against: Any = None) -> pd.DataFrame:
    """Student's t over splits, `between` each pair of values of an axis, or each and `against`.

    Where views are swept, each side takes its best mean on the test itself, as the papers do, and
    then its best on the other tasks. Holm's adjustment is within each of those two families.
    """
    labels, swept = scores[between].values.tolist(), [n for n in _swept(scores) if n != between]
    if against is not None and against not in labels:
        raise SettingError(f"{between} has no value {against}, as the corpus is too small for it.")
    pairs = [(second, first) for first, second in combinations(labels, 2)]
    pairs = pairs if against is None else [(each, against) for each in labels if each != against]
    means, tested = across_splits(scores)["mean"], scores[["score", *_extra_variables(scores)]]
    chosen = {FIXED: tested}
    if swept:
        chosen = {TUNED: _at_views(tested, _best_view(means, swept))}
        if scores.sizes["task"] > 1:
            chosen[HELD_OUT] = _at_views(tested, choose(means, "tasks", swept)[swept])
    families = {}
    for choice, values in chosen.items():
        tests = {}
        for pair in pairs:
            first, second = (values.sel({between: each}, drop=True) for each in pair)
            # A test leaves out a lone corpus, by which the table is still indexed.
            found = paired_test(first, second).broadcast_like(first.score.count("split"))
            tests[tuple(map(str, pair))] = _table(found[["score", "against", *found]])
        family = pd.concat(tests, names=["first", "second"])
        families[choice] = family.assign(holm=holm(family.p))
    table = pd.concat(families, names=["choice"])
    return table.reorder_levels(["corpus", *(n for n in table.index.names if n != "corpus")])


@takes(*GROUPS)
def held_out(vectors: Sequence[Vectors], tasks: Sequence[Task], **settings: Any) -> pd.DataFrame:
    """Each task's score under four ways of choosing among the swept views, over all splits.

    >>> held_out([vectors], tasks, power=[0, 0.25, 1], dims="50:500:50")
    """
    settings = {"unknown": "penalise"} | settings
    means = _means(evaluate(vectors, tasks, **settings)).score
    swept = _swept(means)
    tuned = _best_view(means, swept)
    ways = {TUNED: tuned.assign(score=_at_views(means, tuned))}
    if "dims" in swept:
        ways["smoothed, tuned on test"] = choose(means, "smoothed").rename(smoothed_on_test="score")
    if len(tasks) > 1:
        ways[HELD_OUT] = choose(means, "tasks").rename(held_out="score")
    by_item = [
        choose(evaluate_items(vectors, task, **settings).credit.mean("split"), "items")
        for task in tasks
    ]
    ways["other items"] = xr.concat(by_item, "task").rename(held_out="score")
    every = xr.concat(
        [way[["score", *swept]] for way in ways.values()], pd.Index(ways, name="choice")
    )
    return every.to_dataframe(["corpus", "task", "choice"]).dropna(subset="score")


def _swept(scores: xr.Dataset | xr.DataArray) -> list[str]:
    return [name for name in AXES if name in scores.sizes]


def _extra_variables(scores: xr.Dataset) -> list[str]:
    return [name for name in ("coverage", "tokens") if name in scores]


def _means(scores: xr.Dataset) -> xr.Dataset:
    # One split is compared with no other, so its scores may skip unknown words.
    across = across_splits(scores if scores.sizes["split"] > 1 else scores.score.drop_attrs())
    interval = scores[["low", "high"]].mean("split").where(across.splits == 1)
    rest = {name: scores[name].mean("split") for name in _extra_variables(scores)}
    error = across.error
    if BY_METADATA in scores:
        error = error.where(scores[BY_METADATA].count("split") == 0)
    return xr.Dataset({"score": across["mean"], "error": error, **interval, **rest})


def _held_out(scores: xr.Dataset, among: Sequence[str]) -> xr.DataArray:
    if scores.sizes["task"] < 2:
        return scores.score.mean(["split", *among]) * np.nan
    return choose(scores, "tasks", among).held_out.mean("split")


def _best_view(means: xr.DataArray, swept: Sequence[str]) -> xr.Dataset:
    """The settings of the highest score. Among equals, the first."""
    places = means.fillna(-np.inf).argmax(swept)
    assert isinstance(places, dict)
    return xr.Dataset(
        {n: place.copy(data=means[n].values[place.values]) for n, place in places.items()}
    )


def _at_views(scores: Any, views: xr.Dataset) -> Any:
    """`scores` at the settings that `views` gives for each cell, or NaN where it gives none."""
    for name, values in views.items():
        places = np.searchsorted(scores[name].values, values.fillna(0).values)
        scores = scores.drop_vars(name).isel({name: values.copy(data=places).rename(None)})
        scores = scores.where(values.notnull())
    return scores


def _table(results: xr.Dataset) -> pd.DataFrame:
    """A row for each cell that has a score, by corpus and task first."""
    order = sorted(results.sizes, key=lambda name: (name != "corpus", name != "task", name in AXES))
    table = results.to_dataframe(order)
    return table[table.score.notna()].dropna(axis=1, how="all")


def _tuned_table(results: xr.Dataset) -> pd.DataFrame:
    return _table(results).rename(columns={"score": "tuned_on_test"})
