"""The lists of words that make an axis or a test of association: typed, or in files."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from corpusstore.display import first_few
from corpusstore.errors import SettingError, UnknownWordError
from corpusstore.matrix.labels import Labels
from corpusstore.queries.stimuli import read_stimuli
from corpusstore.queries.words import (
    check_words,
    note_absent,
    why_missing,
    why_unknown,
    without_vector,
)
from corpusstore.vectors.space import Dense, Numbers, Space, unit

# A list of words, a file of them, or words and files with commas between them.
Listed = str | os.PathLike[str] | Iterable[str]
MAX_WORDS = 1000
_FILE = re.compile(r"(?i).*([/\\].*|\.(txt|csv|tsv|xlsx?|ods))")


def read_list(given: Listed) -> list[str]:
    if not isinstance(given, str | os.PathLike):
        return list(given)
    if not isinstance(given, str) or os.path.isfile(given):  # noqa: PTH113
        return read_stimuli(given, 1).words[0]
    words = []
    for part in filter(None, map(str.strip, given.split(","))):
        words += read_stimuli(part, 1).words[0] if _FILE.fullmatch(part) else [part]
    return words


@dataclass(frozen=True)
class Contrast:
    """Two lists of targets, each of which has a vector in some split. Its text names them."""

    first: Numbers
    second: Numbers
    text: str

    @classmethod
    def of(cls, labels: Labels, splits: Sequence[Space], lists: dict[str, Listed]) -> Self:
        """From two named lists. Published ones often hold a few words that a corpus lacks."""
        first, second = (_targets(labels, splits, *each) for each in lists.items())
        if len(both := np.intersect1d(first, second)):
            raise SettingError(
                f"{labels.targets[both[0]]!r} is in both {' and '.join(lists)}; take it out of one."
            )
        named = (first_few(labels.targets[each].tolist(), 8) for each in (first, second))
        return cls(first, second, " against ".join(named))

    @property
    def targets(self) -> Numbers:
        return np.append(self.first, self.second)

    def direction(self, split: Space) -> Dense:
        """The mean of the first list's unit vectors less the second's, or NaN if one has none."""
        means = []
        for targets in (self.first, self.second):
            units = unit(split.vectors(targets[split.present(targets)]))
            means.append(units.mean(axis=0) if len(units) else np.full(split.dims, np.nan))
        return means[0] - means[1]


def _targets(labels: Labels, splits: Sequence[Space], name: str, given: Listed) -> Numbers:
    if not 0 < len(words := read_list(given)) <= MAX_WORDS:
        raise SettingError(f"{name} has {len(words):,} words; give it from 1 to {MAX_WORDS:,}.")
    check_words(words)
    targets = labels.find(words)
    is_lacking = np.isin(targets, without_vector(splits, np.unique(targets)))
    if is_lacking.all():
        known = targets[0] >= 0
        why = why_missing(labels, splits, targets[0]) if known else why_unknown(labels, words[0])
        raise UnknownWordError(f"No word of {name} has a vector: {why}")
    note_absent(compress(words, is_lacking), f"vector, and so no place in {name},")
    return np.array(list(dict.fromkeys(targets[~is_lacking].tolist())))
