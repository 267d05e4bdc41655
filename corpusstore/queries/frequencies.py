"""Questions about frequencies, and their answers from stored counts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from corpusstore.errors import SelectionError, SettingError
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.labels import Labels
from corpusstore.queries.answers import Answer
from corpusstore.queries.plotting import Plot
from corpusstore.queries.records import (
    Record,
    Records,
    check_count,
    frequencies_at,
    list_limit,
    optional_frequencies,
)
from corpusstore.queries.tokens import as_tokens
from corpusstore.queries.words import check_words, note_absent
from corpusstore.settings import NONE, Resources, Size
from corpusstore.vectors.space import Space

MAX_NGRAM = 12


@dataclass(frozen=True)
class Sought:
    """What a question about frequencies asks for: some patterns, or with `n` a list.

    The list is of the commonest n-grams of `ngrams` words, or of the words that the patterns match.
    """

    words: Sequence[str] | None
    n: Size | None = None
    ngrams: int = 1
    match_case: bool = False
    strict: bool = True
    resources: Resources = field(default_factory=Resources)

    def __post_init__(self) -> None:
        if self.words is not None:
            check_words(self.words)
        list_limit(self.n)
        check_count(self.ngrams, "--ngrams")
        if self.ngrams > MAX_NGRAM:
            raise SettingError(
                f"Each word more takes a pass over the text; give --ngrams {MAX_NGRAM} or less."
            )
        if self.ngrams > 1 and self.words:
            raise SettingError("--ngrams lists all n-grams; leave it out, and quote each phrase.")
        if self.match_case and self.is_list:
            raise SettingError("A list holds words as the corpus does; leave out --match-case.")

    @property
    def is_list(self) -> bool:
        return self.words is None or self.n is not None

    @property
    def limit(self) -> int | None:
        return list_limit(self.n)


class Found(NamedTuple):
    """The rows that one corpus gives, their source, and the fields that make their splits."""

    records: Iterable[Record]
    source: str
    split_by: str = NONE


def as_answer(found: Sequence[Found], plot: Plot, replace: bool) -> Answer:
    records: Iterable[Record] = chain.from_iterable(each.records for each in found)
    source = "; ".join(each.source for each in found)
    if plot is not None:
        from corpusstore.queries.frequency_figures import plot_frequencies

        fields = {each.split_by for each in found}
        records, split_by = list(records), fields.pop() if len(fields) == 1 else NONE
        plot_frequencies(records, source, split_by, plot, replace)
    return Answer(records, source)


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


def plain_records(
    name: str, split: str, words: Sequence[str], found: Sequence[int | None], tokens: int | None
) -> Records:
    return [
        {
            "corpus": name,
            "split": split,
            "word": word,
            "frequency": count,
            "per_million": count * 1e6 / tokens if tokens and count is not None else math.nan,
            "tokens": tokens,
        }
        for word, count in zip(words, found, strict=True)
    ]
