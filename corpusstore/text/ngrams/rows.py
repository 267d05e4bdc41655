"""From n-grams of a publisher's tokens to n-grams of words.

A token may hold no word, as punctuation does, or several. Still, each run of words in the text
starts in the first token of exactly one n-gram and ends in its last, so where no order is
missing, those runs give back the text's own n-grams. Otherwise each order stands alone: a row is
an n-gram's words from its first token on, with NO_WORD for any that it lacks.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.text.corpus import NO_WORD
from corpusstore.text.encoder import Batch
from corpusstore.text.lexicon import Bytes, StringIds
from corpusstore.text.ngrams.batches import MARKERS, NgramBatch, Packed
from corpusstore.text.ngrams.files import YEARS, Ngrams

Sums = NDArray[np.int64]


@dataclass(frozen=True)
class Stretch:
    """`size` rows of one order: the packed tokens of n-grams, how many rows each has, and the
    year and count of each row."""

    order: int
    size: int
    packed: Packed


@dataclass(frozen=True)
class NgramRows:
    """The rows and totals of one batch. `words` are the words of its strings, end to end.

    `sums` has, for each order and place such as "3.0", the count of each of `words` there. `years`
    is each order's total count in each year.
    """

    stretches: list[Stretch]
    words: ScratchArray
    sums: dict[str, Packed]
    years: Packed
    total: float


def word_rows(
    batch: NgramBatch, ranks: ScratchArray, orders: list[int], scratch: Scratch
) -> NgramRows:
    """`orders` are those of the whole corpus, and `ranks` number the batch's words within it."""
    starts, words = _words_of_strings(batch.strings)
    words = ranks.read()[words]
    is_complete = {1, *orders} == set(range(1, orders[-1] + 1))
    sums: dict[int, Sums] = {}
    by_year: dict[int, Sums] = defaultdict(lambda: np.zeros(YEARS, np.int64))
    stretches, total = [], 0.0
    for chunk in batch.chunks:
        ngrams = Ngrams(*chunk.ngrams.read())
        total += ngrams.counts.sum(dtype=float)
        for order in chunk.orders:
            if order not in sums:
                sums[order] = np.zeros((len(starts) - 1, order), np.int64)
            _add_places(*ngrams, sums[order])
        expanded, bounds = _expand_to_words(ngrams.strings, ngrams.orders, starts, words)
        for order in orders:
            arrays = _build_rows(expanded, bounds, *ngrams[1:], order, is_complete, by_year[order])
            if size := len(arrays[-1]):
                stretches.append(Stretch(order, size, Packed.of(arrays, scratch)))
    places = {
        f"{order}.{place}": Packed.of([np.repeat(column, np.diff(starts))], scratch)
        for order, table in sums.items()
        for place, column in enumerate(table.T)
    }
    for chunk in batch.chunks:
        chunk.ngrams.content.free()
    years = Packed.of([by_year[order] for order in orders], scratch)
    return NgramRows(stretches, scratch.put(words), places, years, float(total))


def _words_of_strings(strings: Batch) -> tuple[Sums, StringIds]:
    """String s stands for `words[starts[s] : starts[s + 1]]`."""
    offsets = np.cumsum([0] + [chunk.size for chunk in strings.chunks])
    ends = [each.segments.read() + at for each, at in zip(strings.chunks, offsets, strict=False)]
    words = np.concatenate([chunk.tokens() for chunk in strings.chunks])
    return np.concatenate([offsets[:1], *ends]), words


@kernel
def _add_places(
    strings: StringIds,
    orders: Bytes,
    entries: StringIds,
    _: NDArray[np.uint16],
    counts: Sums,
    sums: Sums,
) -> None:
    """Add the counts of one order's n-grams to `sums`, by string and place."""
    at = entry = 0
    for i in range(len(orders)):
        if orders[i] == sums.shape[1]:
            count = counts[entry : entry + entries[i]].sum()
            for place in range(orders[i]):
                sums[strings[at + place], place] += count
        at += orders[i]
        entry += entries[i]


@kernel
def _expand_to_words(
    strings: StringIds, orders: Bytes, starts: Sums, words: StringIds
) -> tuple[StringIds, Sums]:
    """The n-grams' words end to end, and for each n-gram where among them its first token starts
    and stops, and where its last does. An n-gram ends at a marker, a token without words."""
    size = 0
    for string in strings:
        size += starts[string + 1] - starts[string]
    expanded, bounds = np.empty(size, np.uint32), np.empty((len(orders), 4), np.int64)
    at = filled = 0
    for i in range(len(orders)):
        for place in range(orders[i]):
            string, before = strings[at + place], filled
            for word in range(starts[string], starts[string + 1]):
                expanded[filled] = words[word]
                filled += 1
            if place == 0:
                bounds[i, 0], bounds[i, 1] = before, filled
            bounds[i, 2], bounds[i, 3] = before, filled
            if string < MARKERS:
                break
        at += orders[i]
    return expanded, bounds


@kernel
def _build_rows(
    expanded: StringIds,
    bounds: Sums,
    orders: Bytes,
    entries: StringIds,
    years: NDArray[np.uint16],
    counts: Sums,
    order: int,
    is_complete: bool,
    by_year: Sums,
) -> tuple[StringIds, StringIds, NDArray[np.uint16], Sums]:
    """The arrays of a `Stretch`, whose counts are also added to `by_year`."""
    tokens, repeats = np.empty(len(expanded) * order, np.uint32), np.empty(len(expanded), np.uint32)
    firsts = np.empty(len(expanded), np.uint32)
    found = entry = 0
    for i in range(len(orders)):
        for start in range(bounds[i, 0], bounds[i, 1]):
            ends_in_last = bounds[i, 2] < start + order <= bounds[i, 3]
            if ends_in_last if is_complete else orders[i] == order:
                for at in range(start, start + order):
                    tokens[found * order + at - start] = (
                        expanded[at] if at < bounds[i, 3] else NO_WORD
                    )
                repeats[found], firsts[found] = entries[i], entry
                found += 1
        entry += entries[i]
    size = repeats[:found].sum()
    row_years, row_counts = np.empty(size, np.uint16), np.empty(size, np.int64)
    row = 0
    for i in range(found):
        for at in range(firsts[i], firsts[i] + repeats[i]):
            row_years[row], row_counts[row] = years[at], counts[at]
            by_year[years[at]] += counts[at]
            row += 1
    return tokens[: found * order], repeats[:found], row_years, row_counts
