"""Frequencies from stored counts, which know only the words that they kept."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from corpusstore.errors import SelectionError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.labels import Labels
from corpusstore.queries.frequencies import Sought, plain_records
from corpusstore.queries.records import (
    Records,
    frequencies_at,
    optional_frequencies,
)
from corpusstore.queries.tokens import as_tokens
from corpusstore.queries.words import check_words, note_absent
from corpusstore.vectors.space import Space


def in_splits(
    name: str,
    labels: Labels,
    splits: Sequence[SplitMatrix | Space],
    words: Sequence[str],
    strict: bool = True,
) -> Records:
    """A word that the counts do not hold has no frequency, which is not to say that it is 0."""
    check_words(words)
    _require_frequencies(name, splits)
    targets = labels.find(words)
    unknown = np.flatnonzero(targets < 0)
    tokens = as_tokens(labels.normaliser, [words[i] for i in unknown.tolist()], strict)
    targets[unknown] = labels.find(token or "" for token in tokens)
    records = [record for split in splits for record in _of_targets(name, split, words, targets)]
    absent = [words[i] for i in compress(unknown.tolist(), tokens) if targets[i] < 0]
    note_absent(absent, f"frequency in {name}, whose counts leave out rare words,")
    return records


def in_counts(
    name: str, labels: Labels, splits: Sequence[SplitMatrix | Space], sought: Sought
) -> Records:
    """Stored counts stand in for a text that is absent, and know only single words."""
    if sought.ngrams > 1 or sought.match_case or (sought.words and sought.is_list):
        raise SelectionError(
            f"This store has only the counts of {name}, and so only its single words; "
            "ask for some of those, or for their list."
        )
    if sought.words:
        return in_splits(name, labels, splits, sought.words, sought.strict)
    _require_frequencies(name, splits)
    records = []
    for split in splits:
        best = np.argsort(-split.frequencies, kind="stable")[: sought.limit]
        best = best[split.frequencies[best] > 0]
        records += _of_targets(name, split, labels.targets[best].tolist(), best)
    return records


def _require_frequencies(name: str, splits: Sequence[SplitMatrix | Space]) -> None:
    if splits[0].frequencies.max() < 0:
        raise SelectionError(f"{name} was imported without frequencies; ask a counted corpus.")


def _of_targets(
    name: str, split: SplitMatrix | Space, words: Sequence[str], targets: Any
) -> Records:
    found = optional_frequencies(frequencies_at(split.frequencies, targets))
    size = split.tokens if isinstance(split, SplitMatrix) else None
    return plain_records(name, split.label, words, found, size)
