"""The plan of an SVD: how much memory and scratch space weighting and solving take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from corpusstore.compute.budget import memory_for
from corpusstore.compute.run import Run
from corpusstore.matrix.counts import BLOCK_CELLS
from corpusstore.svd.basis import PAGE_VECTORS, SLAB_COORDINATES
from corpusstore.svd.lanczos import usual_size
from corpusstore.svd.lanes import LANES
from corpusstore.svd.sizes import Shape
from corpusstore.svd.use_model import fitting_bytes

# LAPACK solves the whole Gram matrix up to this side, if Lanczos would need most of it anyway.
LAPACK_SIDE = 2000
TILE_CELLS = 1 << 22
# The cells that tasks are weighting take at most one part in so many of the budget.
_WEIGHTING_PARTS = 6

_FLOAT32, _FLOAT64 = 4, 8
# Bytes for each...
_PER_ROW_OR_COLUMN = 48  # row and column of the matrix, for margins, norms and their numbers;
_PER_CELL_WEIGHTED = 48  # cell of the one block that a task is weighting;
_PER_COLUMN_SORTED, _PER_CELL_SORTED = 72, 3  # column and cell, while a tile's segments are sorted;
_PER_COLUMN_NUMBER, _PER_ROW_NUMBER = 4, 2  # cell, for its column in a block and its row in a tile;
_PER_CELL_IN_TASK = 100  # cell of a usual block, as a bound on either step before there are tiles;
_PER_GRAM_ENTRY = 32  # entry of a dense Gram matrix, with LAPACK's workspace;
_PER_ROW_STORED = 40  # row of a stored summary.
# The solver holds this many copies of the band, and this many blocks of the longer side's length.
_BANDS, _BLOCKS = 3, 4


@dataclass(frozen=True)
class Needs:
    """The bytes that a solve takes: for each task, beside the tasks, and as scratch arrays."""

    task: int
    fixed: int
    scratch: int

    @classmethod
    def of(cls, shape: Shape, rank: int, width: int, itemsize: int, tile: int) -> Self:
        """`width` is the number of vectors in a block, and `tile` the bytes of the largest tile."""
        side, rank = min(shape), min(rank, *shape)
        size = usual_size(side, rank, width)
        is_dense = suits_lapack(side, rank, width)
        eigenvectors = _PER_GRAM_ENTRY * side**2 if is_dense else itemsize * rank * size
        slab = itemsize * min(SLAB_COORDINATES, max(shape)) * (rank + 2 * min(PAGE_VECTORS, side))
        band = _FLOAT64 * (3 * width + 1) * size
        blocks = _BLOCKS * itemsize * width * max(shape)
        return cls(
            task=itemsize * LANES * shape[1] + max(tile, slab, band),
            fixed=eigenvectors + _BANDS * band + blocks + _PER_ROW_OR_COLUMN * sum(shape),
            scratch=itemsize * max(side * (size + PAGE_VECTORS), (shape[0] + side) * rank),
        )

    @property
    def least(self) -> int:
        return self.task + self.fixed

    @property
    def total(self) -> int:
        return self.least + self.scratch


@dataclass(frozen=True)
class Costs:
    """In bytes: the least budget, the budget at which nothing spills, the most disk space that
    the solve takes while it runs, and what it stores."""

    least_memory: int
    ample_memory: int
    scratch: int
    stored: int


def suits_lapack(side: int, rank: int, width: int) -> bool:
    return side <= min(3 * rank + 30 * width, LAPACK_SIDE)


def estimate(shape: Shape, cells: int, rank: int, kept: int | None = None) -> Costs:
    """What one split's SVD takes, storing `kept` rows or all. This computes nothing."""
    least, usual = _least(shape, cells, rank), _needs(shape, cells, rank, _FLOAT32)
    rows = shape[0] if kept is None else min(kept, shape[0])
    return Costs(
        least_memory=memory_for(least),
        ample_memory=memory_for(max(least, usual.total)),
        scratch=2 * usual.scratch,  # A checkpoint is a second copy of the basis.
        stored=_FLOAT32 * rows * min(rank, *shape) + _PER_ROW_STORED * shape[0],
    )


def plan_splits(
    shapes: Sequence[Shape], cells: Sequence[int], ranks: Sequence[int], run: Run
) -> int:
    """Refuse the work if a split's solve would not fit in float64. Returns the bytes in which any
    of the splits can be solved without spilling."""
    splits = list(zip(shapes, cells, ranks, strict=True))
    least = max(_least(*split) for split in splits)
    run.budget.share(f"An SVD of rank {max(ranks):,}", least, 0)
    return max(least, *(_needs(*split, _FLOAT32).total for split in splits))


def plan_weighting(shape: Shape, cells: Sequence[int], itemsize: int, run: Run) -> int:
    """Plan for row blocks of so many `cells`, and return the most cells that a task may weight."""
    # A cell's value is held twice, by row and by column.
    cell_bytes = 2 * itemsize + _PER_COLUMN_NUMBER + _PER_ROW_NUMBER + _PER_CELL_SORTED
    fitting = run.budget.usable // (_WEIGHTING_PARTS * run.budget.workers * cell_bytes)
    most, largest = min(TILE_CELLS, max(fitting, 1), sum(cells)), max(cells)
    task = (
        cell_bytes * (most + largest) + _PER_CELL_WEIGHTED * largest + _PER_COLUMN_SORTED * shape[1]
    )
    run.plan("Weighting", task, _PER_ROW_OR_COLUMN * sum(shape))
    run.scratch.require("The weighted matrix", sum(cells) * (_PER_ROW_NUMBER + itemsize))
    return most


def plan_fitting(shape: Shape, cells: int, rank: int, run: Run) -> None:
    """For the transform of uses, whose tasks each read a block of counts at a time."""
    run.plan("Fitting uses", *_fitting_needs(shape, cells, rank))


def _least(shape: Shape, cells: int, rank: int) -> int:
    fitting = sum(_fitting_needs(shape, cells, min(rank, *shape)))
    return max(_needs(shape, cells, rank, _FLOAT64).least, fitting)


def _fitting_needs(shape: Shape, cells: int, rank: int) -> tuple[int, int]:
    """The bytes for each task, and beside the tasks."""
    fixed = fitting_bytes(*shape, rank) + _PER_ROW_OR_COLUMN * sum(shape)
    return _PER_CELL_WEIGHTED * min(cells, BLOCK_CELLS), fixed


def _needs(shape: Shape, cells: int, rank: int, itemsize: int) -> Needs:
    """Those of the solver, with the tiles among its scratch arrays."""
    needs = Needs.of(shape, rank, LANES, itemsize, _PER_CELL_IN_TASK * min(cells, BLOCK_CELLS))
    return replace(needs, scratch=needs.scratch + (_PER_ROW_NUMBER + itemsize) * cells)
