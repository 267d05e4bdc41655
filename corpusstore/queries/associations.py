"""The contexts beside which a word occurs."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from corpusstore.errors import UnknownWordError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.labels import Labels
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.weights import MEASURES, Cells
from corpusstore.queries.records import (
    Record,
    Records,
    check_count,
    optional_frequencies,
    ranked_records,
)
from corpusstore.queries.words import look_up, require_known, why_unknown
from corpusstore.vectors.space import Numbers, each_once

# For each corpus's name, its labels and the splits that are to answer.
Sides = Mapping[str, tuple[Labels, Sequence[SplitMatrix]]]


def contexts(
    labels: Labels,
    splits: Sequence[SplitMatrix],
    words: Sequence[str],
    n: int,
    every_measure: bool = False,
) -> Iterator[Record]:
    check_count(n)
    targets = require_known(labels, words)
    for split in splits:
        answers = {}
        for target, counts, weights in _rows(split, targets):
            best = np.argsort(-weights.values, kind="stable")[:n]
            columns = weights.columns[best]
            seen = counts.values[np.searchsorted(counts.columns, columns)]
            found = {
                "context": labels.contexts[columns],
                "value": weights.values[best].tolist(),
                "count": seen.tolist(),
                "frequency": optional_frequencies(split.context_frequencies[columns]),
            }
            if every_measure:
                row = SparseRows(target, np.array([0, len(columns)]), columns, seen)
                cells = Cells(row, split.margins, split.weighting.shift)
                found |= {name: each.of(cells).tolist() for name, each in MEASURES.items()} | found
            (frequency,) = optional_frequencies(split.frequencies[[target]])
            about = {"split": split.label, "word": labels.targets[target]}
            answers[target] = ranked_records(
                about | {"word_frequency": frequency}, list(found), *found.values()
            )
        yield from (record for target in targets.tolist() for record in answers[target])


def side_by_side(sides: Sides, words: Sequence[str], n: int) -> Records:
    """Each context that is among a word's `n` best on some side, with its value on every side.

    A value is NaN where that side never saw the pair.
    """
    check_count(n)
    targets = {name: look_up(labels, words) for name, (labels, _) in sides.items()}
    if (unknown := np.all([each < 0 for each in targets.values()], axis=0)).any():
        labels, _ = next(iter(sides.values()))
        raise UnknownWordError(why_unknown(labels, words[int(unknown.argmax())]))

    def rows(name: str) -> Iterator[tuple[str, int, SparseRows, SparseRows]]:
        for split in sides[name][1]:
            for target, counts, weights in _rows(split, targets[name]):
                for i in np.flatnonzero(targets[name] == target).tolist():
                    yield f"{name}:{split.label}", i, counts, weights

    # SparseRows are read twice, since those of hundreds of splits might not fit in memory.
    highest: list[dict[str, float]] = [{} for _ in words]
    for name, (labels, _) in sides.items():
        for _, i, _, weights in rows(name):
            best = np.argsort(-weights.values, kind="stable")[:n]
            chosen = labels.contexts[weights.columns[best]]
            for context, value in zip(chosen, weights.values[best].tolist(), strict=True):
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
        for side, i, counts, weights in rows(name):
            values = np.full(len(numbers) + 1, np.nan)
            values[counts.columns], values[weights.columns] = 0, weights.values
            for record, value in zip(tables[i], values[wanted[i]].tolist(), strict=True):
                record[side] = value
    return [record for table in tables for record in table]


def _rows(split: SplitMatrix, targets: Numbers) -> Iterator[tuple[int, SparseRows, SparseRows]]:
    """Each known target once, with its counts and weights. No block is read twice."""
    distinct = each_once(targets[targets >= 0])
    for own, stored in split.counts_of(distinct):
        for target in distinct[own].tolist():
            counts = stored.between(target, target + 1)
            yield target, counts, split.weigh(counts)
