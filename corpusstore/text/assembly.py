"""Cuts encoded chunks into a corpus's stored blocks, whose bounds depend only on the text."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any, Protocol

import numpy as np

from corpusstore.compute.kernels import kernel
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.storage.blocks import Arrays, Block
from corpusstore.storage.drafts import Draft
from corpusstore.text.encoder import Batch, Chunk
from corpusstore.text.joins import Join
from corpusstore.text.lexicon import StringIds
from corpusstore.text.vocabulary import Vocabulary

TOKENS_IN_BLOCK = 1 << 21
ROWS_IN_BLOCK = 1 << 16
COMMONEST = 10
_METADATA_IN_BLOCK = 1 << 24
# What a task holds for each token or word of the block that it writes.
_BYTES_PER_TOKEN, _BYTES_PER_WORD = 24, 200


class Cut(Protocol):
    """All that a task needs to store the block of tokens or n-grams from `start` to `stop`."""

    @property
    def start(self) -> int: ...
    @property
    def stop(self) -> int: ...
    def arrays(self) -> Arrays: ...
    def inputs(self) -> list[ScratchArray]: ...


@dataclass(frozen=True)
class Outline:
    """A corpus that lacks only its `series` of blocks, each of which takes `task` bytes to make."""

    series: str
    cuts: list[Cut]
    task: int
    layout: dict[str, list[Block]]
    facts: dict[str, Any]


@dataclass(frozen=True)
class TokenCut:
    """`chunks` are those that reach into it, each with its batch's ranks and its first position."""

    start: int
    stop: int
    chunks: list[tuple[Chunk, ScratchArray, int]]

    def inputs(self) -> list[ScratchArray]:
        return [array for chunk, ranks, _ in self.chunks for array in (*chunk.arrays, ranks)]

    def arrays(self) -> Arrays:
        start, stop = self.start, self.stop
        tokens = np.empty(stop - start, np.uint32)
        segments = []
        loaded = None
        for chunk, ranks, offset in self.chunks:
            if ranks is not loaded:
                loaded, rank_of = ranks, ranks.read()
            low, high = max(start, offset), min(stop, offset + chunk.size)
            if low < high:
                numbers = chunk.tokens()[low - offset : high - offset]
                _look_up(rank_of, numbers, tokens[low - start : high - start])
            segments.append(chunk.segments.read().astype(np.int64) + offset)
        starts = np.concatenate(segments)
        starts = starts[(start <= starts) & (starts < stop)]
        # Blank lines start the same segment again.
        return {"token": tokens, "segment": starts[np.diff(starts, prepend=-1) > 0]}


def outline_text(
    batches: Sequence[Batch], vocabulary: Vocabulary, join: Join, draft: Draft, run: Run
) -> Outline:
    """Store the vocabulary and the documents, and cut the chunks, end to end, into blocks."""
    numbered = zip(batches, vocabulary.ranks, strict=True)
    chunks = [(chunk, ranks) for batch, ranks in numbered for chunk in batch.chunks]
    offsets = [0, *accumulate(chunk.size for chunk, _ in chunks)]
    size = offsets[-1]
    cuts: list[Cut] = []
    for start in range(0, size, TOKENS_IN_BLOCK):
        stop = min(start + TOKENS_IN_BLOCK, size)
        # A chunk that ends at `start` may still mark a segment as starting there.
        own = range(bisect_left(offsets, start, 1) - 1, bisect_left(offsets, stop))
        cuts.append(TokenCut(start, stop, [(*chunks[i], offsets[i]) for i in own]))
    # A task may hold the ranks of two batches at once.
    ranks_bytes = 2 * max(each.nbytes for each in vocabulary.ranks)
    task = _BYTES_PER_TOKEN * min(size, TOKENS_IN_BLOCK) + ranks_bytes
    run.plan("Storing the vocabulary", _BYTES_PER_WORD * ROWS_IN_BLOCK, vocabulary.nbytes)
    layout = {
        "vocabulary": write_vocabulary(vocabulary, draft, run),
        "documents": list(_document_blocks(batches, join.fields, draft)),
    }
    facts = {
        "documents": layout["documents"][-1]["stop"],
        "segments": 0,
        "tokens": size,
        "words": len(vocabulary),
        "commonest": vocabulary.words(0, min(COMMONEST, len(vocabulary))),
        "overlong_tokens": size - int(vocabulary.frequencies.sum()) - vocabulary.rejected,
        **({"rejected_tokens": vocabulary.rejected} if vocabulary.rejected else {}),
        "hard_wrapped_documents": 0,
        **join.facts,
    }
    return Outline("tokens", cuts, task, layout, facts)


def _document_blocks(
    batches: Sequence[Batch], joined: Mapping[str, Mapping[str, str]], draft: Draft
) -> Iterator[Block]:
    """`joined` holds more metadata, by `path`."""

    def with_joined(line: str) -> str:
        """A document's own fields outrank the table's."""
        own = json.loads(line)
        return json.dumps(own | dict(joined.get(own.get("path"), {})) | own)

    done = 0
    starts: list[int] = []
    lines: list[str] = []
    for more_starts, more_lines in chain(documents_in(batches), [([], [])]):
        starts += more_starts
        lines += map(with_joined, more_lines) if joined else more_lines
        sizes = np.cumsum(np.fromiter(map(len, lines), np.int64, len(lines)))
        while lines:
            count = min(int(np.searchsorted(sizes, _METADATA_IN_BLOCK)) + 1, ROWS_IN_BLOCK)
            if more_starts and count > len(lines):
                break
            count = min(count, len(lines))
            arrays: Arrays = {
                "start": np.array(starts[:count], np.int64),
                "metadata": lines[:count],
            }
            yield draft.write("documents", done, done + count, arrays)
            del starts[:count], lines[:count]
            done, sizes = done + count, sizes[count:] - sizes[count - 1]


def write_vocabulary(vocabulary: Vocabulary, draft: Draft, run: Run) -> list[Block]:
    def write(start: int) -> Block:
        stop = min(start + ROWS_IN_BLOCK, len(vocabulary))
        words, frequencies = vocabulary.words(start, stop), vocabulary.frequencies[start:stop]
        return draft.write("vocabulary", start, stop, {"word": words, "frequency": frequencies})

    return run.map(write, range(0, len(vocabulary), ROWS_IN_BLOCK), name="write")


def documents_in(batches: Sequence[Batch]) -> Iterator[tuple[list[int], list[str]]]:
    """The first positions and the JSON metadata of documents, some megabytes at a time."""
    offset, size = 0, 0
    starts: list[int] = []
    lines: list[str] = []
    for chunk in (chunk for batch in batches for chunk in batch.chunks):
        starts += (chunk.documents.read() + np.int64(offset)).tolist()
        lines += chunk.metadata.read().tobytes().decode().split("\n")[:-1]
        offset, size = offset + chunk.size, size + len(chunk.metadata)
        if size >= _METADATA_IN_BLOCK // 4:
            yield starts, lines
            starts, lines, size = [], [], 0
    if starts:
        yield starts, lines


@kernel
def _look_up(table: StringIds, numbers: StringIds, found: StringIds) -> None:
    """`np.take` would first widen the numbers."""
    for i in range(len(numbers)):
        found[i] = table[numbers[i]]
