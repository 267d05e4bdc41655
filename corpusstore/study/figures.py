"""An analysis's table as panels of lines, of points by category, or of labelled places."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from corpusstore.errors import SettingError
from corpusstore.queries.plotting import (
    MARKERS,
    PALETTE,
    figure_text,
    label_log_axis,
    render,
    styled,
)
from corpusstore.study.grids import at_key, unknown_name_error
from corpusstore.tasks.sweeps import AXES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = "svg", "png"
MAX_PANELS = 48
MAX_LINES = 32
MAX_CATEGORIES = 1000
_DASHES = "-", "--", ":", "-."
# These only say how much text there is, which `tokens` shows.
_SIZES = "split", "splits", "sample"
_SCORES = "score", "tuned_on_test", "held_out"
_LABELS = {
    "dims": "Dimensions",
    "power": "Power of the singular values",
    "drop": "Leading components excluded",
    "window": "Window size",
    "tokens": "Corpus size (tokens)",
    "ratio": "Noise to signal",
    "per_million": "Mean occurrences per million tokens",
    "mean_rank": "Mean rank (1 is best)",
    "tuned_on_test": "tuned on test",
    "held_out": "held out",
}
_CAPTIONS = {
    "error": "Bars are standard errors.",
    "interval": "Bands or bars are 95% intervals over the items of a task, or over documents.",
    "": "",
}
Key = tuple[Any, ...]


class FigureLayout(BaseModel, extra="forbid", frozen=True):
    """What runs along the axes. Tasks get panels, and every other key that varies gets lines."""

    x: str
    y: str | None = None
    lines: str | None = None
    panels: str | None = None

    def check(self, keys: Sequence[str], values: Sequence[str], key: str) -> None:
        known = {"x": [*keys, *values], "y": values, "lines": keys, "panels": keys}
        for name, column in self.model_dump(exclude_none=True).items():
            with at_key(f"{key}.{name}"):
                if column not in known[name]:
                    raise unknown_name_error("column", column, known[name])
                if name != "x" and column in (self.x, self.lines if name == "panels" else None):
                    raise SettingError(f"{column} is in the figure already; name another column.")


@dataclass(frozen=True)
class Drawing:
    """The figure in each format, and what its error bars are."""

    files: dict[str, bytes]
    caption: str


def draw(table: pd.DataFrame, layout: FigureLayout, measures: Mapping[str, str]) -> Drawing:
    """`layout` must name `y`. `measures` says what each task's score is."""
    chart = _Chart.of(table, layout)
    parts, series = _groups(chart.frame, chart.panels), chart.series
    if len(parts) > MAX_PANELS or len(series) > MAX_LINES:
        raise SettingError(
            f"It would have {len(parts)} panels of {len(series)} lines, and the limits are "
            f"{MAX_PANELS} and {MAX_LINES}."
        )
    if chart.categories * len(parts) > MAX_CATEGORIES:
        raise SettingError(f"Its panels would have over {MAX_CATEGORIES:,} labels along x.")
    varying = [count for key in chart.panels if (count := chart.frame[key].nunique()) > 1]
    columns = _panel_columns(len(parts), varying[-1] if varying[1:] else None)
    width, height = (6.4, 3.9) if len(parts) == 1 else (3.9 if columns < 3 else 3.3, 2.8)
    if chart.categories > 16:
        columns, width, height = 1, max(6.4, 1 + 0.15 * chart.categories), 4.2
    rows = math.ceil(len(parts) / columns)
    with styled(columns * width, rows * height + 0.4 * math.ceil(len(series) / 8)) as figure:
        figure.set_layout_engine("constrained", wspace=0.06, hspace=0.06)
        handles: dict[Key, Any] = {}
        firsts: dict[tuple[str, Any], Axes] = {}
        for place, (panel, part) in enumerate(parts.items(), 1):
            named = dict(zip(chart.panels, panel, strict=True))
            # Panels share x unless they sweep different things, and y where they are of one task.
            scales = ("x", named.get("sweep")), ("y", named.get("task", place))
            sharex, sharey = map(firsts.get, scales)
            axes = figure.add_subplot(rows, columns, place, sharex=sharex, sharey=sharey)
            firsts = dict.fromkeys(scales, axes) | firsts
            handles |= chart.draw_panel(axes, part)
            shown = {measures.get(task, "score") for task in part.get("task", ())}
            axes.set_xlabel(_label(named.pop("sweep", chart.x)))
            axes.set_ylabel(_y_label(chart.y, shown))
            axes.set_title(_name(tuple(named.values())) + chart.tuned_settings(part))
        if len(series) > 1 and handles:
            labels = list(map(_name, series))
            room, lengths = int(columns * width * 12), [len(label) + 7 for label in labels]
            is_plain = chart.lines in (["case"], ["corpus"])
            figure.legend(
                [handles[line] for line in series],
                labels,
                title=None if is_plain else ", ".join(map(_label, chart.lines)),
                loc="outside upper center",
                ncols=len(series) if sum(lengths) < room else max(room // max(lengths), 1),
            )
        files = {kind: render(figure, kind) for kind in FORMATS}
    lacks_some = chart.bars == "error" and chart.frame["error"].isna().any()
    exception = " A single split has none, nor have splits by metadata." if lacks_some else ""
    return Drawing(files, _CAPTIONS[chart.bars] + exception)


@dataclass(frozen=True)
class _Chart:
    """A table, and the part that each of its columns plays. A map has values along both axes."""

    frame: pd.DataFrame
    x: str
    y: str
    panels: list[str]
    lines: list[str]
    is_map: bool

    @classmethod
    def of(cls, table: pd.DataFrame, layout: FigureLayout) -> _Chart:
        x, y, frame = layout.x, str(layout.y), table.reset_index()
        if y not in frame or x not in frame:
            raise SettingError(f"No row has a value of {x if y in frame else y}.")
        is_map = x not in table.index.names and x != "tokens"
        keys = [k for k in table.index.names if k != x and not (x == "tokens" and k in _SIZES)]
        panels = [key for key in keys if key == layout.panels or (key == "task" != layout.lines)]
        lines = [key for key in keys if key not in panels and frame[key].nunique() > 1]
        if is_map:
            lines = [layout.lines or "corpus"]
        elif "corpus" in keys and "corpus" not in (*panels, layout.lines) and lines != ["corpus"]:
            panels, lines = ["corpus", *panels], [key for key in lines if key != "corpus"]
        return cls(frame, x, y, panels, lines, is_map)

    @cached_property
    def series(self) -> list[Key]:
        return list(_groups(self.frame, self.lines))

    @cached_property
    def categories(self) -> int:
        values = self.frame[self.x]
        return 0 if pd.api.types.is_numeric_dtype(values) else values.nunique()

    @property
    def bars(self) -> str:
        if self.y not in ("score", "tuned_on_test", "mean_rank", "difference", "per_million"):
            return ""
        return "error" if "error" in self.frame else "interval" if "low" in self.frame else ""

    def draw_panel(self, axes: Axes, part: pd.DataFrame) -> dict[Key, Any]:
        """Draw one panel, and give what stands for each line in a legend."""
        x, y, handles = self.x, self.y, {}
        lines, count = _groups(part, self.lines), len(self.series)
        for line, points in lines.items():
            number = self.series.index(line)
            if self.is_map:
                _draw_places(axes, points, x, y, number, _name(line))
            elif self.categories:
                positions = pd.Index(self.frame[x].unique()).get_indexer(points[x]).astype(float)
                handles[line] = _draw_categories(
                    axes, positions, points, y, number, count, self.bars
                )
            else:
                handles[line] = _draw_curve(
                    axes, points.sort_values(x), x, y, number, count, self.bars
                )
        _set_scales(axes, part if x == "value" else self.frame, x, y, self.is_map)
        return handles

    def tuned_settings(self, part: pd.DataFrame) -> str:
        """The settings that were chosen for each line of a panel, in the order of the legend."""
        names = [n for n in AXES if n in part and n not in (self.x, *self.panels, *self.lines)]
        if self.y != "tuned_on_test":
            return ""
        firsts = [points.iloc[0] for points in _groups(part, self.lines).values()]
        return "".join(f"\n{name} {_name(tuple(row[name] for row in firsts))}" for name in names)


def _groups(frame: pd.DataFrame, keys: list[str]) -> dict[Key, pd.DataFrame]:
    return dict(list(frame.groupby(keys, sort=False))) if keys else {(): frame}


def _panel_columns(panels: int, last: int | None) -> int:
    if last and 1 < last <= 6:
        return last
    return panels if panels < 4 else 2 if panels == 4 else 3 if panels < 10 else 4


def _error_lengths(points: pd.DataFrame, y: str, bars: str) -> Any:
    if bars == "interval":
        return np.array([points[y] - points.low, points.high - points[y]]).clip(0)
    return points.error.fillna(0).to_numpy() if bars else None


def _style(number: int) -> dict[str, Any]:
    return {"color": PALETTE[number % len(PALETTE)], "marker": MARKERS[number % len(MARKERS)]}


def _draw_curve(
    axes: Axes, points: pd.DataFrame, x: str, y: str, number: int, count: int, bars: str
) -> Any:
    from matplotlib.transforms import ScaledTranslation

    style, is_dense = _style(number), len(points) > 35
    dashes, size = _DASHES[number // len(PALETTE)], 2.2 if is_dense else 3.5
    (line,) = axes.plot(points[x], points[y], linestyle=dashes, lw=1.3, markersize=size, **style)
    if bars:
        below, above = np.broadcast_to(_error_lengths(points, y, bars), (2, len(points)))
        span = points[x], points[y] - below, points[y] + above
        # Many bands run together into grey, so they become bars where the points leave room.
        if bars == "interval" and len(points) > (1 if count < 4 else 12):
            axes.fill_between(*span, color=style["color"], alpha=min(0.28 / count, 0.1), lw=0)
        else:
            alpha = 0.4 if is_dense or bars == "interval" else 0.9
            drawn = axes.vlines(*span, color=style["color"], lw=0.7, alpha=alpha)
            shift = (number - (count - 1) / 2) * 0.9 * (bars == "interval")
            drawn.set_transform(
                axes.transData + ScaledTranslation(shift / 72, 0, axes.figure.dpi_scale_trans)
            )
    return line


def _draw_categories(
    axes: Axes, positions: Any, points: pd.DataFrame, y: str, number: int, count: int, bars: str
) -> Any:
    style, are_points = _style(number), bars or y in _SCORES
    width = min(0.8 / count, 0.15 if are_points else 1)
    positions = positions + (number - (count - 1) / 2) * width
    if are_points:
        return axes.errorbar(
            positions, points[y], _error_lengths(points, y, bars), linestyle="none", **style
        )
    return axes.bar(positions, points[y], width * 0.92, color=style["color"])


def _draw_places(axes: Axes, points: pd.DataFrame, x: str, y: str, number: int, name: str) -> None:
    for place in points[[x, y]].drop_duplicates().itertuples(index=False):
        axes.plot(*place, markersize=7, **_style(number))
        axes.annotate(name, place, (0, 7), textcoords="offset points", ha="center")


def _set_scales(axes: Axes, frame: pd.DataFrame, x: str, y: str, is_map: bool) -> None:
    """Scales and ticks."""
    from matplotlib.ticker import FuncFormatter, MaxNLocator

    axes.grid(axis="both" if is_map else "y")
    if y == "mean_rank":
        axes.invert_yaxis()
    if is_map:
        # All panels have one scale, so that their distances can be compared.
        reach = 0.35 * max(np.ptp(frame[x]), np.ptp(frame[y])) or 1
        axes.set_xlim(frame[x].min() - reach, frame[x].max() + reach)
        axes.set_ylim(frame[y].min() - reach, frame[y].max() + reach)
        if x.startswith("isomap"):
            axes.set_aspect("equal")
        return
    values = frame[x].unique()
    if not pd.api.types.is_numeric_dtype(frame[x]):
        labels = [_name((value,)) for value in values]
        turn = 90 if sum(len(label) + 1 for label in labels) > 45 else 0
        axes.set_xticks(range(len(values)), labels, rotation=turn)
        axes.set_xlim(-0.5, len(values) - 0.5)
        return
    values = np.sort(values).astype(float)
    gaps = np.diff(values)
    if values[0] > 0 and values[-1] >= 8 * values[0] and gaps.max() > 3 * gaps.min():
        axes.set_xscale("log")
        axes.set_xlim(values[0] / 1.25, values[-1] * 1.25)
        label_log_axis(axes.xaxis)
        if len(values) < 8 and x != "tokens":
            axes.set_xticks(values)
        elif 30 < values[-1] / values[0] <= 300:
            axes.set_xticks([10**n for n in range(12) if values[0] <= 10**n <= values[-1]])
    elif (values == values.round()).all():
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 2.5, 5, 10]))
    if x == "tokens":
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: _abbreviate(value)))


def _abbreviate(value: float) -> str:
    scale = min(int(math.log10(max(value, 1))) // 3, 4)
    return f"{value / 1000**scale:g}{' kMBT'[scale]}".strip()


def _name(values: Key) -> str:
    texts = (f"{value:g}" if isinstance(value, float) else str(value) for value in values)
    return ", ".join(map(figure_text, texts))


def _label(column: str) -> str:
    return _LABELS.get(column, column.replace("_", " ").capitalize())


def _y_label(y: str, measures: set[str]) -> str:
    if y not in _SCORES:
        return _label(y)
    measure = measures.pop() if len(measures) == 1 else "score"
    return measure[0].upper() + measure[1:] + ("" if y == "score" else f", {_LABELS[y]}")
