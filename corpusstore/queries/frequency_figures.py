"""The figure of frequencies per million: over splits, or of the words of an undivided text."""

import math

from corpusstore.catalog.names import PathLike
from corpusstore.queries.records import Record, Records
from corpusstore.queries.split_figures import Series, plot_over_splits


def plot_frequencies(
    records: Records, source: str, split_by: str, path: PathLike, replace: bool
) -> None:
    has_splits = any(each["split"] != "all" for each in records)
    has_corpora = len({each["corpus"] for each in records}) > 1
    along = "split" if has_splits else "word"
    lines: dict[str, dict[str, Record]] = {}
    for each in records:
        name = each["word"] + f" ({each['corpus']})" * has_corpora if has_splits else each["corpus"]
        lines.setdefault(name, {})[each[along]] = each
    labels = list(dict.fromkeys(each[along] for each in records))
    has_intervals = any("low" in each for each in records)
    columns = ("per_million", "low", "high") if has_intervals else ("per_million",)

    def series(name: str, own: dict[str, Record]) -> Series:
        rows = [own.get(label, {}) for label in labels]
        values, *ends = ([row.get(column, math.nan) for row in rows] for column in columns)
        low, high = ends or (None, None)
        return Series(name, values, low, high, records=rows)

    plot_over_splits(
        labels,
        [series(*each) for each in lines.items()],
        path,
        replace,
        quantity="Occurrences per million tokens",
        source=source,
        split_by=split_by if has_splits else "word",
        notes=["Bars are 95% intervals over documents."] * has_intervals,
        from_zero=True,
    )
