"""The contexts beside which a word or a phrase occurs."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from corpusstore.display import first_few
from corpusstore.errors import UnknownWordError
from corpusstore.matrix.count.window import weights_of
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.weights import MEASURES, Cells, Margins, WeightSettings
from corpusstore.queries.records import (
    Record,
    Records,
    check_count,
    optional_frequencies,
    ranked_records,
)
from corpusstore.queries.words import check_words, look_up, why_unknown
from corpusstore.search.syntax import has_operator
from corpusstore.selection.splits import places_of_splits
from corpusstore.settings import CountSettings
from corpusstore.storage.indexing import each_once
from corpusstore.storage.manifests import find
from corpusstore.text.phrases import phrase_of
from corpusstore.vectors.space import Numbers

if TYPE_CHECKING:
    from corpusstore.search.pattern_rows import PatternCounts

# For each corpus's name, its labels and the splits that are to answer.
Sides = Mapping[str, tuple[Labels, Sequence[SplitMatrix]]]
MIN_PAIRS = 5
_log = logging.getLogger("corpusstore")


@dataclass(frozen=True)
class _Row:
    """A word's counts and weights in one split, and the margins that gave those."""

    word: str
    frequency: int
    counts: SparseRows
    weights: SparseRows
    margins: Margins

    def counts_at(self, columns: Numbers) -> Numbers:
        return self.counts.values[np.searchsorted(self.counts.columns, columns)]

    def best(self, n: int, least: float) -> Numbers:
        """The places of the `n` highest weights whose counts reach `least`."""
        order = np.argsort(-self.weights.values, kind="stable")
        return order[self.counts_at(self.weights.columns[order]) >= least][:n]


# The rows of a question in the order of its answer, each after the label of its split.
Rows = Iterator[tuple[str, _Row]]


class _Targets:
    """The words of a question. A phrase or a pattern that has no row is counted in the text."""

    def __init__(self, labels: Labels, words: Sequence[str]) -> None:
        self._labels, self._words, self._numbers = labels, words, look_up(labels, words)
        self._counted: dict[int, PatternCounts] = {}
        unknown = np.flatnonzero(self._numbers < 0).tolist()
        sought = [i for i in unknown if _is_pattern(labels, words[i])]
        if sought and _has_running_text(labels):
            from corpusstore.search.pattern_rows import PatternCounter

            counter = PatternCounter(labels)
            self._counted = {i: counter.count(words[i]) for i in sought}
        self.is_known = self._numbers >= 0
        for i, counts in self._counted.items():
            self.is_known[i] = counts.frequencies.any()

    def error(self, place: int) -> UnknownWordError:
        word = self._words[place]
        if place in self._counted:
            return _not_in_text(word)
        return UnknownWordError(why_unknown(self._labels, word))

    def rows(self, split: SplitMatrix) -> Iterator[tuple[int, _Row]]:
        """The row of each known word, after its place in the question. No block is read twice."""
        distinct = each_once(self._numbers[self._numbers >= 0])
        for own, stored in split.counts_of(distinct):
            for target in distinct[own].tolist():
                counts = stored.between(target, target + 1)
                word, frequency = self._labels.targets[target], split.frequencies[target]
                row = _Row(word, frequency, counts, split.weigh(counts), split.margins)
                yield from ((i, row) for i in np.flatnonzero(self._numbers == target).tolist())
        for i, counted in self._counted.items():
            if self.is_known[i]:
                counts, margin, frequency = counted.row(split.number)
                margins = split.margins_of(counts, margin, frequency)
                weights = split.weigh(counts, margins)
                yield i, _Row(self._words[i], frequency, counts, weights, margins)


def stored_rows(labels: Labels, splits: Sequence[SplitMatrix], words: Sequence[str]) -> Rows:
    targets = _Targets(labels, words)
    if not targets.is_known.all():
        raise targets.error(int(targets.is_known.argmin()))
    for split in splits:
        yield from ((split.label, row) for _, row in sorted(targets.rows(split), key=itemgetter(0)))


def regrouped_rows(
    labels: Labels,
    counted: Sequence[SplitMatrix],
    words: Sequence[str],
    chosen: Sequence[str],
    grouping: Mapping[str, str],
) -> Rows:
    """Each word's uses in a split of `grouping` are counted in the text, as a phrase is."""
    from corpusstore.search.pattern_rows import PatternCounter

    check_words(words)
    counter, whole = PatternCounter(labels, **grouping), _pooled_margins(counted)
    found = [(word, counter.count(word)) for word in words]
    for word, each in found:
        if not each.frequencies.any():
            raise _not_in_text(word)
    first = counted[0]
    for split in places_of_splits(counter.splits, chosen):
        for word, each in found:
            counts, margin, frequency = each.row(split)
            own = first.margins_of(counts, margin, frequency)
            frequencies = own.frequencies[0], whole.frequencies[1]
            margins = replace(whole, targets=own.targets, frequencies=frequencies)
            row = _Row(word, frequency, counts, first.weigh(counts, margins), margins)
            yield counter.splits[split], row


def _pooled_margins(splits: Sequence[SplitMatrix]) -> Margins:
    """The columns' margins and frequencies over all splits."""
    if len(splits) == 1:
        return splits[0].margins
    whole, smoothing = splits[0].margins, splits[0].weighting.smoothing
    contexts, frequencies = np.zeros(len(whole.contexts)), np.zeros_like(whole.frequencies[1])
    total = 0.0
    for each in splits:
        contexts, total = contexts + each.margins.contexts, total + each.margins.total
        frequencies += each.context_frequencies
    # No split says which of its rarer words another has too, so they count as one.
    rarer = np.array([total - contexts.sum()]), np.ones(1)
    pooled = whole.frequencies[0], frequencies
    return Margins.of(whole.targets, contexts, pooled, smoothing, rarer)


def _not_in_text(word: str) -> UnknownWordError:
    return UnknownWordError(
        f"{word!r} does not occur in the text of these counts; check its spelling."
    )


def contexts(
    labels: Labels,
    rows: Rows,
    weighting: WeightSettings,
    n: int,
    every_measure: bool = False,
    min_pairs: int | None = None,
) -> Iterator[Record]:
    check_count(n)
    least = _least_count(labels, min_pairs)
    shortened: dict[str, None] = {}
    for split, row in rows:
        best = row.best(n, least)
        if len(best) < min(n, len(row.weights.columns)):
            shortened[f"{row.word!r:.40}"] = None
        columns = row.weights.columns[best]
        seen = row.counts_at(columns)
        found = {
            "context": labels.contexts[columns],
            "value": row.weights.values[best].tolist(),
            "count": seen.tolist(),
            "frequency": optional_frequencies(row.margins.frequencies[1][columns]),
        }
        if every_measure:
            shown = SparseRows(row.counts.start, np.array([0, len(columns)]), columns, seen)
            cells = Cells(shown, row.margins, weighting.shift)
            found |= {name: each.of(cells).tolist() for name, each in MEASURES.items()} | found
        (frequency,) = optional_frequencies([row.frequency])
        about = {"split": split, "word": row.word, "word_frequency": frequency}
        yield from ranked_records(about, list(found), *found.values())
    if shortened and min_pairs is None:
        _log.warning(
            f"Few contexts have {MIN_PAIRS} pairs with {first_few(list(shortened), 5)}; "
            "--min-pairs 1 shows the rarer ones too."
        )


def side_by_side(
    sides: Sides, words: Sequence[str], n: int, min_pairs: int | None = None
) -> Records:
    """Each context that is among a word's `n` best on some side, with its value on every side.

    A value is NaN where that side never saw the pair.
    """
    check_count(n)
    targets = {name: _Targets(labels, words) for name, (labels, _) in sides.items()}
    if not (is_known := np.any([each.is_known for each in targets.values()], axis=0)).all():
        raise next(iter(targets.values())).error(int(is_known.argmin()))

    def rows(name: str) -> Iterator[tuple[str, int, _Row]]:
        for split in sides[name][1]:
            yield from ((f"{name}:{split.label}", *each) for each in targets[name].rows(split))

    # Rows are read twice, since those of hundreds of splits might not fit in memory.
    highest: list[dict[str, float]] = [{} for _ in words]
    for name, (labels, _) in sides.items():
        least = _least_count(labels, min_pairs)
        for _, i, row in rows(name):
            best = row.best(n, least)
            chosen = labels.contexts[row.weights.columns[best]]
            for context, value in zip(chosen, row.weights.values[best].tolist(), strict=True):
                highest[i][context] = max(value, highest[i].get(context, -math.inf))
    empty = {f"{name}:{each.label}": math.nan for name in sides for each in sides[name][1]}
    tables: list[Records] = [
        [
            {"word": word, "context": context} | empty
            for context in sorted(found, key=found.__getitem__, reverse=True) or [None]  # type: ignore[list-item]
        ]
        for word, found in zip(words, highest, strict=True)
    ]
    for name, (labels, _) in sides.items():
        numbers = {context: i for i, context in enumerate(labels.contexts.tolist())}
        wanted = [np.array([numbers.get(row["context"], -1) for row in each]) for each in tables]
        for side, i, row in rows(name):
            values = np.full(len(numbers) + 1, np.nan)
            values[row.counts.columns], values[row.weights.columns] = 0, row.weights.values
            for record, value in zip(tables[i], values[wanted[i]].tolist(), strict=True):
                record[side] = value
    return [record for table in tables for record in table]


def _least_count(labels: Labels, min_pairs: int | None) -> float:
    """Where pairs are weighted by their distance, one counts as the window's mean weight.

    What an imported matrix holds is not known, so by default all of it is shown.
    """
    settings = labels.result.settings
    if min_pairs is None:
        min_pairs = 1 if "imported" in settings else MIN_PAIRS
    check_count(min_pairs, "--min-pairs")
    window = {name: settings.get(name) for name in ("window", "distance")}
    return min_pairs * weights_of(CountSettings.among(window)).mean() if min_pairs > 1 else 0


def _is_pattern(labels: Labels, word: str) -> bool:
    return has_operator(word) or len(phrase_of(word, labels.normaliser, None).words) > 1


def _has_running_text(labels: Labels) -> bool:
    corpora = (find(labels.result.location, "corpus", key) for key in labels.result.corpora)
    return all(corpus and corpus.ngrams is None for corpus in corpora)
