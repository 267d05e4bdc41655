"""The weighted matrix as the solver multiplies by it: non-empty rows and columns, in tiles.

A tile is a few thousand rows, stored by column. A product then streams through the long dense
panel and jumps about only in the tile's own rows of the other, which stay in the core's cache.
The same tiles serve M and Mᵀ.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.matrix.rows import Rows
from corpusstore.svd.lanes import LANES, Dense, add_product, panel

TILE_ROWS = 1 << 12
TILE_CELLS = 1 << 22


@dataclass(frozen=True)
class RowBlock:
    """How to get some weighted rows, and the most rows and cells that they can have."""

    load: Callable[[], Rows]
    rows: int
    cells: int


@dataclass(frozen=True)
class _Tile:
    rows: NDArray[np.int64]
    norms: NDArray[np.float64]
    columns: ScratchArray
    indptr: ScratchArray
    members: ScratchArray
    values: ScratchArray

    @property
    def parts(self) -> tuple[ScratchArray, ...]:
        return self.columns, self.indptr, self.members, self.values


class TiledMatrix:
    """M / `scale`, where `scale` is a power of two that keeps squares of squares in range."""

    def __init__(self, blocks: Sequence[RowBlock], width: int, dtype: DTypeLike, run: Run) -> None:
        self.dtype, self._run = np.dtype(dtype), run
        cell_bytes = 2 * self.dtype.itemsize + 6
        cells = sum(block.cells for block in blocks)
        most = min(
            TILE_CELLS, max(run.budget.usable // (6 * run.budget.workers * cell_bytes), 1), cells
        )
        largest = max(block.cells for block in blocks)
        vectors = 48 * (width + sum(block.rows for block in blocks))
        run.plan("Weighting", cell_bytes * (most + largest) + 48 * largest + 16 * width, vectors)
        run.scratch.require("The weighted matrix", cells * (2 + self.dtype.itemsize))
        groups = run.map(partial(self._build, width), _grouped(blocks, most))
        self._tiles = [tile for group in groups for tile in group]

        self.rows = np.concatenate([np.empty(0, np.int64), *(tile.rows for tile in self._tiles)])
        self.norms = np.concatenate([np.empty(0), *(tile.norms for tile in self._tiles)])
        self.scale = 2.0 ** math.frexp(float(np.linalg.norm(self.norms)))[1]
        used = np.zeros(width, bool)
        for tile in self._tiles:
            used[tile.columns.read()] = True
        self.shape = len(self.rows), int(used.sum())
        run.map(
            partial(self._compact, np.cumsum(used, dtype=np.uint32) - np.uint32(1)), self._tiles
        )
        self.tile_bytes = max(
            (sum(p.nbytes for p in tile.parts) for tile in self._tiles), default=0
        )
        self.cells = sum(len(tile.values) for tile in self._tiles)
        self._starts = np.cumsum([0] + [len(tile.rows) for tile in self._tiles])

    def _build(self, width: int, blocks: Sequence[RowBlock]) -> list[_Tile]:
        ids, lengths, norms, columns, values = map(
            np.concatenate, zip(*map(self._load, blocks), strict=True)
        )
        ends = np.append(0, np.cumsum(lengths))
        tiles = []
        count = -(-len(ids) // TILE_ROWS)
        for i in range(count):
            first, last = len(ids) * i // count, len(ids) * (i + 1) // count
            cells = ends[last] - ends[first]
            starts = np.zeros(width + 2, np.uint32)
            members, by_column = np.empty(cells, np.uint16), np.empty(cells, self.dtype)
            _transpose(ends[first : last + 1], columns, values, starts, members, by_column)
            filled = np.flatnonzero(np.diff(starts[:-1])).astype(np.uint32)
            parts = filled, np.append(starts[filled], np.uint32(cells)), members, by_column
            tiles.append(
                _Tile(ids[first:last], norms[first:last], *map(self._run.scratch.put, parts))
            )
        return tiles

    def _load(self, block: RowBlock) -> tuple[NDArray[Any], ...]:
        rows = block.load()
        lengths = np.diff(rows.indptr)
        filled = np.flatnonzero(lengths)
        norms = np.sqrt(rows.sums(np.square(rows.values, dtype=np.float64))[filled])
        self._run.advance(0)
        cells = rows.columns.astype(np.uint32), rows.values.astype(self.dtype)
        return rows.start + filled, lengths[filled], norms, *cells

    def _compact(self, new_columns: NDArray[np.uint32], tile: _Tile) -> None:
        tile.columns.write(0, new_columns[tile.columns.read()])
        tile.values.write(0, tile.values.read() / self.scale)

    def times(self, dense: Dense, transposed: bool = False) -> Dense:
        """M · dense, or Mᵀ · dense."""
        if dense.shape[1] > LANES:
            panels = (dense[:, at : at + LANES] for at in range(0, dense.shape[1], LANES))
            return np.hstack([self.times(each, transposed) for each in panels])
        width = dense.shape[1]
        if width < LANES or not dense.flags.c_contiguous:
            dense, narrow = panel(len(dense), self.dtype), dense
            dense[:, :width] = narrow
        by_row = dense if transposed else panel(self.shape[0], self.dtype)

        def multiply(tiles: Sequence[int]) -> Dense:
            by_column = panel(self.shape[1], self.dtype) if transposed else dense
            for i in tiles:
                own = by_row[self._starts[i] : self._starts[i + 1]]
                columns, indptr, members, values = (part.read() for part in self._tiles[i].parts)
                add_product(columns, indptr, members, values, by_column, own, transposed)
            return by_column

        total, *others = self._run.map(multiply, self._shares())
        if not transposed:
            return by_row[:, :width]
        for other in others:
            total += other
        return total[:, :width]

    def _shares(self) -> list[list[int]]:
        """The tiles of each worker: largest first, each to whoever has least."""
        shares: list[list[int]] = [[] for _ in range(min(self._run.workers, len(self._tiles)))]
        loads = np.zeros(len(shares))
        costs = [len(tile.values) + 8 * len(tile.columns) for tile in self._tiles]
        for i in np.argsort(costs)[::-1].tolist():
            shares[loads.argmin()].append(i)
            loads[loads.argmin()] += costs[i]
        return shares

    def free(self) -> None:
        for tile in self._tiles:
            for part in tile.parts:
                part.free()


def _grouped(blocks: Sequence[RowBlock], most: int) -> Iterator[Sequence[RowBlock]]:
    """Consecutive blocks that fill a tile."""
    first = rows = cells = 0
    for i, block in enumerate(blocks):
        if i > first and (rows + block.rows > TILE_ROWS or cells + block.cells > most):
            yield blocks[first:i]
            first, rows, cells = i, 0, 0
        rows, cells = rows + block.rows, cells + block.cells
    yield blocks[first:]


@kernel
def _transpose(
    indptr: NDArray[np.int64],
    columns: NDArray[np.uint32],
    values: Dense,
    starts: NDArray[np.uint32],
    members: NDArray[np.uint16],
    by_column: Dense,
) -> None:
    """A counting sort of cells by column; column c ends up at `starts[c]` to `starts[c + 1]`."""
    counted, filled = starts[2:], starts[1:]
    for column in columns[indptr[0] : indptr[-1]]:
        counted[column] += 1
    for at in range(1, len(starts)):
        starts[at] += starts[at - 1]
    for row in range(len(indptr) - 1):
        for cell in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            place = filled[columns[cell]]
            members[place], by_column[place] = row, values[cell]
            filled[columns[cell]] = place + 1
