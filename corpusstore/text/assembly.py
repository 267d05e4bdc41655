"""Puts the encoded chunks of running text end to end, as the variables of a corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.run import Run
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.storage.arrays import Array, InMemory, InScratch, Joined
from corpusstore.storage.indexing import ranges_holding
from corpusstore.storage.kinds import CorpusResult
from corpusstore.text.documents import ReadReport
from corpusstore.text.encoder import Batch, Chunk
from corpusstore.text.joins import Join
from corpusstore.text.lexicon import StringIds
from corpusstore.text.marking import cut_pages
from corpusstore.text.outline import TABLE_TASK_BYTES, DocumentTable, Outline, WordTable
from corpusstore.text.spellings import TOKENS_IN_PAGE
from corpusstore.text.vocabulary import Vocabulary

# A block of tokens is also one stored chunk.
TOKENS_IN_BLOCK = 1 << 21
# What a task holds for each token of the chunk that it writes.
_BYTES_PER_TOKEN = 24
# Marked text is held as it was read, joined, tidied, cut into pages, encoded and compressed.
_COPIES_OF_MARKED_TEXT = 6
# Spellings have smaller chunks than tokens, since text that is rich in emoji takes much memory.
_PAGE_CHUNKS_IN_BLOCK = 4
# Segments and documents are gathered into scratch arrays of about these sizes.
_SEGMENTS_AT_ONCE, _METADATA_AT_ONCE = 1 << 18, 1 << 21


@dataclass(frozen=True)
class TextBody:
    """`ranks` turns the word numbers of each of the `chunks` into the corpus's. `block_segments`
    counts the segments that start before each block, and then all of them."""

    chunks: list[Chunk]
    ranks: list[ScratchArray]
    segment_starts: list[ScratchArray]
    block_segments: list[int]
    overlong_tokens: int
    rejected_tokens: int
    hard_wrapped_documents: int

    @property
    def tokens(self) -> int:
        return sum(chunk.size for chunk in self.chunks)

    @property
    def block_starts(self) -> Array:
        return InMemory(_block_starts(self.tokens))

    @property
    def task_bytes(self) -> int:
        # A task may hold the ranks of two batches at once.
        ranks_bytes = 2 * max(each.nbytes for each in self.ranks)
        return max(
            _BYTES_PER_TOKEN * min(self.tokens, TOKENS_IN_BLOCK) + ranks_bytes,
            _COPIES_OF_MARKED_TEXT * _Pages(self.chunks).most_marked_bytes,
        )

    def added_to(self, corpus: CorpusResult) -> CorpusResult:
        return replace(
            corpus,
            token=_Tokens(self.chunks, self.ranks),
            spelling=_Pages(self.chunks),
            segment_start=Joined(list(map(InScratch, self.segment_starts))),
            block_segment=InMemory(np.array(self.block_segments, np.int64)),
            segments=self.block_segments[-1],
            overlong_tokens=self.overlong_tokens,
            rejected_tokens=self.rejected_tokens or None,
            hard_wrapped_documents=self.hard_wrapped_documents,
        )


def outline_text(
    batches: Sequence[Batch], vocabulary: Vocabulary, join: Join, findings: ReadReport, run: Run
) -> Outline:
    run.plan("Storing the vocabulary", TABLE_TASK_BYTES, vocabulary.nbytes)
    chunks = [chunk for batch in batches for chunk in batch.chunks]
    numbered = zip(batches, vocabulary.ranks, strict=True)
    ranks = [own for batch, own in numbered for _ in batch.chunks]
    in_words = int(vocabulary.frequencies.sum())
    body = TextBody(
        chunks,
        ranks,
        *_segment_starts(chunks, run.scratch),
        overlong_tokens=_offsets(chunks)[-1] - in_words - vocabulary.rejected,
        rejected_tokens=vocabulary.rejected,
        hard_wrapped_documents=findings.hard_wrapped_documents,
    )
    with_header = set(findings.files_with_header)
    documents = DocumentTable.of(documents_in(batches), join.fields, run.scratch, with_header)
    for chunk in chunks:
        for array in chunk.segments, chunk.documents, chunk.metadata:
            array.free()
    return Outline(body, WordTable.of(vocabulary, run.scratch), documents, findings, join.unmatched)


def documents_in(batches: Sequence[Batch]) -> Iterator[tuple[list[int], list[str]]]:
    """The first positions and the JSON metadata of documents, some megabytes at a time."""
    offset, size = 0, 0
    starts: list[int] = []
    lines: list[str] = []
    for chunk in (chunk for batch in batches for chunk in batch.chunks):
        starts += (chunk.documents.read() + np.int64(offset)).tolist()
        lines += chunk.metadata.read().tobytes().decode().split("\n")[:-1]
        offset, size = offset + chunk.size, size + len(chunk.metadata)
        if size >= _METADATA_AT_ONCE:
            yield starts, lines
            starts, lines, size = [], [], 0
    if starts:
        yield starts, lines


def _segment_starts(
    chunks: Sequence[Chunk], scratch: Scratch
) -> tuple[list[ScratchArray], list[int]]:
    """Where the segments that hold tokens start, and how many do so before each block boundary."""
    offsets = _offsets(chunks)
    boundaries = _block_starts(offsets[-1])
    before = np.zeros(len(boundaries), np.int64)
    stored, held, last = [], [], -1
    for chunk, offset in zip(chunks, offsets, strict=False):
        starts = chunk.segments.read() + np.int64(offset)
        # Blank lines start the same segment again, and those at the very end start none.
        starts = starts[(np.diff(starts, prepend=last) > 0) & (starts < offsets[-1])]
        last = starts[-1] if len(starts) else last
        before += np.searchsorted(starts, boundaries)
        held.append(starts)
        if sum(map(len, held)) >= _SEGMENTS_AT_ONCE or chunk is chunks[-1]:
            stored.append(scratch.put(np.concatenate(held)))
            held = []
    return stored, before.tolist()


def _offsets(chunks: Sequence[Chunk]) -> list[int]:
    """The first position of each chunk, and then the number of positions."""
    return [0, *accumulate(chunk.size for chunk in chunks)]


def _block_starts(size: int) -> NDArray[np.int64]:
    return np.append(np.arange(0, size, TOKENS_IN_BLOCK, dtype=np.int64), size)


class _Tokens(Array):
    """The corpus's word numbers, which are looked up as they are read."""

    def __init__(self, chunks: Sequence[Chunk], ranks: Sequence[ScratchArray]) -> None:
        self._chunks, self._ranks, self._offsets = chunks, ranks, _offsets(chunks)
        super().__init__(self._offsets[-1:], np.uint32)
        self.chunk_size = TOKENS_IN_BLOCK

    def flat(self, start: int, stop: int) -> StringIds:
        tokens, loaded = np.empty(stop - start, np.uint32), None
        for i in ranges_holding(self._offsets, start, stop):
            if self._ranks[i] is not loaded:
                loaded, rank_of = self._ranks[i], self._ranks[i].read()
            offset = self._offsets[i]
            low, high = max(start, offset), min(stop, self._offsets[i + 1])
            self._chunks[i].look_up(rank_of, low - offset, tokens[low - start : high - start])
        return tokens

    def inputs(self, start: int, stop: int) -> list[ScratchArray]:
        own = ranges_holding(self._offsets, start, stop)
        return [array for i in own for array in (*self._chunks[i].token_arrays, self._ranks[i])]


class _Pages(Array):
    """The corpus's spellings, which are cut from the chunks' marked text as they are read."""

    def __init__(self, chunks: Sequence[Chunk]) -> None:
        self._chunks, self._offsets = chunks, _offsets(chunks)
        super().__init__([-(-self._offsets[-1] // TOKENS_IN_PAGE)], object)
        self.chunk_size = max(TOKENS_IN_BLOCK // (_PAGE_CHUNKS_IN_BLOCK * TOKENS_IN_PAGE), 1)

    @property
    def most_marked_bytes(self) -> int:
        """How much marked text one stored chunk can be cut from."""
        return max(
            sum(len(self._chunks[i].marked) for i in self._sources(*span))
            for span in self.grid.spans_along(0)
        )

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        return np.array([page.decode() for page in self.utf8(start, stop)], object)

    def utf8(self, start: int, stop: int) -> list[bytes]:
        sources = self._sources(start, stop)
        marked = np.concatenate([self._chunks[i].marked.read() for i in sources])
        return cut_pages(marked, self._offsets[sources[0]], start, stop)

    def inputs(self, start: int, stop: int) -> list[ScratchArray]:
        return [self._chunks[i].marked for i in self._sources(start, stop)]

    def _sources(self, start: int, stop: int) -> range:
        """The chunks from the token before these pages to the one after, or to the text's ends."""
        own = ranges_holding(self._offsets, start * TOKENS_IN_PAGE - 1, stop * TOKENS_IN_PAGE + 1)
        return range(max(own.start, 0), min(own.stop, len(self._chunks)))
