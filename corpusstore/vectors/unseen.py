"""Vectors for words that are not in the vocabulary, from the words that share their letters.

They follow from the stored vectors and their labels, so a model stores no table of n-grams.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from corpusstore.matrix.labels import Labels
from corpusstore.matrix.letters import letter_ngrams, ngram_weights
from corpusstore.settings import ViewSettings
from corpusstore.storage.indexing import in_groups
from corpusstore.svd.factors import POWER, SplitFactors
from corpusstore.vectors.space import Dense, Numbers, batches, unit
from corpusstore.vectors.view import SplitVectors

# Anything longer is no word, and stays unknown.
MAX_LETTERS = 100
_TARGETS_AT_ONCE = 20_000
# The n-grams' vectors that are held together have about this many values.
_VALUES_AT_ONCE = 1 << 24


@dataclass(frozen=True, eq=False)
class Unseen:
    """Some `words`, and two sparse tables: the n-grams of each, and each n-gram's targets."""

    words: tuple[str, ...]
    ngrams: Any
    holders: Any

    @classmethod
    def of(cls, labels: Labels, unknown: Iterable[str]) -> Self:
        """Those of the `unknown` words, spelled as targets are, that share an n-gram with one."""
        words = [it for it in unknown if len(it.split()) == 1 and len(it) <= MAX_LETTERS]
        hashes, owners = letter_ngrams(words)
        distinct = np.unique(hashes)
        ngrams = _occurrences(distinct, hashes, owners, len(words)).T.tocsr()
        parts = (labels.targets[some] for some in batches(len(labels.targets), _TARGETS_AT_ONCE))
        tables = [_occurrences(distinct, *letter_ngrams(it.tolist()), len(it)) for it in parts]
        holders = hstack(tables, format="csr")
        shared = np.flatnonzero(ngrams @ holders.sum(axis=1))
        return cls(tuple(words[i] for i in shared.tolist()), ngrams[shared], holders)

    def rows(self, factors: SplitFactors) -> Dense:
        """A row of U for each word, which is 0 if no word of this split shares its letters."""
        space = SplitVectors(factors, ViewSettings(power=POWER))
        values = np.diff(self.ngrams.indptr) * space.dims
        groups = in_groups(np.arange(len(self.words)), values, _VALUES_AT_ONCE)
        vectors = np.vstack([self._vectors(space, self.ngrams[own]) for own in groups])
        return vectors / (factors.values**POWER).astype(np.float32)

    def _vectors(self, space: SplitVectors, ngrams: Any) -> Dense:
        """Each is as long as the split's vectors are on average."""
        used = np.unique(ngrams.indices)
        holders = self.holders[used].tocsc()
        sums, occurrences = np.zeros((len(used), space.dims), np.float32), np.zeros(len(used))
        words, total_length, total = 0, 0.0, np.zeros(space.dims, np.float32)
        for targets, block in space.blocks():
            lengths, own = np.sqrt(np.vecdot(block, block)), holders[:, targets]
            block /= lengths[:, None]
            sums += own.tocsr() @ block
            total += block.sum(axis=0)
            occurrences += own.sum(axis=1)
            words, total_length = words + len(targets), total_length + float(lengths.sum())
        sums -= np.outer(occurrences.astype(np.float32), total / max(words, 1))
        sums *= ngram_weights(occurrences, words)[:, None]
        return np.nan_to_num(unit(ngrams[:, used] @ sums)) * (total_length / max(words, 1))


def _occurrences(distinct: Dense, hashes: Dense, owners: Dense, words: int) -> Any:
    """How often each of so many `words` holds each of the sorted `distinct` n-grams."""
    is_wanted = np.isin(hashes, distinct)
    cells = np.searchsorted(distinct, hashes[is_wanted]), owners[is_wanted]
    return csr_array((np.ones(len(cells[0]), np.float32), cells), (len(distinct), words))


@dataclass(frozen=True)
class WithUnseen(SplitFactors):
    """One split's factors, with further rows after those of the stored targets."""

    unseen: Unseen

    @cached_property
    def norms(self) -> NDArray[np.float64]:
        """These words have no weighted row, so no share of one is asked of them."""
        unseen = np.full(len(self.unseen.words), 0.0 if self.rank else np.nan)
        return np.append(self._stored.norms, unseen)

    @cached_property
    def frequencies(self) -> NDArray[np.int64]:
        return np.append(self._stored.frequencies, np.full(len(self.unseen.words), -1))

    def blocks(self, targets: Numbers | None = None) -> Iterator[tuple[Numbers, Dense]]:
        targets, first = self.rows if targets is None else targets, self.result.targets
        yield from self._stored.blocks(targets[targets < first])
        if len(own := targets[targets >= first]):
            yield own, self._unseen_rows[own - first]

    @cached_property
    def _stored(self) -> SplitFactors:
        return SplitFactors(self.result, self.number)

    @cached_property
    def _unseen_rows(self) -> Dense:
        return self.unseen.rows(self._stored)
