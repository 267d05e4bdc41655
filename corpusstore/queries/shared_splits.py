"""Similarities and neighbours in splits that share a space, with their intervals."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from corpusstore.errors import UnknownWordError
from corpusstore.matrix.labels import Labels
from corpusstore.queries.neighbours import Arithmetic, look_up_for_neighbours
from corpusstore.queries.records import Record, frequencies_at, ranked_records
from corpusstore.queries.words import note_absent, why_missing
from corpusstore.tasks.intervals import student_quantile
from corpusstore.vectors.groups import DOCUMENT, name_of_units
from corpusstore.vectors.jackknife import LEAST_UNITS, Estimates
from corpusstore.vectors.shared import PlacedFactors
from corpusstore.vectors.space import (
    Dense,
    Nearest,
    Numbers,
    batches,
    frequent_enough,
    signed_terms,
    unit,
)
from corpusstore.vectors.split_uses import WHOLE, Probes, SplitUses, held_at_once, word_batches
from corpusstore.vectors.view import PROBES, SplitVectors

# The frequencies of so many targets, over all splits, are held at once.
_FREQUENCIES_AT_ONCE = 1 << 24
_log = logging.getLogger("corpusstore")


class _Found(NamedTuple):
    """A word's neighbours in one split, and its own frequency there."""

    frequency: int
    others: Numbers
    similarities: Dense
    overall: Dense
    frequencies: Numbers


@dataclass(frozen=True, eq=False)
class SharedSplits:
    """Some splits, and the `pooled` vectors with which their `uses` are compared."""

    splits: Sequence[PlacedFactors]
    uses: SplitUses
    pooled: SplitVectors
    # What the last pass over the text gave, by split and targets.
    _held: dict[tuple[int, bytes], tuple[Dense, Dense]] = field(default_factory=dict, init=False)

    def method(self, has_intervals: bool) -> str:
        """What an answer adds to its source."""
        if self.uses.unit is None:
            return "mean uses from counts, which give no intervals"
        return "mean cosine of uses" + f", with 95% intervals by {self.uses.unit}" * has_intervals

    def compared(self, split: PlacedFactors) -> SplitVectors:
        return _ComparedByUses(replace(split), self)

    def directions_and_units(self, split: int, targets: Numbers) -> tuple[Dense, Dense]:
        """Words' directions in one split, and their pooled unit vectors.

        The `targets` rise, and the first may be unknown. One pass serves the next splits too.
        """
        if (split, asked := targets.tobytes()) not in self._held:
            self._held.clear()
            following = self._numbers[self._numbers.tolist().index(split) :]
            numbers = following[: held_at_once(len(targets), self.uses.model)]
            units = unit(self.pooled.vectors(targets))
            found = np.full((len(numbers), *units.shape), np.nan, np.float32)
            if (known := targets >= 0).any():
                found[:, known] = self.uses.directions(numbers, targets[known])
            for number, directions in zip(numbers.tolist(), found, strict=True):
                self._held[number, asked] = directions, units
        return self._held[split, asked]

    def similarities(
        self, first: Numbers, second: Numbers
    ) -> Iterator[tuple[str, dict[str, Dense]]]:
        """For each split, its label and the columns that describe these pairs."""
        pairs, count = np.column_stack([first, second]), len(self.splits) + 1
        words, places = np.unique(pairs, return_inverse=True)
        splits = np.repeat([*self._numbers, WHOLE], len(pairs))
        # The uses of each word meet the other's vector. An unknown word has none, and gives NaN.
        tiled = np.tile(pairs.clip(0), (count, 1)), np.tile(places[:, ::-1], (count, 1))
        found = self.uses.estimates(Probes(splits, *tiled, self._units(words), np.full(2, 0.5)))
        columns = self._interval(found)
        self._note_few_units(found, splits != WHOLE)
        columns["overall"] = np.tile(columns["similarity"][-len(pairs) :], count)
        for name, numbers in self._sizes(found).items():
            known = np.ma.masked_less(np.where(np.tile(pairs, (count, 1)) < 0, -1, numbers), 0)
            columns |= {f"{name}1": known[:, 0], f"{name}2": known[:, 1]}
        for split, own in zip(self.splits, batches(len(splits), len(pairs)), strict=False):
            yield split.label, {name: column[own] for name, column in columns.items()}

    def positions(self, targets: Numbers, axis: Dense) -> Iterator[tuple[str, dict[str, Dense]]]:
        """For each split, its label and the columns that place these words on a unit vector."""
        count, is_known = len(self.splits) + 1, self.pooled.present(targets)
        splits = np.repeat([*self._numbers, WHOLE], len(targets))
        words, known = np.tile(targets.clip(0), count)[:, None], np.tile(is_known, count)
        # A word without a vector meets a second row, which gives NaN.
        vectors = np.vstack([axis, np.full_like(axis, np.nan)]).astype(np.float32)
        others = np.where(known, 0, 1)[:, None]
        found = self.uses.estimates(Probes(splits, words, others, vectors, np.ones(1)))
        columns = self._interval(found, "position")
        self._note_few_units(found, splits != WHOLE)
        columns["overall"] = np.tile(columns["position"][-len(targets) :], count)
        for name, numbers in self._sizes(found).items():
            columns[name] = np.ma.masked_less(np.where(known, numbers[:, 0], -1), 0)
        for split, own in zip(self.splits, batches(len(splits), len(targets)), strict=False):
            yield split.label, {name: column[own] for name, column in columns.items()}

    def nearest_words(
        self,
        labels: Labels,
        words: Sequence[str],
        n: int,
        plus: Sequence[str] = (),
        minus: Sequence[str] = (),
        strict: bool = True,
    ) -> Iterator[Record]:
        """Unless `strict`, a word without a vector gets an empty row instead of an error."""
        targets, names = look_up_for_neighbours(labels, [self.pooled], words, n, strict)
        arithmetic = Arithmetic.of(labels, [self.pooled], plus, minus)
        terms, signs = signed_terms(targets, arithmetic.added, arithmetic.subtracted)
        answered, lacking, total = np.zeros(len(words), bool), 0, 0
        for splits, found in self._search(terms, signs, n):
            sizes = [len(each.others) for each in found]
            rows = np.repeat(np.arange(len(found)), sizes)
            others, places = np.unique(
                np.concatenate([each.others for each in found]), return_inverse=True
            )
            numbers = np.array([each.split for each in splits])[rows // len(words)]
            asked = terms[rows % len(words)], np.repeat(places[:, None], len(signs), axis=1)
            probes = Probes(numbers, *asked, self._units(others), signs / len(signs))
            estimates = self.uses.estimates(probes)
            columns = self._interval(estimates)
            columns["overall"] = np.concatenate([each.overall for each in found])
            columns["frequency"] = np.concatenate([each.frequencies for each in found])
            for name, counts in list(self._sizes(estimates).items())[1:]:
                columns[f"word_{name}"] = np.ma.masked_less(counts[:, 0], 0)
            starts = np.cumsum([0, *sizes]).tolist()
            for i, each in enumerate(found):
                split, word = divmod(i, len(words))
                own = slice(starts[i], starts[i + 1])
                answered[word] |= own.stop > own.start
                total += own.stop > own.start
                lacking += bool(np.isnan(columns["low"][own]).any())
                about = {"split": splits[split].label, "word": names[word] + arithmetic.text}
                yield from ranked_records(
                    about | {"word_frequency": each.frequency if each.frequency >= 0 else None},
                    ("neighbour", *columns),
                    labels.targets[each.others],
                    *(column[own].tolist() for column in columns.values()),
                )
        if strict and not answered.all():
            raise self._unanswered(labels, terms[answered.argmin()])
        self._note_without_interval(lacking, total)
        note_absent([words[i] for i in np.flatnonzero(~answered).tolist()], "neighbours")

    def neighbours(self, targets: Numbers, n: int) -> Iterator[list[tuple[Numbers, Dense]]]:
        """For each split, what `Space.neighbours` gives."""
        for _, found in self._search(targets[:, None], np.ones(1), n):
            for own in batches(len(found), len(targets)):
                yield [(each.others, each.similarities) for each in found[own]]

    def _search(
        self, terms: Numbers, signs: Dense, n: int
    ) -> Iterator[tuple[Sequence[PlacedFactors], list[_Found]]]:
        """Some splits at a time, with the neighbours of each row of `terms` in each of them."""
        size = max(_FREQUENCIES_AT_ONCE // len(self.pooled.frequencies), 1)
        for some in batches(len(self.splits), size):
            numbers = self._numbers[some]
            frequencies = self.uses.frequencies(numbers)
            found: list[list[_Found]] = [[] for _ in numbers]
            for own in word_batches(len(terms), (len(numbers) + 1) * len(signs), self.uses.model):
                for split, each in self._nearest(numbers, frequencies, terms[own], signs, n):
                    found[split].append(each)
            yield self.splits[some], [each for own in found for each in own]

    def _nearest(
        self, splits: Numbers, frequencies: Dense, terms: Numbers, signs: Dense, n: int
    ) -> Iterator[tuple[int, _Found]]:
        """A neighbour must be frequent enough in the split, or a period could get a later word."""
        enough = frequent_enough(self.pooled.result, frequencies) & (frequencies > 0)
        words, places = np.unique(terms.clip(0), return_inverse=True)
        directions = self.uses.directions(np.append(splits, WHOLE), words)[:, places]
        sums = np.einsum("swtd,t->swd", directions, (signs / len(signs)).astype(np.float32))
        sums[:-1][~(enough[:, terms] & (terms >= 0)).all(axis=2)] = np.nan
        probes = sums[:-1].reshape(-1, sums.shape[2])
        owners, rows = np.divmod(np.arange(len(probes)), len(terms))
        nearest = Nearest(len(probes), min(n + len(signs), frequencies.shape[1]))
        for others, block in self.pooled.blocks():
            units, allowed = unit(block), enough[:, others]
            for some in batches(len(probes), PROBES):
                products = np.where(allowed[owners[some]], probes[some] @ units.T, np.nan)
                nearest.offer(some, others, products)
        found = nearest.without(terms[rows], n)
        words = np.unique(np.concatenate([others for others, _ in found]))
        units = self._units(words)
        for split, row, (others, values) in zip(owners, rows, found, strict=True):
            overall = units[np.searchsorted(words, others)] @ sums[-1, row]
            own = int(frequencies_at(frequencies[split], terms[row, 0]))
            yield (
                split,
                _Found(own, others, values, overall.clip(-1, 1), frequencies[split, others]),
            )

    @property
    def _numbers(self) -> Numbers:
        return np.array([each.split for each in self.splits])

    def _units(self, targets: Numbers) -> Dense:
        return unit(self.pooled.vectors(targets)).astype(np.float32)

    def _interval(self, found: Estimates, name: str = "similarity") -> dict[str, Dense]:
        freedoms, places = np.unique(found.freedom.clip(1), return_inverse=True)
        margins = student_quantile(freedoms)[places] * found.errors
        ends = found.values, found.values - margins, found.values + margins
        return dict(zip((name, "low", "high"), np.clip(ends, -1, 1), strict=True))

    def _sizes(self, found: Estimates) -> dict[str, Numbers]:
        sizes = {"frequency": found.uses, "documents": found.documents}
        return sizes if self.uses.unit in (None, DOCUMENT) else sizes | {"units": found.units}

    def _note_few_units(self, found: Estimates, shown: Dense) -> None:
        answered = shown & ~np.isnan(found.values)
        self._note_without_interval(
            int(np.isnan(found.errors[answered]).sum()), int(answered.sum())
        )

    def _note_without_interval(self, lacking: int, total: int) -> None:
        if lacking and (name := self.uses.unit):
            _log.warning(
                f"{lacking:,} of {total:,} answers have no interval, as the word's uses in that "
                f"split come from fewer than {LEAST_UNITS} {name_of_units(name)}."
            )

    def _unanswered(self, labels: Labels, terms: Numbers) -> UnknownWordError:
        parts = [SplitVectors(each, self.pooled.view) for each in self.splits]
        for term in terms.tolist():
            if not any(part.frequent_enough[term] for part in parts):
                return UnknownWordError(why_missing(labels, parts, term))
        named = " and ".join(map(repr, labels.targets[terms]))
        return UnknownWordError(
            f"No chosen split has enough contexts of {named}; ask about others."
        )


class _ComparedByUses(SplitVectors):
    """One split, whose cosines are the similarities that `SharedSplits` gives with intervals."""

    def __init__(self, factors: PlacedFactors, shared: SharedSplits) -> None:
        super().__init__(factors, shared.pooled.view)
        self._split, self._shared, self._pooled = factors.split, shared, shared.pooled

    def present(self, targets: Numbers) -> Dense:
        return self._pooled.present(targets)

    def cosines(self, first: Numbers, second: Numbers) -> Dense:
        words, places = np.unique([first, second], return_inverse=True)
        directions, units = self._shared.directions_and_units(self._split, words)
        cosines = np.empty(len(first))
        for some in batches(len(first), 4096):
            own = places[:, some]
            cosines[some] = np.vecdot(directions[own], units[own[::-1]]).mean(axis=0)
        return cosines.clip(-1, 1)

    def cosine_matrix(self, targets: Numbers) -> Dense:
        words, places = np.unique(targets, return_inverse=True)
        directions, units = self._shared.directions_and_units(self._split, words)
        products = directions[places] @ units[places].T
        return np.clip((products + products.T) / 2, -1, 1)
