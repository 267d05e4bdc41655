"""Counting the pairs in one chunk of running text, with no hashing and no sorting of pairs.

Positions are grouped by word; each word's row is then summed in one accumulator that fits the
cache. The functions take a *stream*: token ids with `BOUNDARY` around every segment.

Fetching the window at each position waits for memory. So where the two columns of a window of 1
fit in the four bytes of a position, they are *carried* through the sort in its place.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel, prefetch
from corpusstore.matrix.count.accumulators import accumulator, sweep
from corpusstore.matrix.count.splits import Positions
from corpusstore.matrix.count.window import Ids, Values, Window
from corpusstore.matrix.rows import SparseRows
from corpusstore.text.corpus import NO_WORD

BOUNDARY = NO_WORD - 1
PIECE_CELLS = 1 << 20
_LOOKAHEAD = 32
_IDS_IN_CACHE_LINE = 16
_IDS_AT_ONCE = 1 << 17

# A stream that has columns, of two bytes or four, in place of words.
Columns = NDArray[Any]


@kernel
def fill_stream(tokens: Ids, starts: Positions, stream: Ids, filled: int) -> int:
    """Append `tokens`, with a boundary before each of `starts`. Returns the new length."""
    done = 0
    for i in range(len(starts) + 1):
        stop = starts[i] if i < len(starts) else len(tokens)
        source, target = tokens[done:stop], stream[filled:]
        for at in range(len(source)):
            target[at] = source[at]
        filled += stop - done
        done = stop
        stream[filled] = BOUNDARY
        filled += i < len(starts)
    return filled


def _is_narrow(window: Window) -> bool:
    """Whether two bytes hold every column, and below zero `BOUNDARY` and `NO_WORD`."""
    return window.width + 2 * window.stride <= 1 << 16


def _is_carried(window: Window) -> bool:
    return window.reach == (1, 1) and _is_narrow(window)


def group_positions(stream: Ids, spans: Positions, window: Window) -> tuple[Positions, Ids]:
    """A counting sort: the frequency within `spans` of each of the window's words, and their
    positions or carried columns, word after word."""
    frequencies = np.zeros(window.words + 1, np.uint32)
    # NumPy asks for huge pages, which the scattered writes need; Numba does not.
    positions = np.empty(int(np.diff(spans).sum()) + _LOOKAHEAD, np.uint32)
    columns = _is_carried(window), window.contexts, window.stride
    _group_positions(stream, spans, *columns, frequencies, positions)
    return frequencies[:-1].astype(np.int64), positions


@kernel
def _group_positions(
    stream: Ids,
    spans: Positions,
    is_carried: bool,
    contexts: int,
    stride: int,
    frequencies: Ids,
    positions: Ids,
) -> None:
    one, other = np.uint64(1), np.uint32(len(frequencies) - 1)
    for start, stop in spans:
        for at in range(np.uint64(start), np.uint64(stop)):
            frequencies[min(stream[at], other)] += 1
    places, total = np.empty_like(frequencies), 0
    for word in range(len(places)):
        places[word] = total
        total += frequencies[word]
    last = np.uint64(len(stream) - 1)
    for start, stop in spans:
        for at in range(np.uint64(start), np.uint64(stop)):
            token, entry = min(stream[at], other), np.uint32(at)
            if is_carried:
                left = min(int(np.int32(stream[at - one])), contexts) * stride
                following = int(np.int32(stream[min(at + one, last)]))
                right = min(following, contexts) * stride + stride - 1
                entry = np.uint32(left & 0xFFFF | right << 16)
            place = places[token]
            positions[place], places[token] = entry, place + 1
            # The processor foresees a few runs of writes, but not one for each word.
            prefetch(positions, place + _IDS_IN_CACHE_LINE)


def into_columns(stream: Ids, window: Window) -> Columns:
    """Overwrite each word with its first column, in two bytes if those can hold it, which saves
    much of the wait for memory. Read as signed, `BOUNDARY` and `NO_WORD` stay below zero."""
    columns = stream.view(np.uint16 if _is_narrow(window) else np.uint32)[: len(stream)]
    # Beside carried columns, only the boundary at the start is read.
    for start in range(0, 1 if _is_carried(window) else len(stream), _IDS_AT_ONCE):
        own = slice(start, start + _IDS_AT_ONCE)
        contexts = np.minimum(stream[own].view(np.int32), window.contexts)
        columns[own] = np.multiply(contexts, window.stride, out=contexts)
    return columns


def sum_rows(
    stream: Columns, frequencies: Positions, positions: Ids, window: Window
) -> Iterator[SparseRows]:
    """Pieces of the chunk's matrix, each of which overwrites the one before."""
    weights, stops = window.weights, np.cumsum(frequencies)
    if weights.dtype.kind == "i" and 2 * int(weights.sum()) * int(stops[-1]) < 1 << 32:
        weights = weights.astype(np.uint32)
    row = accumulator(window.width, weights.dtype)
    indptr = np.zeros(window.targets + 1, np.int64)
    columns = np.empty(PIECE_CELLS + len(row) + 1, stream.dtype)
    values = np.empty(len(columns), weights.dtype)
    spans = np.column_stack([(stops - frequencies)[window.rows], stops[window.rows]])
    # The stream's first entry is a boundary.
    shape = _is_carried(window), int(stream[0]), window.stride, *window.reach
    first = 0
    while first < window.targets:
        output = indptr, columns, values
        done = _sum_rows(stream, spans[first:], positions, *shape, weights, row, *output)
        yield SparseRows(first, *output).between(first, first + done)
        first += done


@kernel
def _sum_rows(
    stream: Columns,
    spans: Positions,
    positions: Ids,
    is_carried: bool,
    boundary: int,
    stride: int,
    left: int,
    right: int,
    weights: Values,
    row: Values,
    indptr: Positions,
    columns: Columns,
    values: Values,
) -> int:
    """Sum rows until the output is full, and return how many. Columns may come out unsorted."""
    # Unsigned indices spare Numba its check for negative ones.
    one, edge, carried = np.uint64(1), np.uint64(boundary), positions.view(np.uint16)

    # Numba copies these into each call, so that no loop asks whether it `is_noting`.
    def add(column: np.uint64, weight: Any, filled: np.uint64, is_noting: bool) -> np.uint64:
        before = row[column]
        row[column] = before + weight
        if is_noting:
            columns[filled] = column
            filled += np.uint64(before == 0)
        return filled

    def add_windows(start: int, stop: int, filled: np.uint64, is_noting: bool) -> np.uint64:
        if is_carried:
            for i in range(np.uint64(2 * start), np.uint64(2 * stop)):
                if carried[i] < edge:
                    filled = add(np.uint64(carried[i]), weights[one], filled, is_noting)
            return filled
        for i in range(np.uint64(start), np.uint64(stop)):
            at, ahead = np.uint64(positions[i]), positions[i + np.uint64(_LOOKAHEAD)]
            prefetch(stream, ahead - left)
            prefetch(stream, ahead + right)
            for is_right in range(2):
                for distance in range(one, np.uint64(right if is_right else left) + one):
                    column = np.uint64(stream[at + distance if is_right else at - distance])
                    if column >= edge:
                        if column == edge:
                            break
                        continue
                    column += np.uint64(stride - 1 if is_right else 0)
                    filled = add(column, weights[distance], filled, is_noting)
        return filled

    filled = np.uint64(0)
    for target in range(len(spans)):
        if filled + len(row) >= len(columns):
            return target
        start, stop = spans[target, 0], spans[target, 1]
        # Noting each column as it is first touched costs more than a sweep of a well-filled row.
        if 4 * (stop - start) * (left + right) > len(row):
            add_windows(start, stop, filled, False)
            filled = sweep(row, columns, values, filled)
        else:
            filled = add_windows(start, stop, filled, True)
            for cell in range(np.uint64(indptr[target]), filled):
                column = columns[cell]
                values[cell], row[column] = row[column], 0
        indptr[target + 1] = filled
    return len(spans)


def context_margins(stream: Ids, spans: Positions, window: Window) -> Values:
    """Column sums of the untruncated matrix, for the targets within `spans`."""
    reached = np.cumsum(window.weights)
    margins = np.zeros(window.vocabulary * window.stride, reached.dtype)
    _context_margins(stream, spans, window.stride, *window.reach, reached, margins)
    return margins


@kernel
def _context_margins(
    stream: Ids,
    spans: Positions,
    stride: int,
    left: int,
    right: int,
    reached: Values,
    margins: Values,
) -> None:
    """A word receives from an unbroken run of targets a difference of two running sums."""
    reach, whole_left, whole_right = max(left, right), reached[left], reached[right]
    for start, end in spans:
        while start < end:
            # Most words receive whole windows, which are added while the run's end is sought.
            stop = start
            while stop < end and stream[np.uint64(stop)] < BOUNDARY:
                if stop >= start + 2 * reach:
                    word = stream[np.uint64(stop - reach)]
                    _add_margins(margins, word, stride, whole_left, whole_right)
                stop += 1
            if stop > start:
                low, high = start, stop
                while low > start - left and stream[low - 1] != BOUNDARY:
                    low -= 1
                while high < stop + right and stream[high] != BOUNDARY:
                    high += 1
                added = max(stop - start - 2 * reach, 0)
                for near_end in range(low, high - added):
                    at = near_end + added * (near_end >= start + reach)
                    word = stream[np.uint64(at)]
                    if word != NO_WORD:
                        as_left = _received(reached, left, start - at, stop - 1 - at)
                        as_right = _received(reached, right, at - stop + 1, at - start)
                        _add_margins(margins, word, stride, as_left, as_right)
            start = stop + 1


@kernel
def _add_margins(margins: Values, word: int, stride: int, as_left: Any, as_right: Any) -> None:
    if stride == 1:
        margins[word] += as_left + as_right
    else:
        margins[2 * word] += as_left
        margins[2 * word + 1] += as_right


@kernel
def _received(reached: Values, reach: int, nearest: int, furthest: int) -> Any:
    """The summed weights of distances `nearest` to `furthest`, as far as the window goes."""
    return reached[max(min(furthest, reach), 0)] - reached[max(min(nearest - 1, reach), 0)]
