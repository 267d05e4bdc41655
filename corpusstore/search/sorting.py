"""The stage that stores a position index. Each task sorts one shard, and writes its chunks."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel, prefetch
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.search.index import POSITION_BITS, first_words, index_key
from corpusstore.settings import Resources
from corpusstore.storage import hierarchy, names
from corpusstore.storage.arrays import Computed
from corpusstore.storage.drafts import Draft
from corpusstore.storage.kinds import IndexResult
from corpusstore.storage.writing import ChunkWrite, WrittenChunk
from corpusstore.text.corpus import StoredCorpus

SHARD_TOKENS = 1 << POSITION_BITS
# So many words are each a group by themselves. The largest other group then fills half a chunk.
COMMON_WORDS = 1 << 12
# A search reads at least one chunk in each shard, so chunks are small. Each lies within a shard.
VALUES_IN_CHUNK = 1 << 18
_POSTING_BYTES = 4
# A block is held as its file and as tokens, and the last one may linger while the next is read.
_BYTES_PER_TOKEN_OF_BLOCK = 12
# A word's count and its next place, and those of the shard's groups.
_BYTES_PER_WORD = 9
# The place of the token so far ahead is fetched into the cache early.
_LOOKAHEAD = 24
Numbers = NDArray[np.uint32]


@dataclass(frozen=True)
class SortedShard:
    """Where its groups start, and the chunks of postings that it has written."""

    group_starts: ScratchArray
    chunks: list[WrittenChunk]


def store_index(corpus: StoredCorpus, resources: Resources) -> IndexResult:
    """Make the index of a running text, in the store of that text."""
    location, key = corpus.result.location, index_key(corpus)
    hierarchy.prepare(location)
    with (
        Draft(location, "index", names.name_of(corpus.result), {}, key) as draft,
        Run(resources, draft, stage="index") as run,
    ):
        shards: dict[int, SortedShard] = run.checkpoint.load(SortedShard) or {}

        def note(start: int, shard: SortedShard) -> None:
            shards[start] = shard
            run.advance()
            run.checkpoint.offer(shards)

        left = [start for start in range(0, corpus.size, SHARD_TOKENS) if start not in shards]
        run.plan("Indexing", _task_bytes(corpus))
        run.begin("Indexing", len(left))
        run.map(partial(_sort_shard, corpus, draft, run.scratch), left, note, name="sort")
        in_order = [shards[start] for start in sorted(shards)]
        tables = [shard.group_starts for shard in in_order]
        unwritten = IndexResult(
            location=location,
            key=key,
            origin=corpus.result.key,
            inputs=[corpus.result.key],
            settings={},
            posting=_postings(corpus, np.empty(0, np.uint32), 0),
            group_start=_chunked((len(tables[0]), len(tables)), partial(_side_by_side, tables)),
            tokens=corpus.size,
            shard_tokens=SHARD_TOKENS,
            common_words=COMMON_WORDS,
        )
        written = {chunk["path"]: chunk for shard in in_order for chunk in shard.chunks}
        return draft.commit(draft.write(unwritten, run, written))


def _task_bytes(corpus: StoredCorpus) -> int:
    return (
        _POSTING_BYTES * min(corpus.size, SHARD_TOKENS)
        + _BYTES_PER_TOKEN_OF_BLOCK * max(block.stop - block.start for block in corpus.blocks)
        + _BYTES_PER_WORD * corpus.vocabulary_size
    )


def _sort_shard(corpus: StoredCorpus, draft: Draft, scratch: Scratch, start: int) -> SortedShard:
    """A counting sort. Reading the tokens twice takes little time, and halves the memory."""
    stop = min(start + SHARD_TOKENS, corpus.size)
    # Positions without a word come last, as if they held one more word.
    counts = np.zeros(corpus.vocabulary_size + 1, np.uint32)
    for *_, tokens in corpus.tokens(start, stop):
        _count(tokens, counts)
    places = np.cumsum(counts, dtype=np.uint32)
    places -= counts
    group_starts = scratch.put(places[first_words(corpus.vocabulary_size, COMMON_WORDS)])
    postings = np.empty(stop - start, np.uint32)
    for low, _, tokens in corpus.tokens(start, stop):
        _place(tokens, low - start, places, postings)
    array = _postings(corpus, postings, start)
    writes = (ChunkWrite(draft, "posting", array, each) for each in array.grid.holding(start, stop))
    return SortedShard(group_starts, [write.run() for write in writes])


@kernel
def _count(tokens: Numbers, counts: Numbers) -> None:
    last = np.uint32(len(counts) - 1)
    for token in tokens:
        counts[min(token, last)] += 1


@kernel
def _place(tokens: Numbers, offset: int, places: Numbers, postings: Numbers) -> None:
    """Put each token's posting at its word's next place. The first token is at `offset`."""
    last, end = np.uint32(len(places) - 1), len(tokens) - 1
    for i in range(len(tokens)):
        prefetch(postings, np.intp(places[min(tokens[min(i + _LOOKAHEAD, end)], last)]))
        word = min(tokens[i], last)
        # The shift leaves the last byte of the word's number.
        postings[places[word]] = np.uint32(word << POSITION_BITS | (offset + i))
        places[word] += 1


def _postings(corpus: StoredCorpus, held: Numbers, first: int) -> Computed:
    """The whole variable, of which only the entries `held`, from `first` on, can be read."""
    return _chunked([corpus.size], partial(_entries, held, first))


def _entries(held: Numbers, first: int, start: int, stop: int) -> Numbers:
    return held[start - first : stop - first]


def _side_by_side(tables: list[ScratchArray], start: int, stop: int) -> Numbers:
    return np.stack([table.read(start, stop) for table in tables], axis=1)


def _chunked(shape: Any, rows: partial[Numbers]) -> Computed:
    array = Computed(shape, np.uint32, rows)
    array.chunk_size = VALUES_IN_CHUNK
    return array
