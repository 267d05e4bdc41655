"""The graph that weights a split's counts and lays them out as tiles for the solver."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.graph import Graph, Key
from corpusstore.compute.kernels import kernel
from corpusstore.compute.run import Run
from corpusstore.matrix.rows import SparseRows
from corpusstore.svd.lanes import Dense
from corpusstore.svd.plan import plan_weighting
from corpusstore.svd.tiles import Tile, TiledMatrix

TILE_ROWS = 1 << 12


@dataclass(frozen=True)
class BlockReader:
    """How to get some weighted rows, and the most rows and cells that they can have."""

    load: Callable[[], SparseRows]
    rows: int
    cells: int


@dataclass(frozen=True)
class _Scaling:
    """The number of each column among the `columns` that hold a weight, and a power of two by
    which the weights are divided, so that squares of their squares stay in range."""

    numbers: NDArray[np.uint32]
    columns: int
    scale: float


def add_weighting(
    graph: Graph, blocks: Sequence[BlockReader], width: int, dtype: DTypeLike, run: Run
) -> Key:
    """Plan and add the tasks weight → norm → scale → matrix. The last gives a `TiledMatrix`.

    Tiles are scaled in place, so `run` must be on one machine, as that of a split's job is.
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
    scaled = [graph.add("scale", _scale, scaling, tiles) for tiles in weighted]
    return graph.add("matrix", matrix, scaling, *scaled)


def _weight(blocks: Sequence[BlockReader], width: int, dtype: DTypeLike, run: Run) -> list[Tile]:
    ids, lengths, norms, columns, values = map(
        np.concatenate, zip(*(_load(block, dtype, run) for block in blocks), strict=True)
    )
    ends = np.append(0, np.cumsum(lengths))
    tiles = []
    count = -(-len(ids) // TILE_ROWS)
    for i in range(count):
        first, last = len(ids) * i // count, len(ids) * (i + 1) // count
        cells = ends[last] - ends[first]
        starts = np.zeros(width + 2, np.uint32)
        members, by_column = np.empty(cells, np.uint16), np.empty(cells, dtype)
        _transpose(ends[first : last + 1], columns, values, starts, members, by_column)
        filled = np.flatnonzero(np.diff(starts[:-1])).astype(np.uint32)
        parts = filled, np.append(starts[filled], np.uint32(cells)), members, by_column
        tiles.append(Tile(ids[first:last], norms[first:last], *map(run.scratch.put, parts)))
    return tiles


def _load(block: BlockReader, dtype: DTypeLike, run: Run) -> tuple[NDArray[Any], ...]:
    """The numbers, lengths and norms of the non-empty rows, and their columns and weights."""
    rows = block.load()
    lengths = np.diff(rows.indptr)
    filled = np.flatnonzero(lengths)
    norms = np.sqrt(rows.sums(np.square(rows.values, dtype=np.float64))[filled])
    run.advance(0)
    cells = rows.columns.astype(np.uint32), rows.values.astype(dtype)
    return rows.start + filled, lengths[filled], norms, *cells


def _find_scaling(width: int, *groups: list[Tile]) -> _Scaling:
    norms = np.concatenate([np.empty(0), *(tile.norms for tile in chain(*groups))])
    used = np.zeros(width, bool)
    for tile in chain(*groups):
        used[tile.columns.read()] = True
    numbers = np.cumsum(used, dtype=np.uint32) - np.uint32(1)
    return _Scaling(numbers, int(used.sum()), 2.0 ** math.frexp(float(np.linalg.norm(norms)))[1])


def _scale(scaling: _Scaling, tiles: list[Tile]) -> list[Tile]:
    for tile in tiles:
        tile.columns.write(0, scaling.numbers[tile.columns.read()])
        tile.values.write(0, tile.values.read() / scaling.scale)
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
