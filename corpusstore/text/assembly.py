"""Cuts encoded chunks into a corpus's stored blocks, whose bounds depend only on the text."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from corpusstore.compute.kernels import kernel
from corpusstore.compute.run import Run
from corpusstore.storage.blocks import Arrays, Block
from corpusstore.storage.results import Draft
from corpusstore.text.encoder import Batch
from corpusstore.text.lexicon import Numbers
from corpusstore.text.vocabulary import Vocabulary

TOKENS_IN_BLOCK = 1 << 21
ROWS_IN_BLOCK = 1 << 16


class Assembly:
    """All chunks of a corpus, end to end."""

    def __init__(
        self, batches: Sequence[Batch], vocabulary: Vocabulary, draft: Draft, run: Run
    ) -> None:
        self._vocabulary, self._draft, self._run = vocabulary, draft, run
        numbered = zip(batches, vocabulary.ranks, strict=True)
        self._chunks = [(chunk, ranks) for batch, ranks in numbered for chunk in batch.chunks]
        self._offsets = np.cumsum([0] + [chunk.size for chunk, _ in self._chunks])
        self.size = int(self._offsets[-1])

    def write(self) -> dict[str, list[Block]]:
        largest = max(ranks.nbytes for ranks in self._vocabulary.ranks)
        task = 24 * min(self.size, TOKENS_IN_BLOCK) + 2 * largest + 200 * ROWS_IN_BLOCK
        self._run.plan("Storing the corpus", task, self._vocabulary.nbytes)
        self._run.begin("Storing the corpus", self.size)
        words = range(0, len(self._vocabulary), ROWS_IN_BLOCK)
        return {
            "tokens": self._run.map(self._token_block, range(0, self.size, TOKENS_IN_BLOCK)),
            "vocabulary": self._run.map(self._vocabulary_block, words),
            "documents": list(self._document_blocks()),
        }

    def _token_block(self, start: int) -> Block:
        stop = min(start + TOKENS_IN_BLOCK, self.size)
        tokens = np.empty(stop - start, np.uint32)
        segments = []
        loaded = None
        # A chunk that ends at `start` may still mark a segment as starting there.
        first = np.searchsorted(self._offsets[1:], start)
        for i in range(first, np.searchsorted(self._offsets, stop)):
            (chunk, ranks), offset = self._chunks[i], self._offsets[i]
            if ranks is not loaded:
                loaded, rank_of = ranks, ranks.read()
            low, high = max(start, offset), min(stop, self._offsets[i + 1])
            if low < high:
                numbers = chunk.tokens()[low - offset : high - offset]
                _look_up(rank_of, numbers, tokens[low - start : high - start])
            segments.append(chunk.segments.read().astype(np.int64) + offset)
        starts = np.concatenate(segments)
        starts = starts[(start <= starts) & (starts < stop)]
        # Blank lines start the same segment again.
        starts = starts[np.diff(starts, prepend=-1) > 0]
        block = self._draft.write("tokens", start, stop, {"token": tokens, "segment": starts})
        self._run.advance(stop - start)
        return block

    def _vocabulary_block(self, start: int) -> Block:
        stop = min(start + ROWS_IN_BLOCK, len(self._vocabulary))
        words, frequencies = self._vocabulary.words(start, stop), self._vocabulary.frequencies
        arrays: Arrays = {"word": words, "frequency": frequencies[start:stop]}
        return self._draft.write("vocabulary", start, stop, arrays)

    def _document_blocks(self) -> Iterator[Block]:
        documents = (
            (int(offset) + start, metadata)
            for (chunk, _), offset in zip(self._chunks, self._offsets, strict=False)
            for start, metadata in zip(
                chunk.documents.read().tolist(),
                chunk.metadata.read().tobytes().decode().splitlines(),
                strict=True,
            )
        )
        done = 0
        while rows := list(islice(documents, ROWS_IN_BLOCK)):
            starts, metadata = zip(*rows, strict=True)
            arrays: Arrays = {"start": np.array(starts, np.int64), "metadata": metadata}
            yield self._draft.write("documents", done, done + len(rows), arrays)
            done += len(rows)


@kernel
def _look_up(table: Numbers, numbers: Numbers, found: Numbers) -> None:
    """`np.take` would first widen the numbers."""
    for i in range(len(numbers)):
        found[i] = table[numbers[i]]
