"""Drops repeated segments, and those with too few words of a list.

This comes after encoding, so that segments are compared by their tokens, and across all parts.
"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.budget import MB
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import Scratch
from corpusstore.text.documents import ReadReport
from corpusstore.text.encoder import Batch, Chunk

Positions = NDArray[np.int64]
# Filtering holds one chunk, the words of one batch, and the positions and hashes of all segments.
_BYTES_FOR_CHUNK, _BYTES_PER_WORD, _BYTES_PER_SEGMENT = 80 * MB, 150, 56
_MIX = np.uint64(0x9E3779B97F4A7C15)


def filtered(
    batches: Sequence[Batch], distinct: bool, listed: Collection[str], least: int, run: Run
) -> tuple[list[Batch], ReadReport]:
    """Keep the segments with `least` tokens in `listed`, and if `distinct`, only the first of
    those that are alike. A document that loses all its tokens is dropped too."""
    chunks = [chunk for batch in batches for chunk in batch.chunks]
    offsets = np.cumsum([0, *(chunk.size for chunk in chunks)])
    lines = sum(len(chunk.segments) + len(chunk.documents) for chunk in chunks)
    words = max(len(batch.frequencies) for batch in batches)
    task = _BYTES_FOR_CHUNK + _BYTES_PER_WORD * words
    run.plan(f"Filtering {lines:,} segments", task, _BYTES_PER_SEGMENT * lines)
    run.begin("Filtering", 2 * offsets[-1])

    def located(name: str) -> Positions:
        pairs = zip(chunks, offsets, strict=False)
        return np.concatenate([getattr(chunk, name).read() + np.int64(at) for chunk, at in pairs])

    starts = located("segments")
    is_filled = np.diff(starts, append=offsets[-1]) > 0
    starts = starts[is_filled]
    hashes, hits = _describe(batches, starts, set(listed), run)
    keep = hits >= least
    findings = ReadReport()
    findings.skipped["segments with too few listed words"] += int((~keep).sum())
    if distinct:
        is_first = np.zeros(len(keep), bool)
        is_first[np.unique(hashes, return_index=True)[1]] = True
        findings.skipped["duplicate segments"] += int((keep & ~is_first).sum())
        keep &= is_first
    del hashes, hits

    edges = np.searchsorted(starts, np.append(located("documents"), offsets[-1]))
    has_tokens = np.diff(np.append(0, np.cumsum(keep))[edges]) > 0
    stays = np.split(has_tokens, np.cumsum([len(chunk.documents) for chunk in chunks]))
    if not len(starts):
        return list(batches), findings
    # A line without tokens loses its punctuation, which may be all that a dropped document holds.
    is_line_kept = np.zeros(len(is_filled) + 1, bool)
    is_line_kept[1:][is_filled] = keep
    places = iter(zip(_segment_numbers(batches, starts), stays, strict=False))
    kept, line = [], 0
    for batch in batches:
        frequencies, rest = np.zeros(len(batch.frequencies), np.int64), []
        for chunk, ((_, segments), documents) in zip(batch.chunks, places, strict=False):
            tokens = chunk.tokens()[keep[segments]]
            np.add.at(frequencies, tokens, 1)
            # The first of a chunk's lines is the rest of one that began before it.
            lines_kept = is_line_kept[line : line + len(chunk.segments) + 1]
            line += len(chunk.segments)
            rest.append(_without(chunk, tokens, keep[segments], lines_kept, documents, run.scratch))
            run.advance(chunk.size)
        kept.append(replace(batch, frequencies=run.scratch.put(frequencies), chunks=rest))
    return kept, findings


def _segment_numbers(
    batches: Sequence[Batch], starts: Positions
) -> Iterator[tuple[Positions, Positions]]:
    """For each chunk, its tokens' places within their segments, and those segments' numbers."""
    offset = 0
    for chunk in (chunk for batch in batches for chunk in batch.chunks):
        low, high = np.searchsorted(starts, [offset, offset + chunk.size])
        begins = np.zeros(chunk.size, np.int64)
        begins[starts[low:high] - offset] = 1
        segments = np.cumsum(begins) + (low - 1)
        yield np.arange(offset, offset + chunk.size) - starts[segments], segments
        offset += chunk.size


def _describe(
    batches: Sequence[Batch], starts: Positions, listed: set[str], run: Run
) -> tuple[NDArray[np.uint64], Positions]:
    """A 64-bit hash of each segment's tokens, and how many of them are listed."""
    hashes, hits = np.zeros(len(starts), np.uint64), np.zeros(len(starts), np.int64)
    numbers = _segment_numbers(batches, starts)
    for batch in batches:
        words = batch.words.read().tobytes().split(b"\n")[:-1]
        digests = b"".join([hashlib.blake2b(word, digest_size=8).digest() for word in words])
        is_listed = np.array([word.decode() in listed for word in words], np.int64)
        for chunk, (places, segments) in zip(batch.chunks, numbers, strict=False):
            tokens = chunk.tokens()
            mixed = np.frombuffer(digests, "<u8")[tokens] + places.view(np.uint64) * _MIX
            for shift in np.uint64(32), np.uint64(29):
                mixed = (mixed ^ (mixed >> shift)) * _MIX
            np.add.at(hashes, segments, mixed)
            np.add.at(hits, segments, is_listed[tokens])
            run.advance(chunk.size)
    return hashes, hits


def _without(
    chunk: Chunk,
    tokens: NDArray[Any],
    keep: NDArray[Any],
    lines: NDArray[Any],
    stays: NDArray[Any],
    scratch: Scratch,
) -> Chunk:
    """`chunk` with only the `tokens` that `keep` selects, the text of the `lines` selected, and
    the documents that `stays` selects. All newlines stay, since each stands for a segment."""
    marked = chunk.marked.read()
    is_newline = marked == ord("\n")
    lengths = np.diff(np.flatnonzero(is_newline), prepend=0, append=len(marked))
    marked = marked[np.repeat(lines, lengths) | is_newline]
    before = np.append(0, np.cumsum(keep)).astype(np.uint32)
    metadata = compress(chunk.metadata.read().tobytes().splitlines(keepends=True), stays)
    segments, documents = before[chunk.segments.read()], before[chunk.documents.read()[stays]]
    made = Chunk.of(tokens, marked, segments, documents, b"".join(metadata), scratch)
    for array in chunk.arrays:
        array.free()
    return made
