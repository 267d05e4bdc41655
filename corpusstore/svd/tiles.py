"""The weighted matrix as the solver multiplies by it: non-empty rows and columns, in tiles.

A tile is a few thousand rows, stored by column. A product then streams through the long dense
panel and jumps about only in the tile's own rows of the other, which stay in the core's cache.
The same tiles serve M and Mᵀ.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.svd.lanes import LANES, Dense, add_product, panel


@dataclass(frozen=True)
class Tile:
    """Some rows with their norms. Each of `columns` has a range, given by `indptr`, of `values`
    and of `members`, which are the places of those values' rows in the tile."""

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
    """M / `scale`, with only its non-empty `rows` and so many non-empty `columns`."""

    def __init__(
        self, tiles: Sequence[Tile], columns: int, scale: float, dtype: DTypeLike, run: Run
    ) -> None:
        self._tiles, self.scale, self.dtype, self._run = tiles, scale, np.dtype(dtype), run
        self.rows = np.concatenate([np.empty(0, np.int64), *(tile.rows for tile in tiles)])
        self.norms = np.concatenate([np.empty(0), *(tile.norms for tile in tiles)])
        self.shape = len(self.rows), columns
        self.tile_bytes = max((sum(p.nbytes for p in tile.parts) for tile in tiles), default=0)
        self.cells = sum(len(tile.values) for tile in tiles)
        self._starts = np.cumsum([0] + [len(tile.rows) for tile in tiles])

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

        total, *others = self._run.map(multiply, self._shares(), name="multiply")
        if not transposed:
            return by_row[:, :width]
        for other in others:
            total += other
        return total[:, :width]

    def _shares(self) -> list[list[int]]:
        """The tiles of each worker. From the largest down, each goes to the one that has least."""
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
