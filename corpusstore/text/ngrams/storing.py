"""Ranks the words of encoded n-grams, and puts their rows end to end, one order after another."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.budget import MB
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.errors import InputError
from corpusstore.storage.arrays import Array, InMemory, Joined
from corpusstore.storage.kinds import CorpusResult
from corpusstore.storage.writing import WRITE_TASK_BYTES
from corpusstore.text.corpus import NO_WORD
from corpusstore.text.documents import ReadReport
from corpusstore.text.formats.ngram_names import repeated_unigrams
from corpusstore.text.lexicon import StringIds
from corpusstore.text.ngrams.batches import NgramBatch
from corpusstore.text.ngrams.rows import NgramRows, Stretch, Sums, word_rows
from corpusstore.text.outline import DocumentTable, Outline, WordTable
from corpusstore.text.vocabulary import Vocabulary, merge_vocabularies

ROWS_IN_BLOCK = 1 << 19
# Pairs add up to a multiple of this, which must still fit in 63 bits.
_LARGEST_TOTAL = 1e17
_CHUNK_BYTES, _BYTES_PER_WORD, _BYTES_PER_SUM = 40 * MB, 24, 8
_COPIES_OF_WORDS = 3
# The places of a stretch's packed arrays.
_TOKENS, _REPEATS, _YEARS, _COUNTS = range(4)


@dataclass(frozen=True)
class NgramBody:
    """`ranks` and `documents` turn the words and years of `stretches` into the corpus's numbers."""

    stretches: list[Stretch]
    ranks: ScratchArray
    documents: ScratchArray
    tokens: int
    unknown_tokens: int

    @property
    def block_starts(self) -> Array:
        sizes = (size for _, size in self._blocks())
        return InMemory(np.array([0, *accumulate(sizes)], np.int64))

    @property
    def task_bytes(self) -> int:
        return self.ranks.nbytes + _CHUNK_BYTES + WRITE_TASK_BYTES

    def added_to(self, corpus: CorpusResult) -> CorpusResult:
        tokens, years, counts = (
            Joined([_Column(stretch, column) for stretch in self.stretches])
            for column in (_TOKENS, _YEARS, _COUNTS)
        )
        orders = [order for order, _ in self._blocks()]
        return replace(
            corpus,
            ngram_token=_Renumbered(tokens, self.ranks),
            ngram_count=counts,
            ngram_document=_Renumbered(years, self.documents),
            block_order=InMemory(np.array(orders, np.int64)),
            ngrams=len(counts),
            orders=sorted(set(orders)),
            unknown_tokens=self.unknown_tokens,
        )

    def _blocks(self) -> list[tuple[int, int]]:
        """The order and size of each: full blocks of each order in turn, and one for its rest."""
        rows: Counter[int] = Counter()
        for stretch in self.stretches:
            rows[stretch.order] += stretch.size
        return [
            (order, min(size - start, ROWS_IN_BLOCK))
            for order, size in rows.items()
            for start in range(0, size, ROWS_IN_BLOCK)
        ]


class _Column(Array):
    """The tokens, the years or the counts of a stretch's rows."""

    def __init__(self, stretch: Stretch, column: int) -> None:
        width = stretch.order if column == _TOKENS else 1
        super().__init__([stretch.size * width], stretch.packed.types[column])
        self._stretch, self._column = stretch, column

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        packed = self._stretch.packed
        values = packed.array(self._column)
        if len(values) < len(self):  # An n-gram's tokens are packed once for all its years.
            values = values.reshape(-1, self._stretch.order).repeat(packed.array(_REPEATS), axis=0)
        return values.reshape(-1)[start:stop]

    def inputs(self, start: int, stop: int) -> list[ScratchArray]:
        return [self._stretch.packed.content]


class _Renumbered(Array):
    """The entries of `table` at `numbers`. Its last entry serves all larger numbers too."""

    def __init__(self, numbers: Array, table: ScratchArray) -> None:
        super().__init__(numbers.shape, table.dtype)
        self._numbers, self._table = numbers, table

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        return self._table.read().take(self._numbers.flat(start, stop), mode="clip")

    def inputs(self, start: int, stop: int) -> list[ScratchArray]:
        return self._numbers.inputs(start, stop)


def outline_ngrams(batches: Sequence[NgramBatch], findings: ReadReport, run: Run) -> Outline:
    """What is left out is added to `findings`."""
    repeated = repeated_unigrams({chunk.label for batch in batches for chunk in batch.chunks})
    findings.skipped["files that repeat the unigrams"] += len(repeated)
    batches = [
        replace(batch, chunks=[chunk for chunk in batch.chunks if chunk.label not in repeated])
        for batch in batches
    ]
    orders = sorted({n for batch in batches for chunk in batch.chunks for n in chunk.orders})
    merged, ranks = run.alone(partial(_merged, batches, run), "vocabulary")
    parts = _word_rows(batches, ranks, orders, run) if len(merged[-1]) else []
    if not any(part.stretches for part in parts):
        raise InputError(
            "The input holds no untagged n-gram that starts and ends with a word; check the files."
        )
    if sum(part.total for part in parts) > _LARGEST_TOTAL:
        raise InputError(f"The counts add up to over {_LARGEST_TOTAL:.0e}; check the files.")
    return run.alone(partial(_outline, merged, parts, findings, run), "vocabulary")


def _merged(
    batches: Sequence[NgramBatch], run: Run
) -> tuple[list[ScratchArray], list[ScratchArray]]:
    """The arena, starts and stops of all words by code point, and each batch's numbers for them."""
    merged = merge_vocabularies([batch.strings for batch in batches], run, by_frequency=False)
    put = run.scratch.put
    return [put(merged.arena), put(merged.starts), put(merged.stops)], merged.ranks


def _word_rows(
    batches: Sequence[NgramBatch], ranks: list[ScratchArray], orders: list[int], run: Run
) -> list[NgramRows]:
    strings = max(sum(len(chunk.segments) for chunk in each.strings.chunks) for each in batches)
    words = max(sum(chunk.size for chunk in each.strings.chunks) for each in batches)
    sums = _BYTES_PER_SUM * (sum(orders) + 3) * strings
    run.plan("Finding the n-grams' words", _CHUNK_BYTES + sums + _BYTES_PER_WORD * words)
    run.begin("Finding words", len(batches))

    def convert(item: tuple[NgramBatch, ScratchArray]) -> NgramRows:
        rows = word_rows(*item, orders, run.scratch)
        run.advance()
        return rows

    return run.map(convert, zip(batches, ranks, strict=True), name="renumber")


def _outline(
    merged: list[ScratchArray], parts: Sequence[NgramRows], findings: ReadReport, run: Run
) -> Outline:
    words, size = len(merged[-1]), sum(each.nbytes for each in merged)
    fixed = _COPIES_OF_WORDS * size + _BYTES_PER_WORD * words
    run.plan(f"A vocabulary of {words:,} words", _CHUNK_BYTES, fixed)
    frequencies = _frequencies(parts, words)
    vocabulary, ranks = _ranked(merged, frequencies[:-1])
    by_year = sum(np.array(part.years.read()) for part in parts)
    documents = np.cumsum(np.any(by_year, axis=0), dtype=np.uint32) - 1
    stretches = [stretch for part in parts for stretch in part.stretches]
    body = NgramBody(
        sorted(stretches, key=lambda each: each.order),
        run.scratch.put(ranks),
        run.scratch.put(documents),
        tokens=int(frequencies.sum()),
        unknown_tokens=int(frequencies[-1]),
    )
    years = _years(np.asarray(by_year), run.scratch)
    return Outline(body, WordTable.of(vocabulary, run.scratch), years, findings)


def _frequencies(parts: Sequence[NgramRows], size: int) -> Sums:
    """Each word's largest sum at any one place of any one order, and last that of NO_WORD.

    Where the unigrams are whole, that is the unigram count. Otherwise it is the best lower bound.
    """
    frequencies = np.zeros(size + 1, np.int64)
    for place in {place for part in parts for place in part.sums}:
        sums = np.zeros(size + 1, np.int64)
        for part in parts:
            if place in part.sums:
                np.add.at(sums, np.minimum(part.words.read(), size), *part.sums[place].read())
        np.maximum(frequencies, sums, out=frequencies)
    return frequencies


def _ranked(merged: list[ScratchArray], frequencies: Sums) -> tuple[Vocabulary, StringIds]:
    """The words by falling frequency, and the new rank of each, followed by NO_WORD."""
    order = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies)]
    ranks = np.full(len(frequencies) + 1, NO_WORD, np.uint32)
    ranks[order] = np.arange(len(order), dtype=np.uint32)
    arena, starts, stops = (each.read() for each in merged)
    return Vocabulary(arena, starts[order], stops[order], frequencies[order], [], 0), ranks


def _years(by_year: Sums, scratch: Scratch) -> DocumentTable:
    """A document for each year, as long as that year's largest total in any order."""
    sizes = by_year.max(axis=0)
    years = np.flatnonzero(sizes)
    metadata = [json.dumps({"year": str(year)} if year else {}) for year in years]
    starts = np.cumsum(sizes[years]) - sizes[years]
    return DocumentTable.of([(starts.tolist(), metadata)], {}, scratch)
