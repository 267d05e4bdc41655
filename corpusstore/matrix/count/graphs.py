"""The graphs of a count, and the records that are kept as their tasks end.

The last chunks are counted in one graph, count → merge → write. A larger corpus has waves of count
tasks before that, because how much they add decides when partial counts must be consolidated.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from corpusstore.compute.graph import Graph
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import Readers, ScratchArray
from corpusstore.errors import StoreError
from corpusstore.matrix import writing
from corpusstore.matrix.count.chunks import count_chunk
from corpusstore.matrix.count.merging import Merged, Merger, Share, Written, cut_into_shares
from corpusstore.matrix.count.partials import Partial, Piece, VectorSum
from corpusstore.matrix.count.plan import Chunk
from corpusstore.matrix.count.sources import CountSource, Scope
from corpusstore.storage.drafts import Draft

# Partial counts are consolidated when they hold this many entries, and `_GROWTH` times as many as
# the last consolidation left. So scratch space follows the matrix, and the time stays linear.
MERGE_FLOOR = 1 << 28
_GROWTH = 4
# They may exceed that by this factor if the end is near, since the last merge then does the work.
_NEAR_END = 1.5
# With more pieces than this, reading a sliver of each for small row blocks is the slower way.
_MANY_PIECES = 3000
_BYTES_PER_ENTRY = 4
# A round is one chunk for each worker. The first wave and the last graph have at most a few.
_FEW_ROUNDS, _MOST_ROUNDS = 2, 8
# The most row blocks that one task merges, so that a checkpoint never waits long for it.
_BLOCKS_IN_TASK = 32
_TASKS_FOR_WORKER = 16


@dataclass
class CountState:
    """What a checkpoint holds: the blocks that are counted of each source, their sums for each
    split, the size of those sums when they were last consolidated, and the row blocks written."""

    reached: list[int]
    partials: list[Partial]
    consolidated: int = 0
    written: list[Written] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(each.size for each in self.partials)


SAVED_TYPES = CountState, Written, Partial, Piece, VectorSum


class CountGraphs:
    """Counts the `chunks` that `state` lacks, and writes each split's matrix to `draft`."""

    def __init__(
        self, scope: Scope, chunks: Sequence[Chunk], state: CountState, draft: Draft, run: Run
    ) -> None:
        self._scope, self._state, self._draft, self._run = scope, state, draft, run
        self._window = scope.words.window
        self._merger = Merger(self._window, run)
        # The chunks that `state` lacks, and the sums of those that ended before an earlier one.
        self._left = deque(chunks)
        self._early: dict[Chunk, dict[int, Partial]] = {}
        # The arrays that each write task has yet to read, by its group of splits and its number.
        self._readers = Readers()
        self._unread: dict[tuple[int, int], tuple[ScratchArray, ...]] = {}

    def compute(self) -> list[dict[str, Any]]:
        """Run all the graphs, and return each split's layout."""
        state, blocks = self._state, self._expected_blocks()
        self._run.begin("Counting", self._scope.size - sum(each.tokens for each in state.partials))
        self._count_in_waves()
        has_many_pieces = max(len(each.pieces) for each in state.partials) > _MANY_PIECES
        if has_many_pieces and state.size < blocks * writing.BLOCK_CELLS // 3:
            self._consolidate()
        if not self._left:
            self._begin_writing()
        self._run.compute(self._last_graph(blocks))
        return self._write_margins()

    def _last_graph(self, blocks: int) -> Graph:
        """Each group of splits has one merge task. Only that task learns where the row blocks
        begin, so it shares them out among a number of write tasks that is fixed beforehand."""
        state, merger, graph = self._state, self._merger, Graph()
        count = partial(_count, self._scope.sources, merger)
        counts = [
            graph.add("count", partial(count, chunk), then=partial(self._note_chunk, chunk))
            for chunk in self._left
        ]
        splits = range(len(state.partials))
        groups = min(len(splits), self._run.workers)
        writers = -(-blocks // (groups * self._blocks_in_task(blocks)))
        done = {(each.split, block["start"]) for each in state.written for block in each.blocks}
        for group in range(groups):
            earlier = {split: state.partials[split] for split in splits[group::groups]}
            merge = partial(merger.join_and_share, earlier, done, writers)
            merged = graph.add("merge", merge, *counts, then=partial(self._note_merged, group))
            for writer in range(writers):
                write = partial(merger.write, self._draft, writer)
                graph.add("write", write, merged, then=partial(self._note_written, group, writer))
        return graph

    def _count_in_waves(self) -> None:
        """Count all but the chunks of the last graph."""
        state, run, left = self._state, self._run, self._left
        added = 0  # The entries that one round adds, once that is known.
        while left:
            coming = added * len(left) // run.workers
            if _room(state, coming) < 0:
                self._consolidate()
            # Workers wait for each other at the end of a wave, so it is as long as there is room.
            rounds = _FEW_ROUNDS
            if added:
                rounds = min(max(_room(state, coming), 0) // added + 1, _MOST_ROUNDS)
            wave = list(left)[: rounds * run.workers]
            run.scratch.require("Counting", _BYTES_PER_ENTRY * added * len(wave) // run.workers)
            if len(wave) == len(left):
                if len(wave) <= _FEW_ROUNDS * run.workers:
                    return
                wave = wave[: -run.workers]
            before, count = state.size, partial(_count, self._scope.sources, self._merger)
            run.map(count, wave, self._note_chunk, name="count")
            added = (state.size - before) * run.workers // len(wave)

    def _consolidate(self) -> None:
        """Replace the partial counts by ones that hold each cell once."""
        state, run, old = self._state, self._run, self._state.partials
        new, spans = zip(*run.map(self._merger.without_pieces, old, name="survey"), strict=True)
        size = self._blocks_in_task(sum(map(len, spans)))
        shares = [
            share
            for split, own in enumerate(spans)
            for share in cut_into_shares(split, old[split].pieces, own, size)
        ]
        summed = run.map(self._merger.sum_pieces, shares, consumes=Share.arrays, name="merge")
        for share, pieces in zip(shares, summed, strict=True):
            new[share.split].pieces += pieces
        state.partials = list(new)
        state.consolidated = state.size
        for each in old:
            each.free()
        if run.scratch.kept:  # Otherwise the last checkpoint would keep the old pieces on the disk.
            run.checkpoint.save_if_room(state)

    def _write_margins(self) -> list[dict[str, Any]]:
        """Empty the state as the layouts take its place, since thousands of splits fill memory."""
        partials, merger, draft = self._state.partials, self._merger, self._draft
        by_split: list[list[Written]] = [[] for _ in partials]
        for written in self._state.written:
            by_split[written.split].append(written)
        self._state.written = []

        def write(split: int) -> dict[str, Any]:
            return merger.write_margins(draft, partials[split], by_split[split], len(partials) > 1)

        def free(split: int, _: object) -> None:
            partials[split].free()
            for margin in (each for part in by_split[split] for each in part.margins.values()):
                margin.free()
            partials[split], by_split[split] = Partial(), []

        return self._run.map(write, range(len(partials)), free, name="margins")

    def _expected_blocks(self) -> int:
        """About how many row blocks there will be, if the splits are alike."""
        scope, window = self._scope, self._window
        frequencies = scope.words.shares[window.rows] * scope.size / len(scope.splits)
        spans = writing.block_spans(frequencies, sum(window.reach), window.width)
        return len(scope.splits) * len(spans)

    def _blocks_in_task(self, blocks: int) -> int:
        return min(max(blocks // (_TASKS_FOR_WORKER * self._run.workers), 1), _BLOCKS_IN_TASK)

    def _note_chunk(self, chunk: Chunk, by_split: dict[int, Partial]) -> None:
        """Chunks enter the state in their order, so that what it has counted has no gaps."""
        state, left = self._state, self._left
        self._early[chunk] = by_split
        while left and left[0] in self._early:
            source, first, last = left[0]
            if first == state.reached[source]:
                state.reached[source] = last
            for split, counts in self._early.pop(left.popleft()).items():
                # A new object, because a merge task may hold the old one.
                state.partials[split] = Partial.total([state.partials[split], counts])
            self._run.checkpoint.offer(state)
        if not left:
            self._begin_writing()

    def _begin_writing(self) -> None:
        scope, state = self._scope, self._state
        tokens = sum(each.tokens for each in state.partials)
        if tokens != scope.size or not all(map(_is_tiled, scope.sources, state.reached)):
            raise StoreError(
                "The counted ranges do not tile the corpus; ingest it into a new store."
            )
        done = sum(b["stop"] - b["start"] for each in state.written for b in each.blocks)
        self._run.begin("Storing counts", len(scope.splits) * self._window.targets - done)

    def _note_merged(self, group: int, merged: Merged) -> None:
        """A cluster returns copies of the pieces, and the state must list those that get freed."""
        for split, counts in merged.partials.items():
            self._state.partials[split] = counts
        for writer, shares in enumerate(merged.shares):
            arrays = (array for share in shares for array in share.arrays())
            self._unread[group, writer] = self._readers.add(arrays)

    def _note_written(self, group: int, writer: int, written: list[Written]) -> None:
        self._readers.remove(self._unread.pop((group, writer)))
        for each in written:
            counts = self._state.partials[each.split]
            counts.pieces = [piece for piece in counts.pieces if not piece.indptr.is_freed]
        self._state.written += written
        self._run.checkpoint.offer(self._state)


def _count(sources: Sequence[CountSource], merger: Merger, chunk: Chunk) -> dict[int, Partial]:
    source = sources[chunk.source]
    blocks = source.blocks[chunk.first : chunk.last]
    by_split = count_chunk(source, merger.window, merger.run, blocks)
    return {split: merger.compact(counts) for split, counts in by_split.items()}


def _room(state: CountState, coming: int) -> int:
    """How many entries may be added before a consolidation, of those that are still `coming`."""
    most = max(MERGE_FLOOR, _GROWTH * state.consolidated)
    return coming if state.size + coming <= _NEAR_END * most else most - state.size


def _is_tiled(source: CountSource, reached: int) -> bool:
    """Whether the blocks that were counted follow one another from its start to its end."""
    blocks = source.blocks[:reached]
    ends = [0] + [block["stop"] for block in blocks]
    return [block["start"] for block in blocks] + [source.blocks[-1]["stop"]] == ends
