"""The commonest n-grams of each split of a text."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.run import Run
from corpusstore.errors import SettingError
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.ngram_counts import (
    PER_FREQUENT_NGRAM,
    NgramCounter,
    read_with_overhang,
)
from corpusstore.matrix.count.plan import plan_choice_of_words
from corpusstore.matrix.count.running_text import TextSource
from corpusstore.matrix.count.sequences import WordSequences
from corpusstore.matrix.count.sources import CountSource, Scope, select
from corpusstore.matrix.count.splits import Positions
from corpusstore.matrix.count.window import Ids
from corpusstore.matrix.count.words import NoWordsError
from corpusstore.settings import NONE, CountSettings, Resources
from corpusstore.text.corpus import Block, StoredCorpus

# A bound on frequency that lets too few n-grams through is divided by this.
_LOWERING = 8


@dataclass(frozen=True)
class Ngrams:
    """A row for each split and n-gram: by split, by falling frequency, and by the words' ranks.

    `words` are places in `labels`, as `source` numbers the text.
    """

    source: TextSource
    labels: list[str]
    split_labels: list[str]
    splits: Positions
    words: Ids
    frequencies: Positions

    def texts(self) -> list[str]:
        return [" ".join(map(self.labels.__getitem__, row)) for row in self.words.tolist()]

    def occurrences(self, block: Block) -> tuple[Positions, Positions]:
        """The rising positions in a block that count towards any row, and those rows."""
        ranges = self.source.splitter.assign_splits(block.start, block.stop)
        if not (ranges.sizes.any() and len(self.words)):
            return np.empty(0, np.int64), np.empty(0, np.int64)
        sequences, keys, rows = self._index
        *_, (starts, found) = sequences.find(
            *read_with_overhang(self.source, block, sequences.longest)
        )
        positions = block.start + starts
        splits = ranges.at(positions)
        sought = splits * len(self.words) + found
        places = np.searchsorted(keys, sought).clip(max=len(keys) - 1)
        is_listed = keys[places] == sought
        return positions[is_listed], rows[places[is_listed]]

    @cached_property
    def _index(self) -> tuple[WordSequences, Positions, Positions]:
        """The distinct n-grams, rising keys made of a split and one of those, and their rows."""
        distinct, numbers = np.unique(self.words, axis=0, return_inverse=True)
        keys = self.splits * len(self.words) + numbers
        rows = np.argsort(keys)
        return WordSequences(distinct), keys[rows], rows


def open_run(corpus: StoredCorpus, resources: Resources, stage: str) -> Run:
    """A question stores nothing, but the system's temporary folder may be small or in memory."""
    if corpus.is_ngrams:
        raise SettingError("This corpus is a list of n-grams; ask a corpus of running text.")
    location = corpus.result.location
    return Run(resources, location.folder if location.writable else None, stage=stage)


def common_words(
    sources: Sequence[CountSource], settings: CountSettings, least: int, run: Run
) -> Scope | None:
    """The sources with the words that occur `least` times numbered first, if there are any."""
    ranked = replace(
        settings, min_count=least, targets="all", contexts=1, coverage=1.0, include=NONE
    )
    plan_choice_of_words([source.corpus for source in sources], settings, run)
    with suppress(NoWordsError):
        return Scope.of(sources, [], ranked, partial(run.map, name="tally"))
    return None


def text_sources(scope: Scope) -> list[TextSource]:
    return [source for source in scope.sources if isinstance(source, TextSource)]


def commonest_ngrams(
    corpus: StoredCorpus,
    settings: CountSettings,
    resources: Resources,
    order: int,
    n: int | None = None,
    least: int = 1,
    splits: Sequence[str] | None = None,
) -> Ngrams:
    """The `n` commonest n-grams of some splits, among those that occur `least` times there.

    Rare n-grams are by far the most, so the count starts from a high bound on frequency, and
    lowers that only for the splits in which it finds too few.
    """
    with open_run(corpus, resources, "ngrams") as run:
        (source,), split_labels = select([corpus], settings, map)
        assert isinstance(source, TextSource)
        sizes = source.splitter.split_sizes[: len(split_labels)]
        bounds = np.full(len(sizes), least)
        if n is not None:
            bounds = np.maximum(_first_bounds(sizes, order, n), least)
        is_open = np.isin(split_labels, splits or split_labels)
        numbered, labels = source, list[str]()
        found = [(np.empty(0, np.int64), np.empty((0, order), np.uint32), np.empty(0, np.int64))]
        while is_open.any():
            scope = common_words([source], settings, int(bounds[is_open].min()), run)
            # A lower bound only adds words at the end, so earlier rows keep their meaning.
            if scope and len(scope.words.labels) > len(labels):
                (numbered,), labels = text_sources(scope), scope.words.labels
            for batch in _batches(is_open, sizes // bounds, run) if labels else ():
                counted_as = np.where(batch, np.arange(len(sizes)), LEFT_OUT)
                counter = NgramCounter([numbered], len(labels), bounds, counted_as)
                counter.count(order, run)
                _, frequencies, own = counter.levels[-1]
                has_enough = np.bincount(own, minlength=len(sizes)) >= (n or 0)
                is_open &= ~(batch & (has_enough | (bounds == least)))
                best = _best(own, frequencies, n)
                best = best[~is_open[own[best]]]
                found.append((own[best], counter.words(order, best), frequencies[best]))
            is_open &= bounds > least
            bounds = np.maximum(bounds // _LOWERING, least)
    own, words, frequencies = map(np.concatenate, zip(*found, strict=True))
    rows = np.argsort(own, kind="stable")
    return Ngrams(numbered, labels, split_labels, own[rows], words[rows], frequencies[rows])


def _first_bounds(sizes: Positions, order: int, n: int) -> Positions:
    """In English, about 1 in 2,500 bigrams is the hundredth commonest, 1 in 15,000 trigrams, and
    1 in 70,000 of four words. These bounds are a few times lower."""
    return np.maximum(sizes // min(max(n, 100) * 10 ** min(order, 4), int(sizes.max()) + 1), 2)


def _batches(
    is_open: NDArray[np.bool_], most_frequent: Positions, run: Run
) -> Iterator[NDArray[np.bool_]]:
    """Groups of the open splits whose frequent n-grams fit in memory together."""
    room = max(run.budget.usable // (2 * PER_FREQUENT_NGRAM), 1)
    groups = np.where(is_open, np.cumsum(most_frequent * is_open) // room, -1)
    return (groups == group for group in np.unique(groups[is_open]))


def _best(splits: Positions, frequencies: Positions, n: int | None) -> Positions:
    """The places of each split's `n` highest frequencies. Equal ones keep their order."""
    order = np.lexsort([-frequencies, splits])
    ranks = np.arange(len(order)) - np.searchsorted(splits[order], splits[order])
    return order if n is None else order[ranks < n]
