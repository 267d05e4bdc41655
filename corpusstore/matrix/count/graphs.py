"""The graphs of a count, and the records that are kept as their tasks end.

The last chunks are counted in one graph, count → divide → merge → layout → write. A larger corpus
has waves of count tasks before that, because how much they add decides when partial counts must be
consolidated.
"""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from corpusstore.compute.graph import Graph, Key
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import Readers, ScratchArray
from corpusstore.errors import StoreError
from corpusstore.matrix import merged
from corpusstore.matrix.count.chunks import count_chunk
from corpusstore.matrix.count.merging import (
    Division,
    Merger,
    Share,
    cut_into_shares,
    spans_by_frequency,
)
from corpusstore.matrix.count.partials import Partial, Piece
from corpusstore.matrix.count.plan import TextRange
from corpusstore.matrix.count.sources import CountSource, Scope
from corpusstore.matrix.merged import MergedRows, PackedCells
from corpusstore.matrix.vector_sums import VectorSum
from corpusstore.matrix.writing import ScratchSplit
from corpusstore.storage.drafts import Draft
from corpusstore.storage.indexing import even_ranges
from corpusstore.storage.kinds import CountsResult
from corpusstore.storage.writing import ChunkWrite, WrittenChunk, as_written, chunk_writes

# Partial counts are consolidated when they hold this many entries, and `_GROWTH` times as many as
# the last consolidation left. So scratch space follows the matrix, and the time stays linear.
MERGE_FLOOR = 1 << 28
_GROWTH = 4
# They may exceed that by this factor if the end is near, since the last merge then does the work.
_NEAR_END = 1.5
# With more pieces than this, reading a sliver of each for small spans of rows is the slower way.
_MANY_PIECES = 3000
_BYTES_PER_ENTRY = 4
# A round is one chunk for each worker. The first wave and the last graph have at most a few.
_FEW_ROUNDS, _MAX_ROUNDS = 2, 8
# The most spans of rows that one task merges, so that a checkpoint never waits long for it.
_MAX_SPANS_IN_TASK = 32
_TASKS_FOR_WORKER = 16

# Makes the result that is to be written.
Describe = Callable[[list[ScratchSplit]], CountsResult]


@dataclass
class CountState:
    """What a checkpoint holds: the blocks that are counted of each source, their sums for each
    split, the size of those sums when they were last consolidated, the finished rows with their
    splits, and the chunks that are stored, by path."""

    reached: list[int]
    partials: list[Partial]
    consolidated: int = 0
    merged: list[tuple[int, MergedRows]] = field(default_factory=list)
    written: dict[str, WrittenChunk] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(each.size for each in self.partials)


SAVED_TYPES = CountState, Partial, Piece, VectorSum, MergedRows, PackedCells


@dataclass(frozen=True)
class _Layout:
    """All finished rows, the result that they make, and the chunks that each write task stores."""

    merged: list[tuple[int, MergedRows]]
    result: CountsResult
    writes: list[list[ChunkWrite]]


class CountGraphs:
    """Counts the `chunks` that `state` lacks, and writes the result to `draft`."""

    def __init__(
        self, scope: Scope, chunks: Sequence[TextRange], state: CountState, draft: Draft, run: Run
    ) -> None:
        self._scope, self._state, self._draft, self._run = scope, state, draft, run
        self._window = scope.words.window
        self._merger = Merger(self._window, run)
        # The chunks that `state` lacks, and the sums of those that ended before an earlier one.
        self._left = deque(chunks)
        self._early: dict[TextRange, dict[int, Partial]] = {}
        # The arrays that each merge or write task has yet to read.
        self._readers = Readers()
        self._unread: dict[tuple[int, int] | int, tuple[ScratchArray, ...]] = {}
        self._result: CountsResult

    def compute(self, describe: Describe) -> CountsResult:
        """Run all the graphs, and return the result with stored variables."""
        state, spans = self._state, self._expected_spans()
        self._run.begin("Counting", self._scope.size - sum(each.tokens for each in state.partials))
        self._count_in_waves()
        has_many_pieces = max(len(each.pieces) for each in state.partials) > _MANY_PIECES
        if has_many_pieces and state.size < spans * merged.MAX_SPAN_CELLS // 3:
            self._consolidate()
        if not self._left:
            self._begin_merging()
        self._run.compute(self._last_graph(spans, describe))
        return as_written(self._draft, self._result, state.written)

    def _last_graph(self, spans: int, describe: Describe) -> Graph:
        """Only a divide task learns where its splits' spans begin, and only the layout task which
        chunks there are. Each shares out the work among a number of tasks that is fixed here."""
        state, merger, graph = self._state, self._merger, Graph()
        count = partial(_count, self._scope.sources, merger)
        counts = [
            graph.add("count", partial(count, chunk), then=partial(self._note_chunk, chunk))
            for chunk in self._left
        ]
        splits = range(len(state.partials))
        groups = min(len(splits), self._run.workers)
        mergers = -(-spans // (groups * self._spans_in_task(spans)))
        done = {(split, each.start) for split, rows in state.merged for each in rows.cells}
        divisions: list[Key] = []
        merges: list[Key] = []
        for group in range(groups):
            earlier = {split: state.partials[split] for split in splits[group::groups]}
            divide = partial(merger.divide, earlier, done, mergers)
            note = partial(self._note_division, group)
            divisions.append(graph.add("divide", divide, *counts, then=note))
            for i in range(mergers):
                merge, note = partial(merger.merge, i), partial(self._note_merged, group, i)
                merges.append(graph.add("merge", merge, divisions[-1], then=note))
        writers = max(len(merges), self._run.workers)
        earlier_work = list(state.merged), set(state.written)
        lay_out = partial(
            _lay_out, self._scope.splits, describe, self._draft, writers, *earlier_work
        )
        layout = graph.add("layout", lay_out, *divisions, *merges, then=self._note_layout)
        for i in range(writers):
            write = partial(_write, self._run, i)
            graph.add("write", write, layout, then=partial(self._note_written, i))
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
                rounds = min(max(_room(state, coming), 0) // added + 1, _MAX_ROUNDS)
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
        size = self._spans_in_task(sum(map(len, spans)))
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

    def _expected_spans(self) -> int:
        """About how many spans of rows there will be, if the splits are alike."""
        scope, window = self._scope, self._window
        frequencies = scope.words.shares[window.rows] * scope.size / len(scope.splits)
        return len(scope.splits) * len(spans_by_frequency(frequencies, window))

    def _spans_in_task(self, spans: int) -> int:
        return min(max(spans // (_TASKS_FOR_WORKER * self._run.workers), 1), _MAX_SPANS_IN_TASK)

    def _note_chunk(self, chunk: TextRange, by_split: dict[int, Partial]) -> None:
        """Chunks enter the state in their order, so that what it has counted has no gaps."""
        state, left = self._state, self._left
        self._early[chunk] = by_split
        while left and left[0] in self._early:
            source, first, last = left[0]
            if first == state.reached[source]:
                state.reached[source] = last
            for split, counts in self._early.pop(left.popleft()).items():
                # A new object, because a divide task may hold the old one.
                state.partials[split] = Partial.total([state.partials[split], counts])
            self._run.checkpoint.offer(state)
        if not left:
            self._begin_merging()

    def _begin_merging(self) -> None:
        scope, state = self._scope, self._state
        tokens = sum(each.tokens for each in state.partials)
        if tokens != scope.size or not all(map(_is_tiled, scope.sources, state.reached)):
            raise StoreError(
                "The counted ranges do not tile the corpus; ingest it into a new store."
            )
        done = sum(each.stop - each.start for _, rows in state.merged for each in rows.cells)
        self._run.begin("Merging counts", len(scope.splits) * self._window.targets - done)

    def _note_division(self, group: int, division: Division) -> None:
        """A cluster returns copies of the pieces, and the state must list those that get freed."""
        for split, counts in division.partials.items():
            old, self._state.partials[split] = self._state.partials[split], counts
            for vector in old.frequencies, old.context_margins:
                if len(vector.terms) > 1:  # The division has their sum instead.
                    vector.free()
        for number, shares in enumerate(division.shares):
            arrays = (array for share in shares for array in share.arrays())
            self._unread[group, number] = self._readers.add(arrays)

    def _note_merged(self, group: int, number: int, rows: list[tuple[int, MergedRows]]) -> None:
        self._readers.remove(self._unread.pop((group, number)))
        for split, _ in rows:
            counts = self._state.partials[split]
            counts.pieces = [piece for piece in counts.pieces if not piece.indptr.is_freed]
        self._state.merged += rows
        self._run.checkpoint.offer(self._state)

    def _note_layout(self, layout: _Layout) -> None:
        """Here too, the state must list the copies that get freed."""
        self._state.merged, self._result = layout.merged, layout.result
        for number, writes in enumerate(layout.writes):
            arrays = (array for write in writes for array in write.inputs())
            self._unread[number] = self._readers.add(arrays)
        self._run.begin("Storing counts", sum(map(len, layout.writes)))

    def _note_written(self, number: int, chunks: list[WrittenChunk]) -> None:
        self._readers.remove(self._unread.pop(number))
        self._state.written |= {chunk["path"]: chunk for chunk in chunks}
        if chunks:
            self._run.checkpoint.offer(self._state)


def _count(sources: Sequence[CountSource], merger: Merger, chunk: TextRange) -> dict[int, Partial]:
    source = sources[chunk.source]
    blocks = source.blocks[chunk.first : chunk.last]
    by_split = count_chunk(source, merger.window, merger.run, blocks)
    return {split: merger.compact(counts) for split, counts in by_split.items()}


def _lay_out(
    labels: Sequence[str],
    describe: Describe,
    draft: Draft,
    writers: int,
    earlier: list[tuple[int, MergedRows]],
    written: Collection[str],
    *inputs: Division | list[tuple[int, MergedRows]],
) -> _Layout:
    """Put the finished rows in order, and share out the chunks that are not `written` yet."""
    partials: dict[int, Partial] = {}
    finished = list(earlier)
    for each in inputs:
        if isinstance(each, Division):
            partials |= each.partials
        else:
            finished += each
    splits = []
    for number, label in enumerate(labels):
        own = partials[number]
        splits.append(ScratchSplit(label, [], own.context_margins, own.tokens, own.frequencies))
    # The order is fixed, since the sum of fractional weights depends on it.
    for number, rows in sorted(finished, key=lambda each: each[1].cells[0].start):
        splits[number].rows.append(rows)
    result = describe(splits)
    writes = [write for write in chunk_writes(draft, result) if write.path not in written]
    shares = even_ranges(len(writes), writers)
    return _Layout(finished, result, [writes[start:stop] for start, stop in shares])


def _write(run: Run, number: int, layout: _Layout) -> list[WrittenChunk]:
    chunks = []
    for write in layout.writes[number]:
        chunks.append(write.run())
        run.advance()
    return chunks


def _room(state: CountState, coming: int) -> int:
    """How many entries may be added before a consolidation, of those that are still `coming`."""
    most = max(MERGE_FLOOR, _GROWTH * state.consolidated)
    return coming if state.size + coming <= _NEAR_END * most else most - state.size


def _is_tiled(source: CountSource, reached: int) -> bool:
    """Whether the blocks that were counted follow one another from its start to its end."""
    blocks = source.blocks[:reached]
    ends = [0] + [block.stop for block in blocks]
    return [block.start for block in blocks] + [source.blocks[-1].stop] == ends
