"""The weighted matrix as the solver multiplies by it: non-empty rows and columns, in tiles.

A tile is a few thousand rows, stored by column. A product holds a column's row of the long dense
panel in registers, and jumps about only in the tile's own rows of the other, which stay in the
core's cache. The same tiles serve M and Mᵀ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.storage.indexing import even_ranges
from corpusstore.svd.lanes import LANES, Dense, add_product, panel

# Two ways to a product count as equal if they differ by no more than so many roundings.
_ROUNDINGS = 32
# The sums of so few tasks are added up sooner than a graph could start.
_FEW_PARTS = 2


@dataclass(frozen=True)
class Tile:
    """Some rows with their norms, and their cells in the parts that `segments.py` describes."""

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
        self._tiles, self.scale, self._run = tiles, scale, run
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.rows = np.concatenate([np.empty(0, np.int64), *(tile.rows for tile in tiles)])
        self.norms = np.concatenate([np.empty(0), *(tile.norms for tile in tiles)])
        self.shape = len(self.rows), columns
        self.tile_bytes = max((sum(p.nbytes for p in tile.parts) for tile in tiles), default=0)
        self.cells = sum(len(tile.values) for tile in tiles)
        self._starts = np.cumsum([0] + [len(tile.rows) for tile in tiles])
        self._top_tiles = int(np.count_nonzero(self._starts[1:] <= columns))
        # A segment takes about as long as six cells.
        self._sizes = tuple(len(tile.values) + 6 * len(tile.columns) for tile in tiles)

    @cached_property
    def has_symmetric_top(self) -> bool:
        """Whether the first tiles form a square that multiplies random vectors as its transpose
        does. That is usual, since the commonest targets are the contexts."""
        if self.shape[1] not in self._starts:
            return False
        probe = np.random.default_rng(0).standard_normal((self.shape[1], LANES), self.dtype)
        plain = self.times(probe)
        difference = np.linalg.norm(self.times(probe, mirrored=True) - plain)
        return bool(difference <= _ROUNDINGS * np.finfo(self.dtype).eps * np.linalg.norm(plain))

    def times(self, dense: Dense, transposed: bool = False, mirrored: bool = False) -> Dense:
        """M · dense, or Mᵀ · dense.

        A transposed tile multiplies half again as fast, as its sums stay in registers. So if M
        `has_symmetric_top`, `mirrored` lets the transposes of those tiles stand in for them.
        """
        width = dense.shape[1]
        if width > LANES:
            panels = (dense[:, at : at + LANES] for at in range(0, width, LANES))
            return np.hstack([self.times(each, transposed, mirrored) for each in panels])
        if width < LANES or not dense.flags.c_contiguous:
            dense, narrow = panel(len(dense), self.dtype), dense
            dense[:, :width] = narrow
        product = panel(self.shape[transposed], self.dtype)
        # So many of the first tiles are multiplied as their transposes.
        turned = len(self._tiles) if transposed else self._top_tiles * mirrored

        def multiply(tiles: Sequence[int]) -> Dense:
            # Every transposed tile adds to all rows, so each task has its own sums of those.
            sums = panel(self.shape[1], self.dtype) if turned else product[:0]
            for i in tiles:
                own = slice(self._starts[i], self._starts[i + 1])
                panels = (sums, dense[own]) if i < turned else (dense, product[own])
                columns, indptr, members, values = (part.read() for part in self._tiles[i].parts)
                add_product(columns, indptr, members, values, *panels, i < turned)
            return sums

        def add_up(own: slice) -> None:
            for sums in parts:
                product[: len(sums)][own] += sums[own]
            product[own] *= 1 / self.scale

        parts = self._run.map(
            multiply, _shares(self._sizes, turned, self._run.workers), name="multiply"
        )
        if len(parts) <= _FEW_PARTS:
            add_up(slice(None))
        else:
            spans = even_ranges(len(product), len(parts))
            self._run.map(add_up, (slice(*span) for span in spans), name="add")
        return product[:, :width]

    def free(self) -> None:
        for tile in self._tiles:
            for part in tile.parts:
                part.free()


@lru_cache
def _shares(sizes: tuple[int, ...], turned: int, workers: int) -> list[list[int]]:
    """The tiles of each worker. From the costliest down, each goes to the one that has least."""
    shares: list[list[int]] = [[] for _ in range(min(workers, len(sizes)))]
    loads = np.zeros(len(shares))
    costs = np.where(np.arange(len(sizes)) < turned, 2, 3) * sizes
    for i in np.argsort(costs)[::-1].tolist():
        shares[loads.argmin()].append(i)
        loads[loads.argmin()] += costs[i]
    return shares
