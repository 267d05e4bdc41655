"""The graph that weights a split's counts and lays them out as tiles for the solver."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.graph import Graph, Key
from corpusstore.compute.run import Run
from corpusstore.matrix.counts import SplitMatrix
from corpusstore.matrix.positions import WithPositions
from corpusstore.matrix.rows import SparseRows
from corpusstore.svd.lanes import Dense
from corpusstore.svd.plan import plan_weighting
from corpusstore.svd.segments import in_segments
from corpusstore.svd.tiles import Tile, TiledMatrix

TILE_ROWS = 1 << 12


@dataclass(frozen=True)
class BlockReader:
    """How to get some weighted rows, in consecutive pieces, and the most rows and cells that they
    can have."""

    load: Callable[[], Iterable[SparseRows]]
    rows: int
    cells: int


def block_readers(split: SplitMatrix | WithPositions) -> list[BlockReader]:
    """One for each block of a split's counts."""
    return [
        BlockReader(partial(split.weighted_pieces, block), block.stop - block.start, block.cells)
        for block in split.blocks
    ]


@dataclass(frozen=True)
class _Scaling:
    """The number of each column among the `columns` that hold a weight, and a power of two by
    which products are divided, so that squares of their squares stay in range."""

    numbers: NDArray[np.uint32]
    columns: int
    scale: float


def add_weighting(
    graph: Graph, blocks: Sequence[BlockReader], width: int, dtype: DTypeLike, run: Run
) -> Key:
    """Plan and add the tasks weight → norm → renumber → matrix. The last gives a `TiledMatrix`.

    Tiles are changed in place, so `run` must be on one machine, as that of a split's job is.
    """
    dtype, shape = np.dtype(dtype), (sum(block.rows for block in blocks), width)
    most = plan_weighting(shape, [block.cells for block in blocks], dtype.itemsize, run)

    def matrix(scaling: _Scaling, *groups: list[Tile]) -> TiledMatrix:
        return TiledMatrix(list(chain(*groups)), scaling.columns, scaling.scale, dtype, run)

    weighted = [
        graph.add("weight", partial(_weight, group, width, dtype, run))
        for group in _grouped(blocks, most)
    ]
    scaling = graph.add("norm", partial(_find_scaling, width), *weighted)
    renumbered = [graph.add("renumber", _renumber, scaling, tiles) for tiles in weighted]
    return graph.add("matrix", matrix, scaling, *renumbered)


def _weight(blocks: Sequence[BlockReader], width: int, dtype: DTypeLike, run: Run) -> list[Tile]:
    most = sum(block.cells for block in blocks)
    columns, values = np.empty(most, np.uint32), np.empty(most, dtype)
    cells, by_row = 0, []
    for rows in chain.from_iterable(block.load() for block in blocks):
        filled = np.flatnonzero(np.diff(rows.indptr))
        norms = np.sqrt(rows.sums(np.square(rows.values, dtype=np.float64))[filled])
        by_row.append((rows.start + filled, norms, cells + rows.indptr[filled].astype(np.int64)))
        own = slice(cells, cells := cells + len(rows.values))
        columns[own], values[own] = rows.columns, rows.values
        run.advance(0)
    ids, norms, starts = map(np.concatenate, zip(*by_row, strict=True))
    indptr, tiles = np.append(starts, cells), []
    for first, last in pairwise(_tile_edges(ids, width)):
        parts: Sequence[Dense] = in_segments(indptr[first : last + 1], columns, values, width)
        tiles.append(Tile(ids[first:last], norms[first:last], *map(run.scratch.put, parts)))
    return tiles


def _tile_edges(ids: NDArray[np.int64], width: int) -> list[int]:
    """Even shares of these rows. A tile also ends with the top square, which may be symmetric."""
    count = -(-len(ids) // TILE_ROWS)
    edges = {len(ids) * i // count for i in range(count)}
    return sorted(edges | {int(np.searchsorted(ids, width)), len(ids)})


def _find_scaling(width: int, *groups: list[Tile]) -> _Scaling:
    norms = np.concatenate([np.empty(0), *(tile.norms for tile in chain(*groups))])
    used = np.zeros(width, bool)
    for tile in chain(*groups):
        used[tile.columns.read()] = True
    numbers = np.cumsum(used, dtype=np.uint32) - np.uint32(1)
    return _Scaling(numbers, int(used.sum()), 2.0 ** math.frexp(float(np.linalg.norm(norms)))[1])


def _renumber(scaling: _Scaling, tiles: list[Tile]) -> list[Tile]:
    for tile in tiles:
        tile.columns.write(0, scaling.numbers[tile.columns.read()])
    return tiles


def _grouped(blocks: Sequence[BlockReader], most: int) -> Iterator[Sequence[BlockReader]]:
    """Consecutive blocks that fill a tile."""
    first = rows = cells = 0
    for i, block in enumerate(blocks):
        if i > first and (rows + block.rows > TILE_ROWS or cells + block.cells > most):
            yield blocks[first:i]
            first, rows, cells = i, 0, 0
        rows, cells = rows + block.rows, cells + block.cells
    yield blocks[first:]
