"""What scores show: means across splits, paired tests, and settings chosen without the test.

These take the Datasets of `evaluate` and `evaluate_items`, or one variable of them. Dimensions
that a function does not name are kept, and cells without a score are left out.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from corpusstore.errors import SettingError
from corpusstore.settings import NONE
from corpusstore.tasks.intervals import grouped_error
from corpusstore.tasks.sweeps import AXES
from corpusstore.tasks.task import Values

if TYPE_CHECKING:
    import xarray as xr

    Scores = xr.Dataset | xr.DataArray

# The moving average spans the dimensionalities within this factor of each.
SPAN = 1.5
_JUDGED_OVER = {"tasks": "task", "items": "item", "smoothed": "dims"}


def across_splits(scores: Scores) -> xr.Dataset:
    """The `mean` score, its standard `error`, and the number of `splits` that have a score.

    Splits by metadata, such as periods or authors, are not replicates, so they have no error.

    >>> across_splits(evaluate(vectors, unknown="penalise"))
    """
    mean, error, count = _mean_and_error(_comparable(scores, "split"), "split")
    if scores.attrs.get("split_by", NONE) != NONE:
        error = error.where(False)
    return mean.to_dataset(name="mean").assign(error=error, splits=count)


def paired_test(first: Scores, second: Scores, over: str = "split") -> xr.Dataset:
    """Student's two-tailed test of `first` − `second`, paired by "split" or by "item".

    The `difference` is `score` less `against`, and Datasets also give each side's coverage.
    `holm` is `p` adjusted for all the tests of this call. Items of one `group` count as one draw.

    >>> scores = evaluate(vectors, power=[0.25, 1], unknown="penalise")
    >>> paired_test(scores.sel(power=0.25), scores.sel(power=1))
    """
    import xarray as xr
    from scipy.special import stdtr

    for each in (first, second):
        _comparable(each, over)
    for name in {"corpus", "split"} - {over}:
        if first.sizes.get(name) == second.sizes.get(name) == 1:
            first, second = first.squeeze(name, drop=True), second.squeeze(name, drop=True)
    one, other = _values(first, over), _values(second, over)
    differences = one - other
    # Subtracting keeps only the labels that both sides have.
    is_paired = differences.size and all(
        size == differences.sizes[name]
        for each in (one, other)
        for name, size in each.sizes.items()
    )
    if is_paired and "words" in one.coords and "words" in other.coords:
        is_paired = np.array_equal(one["words"], other["words"])
    if not is_paired:
        raise SettingError(f"A paired test needs the same {over}s, tasks and sweep on both sides.")
    difference, error, count = _mean_and_error(differences, over)
    freedom = count - 1
    if over == "item" and "group" in differences.coords:
        error, freedom = xr.apply_ufunc(
            grouped_error,
            differences,
            differences["group"],
            input_core_dims=[[over], [over]],
            output_core_dims=[[], []],
            vectorize=True,
        )
    # Without any difference t is 0, and with the same one everywhere there is no test.
    t = (difference / error.where(error > 1e-12)).where((difference != 0) | error.isnull(), 0)
    p = t.copy(data=2 * stdtr(freedom.values, -np.abs(t.values)))
    tests = {"difference": difference, "error": error, "t": t, "pairs": count, "p": p}

    def means(**sides: xr.DataArray | None) -> dict[str, xr.DataArray]:
        return {
            name: _mean_and_error(each.where(differences.notnull()), over)[0].reset_coords(
                drop=True
            )
            for name, each in sides.items()
            if each is not None
        }

    coverages = means(coverage=_coverage(first), coverage_against=_coverage(second))
    adjusted = {"holm": p.copy(data=holm(p))}
    return xr.Dataset(tests | adjusted | means(score=one, against=other) | coverages)


def holm(p: ArrayLike) -> Values:
    """Holm's step-down adjustment of a family of p-values, of which NaN is no member."""
    flat = np.array(p, np.float64).ravel()
    order = np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]
    flat[order] = np.maximum.accumulate(flat[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return flat.reshape(np.shape(p))


def smooth(scores: Scores, span: float = SPAN) -> xr.DataArray:
    """A moving average over log dims: the mean score of the dims within a factor `span` of each."""
    curve = _values(scores, "dims")
    ordered = curve.transpose(..., "dims")
    logs = np.log(ordered["dims"].values)
    window = np.abs(logs - logs[:, None]) <= np.log(span) + 1e-9
    known = ordered.notnull().values.astype(float)
    means = ordered.fillna(0).values @ window / (known @ window).clip(1)
    return ordered.copy(data=means).transpose(*curve.dims).where(curve.notnull())


def choose(scores: Scores, on: str = "tasks", among: Sequence[str] = AXES) -> xr.Dataset:
    """Settings `among` the swept ones, and their score beside the best, which is `tuned_on_test`.

    On "tasks", each task is `held_out` and takes the settings with the best mean on the others.
    On "items", each item is, and the settings shown are those that most items took.
    On "smoothed", the peak of the smoothed curve is `smoothed_on_test`: less noisy, still tuned.

    >>> choose(evaluate(vectors, power=[0, 0.25, 1], dims="50:500:50"))
    """
    check_choice(scores.sizes, on, among)
    values, swept = _values(scores, _JUDGED_OVER[on]), [n for n in among if n in scores.dims]
    _check_same_items(scores, swept)
    basis = smooth(values) if on == "smoothed" else _mean_of_others(values, _JUDGED_OVER[on])
    views, basis = (each.stack(view=swept) for each in (values, basis))
    labels = {name: views[name].values for name in swept}
    views, basis = (each.drop_vars(["view", *swept]) for each in (views, basis))
    # A view that lacks a score on some of the others would be judged on easier ones.
    usable = basis.notnull()
    if on == "items":
        usable &= views.notnull().any("item")
    elif on == "tasks":
        counts = views.count("task")
        usable &= views.notnull() & (counts == counts.max("view"))
    # Rounding must not decide among equals: the first of them is taken.
    best = basis.round(12).where(usable, -np.inf).argmax("view")
    assert not isinstance(best, dict)
    found = usable.any("view")
    score = (basis if on == "smoothed" else views).isel(view=best).where(found)
    if on == "items":
        votes = (best == views["view"]).where(score.notnull(), False).sum("item")
        best, found = votes.argmax("view"), score.notnull().any("item")
        score, views = _mean_and_error(score, "item")[0], _mean_and_error(views, "item")[0]
    assert not isinstance(best, dict)
    chosen = {name: best.copy(data=each[best.values]).where(found) for name, each in labels.items()}
    chosen["smoothed_on_test" if on == "smoothed" else "held_out"] = score
    tuned = views.fillna(-np.inf).max("view")
    result = tuned.where(tuned > -np.inf).to_dataset(name="tuned_on_test").assign(chosen)
    return result[[*chosen, "tuned_on_test"]].drop_vars("view", errors="ignore")


def check_choice(sizes: Mapping[Any, int], on: str, among: Sequence[str] = AXES) -> None:
    """Raise if `choose` could not work on scores with these dimensions."""
    if on not in _JUDGED_OVER:
        raise SettingError(f"Settings are chosen on one of {', '.join(_JUDGED_OVER)}, not {on!r}.")
    _require(sizes, _JUDGED_OVER[on])
    if not sizes.keys() & among:
        raise SettingError("There is nothing to choose; give --power, --drop or --dims several.")
    if on == "tasks" and sizes["task"] < 2:
        raise SettingError("Choosing on other tasks needs several; add one, or use --choose items.")


def _require(dimensions: Container[Any], dimension: str) -> None:
    if dimension not in dimensions:
        maker = {"item": "use evaluate_items()", "dims": "give --dims several values"}
        cure = maker.get(dimension, "use evaluate()")
        raise SettingError(f"This takes scores with the dimension {dimension}; {cure}.")


def _values(scores: Scores, dimension: str) -> xr.DataArray:
    is_dataset = hasattr(scores, "data_vars")
    values: Any = _variable(scores, "score", "credit", "mean") if is_dataset else scores
    _require(getattr(values, "dims", ()), dimension)
    return values


def _comparable(scores: Scores, dimension: str) -> xr.DataArray:
    """The scores' values, unless skipping unknown words could favour a smaller vocabulary."""
    values = _values(scores, dimension)
    coverage = _coverage(scores)
    is_whole = coverage is not None and (coverage.fillna(1) == 1).all()
    if scores.attrs.get("unknown") == "skip" and not is_whole:
        raise SettingError(
            "These scores skip items with unknown words, so a smaller vocabulary sits an "
            'easier test; evaluate with unknown="penalise".'
        )
    return values


def _check_same_items(scores: Scores, swept: Sequence[str]) -> None:
    """Refuse scores whose views skipped different numbers of items."""
    if scores.attrs.get("unknown") != "skip" or (covered := _variable(scores, "covered")) is None:
        return
    covered = (covered.sum("item") if "item" in scores.dims else covered).fillna(0)
    if ((covered > 0) & (covered < covered.max(swept))).any():
        raise SettingError(
            "These views cover different items, so the one that skips most may sit the easiest "
            "test; choose among scores with --unknown penalise."
        )


def _coverage(scores: Scores) -> xr.DataArray | None:
    return _variable(scores, "coverage", "covered")


def _variable(scores: Scores, *names: str) -> xr.DataArray | None:
    """The first of these variables that a Dataset holds. A DataArray holds none."""
    return next((scores[n] for n in names if n in getattr(scores, "data_vars", ())), None)


def _mean_and_error(
    values: xr.DataArray, over: str
) -> tuple[xr.DataArray, xr.DataArray, xr.DataArray]:
    count = values.count(over)
    mean = values.sum(over) / count.where(count > 0)
    variance = ((values - mean) ** 2).sum(over) / (count - 1).where(count > 1)
    return mean, (variance / count) ** 0.5, count


def _mean_of_others(values: xr.DataArray, over: str) -> xr.DataArray:
    others = values.count(over) - values.notnull()
    return (values.sum(over) - values.fillna(0)) / others.where(others > 0)
