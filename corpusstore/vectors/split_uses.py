"""What the uses of words say about splits that share a space: from the text, or from counts.

The cosine of two means falls with the number of uses in them, since noise lengthens a mean. So a
word is compared by its *direction* in a split, which is linear in its uses: the product of that
with another word's pooled unit vector has the same expectation in a split of any size.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.weights import WeightSettings
from corpusstore.storage.indexing import concatenated_ranges, each_once, in_groups, read_ahead
from corpusstore.storage.kinds import CountsResult
from corpusstore.svd.use_model import UseModel
from corpusstore.vectors.jackknife import Estimates, Observations, jackknife
from corpusstore.vectors.space import Dense, Numbers, batches
from corpusstore.vectors.uses import Uses, adding, distinct
from corpusstore.vectors.windows import Windows

# Among the numbers of splits, this stands for the whole corpus.
WHOLE = -2
# A use with fewer neighbours is noisier, and its cosines fall with about this power of their
# number. Left so, segments of ten tokens would take a tenth off a split's similarities.
_SHORT_WINDOW_POWER = 0.25
# Products of vectors that are taken at once, and about the most that one pass over the text keeps.
_PRODUCTS_AT_ONCE, _OBSERVATIONS_AT_ONCE = 1 << 11, 1 << 20
# The directions that are held together have about this many values.
_VALUES_AT_ONCE = 1 << 23


class Probes(NamedTuple):
    """Each row asks, within one of `splits`, for a sum of terms with these `coefficients`.

    A term is the direction of one of `words` times a row of `vectors`, which `others` numbers.
    """

    splits: Numbers
    words: Numbers
    others: Numbers
    vectors: Dense
    coefficients: Dense

    def take(self, rows: Any) -> "Probes":
        return Probes(self.splits[rows], self.words[rows], self.others[rows], *self[3:])


class SplitUses(ABC):
    """Words are target numbers, and `splits` are distinct numbers of splits."""

    model: UseModel

    @property
    @abstractmethod
    def unit(self) -> str | None:
        """The name of the unit of chance, or None if there are no intervals."""

    @abstractmethod
    def frequencies(self, splits: Numbers) -> NDArray[np.int64]:
        """Over (split, target)."""

    @abstractmethod
    def context_counts(self, split: int, targets: Numbers) -> Any:
        """A sparse row over the model's contexts for each of the rising `targets`."""

    @abstractmethod
    def directions(self, splits: Numbers, targets: Numbers) -> Dense:
        """Over (split, rising target, component), with NaN where a word has no use."""

    @abstractmethod
    def estimates(self, probes: Probes) -> Estimates: ...


class DocumentMeans(NamedTuple):
    """The mean of a word's unit uses in a document, for each split in which it has `uses`.

    Where none of those has a context, the mean is NaN.
    """

    targets: Numbers
    splits: Numbers
    documents: Numbers
    means: Dense
    uses: Dense


@dataclass(frozen=True, eq=False)
class TextUses(SplitUses):
    """A word's direction is the mean over documents of its uses, each at length 1.

    A use whose window is cut short is a little longer, so that it gives as high cosines.
    Sums over a whole split are read from `counted`, if given, which spares a pass over the text.
    """

    uses: Uses
    counted: SplitUses | None = None

    @property
    def model(self) -> UseModel:  # type: ignore[override]
        return self.uses.model

    @property
    def unit(self) -> str:
        return self.uses.groups.unit

    def frequencies(self, splits: Numbers) -> NDArray[np.int64]:
        if self.counted:
            return self.counted.frequencies(splits)
        places = self._places(splits)
        return self.uses.text.frequencies(
            self.uses.groups.documents_of(splits),
            lambda documents, parts: places[self.uses.groups.splits_at(documents, parts)],
            len(splits),
        )

    def context_counts(self, split: int, targets: Numbers) -> Any:
        from scipy.sparse import csr_array

        if self.counted:
            return self.counted.context_counts(split, targets)
        contexts = len(self.model.weights)
        total = csr_array((len(targets), contexts), dtype=np.float32)
        for windows in self.uses.text.windows(targets, self.uses.groups.documents_of([split])):
            own = windows.take(
                self.uses.groups.splits_at(windows.documents, windows.parts) == split
            )
            total += own.counts(contexts, np.searchsorted(targets, own.targets), len(targets))
        return total

    def directions(self, splits: Numbers, targets: Numbers) -> Dense:
        sums = np.zeros((len(splits) * len(targets), self.model.transform.shape[1]), np.float32)
        documents, places = np.zeros(len(sums), np.float32), self._places(splits)
        for found in self.document_means(splits, targets):
            known = ~np.isnan(found.means[:, 0])
            cells = places[found.splits] * len(targets) + np.searchsorted(targets, found.targets)
            (own,), rows = distinct(cells[known])
            sums[own] += adding(rows) @ found.means[known]
            documents[own] += np.bincount(rows)
        sums /= np.where(documents > 0, documents, np.nan)[:, None]
        return sums.reshape(len(splits), len(targets), -1)

    def estimates(self, probes: Probes) -> Estimates:
        # Rows about the same words go together, so that few passes read the same uses.
        order = np.lexsort(np.sort(probes.words, axis=1).T[::-1])
        frequencies = self.uses.text.labels.result.frequency[0][probes.words[order]]
        documents = np.minimum(frequencies, len(self.uses.groups.units)).sum(axis=1)
        shares = np.where(probes.splits[order] == WHOLE, 1, 1 / len(self.uses.groups.labels))
        found = [
            jackknife(self._observations(probes.take(rows)), probes.coefficients, len(rows))
            for rows in in_groups(order, documents * shares, _OBSERVATIONS_AT_ONCE)
        ]
        back = np.argsort(order)
        return Estimates(*(np.concatenate(each)[back] for each in zip(*found, strict=True)))

    def document_means(self, splits: Numbers, targets: Numbers) -> Iterator[DocumentMeans]:
        """One pass over the text. If `splits` has `WHOLE`, a document comes under that too."""
        places = self._places(splits)
        for (words, own, documents), sums in self._document_sums(splits, targets):
            rows = np.flatnonzero(places[own] != LEFT_OUT)
            parts = [(np.array([words[rows], own[rows], documents[rows]]), sums[rows])]
            if places[WHOLE] != LEFT_OUT:
                keys, rows = distinct(words, np.full(len(words), WHOLE), documents)
                parts.append((keys, adding(rows) @ sums))
            for keys, totals in parts:
                with_context = totals[:, -2:-1]
                means = totals[:, :-2] / np.where(with_context > 0, with_context, np.nan)
                yield DocumentMeans(keys[0], keys[1], keys[2], means, totals[:, -1])

    def _document_sums(self, splits: Numbers, targets: Numbers) -> Iterator[tuple[Numbers, Dense]]:
        """Rows of (word, split, document), each with the sum of its unit uses, followed by the
        number of uses that have a context and by the number of all."""
        keys = np.empty((3, 0), np.intp)
        totals = np.empty((0, self.model.transform.shape[1] + 2), np.float32)
        wanted = self.uses.groups.documents_of(splits) | (WHOLE in splits)
        for new_keys, new in read_ahead(self._batch_sums, self.uses.in_batches(targets, wanted)):
            keys, rows = distinct(*np.hstack([keys, new_keys]))
            totals = adding(rows) @ np.vstack([totals, new])
            # The last document may go on in the next batch.
            is_open = keys[2] == keys[2].max()
            yield keys[:, ~is_open], totals[~is_open]
            keys, totals = keys[:, is_open], totals[is_open]
        yield keys, totals

    def _batch_sums(self, windows: Windows) -> tuple[Numbers, Dense]:
        """Like `_document_sums`, for these uses alone."""
        sums = self.uses.sums(windows)
        lengths = np.sqrt(np.vecdot(sums, sums))
        filled = (windows.neighbours >= 0).mean(axis=1, dtype=np.float32)
        factors = 1 / np.where(lengths > 0, lengths * filled**_SHORT_WINDOW_POWER, 1)
        splits = self.uses.groups.splits_at(windows.documents, windows.parts)
        keys, rows = distinct(windows.targets, splits, windows.documents)
        counts = np.bincount(rows, lengths > 0), np.bincount(rows)
        totals = np.hstack([adding(rows, factors) @ sums, np.transpose(counts)], dtype=np.float32)
        return keys, totals

    def _observations(self, probes: Probes) -> Observations:
        """The value of each term in each document."""
        width, terms = len(self.uses.groups.labels) - WHOLE, probes.words.shape[1]
        asked = (probes.words * width + probes.splits[:, None] - WHOLE).ravel()
        order = np.argsort(asked)
        rising, others, parts = asked[order], probes.others.ravel(), []
        for found in self.document_means(each_once(probes.splits), each_once(probes.words.ravel())):
            keys = found.targets * width + found.splits - WHOLE
            starts, stops = (np.searchsorted(rising, keys, side) for side in ("left", "right"))
            sizes = stops - starts
            rows = np.repeat(np.arange(len(keys)), sizes)
            cells = order[concatenated_ranges(starts, sizes)]
            values = _products(found.means, rows, probes.vectors, others[cells])
            units = self.uses.groups.units[found.documents[rows]]
            parts.append((cells // terms, cells % terms, units, values, found.uses[rows]))
        return Observations(*map(np.concatenate, zip(*parts, strict=True)))

    def _places(self, splits: Numbers) -> Numbers:
        """For each split, and for `WHOLE` and `LEFT_OUT`, its place in `splits` or `LEFT_OUT`."""
        places = np.full(len(self.uses.groups.labels) + 2, LEFT_OUT)
        places[splits] = np.arange(len(splits))
        return places


@dataclass(frozen=True, eq=False)
class CountedUses(SplitUses):
    """Counts know neither single uses nor documents. A word's direction is then its mean use in
    the split, over the length of its mean use in the whole corpus."""

    model: UseModel
    counts: CountsResult

    @property
    def unit(self) -> None:
        return None

    @property
    def has_all_contexts(self) -> bool:
        """Whether the counts' first columns are the model's contexts."""
        are_commonest = isinstance(self.counts.settings["contexts"], int)
        words = len(self.counts.context) // self._matrix(0).sides
        return are_commonest and words >= len(self.model.weights)

    def frequencies(self, splits: Numbers) -> NDArray[np.int64]:
        return np.array([self._matrix(split).frequencies for split in splits.tolist()])

    def context_counts(self, split: int, targets: Numbers) -> Any:
        from scipy.sparse import vstack

        matrix = self._matrix(split)
        found = matrix.counts_of(targets)
        return vstack([self.model.counts_in(rows, matrix, targets[own]) for own, rows in found])

    def directions(self, splits: Numbers, targets: Numbers) -> Dense:
        found = np.empty((len(splits), len(targets), self.model.transform.shape[1]), np.float32)
        whole = None
        for split in range(len(self.counts.split)):
            counts = self.context_counts(split, targets).astype(np.float64)
            whole = counts if whole is None else whole + counts
            if split in splits:
                found[splits == split] = self.model.means(counts)
        found[splits == WHOLE] = pooled = self.model.means(whole)
        lengths = np.linalg.norm(pooled, axis=1, keepdims=True)
        return np.where(found.any(axis=2, keepdims=True), found, np.nan) / lengths.clip(1e-30)

    def estimates(self, probes: Probes) -> Estimates:
        words, places = np.unique(probes.words, return_inverse=True)
        splits, rows = np.unique(probes.splits, return_inverse=True)
        rows = np.broadcast_to(rows[:, None], places.shape)
        terms, uses = np.empty(places.shape), np.full(places.shape, -1)
        for some in word_batches(len(words), len(splits), self.model):
            own = (some.start <= places) & (places < some.stop)
            found = self.directions(splits, words[some])
            cells = rows[own] * found.shape[1] + places[own] - some.start
            flat = found.reshape(-1, found.shape[2])
            terms[own] = _products(flat, cells, probes.vectors, probes.others[own])
        for split in splits[splits != WHOLE].tolist():
            own = probes.splits == split
            uses[own] = self._matrix(split).frequencies[probes.words[own]]
        values, unknown = terms @ probes.coefficients, np.full(places.shape, -1)
        return Estimates(values, np.full(len(values), np.nan), uses, unknown, unknown)

    def _matrix(self, split: int) -> SplitMatrix:
        return SplitMatrix(self.counts, split, WeightSettings(measure="count"))


def held_at_once(directions_each: int, model: UseModel) -> int:
    """How many words, or splits, are held together if each has so many directions."""
    return max(_VALUES_AT_ONCE // (directions_each * model.transform.shape[1]), 1)


def word_batches(words: int, splits: int, model: UseModel) -> Iterator[slice]:
    """Of so many words, those whose directions in so many splits are held at once."""
    return batches(words, held_at_once(splits, model))


def _products(first: Dense, ones: Numbers, second: Dense, others: Numbers) -> Dense:
    """Of the rows `ones` of `first` with the rows `others` of `second`."""
    products = np.empty(len(ones))
    for some in batches(len(ones), _PRODUCTS_AT_ONCE):
        products[some] = np.vecdot(first[ones[some]], second[others[some]])
    return products
