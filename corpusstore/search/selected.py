"""Searching a text as counting settings read it: some of its tokens, each in a split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.running_text import TextSource
from corpusstore.matrix.count.sources import Scope, select
from corpusstore.matrix.count.splits import Positions
from corpusstore.search.first_use import ensure_index
from corpusstore.search.hits import check_running_text, find_patterns, find_words
from corpusstore.search.patterns import Pattern
from corpusstore.settings import NONE, CountSettings, Resources
from corpusstore.storage.indexing import concatenated_ranges
from corpusstore.text.corpus import StoredCorpus


@dataclass(frozen=True)
class Hits:
    """Where each hit starts, how many tokens it has, and the number of its split."""

    positions: Positions
    lengths: Positions
    splits: Positions

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: Any) -> Self:
        return replace(self, **{it.name: getattr(self, it.name)[which] for it in fields(self)})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [each.name for each in fields(parts[0])]
        columns = {name: np.concatenate([getattr(it, name) for it in parts]) for name in names}
        return replace(parts[0], **columns)


@dataclass(frozen=True)
class SelectedText:
    """A hit belongs to the split of its first token, and is lost with any token that is deleted.

    Given `resources`, the first search of a large text stores its index with those.
    """

    source: TextSource
    splits: list[str]
    resources: Resources | None = None

    @classmethod
    def of(
        cls, corpus: StoredCorpus, settings: CountSettings, resources: Resources | None = None
    ) -> Self:
        check_running_text(corpus)
        if settings.delete != NONE or settings.subsample != NONE:
            scope = Scope.unranked([corpus], settings)
            sources, splits = scope.sources, scope.splits
        else:
            sources, splits = select([corpus], settings, map)
        assert isinstance(sources[0], TextSource)
        return cls(sources[0], splits, resources)

    @property
    def corpus(self) -> StoredCorpus:
        return self.source.corpus

    def hits(self, pattern: Pattern, splits: Sequence[int] | None = None) -> Iterator[Hits]:
        """In rising order, in all splits or in those with these numbers."""
        return (hits for _, hits in self.hits_of_each([pattern], splits))

    def hits_of_each(
        self, patterns: Sequence[Pattern], splits: Sequence[int] | None = None
    ) -> Iterator[tuple[int, Hits]]:
        """The hits of several patterns from one pass, each batch after its pattern's number."""
        is_chosen = self._begin(splits)
        wanted = partial(self._has_any, is_chosen)
        for number, positions, lengths in find_patterns(self.corpus, patterns, wanted):
            hits, _ = self._kept(positions, lengths, is_chosen)
            if len(hits):
                yield number, hits

    def uses(
        self, numbers: ArrayLike, splits: Sequence[int] | None = None
    ) -> Iterator[tuple[Hits, NDArray[np.uint32]]]:
        """The hits of many words, from one pass, with the number of the word at each."""
        is_chosen = self._begin(splits)
        for positions, words in find_words(self.corpus, numbers, partial(self._has_any, is_chosen)):
            hits, kept = self._kept(positions, np.ones_like(positions), is_chosen)
            if len(hits):
                yield hits, words[kept]

    def _begin(self, splits: Sequence[int] | None) -> NDArray[np.bool_]:
        """Which splits are searched, and lastly `LEFT_OUT`, which is not."""
        if self.resources:
            ensure_index(self.corpus, self.resources)
        is_chosen = np.zeros(len(self.splits) + 1, bool)
        is_chosen[slice(LEFT_OUT) if splits is None else list(splits)] = True
        return is_chosen

    def _has_any(self, is_chosen: NDArray[np.bool_], start: int, stop: int) -> bool:
        return bool(is_chosen[self.source.splitter.assign_splits(start, stop).splits].any())

    def _kept(
        self, positions: Positions, lengths: Positions, is_chosen: NDArray[np.bool_]
    ) -> tuple[Hits, NDArray[np.bool_]]:
        ranges = self.source.splitter.assign_splits(int(positions[0]), int(positions[-1]) + 1)
        splits = ranges.at(positions)
        kept = is_chosen[splits]
        if self.source.translation.survival is not None:
            survives = self.source.survives_at(concatenated_ranges(positions, lengths))
            kept &= np.logical_and.reduceat(survives, np.cumsum(lengths) - lengths)
        hits = Hits(positions, lengths, splits)
        return hits if kept.all() else hits[kept], kept
