"""Answers as pictures."""

import math
from collections.abc import Callable, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from corpusstore.catalog.names import PathLike
from corpusstore.errors import SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.queries.plotting import (
    PALETTE,
    caption,
    figure_text,
    label_log_axis,
    save,
    styled,
)
from corpusstore.queries.records import Records
from corpusstore.queries.similarities import Mean
from corpusstore.queries.split_figures import Series, plot_over_splits
from corpusstore.settings import NONE
from corpusstore.vectors.space import Dense, Space

MAX_PANELS = 12
MAX_NEIGHBOURS = 50
_OVERALL_NOTE = "The dashed line is the whole corpus's value."


def neighbourhoods(
    records: Records,
    labels: Labels,
    space_of: Callable[[str], Space],
    source: str,
    path: PathLike,
    replace: bool,
) -> None:
    """For each word and split, a wheel whose spokes are as long as the cosine distance."""
    found = (each for each in records if each["neighbour"] is not None)
    panels = {key: list(group) for key, group in groupby(found, itemgetter("split", "word"))}
    if not panels:
        raise SettingError("No word has neighbours, so there is nothing to plot.")
    if len(panels) > MAX_PANELS or max(map(len, panels.values())) > MAX_NEIGHBOURS:
        raise SettingError(
            f"A figure holds {MAX_PANELS} neighbourhoods of {MAX_NEIGHBOURS} words at most; "
            "choose a --split, fewer words or a lower -n."
        )
    values = [each["similarity"] for group in panels.values() for each in group]
    # The cosines of single uses all lie far below 1, where every spoke would look alike.
    centre = max(values) + 0.5 * (max(values) - min(values)) if "overall" in records[0] else 1
    reach = 1.05 * (centre - min(values)) or 1
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows = math.ceil(len(panels) / columns)
    with styled(5 * columns, 5.3 * rows + 0.4) as figure:
        for i, ((split, word), group) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, i, projection="polar")
            targets = labels.numbers_of(each["neighbour"] for each in group)
            order = _nearest_first_order(space_of(split).cosine_matrix(targets))
            _wheel(axes, [group[j] for j in order], centre, reach)
            title = figure_text(word) + ("" if split == "all" else f"  ({figure_text(split, 24)})")
            axes.set_title(title, size=12, weight="bold")
        caption(figure, source, "Nearer the centre is more similar; like words lie together.")
        save(figure, path, replace)


def _nearest_first_order(cosines: Dense) -> list[int]:
    """An order in which each word is followed by the nearest that remains."""
    order, left = [0], list(range(1, len(cosines)))
    while left:
        order.append(left.pop(int(cosines[order[-1], left].argmax())))
    return order


def _wheel(axes: Any, records: Records, centre: float, reach: float) -> None:
    angles = np.linspace(0, 2 * np.pi, len(records), endpoint=False)
    distances = [centre - each["similarity"] for each in records]
    axes.vlines(angles, 0, distances, color=PALETTE[-1], linewidth=0.6)
    axes.vlines(angles, distances, reach, color=PALETTE[-1], linewidth=0.5, linestyle=":")
    axes.plot(angles, distances, "o", color=PALETTE[0])
    axes.plot(0, 0, "o", color=PALETTE[1], markersize=8)
    for angle, each in zip(angles.tolist(), records, strict=True):
        is_left = math.cos(angle) < -1e-9
        word, cosine = figure_text(each["neighbour"], 16), f"{each['similarity']:.2f}"
        axes.text(
            *(angle, 1.04 * reach, f"{word}  {cosine}" if is_left else f"{cosine}  {word}"),
            rotation=math.degrees(angle) + 180 * is_left,
            rotation_mode="anchor",
            ha="right" if is_left else "left",
            va="center",
            in_layout=False,
        )
    axes.set(xticks=[], ylim=(0, 2.3 * reach), yticks=np.linspace(0, reach, 4)[1:], yticklabels=[])
    axes.spines["polar"].set_visible(False)


def across_splits(
    records: Records, settings: Mapping[str, Any], source: str, path: PathLike, replace: bool
) -> None:
    """The similarity of each pair in each split of a model with these `settings`.

    In a shared space each point has its interval, and a line gives the whole corpus's value.
    Separate replicates have their mean and its standard error instead.
    """
    splits, pairs = _by_series(records)
    is_shared, series, details = "overall" in records[0], [], []
    for own in pairs:
        name = f"{own[0]['word1']:.24} – {own[0]['word2']:.24}"
        values, mean = [each["similarity"] for each in own], Mean()
        for value in values:
            mean.add(np.array(value))
        if is_shared:
            series.append(_series(name, own, "similarity", own[0]["overall"]))
        elif settings.get("splits", 1) > 1 and mean.n > 1:
            centre, error = float(mean.value), float(mean.standard_error)
            name += f"  (mean {centre:.3f} ± {error:.3f} s.e., {mean.n} of {len(splits)} splits)"
            series.append(
                Series(name, values, reference=centre, reference_error=error, records=own)
            )
        else:
            series.append(Series(name, values, records=own))
    if len(pairs) == 1 and None not in (records[0]["frequency1"], records[0]["frequency2"]):
        # Rare words give noisy values, so the reader must see which these are.
        details = ["({frequency1:,} and {frequency2:,})".format_map(each) for each in records]
    quantity = "Similarity of uses" if is_shared else "Cosine similarity"
    plot_over_splits(
        splits,
        series,
        path,
        replace,
        quantity=quantity,
        source=source,
        split_by=settings.get("split_by", NONE),
        notes=[_OVERALL_NOTE] * is_shared,
        details=details,
    )


def spectrum(records: Records, name: str, source: str, path: PathLike, replace: bool) -> None:
    """Singular values against their rank, on logarithmic axes."""
    splits = {
        label: [each["singular_value"] for each in group]
        for label, group in groupby(records, itemgetter("split"))
    }
    if not splits:
        raise SettingError("This split has no components, so there is nothing to plot.")
    has_many = len(splits) > len(PALETTE)
    style: dict[str, Any] = (
        {"color": PALETTE[0], "alpha": 0.3, "linewidth": 0.8} if has_many else {}
    )
    with styled() as figure:
        axes = figure.add_subplot()
        for label, values in splits.items():
            ranks, marker = np.arange(1, len(values) + 1), "." if len(values) <= 50 else ""
            axes.loglog(ranks, values, marker=marker, label=f" {figure_text(label)}", **style)
        label_log_axis(axes.xaxis)
        label_log_axis(axes.yaxis)
        title = figure_text(name) + (f", {len(splits):,} splits" if len(splits) > 1 else "")
        axes.set(title=title, xlabel="Rank", ylabel="Singular value")
        axes.grid()
        if len(splits) > 1 and not has_many:
            axes.legend(title="Split")
        caption(figure, source)
        save(figure, path, replace)


def values_across_splits(
    records: Records,
    column: str,
    quantity: str,
    settings: Mapping[str, Any],
    source: str,
    path: PathLike,
    replace: bool,
) -> None:
    """A `column` of records that go split by split, with a series for each of their words."""
    (splits, words), is_shared = _by_series(records), "overall" in records[0]
    series = [
        _series(own[0].get("word", quantity), own, column, own[0].get("overall", math.nan))
        for own in words
    ]
    if splits == ["all"] and "word" in records[0]:
        # With no splits to follow, each word gets a row.
        splits = [f"‘{each['word']}’" for each in records]
        series, is_shared = [_series(quantity, records, column)], False
        settings = {"split_by": "word"}
    plot_over_splits(
        splits,
        series,
        path,
        replace,
        quantity=quantity,
        source=source,
        split_by=settings.get("split_by", NONE),
        notes=[_OVERALL_NOTE] * is_shared,
    )


def _by_series(records: Records) -> tuple[list[str], list[Records]]:
    """The labels of records that go split by split, and the records of each word or pair."""
    splits = list(dict.fromkeys(each["split"] for each in records))
    count = len(records) // len(splits)
    return splits, [records[first::count] for first in range(count)]


def _series(name: str, records: Records, column: str, reference: float = math.nan) -> Series:
    """Records from a shared space also give their intervals."""
    is_shared = "overall" in records[0]
    low, high = ([it[end] for it in records] if is_shared else None for end in ("low", "high"))
    return Series(name, [each[column] for each in records], low, high, reference, records=records)
