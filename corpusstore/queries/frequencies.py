"""Questions about frequencies, and the form of their answers."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from corpusstore.errors import SettingError
from corpusstore.queries.answers import Answer
from corpusstore.queries.plotting import Plot
from corpusstore.queries.records import (
    Record,
    Records,
    check_count,
    list_limit,
)
from corpusstore.queries.words import check_words
from corpusstore.settings import NONE, Resources, Size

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
