"""Merges the words of all batches into one vocabulary, ranked by frequency.

Web text has tens of millions of words, whose hash table would not fit in memory. So they are sorted
into buckets, each a range of the alphabet, and each bucket is merged and sorted on its own.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.budget import MB
from corpusstore.compute.kernels import kernel
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.text.corpus import NO_WORD
from corpusstore.text.encoder import Batch
from corpusstore.text.junk import LONGEST_WORD
from corpusstore.text.lexicon import Bytes, Lexicon, find_strings, padded
from corpusstore.text.tokenisers import REJECTED

LARGEST_BUCKET = 100 * MB
# Several buckets for each worker let all end together, and reuse the memory of those before them.
_BUCKETS_FOR_WORKER, _SMALLEST_BUCKET = 6, 10 * MB
# Words that agree in this many bytes share a bucket.
_PREFIX = 32
_SAMPLES_IN_BUCKET = 64
# Bytes for each word and letter of a bucket while it is merged.
_PER_WORD_MERGED, _PER_LETTER_MERGED = 128, 9
# Bytes for each word of the vocabulary while it is ranked and afterwards, and for each of a batch.
_PER_WORD_RANKED, _PER_WORD_KEPT, _PER_WORD_RENUMBERED = 40, 32, 24

Offsets = NDArray[np.int64]


@dataclass(frozen=True)
class Vocabulary:
    """Words by falling frequency, ties by code point, and each batch's ranks of its own words.

    `rejected` counts the tokens that the tokeniser left in place as no word.
    """

    arena: Bytes
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    frequencies: NDArray[np.int64]
    ranks: list[ScratchArray]
    rejected: int

    def __len__(self) -> int:
        return len(self.frequencies)

    @property
    def nbytes(self) -> int:
        return self.arena.nbytes + 24 * len(self)

    def lines(self, start: int, stop: int) -> Bytes:
        """A range of the words, each with the newline that follows it in the arena."""
        return _gathered(self.arena, self.starts[start:stop], self.stops[start:stop])


@dataclass(frozen=True)
class _Bucketed:
    """A batch's words in the `order` of their buckets, which start at these `rows` and `bytes`."""

    words: ScratchArray
    frequencies: ScratchArray
    order: ScratchArray
    rows: list[int]
    bytes: list[int]


@dataclass(frozen=True)
class _Bucket:
    """Distinct words by code point. `numbers` has each batch's words among them, end to end."""

    words: ScratchArray
    lengths: ScratchArray
    frequencies: ScratchArray
    numbers: ScratchArray
    rows: list[int]
    rejected: int


def merge_vocabularies(batches: Sequence[Batch], run: Run, by_frequency: bool = True) -> Vocabulary:
    """Without `by_frequency`, the order is by code point alone."""
    bucketed, buckets = _in_buckets(batches, run)
    sizes = [len(bucket.lengths) for bucket in buckets]
    size, letters = sum(sizes), sum(len(bucket.words) for bucket in buckets)
    largest = max((len(batch.order) for batch in bucketed), default=0)
    arrays = max(_PER_WORD_RANKED * size, _PER_WORD_KEPT * size + letters)
    fixed = arrays + max(len(bucket.words) for bucket in buckets)
    run.plan(f"A vocabulary of {size:,} words", MB + _PER_WORD_RENUMBERED * largest, fixed)

    frequencies = _joined([bucket.frequencies for bucket in buckets])
    order = np.argsort(-frequencies, kind="stable") if by_frequency else np.arange(size)
    frequencies = frequencies[order]
    ranks = np.full(size + 1, NO_WORD, np.uint32)
    ranks[order] = np.arange(size, dtype=np.uint32)
    firsts, numberings = np.cumsum([0, *sizes]), []
    for i, batch in enumerate(bucketed):
        numbers = [
            np.minimum(bucket.numbers.read(*bucket.rows[i : i + 2]) + first, size)
            for bucket, first in zip(buckets, firsts, strict=False)
        ]
        numbering = np.empty(len(batch.order), np.uint32)
        numbering[batch.order.read()] = ranks[np.concatenate(numbers)]
        numberings.append(run.scratch.put(numbering))
        batch.order.free()
    del ranks
    lengths = _joined([bucket.lengths for bucket in buckets])
    stops, lengths = np.cumsum(lengths, dtype=np.int64)[order], lengths[order]
    del order
    for bucket in buckets:
        bucket.numbers.free()
    arena = _joined([bucket.words for bucket in buckets])
    rejected = sum(bucket.rejected for bucket in buckets)
    return Vocabulary(arena, stops - lengths, stops, frequencies, numberings, rejected)


def _in_buckets(batches: Sequence[Batch], run: Run) -> tuple[list[_Bucketed], list[_Bucket]]:
    needs = [_merging_bytes(len(each.frequencies), len(each.words)) for each in batches]
    run.plan("Merging vocabularies", MB + max(needs, default=0))
    share = min(run.budget.usable // (2 * run.budget.workers), LARGEST_BUCKET)
    evenly = sum(needs) // (_BUCKETS_FOR_WORKER * run.budget.workers)
    bounds = _bounds(batches, sum(needs) // min(max(evenly, _SMALLEST_BUCKET), share) + 1)
    bucketed = run.map(partial(_sort_into_buckets, bounds, run.scratch), batches, name="bucket")
    for batch in batches:
        batch.words.free()
        batch.frequencies.free()

    edges = np.zeros((2, len(bounds) + 2), np.int64)
    for each in bucketed:
        edges += [each.rows, each.bytes]
    run.plan("Merging vocabularies", MB + max(map(_merging_bytes, *np.diff(edges).tolist())))
    buckets = run.map(partial(_merge, bucketed, run.scratch), range(len(bounds) + 1), name="merge")
    for each in bucketed:
        each.words.free()
        each.frequencies.free()
    return bucketed, buckets


def _merging_bytes(words: int, letters: int) -> int:
    return _PER_WORD_MERGED * words + _PER_LETTER_MERGED * letters


def _lines(words: ScratchArray) -> tuple[Bytes, Offsets]:
    """The words with room to read past the last, and where each starts and the last one ends."""
    text = np.append(words.read(), np.zeros(_PREFIX, np.uint8))
    return text, np.append(0, np.flatnonzero(text == ord("\n")) + 1)


def _prefixes(text: Bytes, starts: Offsets) -> NDArray[np.bytes_]:
    """The first bytes of each word. A short one runs on into its newline and the next words."""
    rows = np.lib.stride_tricks.sliding_window_view(text, _PREFIX)[starts]
    return rows.view(f"S{_PREFIX}").ravel()


def _bounds(batches: Sequence[Batch], count: int) -> list[bytes]:
    """Where buckets begin, after the first, so that about `count` of them are equally full."""
    if count == 1:
        return []
    step = sum(len(batch.frequencies) for batch in batches) // (count * _SAMPLES_IN_BUCKET) + 1
    samples = []
    for batch in batches:
        text, offsets = _lines(batch.words)
        samples.append(_prefixes(text, offsets[:-1:step]))
    sample = np.sort(np.concatenate(samples))
    chosen = sample[len(sample) * np.arange(1, count) // count].tolist()
    # If all bytes of a bound are above a newline, nothing after a word changes how they compare.
    return sorted({re.split(rb"[\0-\n]", each)[0] for each in chosen})


def _sort_into_buckets(bounds: list[bytes], scratch: Scratch, batch: Batch) -> _Bucketed:
    text, offsets = _lines(batch.words)
    starts, stops = offsets[:-1], offsets[1:]
    buckets = np.searchsorted(np.array(bounds, f"S{_PREFIX}"), _prefixes(text, starts))
    # NumPy sorts narrow integers by counting.
    buckets = buckets.astype(np.min_scalar_type(len(bounds)))
    order = np.argsort(buckets, kind="stable").astype(np.uint32)
    rows = np.searchsorted(buckets[order], np.arange(len(bounds) + 2))
    return _Bucketed(
        scratch.put(_gathered(text, starts[order], stops[order])),
        scratch.put(batch.frequencies.read()[order]),
        scratch.put(order),
        rows.tolist(),
        np.append(0, np.cumsum(np.diff(offsets)[order]))[rows].tolist(),
    )


def _merge(bucketed: Sequence[_Bucketed], scratch: Scratch, bucket: int) -> _Bucket:
    here, lexicon = slice(bucket, bucket + 2), Lexicon()
    text = padded(b"".join([each.words.read(*each.bytes[here]).data for each in bucketed]))
    numbers = lexicon.number(text, find_strings(text, b"\n"))
    arena, offsets = lexicon.arena, lexicon.offsets
    del lexicon, text
    rows = np.cumsum(
        [0, *(each.rows[bucket + 1] - each.rows[bucket] for each in bucketed)]
    ).tolist()
    frequencies = np.zeros(len(offsets) - 1, np.int64)
    for i, each in enumerate(bucketed):
        frequencies[numbers[rows[i] : rows[i + 1]]] += each.frequencies.read(*each.rows[here])

    lengths, is_rejected = np.diff(offsets), arena[offsets[:-1]] == ord(REJECTED)
    # A word has no frequency if filters dropped all its segments.
    is_word = (lengths <= LONGEST_WORD + 1) & (frequencies > 0) & ~is_rejected
    order = _by_code_point(arena, offsets, np.flatnonzero(is_word))
    places = np.full(len(frequencies), NO_WORD, np.uint32)
    places[order] = np.arange(len(order), dtype=np.uint32)
    return _Bucket(
        scratch.put(_gathered(arena, offsets[order], offsets[1:][order])),
        scratch.put(lengths[order].astype(np.int16)),
        scratch.put(frequencies[order]),
        scratch.put(places[numbers]),
        rows,
        int(frequencies[is_rejected].sum()),
    )


def _joined(parts: Sequence[ScratchArray]) -> NDArray[Any]:
    """The parts end to end, freeing each. `np.concatenate` would hold all of them twice."""
    whole, at = np.empty(sum(map(len, parts)), parts[0].dtype), 0
    for part in parts:
        whole[at : at + len(part)] = part.read()
        at += len(part)
        part.free()
    return whole


@kernel
def _gathered(text: Bytes, starts: Offsets, stops: Offsets) -> Bytes:
    """These stretches of `text`, end to end."""
    found, filled = np.empty((stops - starts).sum(), np.uint8), 0
    for i in range(len(starts)):
        for at in range(starts[i], stops[i]):
            found[filled] = text[at]
            filled += 1
    return found


def _by_code_point(
    arena: Bytes, offsets: NDArray[np.int64], order: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Sort the words `order`. UTF-8 sorts as code points do, so compare eight bytes at a time,
    each time only among the words that are still tied."""
    eights = np.ndarray(len(arena) - 7, ">u8", arena.data, strides=(1,))
    masks = np.array([(1 << 64) - (1 << 64 - 8 * length) for length in range(9)], np.uint64)
    tied, groups, depth = np.arange(len(order)), np.zeros(len(order), np.uint32), 0
    while len(tied):
        words = order[tied]
        starts = offsets[words] + depth
        keys = masks[np.clip(offsets[1:][words] - 1 - starts, 0, 8)]
        keys &= eights[starts]
        del starts
        by_key = np.lexsort((keys, groups)) if depth else np.argsort(keys)
        order[tied], keys = words[by_key], keys[by_key]
        del words, by_key
        same = (keys[1:] == keys[:-1]) & (groups[1:] == groups[:-1])
        still = np.append(same, False) | np.append(False, same)
        groups = np.cumsum(np.append(True, ~same), dtype=np.uint32)[still]
        tied, depth = tied[still], depth + 8
    return order
