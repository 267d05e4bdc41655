"""The similarity of pairs of words: a few, a user's list of them, or all among a list of words."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from corpusstore.errors import InputError, SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.queries.records import (
    Record,
    Records,
    check_count,
    frequencies_at,
    optional_frequencies,
    ranked_records,
    unique_names,
)
from corpusstore.queries.words import note_absent, require_vectors, spelling_column, without_vector
from corpusstore.storage.indexing import each_once
from corpusstore.storage.results import Result
from corpusstore.vectors.space import Dense, Numbers, Space, batches
from corpusstore.vectors.weighted import WeightedRows

if TYPE_CHECKING:
    from corpusstore.queries.shared_splits import SharedSplits
    from corpusstore.queries.stimuli import Stimuli

MAX_ROWS = 1_000_000
MAX_WORDS = 3000
_ROWS_AT_ONCE = 10_000


def similarity(
    labels: Labels,
    splits: Sequence[Space],
    pairs: Sequence[Sequence[str]],
    shared: SharedSplits | None = None,
) -> Records:
    """An unknown word has no frequency, and a pair with a missing word no similarity.

    Here and below, splits that are `shared` have further columns, such as their intervals.
    """
    first, second = (labels.find(pair[side] for pair in pairs) for side in (0, 1))
    records = []
    found = _by_split(splits, lambda split: split.cosines(first, second), first, second, shared)
    for label, columns in found:
        for pair, values in zip(pairs, _rows(columns), strict=True):
            about = {"split": label, "word1": pair[0], "word2": pair[1]}
            records.append(about | dict(zip(columns, values, strict=True)))
    return records


def of_pairs(
    labels: Labels,
    splits: Sequence[Space],
    stimuli: Stimuli,
    by_split: bool = False,
    shared: SharedSplits | None = None,
) -> Iterator[Record]:
    """The user's rows, each with the similarity of its two words."""
    _check_pairs(len(stimuli.rows), splits, by_split)
    first, second = map(labels.find, stimuli.words)
    words = [word for pair in zip(*stimuli.words, strict=True) for word in pair]
    note_missing(splits, words, np.column_stack([first, second]).ravel())
    row = stimuli.rows.__getitem__
    yield from _joined(
        row, splits, lambda split: split.cosines(first, second), first, second, by_split, shared
    )


def of_words(
    labels: Labels,
    splits: Sequence[Space],
    stimuli: Stimuli,
    by_split: bool,
    matrix: bool,
    shared: SharedSplits | None = None,
) -> Iterator[Record]:
    """Each pair of the user's rows, in their order, with the columns of both."""
    if matrix and by_split:
        raise SettingError("A --matrix is the mean over splits; choose a --split, not --by-split.")
    if matrix:
        yield from _as_matrix(labels, splits, stimuli)
        return
    size = len(stimuli.rows)
    _check_pairs(size * (size - 1) // 2, splits, by_split)
    targets, (ones, others) = _listed(labels, splits, stimuli), np.triu_indices(size, 1)
    first, second = (
        [{f"{name}{side}": cell for name, cell in row.items()} for row in stimuli.rows]
        for side in (1, 2)
    )

    def row(pair: int) -> Record:
        return first[ones[pair]] | second[others[pair]]

    def cosines(split: Space) -> Dense:
        return split.cosine_matrix(targets)[ones, others]

    yield from _joined(row, splits, cosines, targets[ones], targets[others], by_split, shared)


def _as_matrix(labels: Labels, splits: Sequence[Space], stimuli: Stimuli) -> Iterator[Record]:
    """The user's rows, with a column for each word that holds the mean over the splits."""
    if len(stimuli.rows) > MAX_WORDS:
        raise InputError(
            f"{len(stimuli.rows):,} words are over the limit of {MAX_WORDS:,} for a matrix; "
            "shorten the list, or export the vectors."
        )
    targets, shape = _listed(labels, splits, stimuli), [len(stimuli.rows)] * 2
    # Summed in place, since each copy of the largest matrix takes 72 MB.
    sums, counts = np.zeros(shape), np.zeros(shape, np.uint16)
    for split in splits:
        cosines = split.cosine_matrix(targets)
        is_known = ~np.isnan(cosines)
        np.add(sums, cosines, out=sums, where=is_known)
        counts += is_known
        del cosines, is_known
    marks = spelling_column(labels.result, targets)
    names = unique_names([*stimuli.words[0], *marks], stimuli.rows[0], "{}_")
    for row, total, count, *mark in zip(stimuli.rows, sums, counts, *marks.values(), strict=True):
        means = total / np.where(count > 0, count, np.nan)
        yield row | dict(zip(names, [*means.tolist(), *map(bool, mark)], strict=True))


def explanation(
    labels: Labels, splits: Sequence[WeightedRows], words: Sequence[str], n: int
) -> Records:
    """The `n` contexts that add most to the cosine of two weighted rows."""
    check_count(n)
    targets = require_vectors(labels, splits, words)
    records = []
    for split in splits:
        rows = split.rows(targets)
        one, other = rows.between(0, 1), rows.between(1, 2)
        columns, i, j = np.intersect1d(one.columns, other.columns, True, return_indices=True)
        size = np.linalg.norm(one.values) * np.linalg.norm(other.values)
        parts = one.values[i] * other.values[j] / size
        best = np.argsort(-parts, kind="stable")[:n]
        about = dict(zip(("word1", "word2"), labels.targets[targets], strict=True))
        records += ranked_records(
            {
                "split": split.label,
                **about,
                "row_similarity": float(parts.sum() if size else "nan"),
            },
            ("context", "contribution", "value1", "value2", "frequency"),
            labels.contexts[columns[best]],
            parts[best].tolist(),
            one.values[i[best]].tolist(),
            other.values[j[best]].tolist(),
            optional_frequencies(split.matrix.context_frequencies[columns[best]]),
        )
    return records


def are_replicates(result: Result) -> bool:
    """The equal parts of --splits estimate one value. Periods or authors have no standard error."""
    return result.settings.get("splits", 1) > 1


class Mean:
    """A running mean that skips NaN, by Welford's method, so that no split need be kept."""

    def __init__(self) -> None:
        self.n: Any = 0
        self._mean: Any = 0.0
        self._squares: Any = 0.0

    def add(self, values: Dense) -> None:
        seen = ~np.isnan(values)
        self.n = self.n + seen
        step = np.where(seen, values - self._mean, 0)
        move = step / np.maximum(self.n, 1)
        self._mean, self._squares = self._mean + move, self._squares + step * (step - move)

    @property
    def value(self) -> Dense:
        return np.where(self.n > 0, self._mean, np.nan)

    @property
    def standard_deviation(self) -> Dense:
        return np.sqrt(self._squares / np.where(self.n > 1, self.n - 1, np.nan))

    @property
    def standard_error(self) -> Dense:
        return self.standard_deviation / np.sqrt(self.n)


def _listed(labels: Labels, splits: Sequence[Space], stimuli: Stimuli) -> Numbers:
    if len(stimuli.rows) < 2:
        raise InputError("Pairs need two words or more; give one word on each line.")
    targets = labels.find(stimuli.words[0])
    note_missing(splits, stimuli.words[0], targets)
    return targets


def note_missing(splits: Sequence[Space], words: Sequence[str], targets: Numbers) -> None:
    lacking = np.isin(targets, without_vector(splits, each_once(targets)))
    note_absent(compress(words, lacking), "vector")


def check_rows(rows: int, other_cure: str | None = None) -> None:
    if rows > MAX_ROWS:
        cure = "shorten the list" + (f", or {other_cure}" if other_cure else "")
        raise InputError(f"{rows:,} rows are over the limit of {MAX_ROWS:,}; {cure}.")


def _check_pairs(pairs: int, splits: Sequence[Space], by_split: bool) -> None:
    if by_split:
        check_rows(pairs * len(splits), "leave out --by-split")
    else:
        check_rows(pairs, "give a list of words with --matrix")


def _joined(
    row: Callable[[int], Record],
    splits: Sequence[Space],
    cosines: Callable[[Space], Dense],
    first: Numbers,
    second: Numbers,
    by_split: bool,
    shared: SharedSplits | None,
) -> Iterator[Record]:
    """The user's `row` for each pair, with our columns after its own: once, or for each split."""

    def join(columns: dict[str, Dense]) -> Iterator[Record]:
        names = unique_names(columns, row(0), "model_{}")
        for pair, values in enumerate(_rows(columns)):
            yield row(pair) | dict(zip(names, values, strict=True))

    if by_split or len(splits) == 1:
        for label, columns in _by_split(splits, cosines, first, second, shared):
            labels = np.broadcast_to(np.array(label, object), len(first))
            yield from join({"split": labels} | columns)
        return
    mean, totals = Mean(), 0
    for split in splits:
        mean.add(cosines(split))
        totals = totals + split.frequencies  # type: ignore[assignment]
    error = mean.standard_error if are_replicates(splits[0].result) else np.full(len(first), np.nan)
    summary = {"mean": mean.value, "standard_error": error, "n": mean.n}
    spread = {"standard_deviation": mean.standard_deviation}
    marks = spelling_column(splits[0].result, first, second)
    yield from join(summary | _frequencies(totals, first, second) | spread | marks)


def _rows(columns: dict[str, Dense]) -> Iterator[tuple[Any, ...]]:
    """The rows of these columns as Python's own values, of which only a few exist at a time."""
    for some in batches(len(columns["frequency1"]), _ROWS_AT_ONCE):
        yield from zip(*(values[some].tolist() for values in columns.values()), strict=True)


def _by_split(
    splits: Sequence[Space],
    cosines: Callable[[Space], Dense],
    first: Numbers,
    second: Numbers,
    shared: SharedSplits | None,
) -> Iterator[tuple[str, dict[str, Dense]]]:
    """Each split's label, and the columns that describe the pairs there."""
    if shared:
        yield from shared.similarities(first, second)
        return
    for split in splits:
        frequencies = _frequencies(split.frequencies, first, second)
        marks = spelling_column(split.result, first, second)
        yield split.label, {"similarity": cosines(split)} | frequencies | marks


def _frequencies(every: Any, first: Numbers, second: Numbers) -> dict[str, Dense]:
    return {
        name: np.ma.masked_less(frequencies_at(every, targets), 0)  # A masked value becomes None.
        for name, targets in (("frequency1", first), ("frequency2", second))
    }
