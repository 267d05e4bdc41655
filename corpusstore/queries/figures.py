"""Answers as pictures."""

import math
import re
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, Protocol

import numpy as np

from corpusstore.catalog.names import PathLike
from corpusstore.errors import SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.queries.plotting import (
    MARKERS,
    PALETTE,
    caption,
    figure_text,
    label_log_axis,
    save,
    styled,
)
from corpusstore.queries.records import Records
from corpusstore.queries.similarities import Mean, are_replicates
from corpusstore.vectors.space import Dense, Space

MAX_PANELS = 12
MAX_NEIGHBOURS = 50
MAX_NAMED_SPLITS = 400


class Model(Protocol):
    """What a figure needs of the vectors that it shows."""

    @property
    def source(self) -> str: ...

    @property
    def labels(self) -> Labels: ...

    def parts(self, split: str) -> Sequence[Space]: ...


def neighbourhoods(records: Records, model: Model, path: PathLike, replace: bool) -> None:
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
    reach = 1.05 * max(1 - each["similarity"] for group in panels.values() for each in group) or 1
    columns = min(len(panels), 2 if len(panels) == 4 else 3)
    rows = math.ceil(len(panels) / columns)
    with styled(5 * columns, 5.3 * rows + 0.4) as figure:
        for i, ((split, word), group) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, i, projection="polar")
            targets = model.labels.numbers_of(each["neighbour"] for each in group)
            order = _nearest_first_order(model.parts(split)[0].cosine_matrix(targets))
            _wheel(axes, [group[j] for j in order], reach)
            title = figure_text(word) + ("" if split == "all" else f"  ({figure_text(split, 24)})")
            axes.set_title(title, size=12, weight="bold")
        caption(figure, model.source, "Nearer the centre is more similar; like words lie together.")
        save(figure, path, replace)


def _nearest_first_order(cosines: Dense) -> list[int]:
    """An order in which each word is followed by the nearest that remains."""
    order, left = [0], list(range(1, len(cosines)))
    while left:
        order.append(left.pop(int(cosines[order[-1], left].argmax())))
    return order


def _wheel(axes: Any, records: Records, reach: float) -> None:
    angles = np.linspace(0, 2 * np.pi, len(records), endpoint=False)
    distances = [1 - each["similarity"] for each in records]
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


def across_splits(records: Records, model: Model, path: PathLike, replace: bool) -> None:
    """The cosine of each pair in each split, and for replicates the mean and its standard error."""
    splits = list(dict.fromkeys(each["split"] for each in records))
    table = np.array([each["similarity"] for each in records]).reshape(len(splits), -1)
    # Years and parts have an order of their group; authors are sorted by the answer.
    is_series = all(re.match(r"-?\d", label) for label in splits)
    if table.shape[1] > len(PALETTE) or (not is_series and len(splits) > MAX_NAMED_SPLITS):
        raise SettingError(
            f"A figure holds {len(PALETTE)} pairs and {MAX_NAMED_SPLITS} named splits at most; "
            "ask for fewer."
        )
    mean = Mean()
    for row in table:
        mean.add(row)
    answered = np.flatnonzero(np.isfinite(table).any(axis=1))
    if not len(answered):
        raise SettingError("No split holds both words of a pair, so there is nothing to plot.")
    order = np.arange(len(splits)) if is_series else answered[np.argsort(table[answered, 0])]
    places, names, note = np.arange(len(order)), [figure_text(splits[i]) for i in order], "Split"
    if not is_series and table.shape[1] == 1 and records[answered[0]]["frequency1"] is not None:
        # Rare words give low cosines by noise alone, so the reader must see which these are.
        counts = ["({frequency1:,} and {frequency2:,})".format_map(records[i]) for i in order]
        names, note = list(map("{}  {}".format, names, counts)), "Split (each word's frequency)"
    height = 4 if is_series else 1.4 + 0.17 * len(order)
    with styled(7, height + 0.2 * table.shape[1]) as figure:
        axes = figure.add_subplot()
        for i, each in enumerate(records[: table.shape[1]]):
            centre, error = mean.value[i], mean.standard_error[i]
            has_band = are_replicates(model.labels.result) and mean.n[i] > 1
            about = f"mean {centre:.3f} ± {error:.3f} s.e., " if has_band else ""
            pair = f"{figure_text(each['word1'], 24)} – {figure_text(each['word2'], 24)}"
            points = (places, table[order, i])[:: 1 if is_series else -1]
            axes.plot(
                *points,
                MARKERS[i] + "-" * is_series,
                markersize=4,
                # A label that starts with an underscore would be left out of the legend.
                label=f" {pair}  ({about}{mean.n[i]} of {len(splits)} splits)",
            )
            if has_band:
                span = axes.axhspan if is_series else axes.axvspan
                span(centre - error, centre + error, color=PALETTE[i], alpha=0.15, linewidth=0)
        if is_series:
            step = math.ceil(len(names) * (max(map(len, names)) + 3) / 80)
            axes.set_xticks(places[::step], names[::step])
            axes.set(xlabel="Split", ylabel="Cosine similarity")
        else:
            axes.set_yticks(places, names)
            axes.set(xlabel="Cosine similarity", ylabel=note, ylim=(-1, len(places)))
        axes.grid(axis="y")
        figure.legend(loc="outside upper left")
        caption(figure, model.source)
        save(figure, path, replace)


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
