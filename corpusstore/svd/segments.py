"""The order of a tile's cells, in which a product seldom waits for memory or mispredicts a branch.

A segment is some cells of one column. A sparse column is one segment, and a dense one has a segment
for each strip of rows, whose part of a panel fits the first-level cache. Segments come strip by
strip, and within a strip by length, so that the processor learns where each will end.
"""

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.svd.lanes import Dense

Numbers = NDArray[np.uint32]

STRIP_ROWS = 1 << 8
# A column is cut into strips if those have so many cells on average.
LEAST_CELLS = 16


def in_segments(
    indptr: NDArray[np.int64], columns: Numbers, values: Dense, width: int
) -> tuple[Numbers, Numbers, NDArray[np.uint16], Dense]:
    """From rows in CSR form: each segment's column, where each starts and the last ends, and for
    each cell the place of its row among these rows, and its value."""
    strips = -(-(len(indptr) - 1) // STRIP_ROWS)
    in_column = np.zeros(width, np.uint32)
    _count(indptr, columns, np.arange(width, dtype=np.uint32), np.zeros(width, bool), in_column)
    is_cut = in_column >= LEAST_CELLS * strips
    pieces = np.where(is_cut, strips, in_column > 0)
    firsts = (np.cumsum(pieces) - pieces).astype(np.uint32)
    owners = np.repeat(np.arange(width, dtype=np.uint32), pieces)
    lengths = np.zeros(len(owners), np.uint32)
    _count(indptr, columns, firsts, is_cut, lengths)

    strip = np.where(is_cut[owners], np.arange(len(owners)) - firsts[owners], strips)
    # NumPy sorts 16-bit keys in linear time.
    order = np.lexsort((lengths.astype(np.uint16), strip.astype(np.uint16)))
    order = order[lengths[order] > 0]
    edges = np.append(0, np.cumsum(lengths[order])).astype(np.uint32)
    places = np.zeros_like(lengths)
    places[order] = edges[:-1]
    members, placed = np.empty(edges[-1], np.uint16), np.empty(edges[-1], values.dtype)
    _place(indptr, columns, values, firsts, is_cut, places, members, placed)
    return owners[order], edges, members, placed


@kernel
def _count(
    indptr: NDArray[np.int64],
    columns: Numbers,
    firsts: Numbers,
    is_cut: NDArray[np.bool_],
    lengths: Numbers,
) -> None:
    """Count the cells of each segment. Those of column c are numbered from `firsts[c]` on."""
    for row in range(len(indptr) - 1):
        strip = np.uint32(row // STRIP_ROWS)
        for cell in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            column = columns[cell]
            lengths[np.uint32(firsts[column] + strip * is_cut[column])] += 1


@kernel
def _place(
    indptr: NDArray[np.int64],
    columns: Numbers,
    values: Dense,
    firsts: Numbers,
    is_cut: NDArray[np.bool_],
    places: Numbers,
    members: NDArray[np.uint16],
    placed: Dense,
) -> None:
    """Move each cell to the next of its segment's `places`."""
    for row in range(len(indptr) - 1):
        strip = np.uint32(row // STRIP_ROWS)
        for cell in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            column = columns[cell]
            segment = np.uint32(firsts[column] + strip * is_cut[column])
            place = places[segment]
            members[place], placed[place], places[segment] = row, values[cell], place + 1
