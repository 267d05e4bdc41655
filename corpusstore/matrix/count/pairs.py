"""Counting the pairs in one chunk of running text, with no hashing and no sorting of pairs.

Positions are grouped by word; each word's row is then summed in one accumulator that fits the
cache. All functions take a *stream*: token ids with `BOUNDARY` around every segment.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from corpusstore.compute.kernels import kernel, prefetch
from corpusstore.matrix.count.splits import Positions
from corpusstore.matrix.count.window import Ids, Values, Window
from corpusstore.matrix.rows import SparseRows
from corpusstore.text.corpus import NO_WORD

BOUNDARY = NO_WORD - 1
PIECE_CELLS = 1 << 20
_LOOKAHEAD = 64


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


def group_positions(stream: Ids, spans: Positions, targets: int) -> tuple[Positions, Ids]:
    """A counting sort: target t stands at `positions[starts[t] : starts[t + 1]]` within `spans`."""
    starts = np.zeros(targets + 2, np.int64)
    # NumPy asks for huge pages, which the scattered writes need; Numba does not.
    positions = np.empty(int(np.diff(spans).sum()) + _LOOKAHEAD, np.uint32)
    _group_positions(stream, spans, starts, positions)
    return np.append(0, starts[:targets]), positions


@kernel
def _group_positions(stream: Ids, spans: Positions, starts: Positions, positions: Ids) -> None:
    other = np.uint32(len(starts) - 2)
    for start, stop in spans:
        for token in stream[start:stop]:
            starts[np.uint64(min(token, other)) + np.uint64(1)] += 1
    for target in range(1, len(starts)):
        starts[target] += starts[target - 1]
    for start, stop in spans:
        for at in range(np.uint64(start), np.uint64(stop)):
            word = min(stream[at], other)
            positions[np.uint64(starts[word])] = at
            starts[word] += 1


def sum_rows(
    stream: Ids, starts: Positions, positions: Ids, window: Window
) -> Iterator[SparseRows]:
    """Pieces of the chunk's matrix, each of which overwrites the one before."""
    weights = window.weights
    if weights.dtype.kind == "i" and 2 * int(weights.sum()) * int(starts[-1]) < 1 << 32:
        weights = weights.astype(np.uint32)
    row = np.zeros(window.width, weights.dtype)
    indptr = np.zeros(window.targets + 1, np.int64)
    columns = np.empty(PIECE_CELLS + window.width + 1, np.uint32)
    values = np.empty(len(columns), weights.dtype)
    spans = np.column_stack([starts[window.rows], starts[window.rows + 1]])
    first = 0
    while first < window.targets:
        shape = window.contexts, window.stride, *window.reach
        done = _sum_rows(
            stream,
            spans[first:],
            positions,
            *shape,
            weights,
            row,
            indptr,
            columns,
            values,
        )
        yield SparseRows(first, indptr, columns, values).between(first, first + done)
        first += done


@kernel
def _sum_rows(
    stream: Ids,
    spans: Positions,
    positions: Ids,
    contexts: int,
    stride: int,
    left: int,
    right: int,
    weights: Values,
    row: Values,
    indptr: Positions,
    columns: Ids,
    values: Values,
) -> int:
    """Sum rows until the output is full, and return how many. Columns come out unsorted."""
    # Unsigned indices spare Numba its check for negative ones.
    one, step, rarer = np.uint64(1), np.uint64(stride), np.uint32(contexts)
    filled = np.uint64(0)
    for target in range(len(spans)):
        if filled + len(row) >= len(columns):
            return target
        # Noting each column as it is first touched costs more than a sweep of a well-filled row.
        sweep = (spans[target, 1] - spans[target, 0]) * (left + right) > len(row)
        for i in range(np.uint64(spans[target, 0]), np.uint64(spans[target, 1])):
            prefetch(stream, positions[i + np.uint64(_LOOKAHEAD)] - left)
            prefetch(stream, positions[i + np.uint64(_LOOKAHEAD)] + right)
            at = np.uint64(positions[i])
            for is_right in range(2):
                for distance in range(one, np.uint64(right if is_right else left) + one):
                    context = stream[at + distance if is_right else at - distance]
                    if context >= BOUNDARY:
                        if context == BOUNDARY:
                            break
                        continue
                    column = min(context, rarer) * step + (step - one) * np.uint64(is_right)
                    if not sweep:
                        columns[filled] = column
                        filled += np.uint64(row[column] == 0)
                    row[column] += weights[distance]
        if sweep:
            for column in range(np.uint64(len(row))):
                columns[filled] = column
                filled += np.uint64(row[column] != 0)
        for cell in range(np.uint64(indptr[target]), filled):
            values[cell] = row[columns[cell]]
            row[columns[cell]] = 0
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
    for start, end in spans:
        while start < end:
            stop = start
            while stop < end and stream[np.uint64(stop)] < BOUNDARY:
                stop += 1
            if stop > start:
                low, high = start, stop
                while low > start - left and stream[low - 1] != BOUNDARY:
                    low -= 1
                while high < stop + right and stream[high] != BOUNDARY:
                    high += 1
                for at in range(low, high):
                    word = stream[np.uint64(at)]
                    if word == NO_WORD:
                        continue
                    as_left, as_right = reached[np.uint64(left)], reached[np.uint64(right)]
                    if not start + max(left, right) <= at < stop - max(left, right):
                        as_left = _received(reached, left, start - at, stop - 1 - at)
                        as_right = _received(reached, right, at - stop + 1, at - start)
                    if stride == 1:
                        margins[word] += as_left + as_right
                    else:
                        margins[2 * word] += as_left
                        margins[2 * word + 1] += as_right
            start = stop + 1


@kernel
def _received(reached: Values, reach: int, nearest: int, furthest: int) -> Any:
    """The summed weights of distances `nearest` to `furthest`, as far as the window goes."""
    return reached[max(min(furthest, reach), 0)] - reached[max(min(nearest - 1, reach), 0)]
