"""The job that decomposes one split, and leaves the result in scratch files until it is stored."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.matrix.counts import SplitMatrix, StoredMatrix
from corpusstore.storage.arrays import InScratch, Joined
from corpusstore.storage.kinds.factors import VALUES_IN_CHUNK, Decomposition
from corpusstore.svd.decompose import decompose
from corpusstore.svd.lanczos import Saved
from corpusstore.svd.weighting import BlockReader


class _InCheckpoint(InScratch):
    """It is not freed once it has been stored, or a resumed job would solve its split again."""

    def inputs(self, start: int, stop: int) -> list[ScratchArray]:
        return []


@dataclass(frozen=True)
class SolvedSplit:
    """A split's SVD in the files of its job's checkpoint, so that it takes no memory.

    `residual` is the largest of `residuals`, and `u` has the rows of U in consecutive blocks.
    """

    residual: float
    rows: ScratchArray
    norms: ScratchArray
    values: ScratchArray
    residuals: ScratchArray
    u: list[ScratchArray]

    @property
    def rank(self) -> int:
        return len(self.values)

    @property
    def arrays(self) -> list[ScratchArray]:
        return [self.rows, self.norms, self.values, self.residuals, *self.u]

    def decomposition(self) -> Decomposition:
        rows, norms, values, residuals, *blocks = map(_InCheckpoint, self.arrays)
        u = Joined(blocks, (len(rows), self.rank), None if blocks else np.float32)
        return Decomposition(rows, u, norms, values, residuals)


def solve_split(
    matrix: StoredMatrix,
    tolerance: float,
    kept: NDArray[np.intp] | None,
    stage: Run,
    job: tuple[int, int],
    run: Run,
) -> SolvedSplit:
    """`job` has a split's number and its rank. Only `kept` targets get a row, if any are given.

    The job's checkpoint holds the solver's state at first, and then the solved split.
    """
    saved = run.checkpoint.load(Saved, SolvedSplit)
    if not isinstance(saved, SolvedSplit):
        number, rank = job
        saved = _solve(matrix.split(number), rank, tolerance, kept, run, saved)
        run.checkpoint.save(saved)
    stage.scratch.adopt(saved.arrays)
    return saved


def _solve(
    split: SplitMatrix,
    rank: int,
    tolerance: float,
    kept: NDArray[np.intp] | None,
    run: Run,
    saved: Saved | None,
) -> SolvedSplit:
    run.begin("Factorising" + ("" if split.label == "all" else f" split {split.label}"))
    blocks = [
        BlockReader(partial(split.weighted, block), block.stop - block.start, block.cells)
        for block in split.blocks
    ]
    put = run.checkpoint.put
    found = decompose(blocks, split.shape[1], rank, tolerance, run, saved)
    if found is None:
        empty = put(np.empty(0))
        return SolvedSplit(0.0, put(np.empty(0, np.int64)), empty, empty, empty, [])
    places = np.arange(len(found.rows))
    if kept is not None:
        places = places[np.isin(found.rows, kept)]
    step = max(VALUES_IN_CHUNK // len(found.values), 1)
    parts = [places[start : start + step] for start in range(0, len(places), step)]
    u = run.map(lambda some: put(found.u(some)), parts, name="save")
    found.left.free()
    vectors = found.rows[places], found.norms[places], found.values, found.residuals
    rows, norms, values, residuals = map(put, vectors)
    return SolvedSplit(float(found.residuals.max()), rows, norms, values, residuals, u)
