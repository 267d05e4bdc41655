"""Ranks the words of encoded n-grams, and stores their rows in blocks that depend only on them."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from corpusstore.compute.budget import MB
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.errors import InputError
from corpusstore.storage.blocks import Arrays, Block
from corpusstore.storage.drafts import Draft
from corpusstore.text.assembly import COMMONEST, Cut, Outline, write_vocabulary
from corpusstore.text.corpus import NO_WORD
from corpusstore.text.documents import ReadReport
from corpusstore.text.formats.ngram_names import repeated_unigrams
from corpusstore.text.lexicon import StringIds
from corpusstore.text.ngrams.batches import NgramBatch
from corpusstore.text.ngrams.rows import NgramRows, Stretch, Sums, word_rows
from corpusstore.text.vocabulary import Vocabulary, merge_vocabularies

ROWS_IN_BLOCK = 1 << 19
# Pairs add up to a multiple of this, which must still fit in 63 bits.
_LARGEST_TOTAL = 1e17
_CHUNK_BYTES, _BYTES_PER_WORD, _BYTES_PER_SUM = 40 * MB, 24, 8
_COPIES_OF_SPELLINGS = 3


@dataclass(frozen=True)
class NgramCut:
    """A block takes rows `low` to `high` of each of its stretches. `ranks` and `documents` turn
    their words and years into the corpus's numbers."""

    start: int
    stop: int
    taken: list[tuple[Stretch, int, int]]
    ranks: ScratchArray
    documents: ScratchArray

    def inputs(self) -> list[ScratchArray]:
        return [stretch.packed.content for stretch, _, _ in self.taken]

    def arrays(self) -> Arrays:
        rank_of, document_of = self.ranks.read(), self.documents.read()
        columns = []
        for stretch, low, high in self.taken:
            tokens, repeats, years, counts = stretch.packed.read()
            tokens = rank_of.take(tokens, mode="clip").reshape(-1, stretch.order)
            if len(tokens) < stretch.size:
                tokens = tokens.repeat(repeats, axis=0)
            columns.append((tokens[low:high], counts[low:high], document_of[years[low:high]]))
        token, count, document = map(np.concatenate, zip(*columns, strict=True))
        return {"token": token, "count": count, "document": document}


def outline_ngrams(
    batches: Sequence[NgramBatch], findings: ReadReport, draft: Callable[[], Draft], run: Run
) -> Outline:
    """Store the vocabulary and the years, and cut the rows into blocks.

    What is left out is added to `findings`.
    """
    repeated = repeated_unigrams({chunk.label for batch in batches for chunk in batch.chunks})
    findings.skipped["files that repeat the unigrams"] += len(repeated)
    batches = [
        replace(batch, chunks=[chunk for chunk in batch.chunks if chunk.label not in repeated])
        for batch in batches
    ]
    orders = sorted({n for batch in batches for chunk in batch.chunks for n in chunk.orders})
    spellings, ranks = run.alone(partial(_merged, batches, run), "vocabulary")
    parts = _word_rows(batches, ranks, orders, run) if len(spellings[-1]) else []
    if not any(part.stretches for part in parts):
        raise InputError(
            "The input holds no untagged n-gram that starts and ends with a word; check the files."
        )
    if sum(part.total for part in parts) > _LARGEST_TOTAL:
        raise InputError(f"The counts add up to over {_LARGEST_TOTAL:.0e}; check the files.")
    return run.alone(partial(_outline, spellings, parts, draft(), run), "vocabulary")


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
    spellings: list[ScratchArray], parts: Sequence[NgramRows], draft: Draft, run: Run
) -> Outline:
    words, size = len(spellings[-1]), sum(each.nbytes for each in spellings)
    fixed = _COPIES_OF_SPELLINGS * size + _BYTES_PER_WORD * words
    run.plan(f"A vocabulary of {words:,} words", _CHUNK_BYTES, fixed)
    frequencies = _frequencies(parts, words)
    vocabulary, ranks = _ranked(spellings, frequencies[:-1])
    by_year = sum(np.array(part.years.read()) for part in parts)
    documents = np.cumsum(np.any(by_year, axis=0), dtype=np.uint32) - 1
    stretches = [stretch for part in parts for stretch in part.stretches]
    cuts = list(_cuts(stretches, run.scratch.put(ranks), run.scratch.put(documents)))
    rows, orders = cuts[-1].stop, sorted({stretch.order for stretch in stretches})
    layout = {
        "vocabulary": write_vocabulary(vocabulary, draft, run),
        "documents": [_write_years(np.asarray(by_year), draft)],
    }
    facts = {
        "documents": layout["documents"][0]["stop"],
        "ngrams": rows,
        "orders": orders,
        "tokens": int(frequencies.sum()),
        "words": len(vocabulary),
        "commonest": vocabulary.words(0, min(COMMONEST, len(vocabulary))),
        "unknown_tokens": int(frequencies[-1]),
    }
    task = 2 * ranks.nbytes + _CHUNK_BYTES + (12 * orders[-1] + 40) * min(rows, ROWS_IN_BLOCK)
    return Outline("ngrams", cuts, task, layout, facts)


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


def _ranked(spellings: list[ScratchArray], frequencies: Sums) -> tuple[Vocabulary, StringIds]:
    """The words by falling frequency, and the new rank of each, followed by NO_WORD."""
    order = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies)]
    ranks = np.full(len(frequencies) + 1, NO_WORD, np.uint32)
    ranks[order] = np.arange(len(order), dtype=np.uint32)
    arena, starts, stops = (each.read() for each in spellings)
    return Vocabulary(arena, starts[order], stops[order], frequencies[order], [], 0), ranks


def _cuts(
    stretches: Sequence[Stretch], ranks: ScratchArray, documents: ScratchArray
) -> Iterator[Cut]:
    """Full blocks of each order in turn, and one for what is left of it."""
    start = size = 0
    taken: list[tuple[Stretch, int, int]] = []
    for stretch in sorted(stretches, key=lambda each: each.order):
        low = 0
        while low < stretch.size:
            if taken and (size == ROWS_IN_BLOCK or stretch.order != taken[0][0].order):
                yield NgramCut(start, start + size, taken, ranks, documents)
                start, size, taken = start + size, 0, []
            high = min(stretch.size, low + ROWS_IN_BLOCK - size)
            taken.append((stretch, low, high))
            size, low = size + high - low, high
    yield NgramCut(start, start + size, taken, ranks, documents)


def _write_years(by_year: Sums, draft: Draft) -> Block:
    """A document for each year, as long as that year's largest total in any order."""
    sizes = by_year.max(axis=0)
    years = np.flatnonzero(sizes)
    metadata = [json.dumps({"year": str(year)} if year else {}) for year in years]
    starts = np.cumsum(sizes[years]) - sizes[years]
    return draft.write("documents", 0, len(years), {"start": starts, "metadata": metadata})
