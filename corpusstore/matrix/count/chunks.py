"""Counting one chunk of a source: from consecutive blocks to a partial count for each split."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.run import Run
from corpusstore.matrix.count import pairs
from corpusstore.matrix.count.metadata import LEFT_OUT
from corpusstore.matrix.count.ngrams import NgramSource, Pairs
from corpusstore.matrix.count.partials import CELLS_AT_ONCE, Partial, Piece
from corpusstore.matrix.count.running_text import TextSource
from corpusstore.matrix.count.splits import Positions
from corpusstore.matrix.count.window import Ids, Values, Window
from corpusstore.matrix.rows import SparseRows
from corpusstore.matrix.vector_sums import VectorSum
from corpusstore.storage.indexing import by_value
from corpusstore.text.corpus import Block


def count_chunk(
    source: TextSource | NgramSource, window: Window, run: Run, chunk: Sequence[Block]
) -> dict[int, Partial]:
    """What the target tokens of consecutive blocks add to each split."""
    if isinstance(source, TextSource):
        return _count_text(source, window, run, chunk)
    return _count_ngrams(source, window, run, chunk)


def pair_weight(source: TextSource | NgramSource, window: Window, block: Block) -> float:
    """What a block's targets add to the untruncated matrices."""
    if isinstance(source, NgramSource):
        found = source.pairs(window, *source.read(block))
        return sum(float(weights.sum()) for *_, weights in found)
    stream, spans, splits, _ = _load_stream(source, window, block.start, block.stop)
    return float(pairs.context_margins(stream, spans[splits != LEFT_OUT], window).sum())


def _count_text(
    source: TextSource, window: Window, run: Run, chunk: Sequence[Block]
) -> dict[int, Partial]:
    stream, spans, splits, sizes = _load_stream(source, window, chunk[0].start, chunk[-1].stop)
    present = np.unique(splits[splits != LEFT_OUT]).tolist()
    ranges = {split: np.flatnonzero(splits == split) for split in present}
    partials, positions = {}, {}
    # The margins are put away first, so that the positions can reuse their memory.
    for split, own in ranges.items():
        margins = VectorSum.put(pairs.context_margins(stream, spans[own], window), run.scratch)
        partials[split] = Partial(int(sizes[own].sum()), context_margins=margins)
    for split, own in ranges.items():
        frequencies, positions[split] = pairs.group_positions(stream, spans[own], window)
        partials[split].frequencies = VectorSum.put(frequencies, run.scratch)
        run.advance(0)
    columns = pairs.into_columns(stream, window)
    for split, counts in partials.items():
        frequencies = counts.frequencies.total(window.words, np.int64)
        for rows in pairs.sum_rows(columns, frequencies, positions.pop(split), window):
            counts.pieces += Piece.put(rows, window.width, run.scratch)
        run.advance(counts.tokens)
    return partials


def _load_stream(
    source: TextSource, window: Window, start: int, stop: int
) -> tuple[Ids, Positions, Positions, Positions]:
    """The stream around positions `start` to `stop`, and for each range of one split in it: its
    span in the stream, its split, and its size in tokens."""
    ranges = source.splitter.assign_splits(start, stop)
    filled, edges = 1, np.zeros(len(ranges.edges), np.int64)
    stream = np.empty(1, np.uint32)
    if len(counted := np.flatnonzero(ranges.sizes)):
        ends = ranges.edges[counted[0]], ranges.edges[counted[-1] + 1]
        low, high = source.reach(*ends, window.settings.window)
        segments = source.corpus.segments(low, high)[1:]
        stream = np.empty(high - low + len(segments) + 2, np.uint32)
        stream[0] = pairs.BOUNDARY
        for first, last, words, positions in source.read(low, high):
            starts = segments[slice(*np.searchsorted(segments, [first, last]))]
            own = (first <= ranges.edges) & (ranges.edges <= last)
            breaks, marks = (
                each - first if positions is None else np.searchsorted(positions, each)
                for each in (starts, ranges.edges[own])
            )
            edges[own] = filled + marks + np.searchsorted(starts, ranges.edges[own], "right")
            filled = pairs.fill_stream(words, breaks, stream, filled)
    spans = np.column_stack([edges[:-1], edges[1:]])
    return stream[: filled + 1], spans, ranges.splits, ranges.sizes


def _count_ngrams(
    source: NgramSource, window: Window, run: Run, chunk: Sequence[Block]
) -> dict[int, Partial]:
    partials: dict[int, Partial] = defaultdict(Partial)
    waiting: list[Pairs] = []

    def flush() -> None:
        for split, own in _by_split(*map(np.concatenate, zip(*waiting, strict=True))):
            partials[split].absorb(_sum_pairs(window, run, *own))
        waiting.clear()

    for block in chunk:
        rows = source.read(block)
        for found in source.pairs(window, *rows):
            waiting.append(found)
            if sum(len(each[0]) for each in waiting) > CELLS_AT_ONCE // 4:
                flush()
        for split, (own, times) in _by_split(*source.frequency_terms(*rows)):
            words = source.translation(own)
            known = words < window.words
            frequencies = VectorSum.of(words[known], times[known], run.scratch)
            partials[split].absorb(Partial(int(times.sum()), frequencies))
        run.advance(source.size * (block.stop - block.start) / source.blocks[-1].stop)
    if waiting:
        flush()
    return dict(partials)


def _by_split(splits: Positions, *arrays: NDArray[Any]) -> Iterator[tuple[int, list[NDArray[Any]]]]:
    for split, own in by_value(splits.astype(np.int16)):  # NumPy sorts narrow integers by counting.
        yield split, [array[own] for array in arrays]


def _sum_pairs(
    window: Window, run: Run, targets: Ids, columns: Positions, weights: Values
) -> Partial:
    from scipy.sparse import coo_array

    margins = VectorSum.of(columns, weights, run.scratch)
    rows = window.row_numbers.take(targets, mode="clip")
    if not len(kept := np.flatnonzero(rows >= 0)):
        return Partial(context_margins=margins)
    rows, start = rows[kept], int(rows[kept].min())
    cells = weights[kept], (rows - start, np.minimum(columns[kept], window.columns))
    matrix = coo_array(cells, (int(rows.max()) + 1 - start, window.width)).tocsr()
    summed = SparseRows(start, matrix.indptr.astype(np.int64), matrix.indices, matrix.data)
    return Partial(context_margins=margins, pieces=Piece.put(summed, window.width, run.scratch))
