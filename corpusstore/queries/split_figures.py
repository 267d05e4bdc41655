"""The figure of values and their intervals over splits: along time, or in a row for each name."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpusstore.catalog.names import PathLike
from corpusstore.errors import SettingError
from corpusstore.queries.plotting import (
    MARKERS,
    PALETTE,
    LinkedPlot,
    caption,
    figure_text,
    save,
    styled,
)
from corpusstore.queries.records import Record
from corpusstore.settings import NONE
from corpusstore.settings.conditions import groupings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NAMED_SPLITS = 400
# With more points than this along an axis, they are drawn smaller.
_MANY_POINTS = 60
# Several series are set side by side, within these shares, so that their intervals can be seen.
_SHARE_OF_GAP, _SHARE_OF_AXIS, _SHARE_OF_ROW = 0.25, 0.02, 0.6
_MOST_NAMED_BINS = 16
_BIN = re.compile(r"(-?\d+(?:\.\d+)?)(?:-| to )(-?\d+(?:\.\d+)?)")
Values = NDArray[np.float64]


@dataclass(frozen=True)
class Series:
    """A value for each split, or NaN, and the ends of its interval.

    `reference` is drawn as a dashed line across all splits, within a band of `reference_error`.
    """

    name: str
    values: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    reference: float = math.nan
    reference_error: float = math.nan
    # The row of the answer behind each value.
    records: Sequence[Record] = ()


def plot_over_splits(
    splits: Sequence[str],
    series: Sequence[Series],
    path: PathLike,
    replace: bool,
    *,
    quantity: str,
    source: str,
    split_by: str = NONE,
    notes: Sequence[str] = (),
    details: Sequence[str] = (),
    from_zero: bool = False,
) -> None:
    """Numbers, bins and dates lie along a true axis. Other splits get rows, sorted by the first
    series, and each one's `details`, which are frequencies, follow its name."""
    table = np.array([each.values for each in series], float).reshape(len(series), len(splits))
    shown = np.flatnonzero(np.isfinite(table).any(axis=0))
    if not len(shown):
        raise SettingError("No split has a value, so there is nothing to plot.")
    places, are_dates = _places_on_axis(splits)
    has_axis = bool(np.isfinite(places).any())
    if len(series) > len(PALETTE) or (not has_axis and len(shown) > MAX_NAMED_SPLITS):
        raise SettingError(
            f"A figure holds {len(PALETTE)} words or pairs and {MAX_NAMED_SPLITS} named splits at "
            "most; ask for fewer."
        )
    if has_axis:
        undated = shown[np.isnan(places[shown])].tolist()
        notes = [*notes, *(f"Not shown: {figure_text(splits[i])}." for i in undated)]
        shown = np.argsort(places, kind="stable")[: np.count_nonzero(np.isfinite(places))]
        places, height = places[shown], 4.0
        gaps = np.diff(np.unique(places))
        spread = min(_SHARE_OF_GAP * gaps.min(), _SHARE_OF_AXIS * gaps.sum()) if len(gaps) else 0.1
    else:
        shown = shown[np.argsort(np.nan_to_num(table[0, shown], nan=-np.inf), kind="stable")]
        places, spread = np.arange(len(shown), dtype=float), -_SHARE_OF_ROW
        height = 1.6 + (0.11 + 0.06 * len(series)) * len(shown)
        if details:
            notes = [*notes, "In brackets is how often the words occur."]
        if lacking := len(splits) - len(shown):
            notes = [*notes, f"Not shown, for lack of a value: {lacking:,} of the splits."]
    field = figure_text(", ".join(each.field for each in groupings(split_by)) or "Split")
    with styled(7, height + 0.2 * len(series)) as figure:
        axes = figure.add_subplot()
        lacks_interval = False
        for i, each in enumerate(series):
            shift = spread * (i - (len(series) - 1) / 2) / len(series)
            lacks_interval |= _draw(axes, each, i, shown, places + shift, has_axis)
            if isinstance(path, LinkedPlot):
                _link(axes, each, path, shown, places + shift, has_axis)
        limits, is_cut = _limits(series, from_zero)
        if has_axis:
            _number_axis(axes, places, [splits[i] for i in shown.tolist()], are_dates)
            axes.set(xlabel=field, ylabel=quantity, ylim=limits)
        else:
            endings = [f"  {each}" for each in details] or [""] * len(splits)
            names = [figure_text(splits[i]) + endings[i] for i in shown.tolist()]
            axes.set_yticks(places, names)
            axes.set(ylabel=field, ylim=(-1, len(shown)))
            axes.set(xlabel=quantity, xlim=limits)
        axes.grid(axis="y")
        figure.legend(loc="outside upper left")
        if is_cut:
            notes = [*notes, "The longest bars run past the edge."]
        if lacks_interval:
            notes = [*notes, "A hollow point has too little behind it for an interval."]
        caption(figure, None if isinstance(path, LinkedPlot) else source, *notes)
        save(figure, path, replace)


def _limits(series: Sequence[Series], from_zero: bool) -> tuple[tuple[float, float], bool]:
    """The ends of the values' axis, and whether they cut an interval.

    That of a split with two documents can be so long that it would flatten all the others.
    """

    def finite(*parts: ArrayLike | None) -> Values:
        every = np.hstack([[], *(np.asarray(it, float) for it in parts if it is not None)])
        return every[np.isfinite(every)]

    bands = (each.reference + each.reference_error * np.array([-1, 1]) for each in series)
    points = finite(*(it for each in series for it in (each.values, each.reference)), *bands)
    lows, highs = finite(*(it.low for it in series)), finite(*(it.high for it in series))
    low, high = float(points.min()), float(points.max())
    if len(lows):
        reach = max((high - low) / 2, 2 * float(np.median(highs) - np.median(lows)))
        low = min(low, max(lows.min(), low - reach))
        high = max(high, min(highs.max(), high + reach))
    margin = 0.05 * ((high - low) or abs(high) or 1)
    low, high = 0 if from_zero else low - margin, high + margin
    return (low, high), bool(np.any(lows < low) or np.any(highs > high))


def _draw(
    axes: Axes, series: Series, number: int, shown: NDArray[np.intp], places: Values, has_axis: bool
) -> bool:
    """Returns whether some point lacks the interval that its series should have."""
    values = np.asarray(series.values, float)[shown]
    points = np.array([places, values] if has_axis else [values, places])
    is_crowded = has_axis and len(shown) > _MANY_POINTS
    style: dict[str, Any] = {
        "color": PALETTE[number],
        "marker": MARKERS[number],
        "markersize": 2.5 if is_crowded else 4.5,
        "clip_on": False,  # A point at 0 lies on the edge.
        "linewidth": 0.6 if is_crowded else 1.3,
    }
    # A label that starts with an underscore would be left out of the legend.
    label = f" {figure_text(series.name, 120)}"
    axes.plot(*points, linestyle="-" if has_axis else "", label=label, **style)
    if math.isfinite(series.reference):
        line, band = (axes.axhline, axes.axhspan) if has_axis else (axes.axvline, axes.axvspan)
        line(series.reference, color=PALETTE[number], linestyle="--", linewidth=0.8)
        if math.isfinite(error := series.reference_error):
            ends = series.reference - error, series.reference + error
            band(*ends, color=PALETTE[number], alpha=0.15, linewidth=0)
    if series.low is None or series.high is None:
        return False
    low, high = (np.asarray(end, float)[shown] for end in (series.low, series.high))
    bars = axes.vlines if has_axis else axes.hlines
    bars(places, low, high, color=PALETTE[number], linewidth=style["linewidth"], alpha=0.55)
    is_bare = np.isfinite(values) & np.isnan(low)
    if is_bare.any():
        axes.plot(*points[:, is_bare], linestyle="", markerfacecolor="white", **style)
    return bool(is_bare.any())


def _link(
    axes: Axes,
    series: Series,
    plot: LinkedPlot,
    shown: NDArray[np.intp],
    places: Values,
    has_axis: bool,
) -> None:
    """Cover each point with a clear disc that is a link, and is large enough to be hit."""
    values = np.asarray(series.values, float)[shown]
    own = np.isfinite(values)
    x, y = (places[own], values[own]) if has_axis else (values[own], places[own])
    urls = [plot.link(series.records[i]) for i in shown[own].tolist()]
    axes.scatter(x, y, 150, "black", alpha=0, linewidths=0, urls=urls, clip_on=False, zorder=5)


def _places_on_axis(splits: Sequence[str]) -> tuple[Values, bool]:
    """The middle of each split, and whether these are dates, as matplotlib numbers them.

    The split of documents that lack the field gets NaN, and so do all if any other is a name.
    """
    from matplotlib.dates import date2num

    from corpusstore.matrix.count.metadata import is_missing_label
    from corpusstore.matrix.count.scales import Scale

    scale = Scale("split", splits)
    places, dates = np.full(len(splits), np.nan), {}
    for i, label in enumerate(splits):
        if point := scale.find(label):
            with suppress(SettingError):  # A number such as 20200325 stands for a day.
                point, _ = scale.bin(label, "day")
            places[i], dates[i] = point[0], point
        elif ends := _BIN.fullmatch(label):
            places[i] = (float(ends[1]) + float(ends[2])) / 2
        elif not is_missing_label(label):
            return np.full(len(splits), np.nan), False
    years = places[np.isfinite(places)]
    if not any(point[1:] for point in dates.values()) or not np.all((years >= 1) & (years < 1e4)):
        return places, False
    for i in np.flatnonzero(np.isfinite(places)).tolist():
        parts = list(map(int, dates.get(i, [places[i]])))
        middle = {1: [7, 1], 2: [15], 3: []}[len(parts)]
        places[i] = date2num(date(*parts, *middle))
    return places, True


def _number_axis(axes: Any, places: Values, labels: Sequence[str], are_dates: bool) -> None:
    """A few bins are named, lest their middles be read as dates. Years get no fractions."""
    if are_dates:
        from matplotlib import dates

        ticks: Any = dates
        axes.xaxis.set_major_locator(locator := ticks.AutoDateLocator(minticks=3))
        axes.xaxis.set_major_formatter(ticks.ConciseDateFormatter(locator))
    elif len(labels) <= _MOST_NAMED_BINS and all(map(_BIN.fullmatch, labels)):
        is_tight = np.ptp(places) > 6 * np.diff(places).min(initial=np.inf)
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_tight else {}
        axes.set_xticks(places, labels, **slant)
    else:
        axes.locator_params(axis="x", integer=bool(np.ptp(places) >= 1), steps=[1, 2, 5, 10])
        axes.ticklabel_format(axis="x", style="plain", useOffset=False)
