"""The job that decomposes one split, and leaves the result in scratch files until it is stored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.matrix.count.pooling import pool_in_scratch
from corpusstore.matrix.counts import SplitMatrix, StoredMatrix
from corpusstore.matrix.positions import WithPositions
from corpusstore.settings import SvdSettings
from corpusstore.storage.arrays import InScratch, Joined
from corpusstore.storage.kinds.factors import VALUES_IN_CHUNK, Decomposition
from corpusstore.svd.decompose import decompose
from corpusstore.svd.lanczos import Saved
from corpusstore.svd.letters import save_with_letters
from corpusstore.svd.plan import plan_fitting
from corpusstore.svd.use_model import Dense, Numbers, UseModel
from corpusstore.svd.weighting import block_readers


class _InCheckpoint(InScratch):
    """It is not freed once it has been stored, or a resumed job would solve its split again."""

    def inputs(self, start: int, stop: int) -> list[ScratchArray]:
        return []


@dataclass(frozen=True)
class SolvedSplit:
    """A split's SVD in the files of its job's checkpoint, so that it takes no memory.

    `residual` is the largest of `residuals`, and `u` has the rows of U in consecutive blocks.
    Only an SVD in which uses can be placed has their `transform`.
    """

    residual: float
    rows: ScratchArray
    norms: ScratchArray
    values: ScratchArray
    residuals: ScratchArray
    u: list[ScratchArray]
    transform: ScratchArray | None = None

    @property
    def rank(self) -> int:
        return len(self.values)

    @property
    def arrays(self) -> list[ScratchArray]:
        transform = [] if self.transform is None else [self.transform]
        return [self.rows, self.norms, self.values, self.residuals, *self.u, *transform]

    def decomposition(self) -> Decomposition:
        vectors = self.rows, self.norms, self.values, self.residuals
        rows, norms, values, residuals, *blocks = map(_InCheckpoint, [*vectors, *self.u])
        u = Joined(blocks, (len(rows), self.rank), None if blocks else np.float32)
        transform = None if self.transform is None else _InCheckpoint(self.transform)
        return Decomposition(rows, u, norms, values, residuals, transform)


@dataclass(frozen=True)
class _SolvedVectors:
    """A solved split as the fit of uses reads it."""

    rows: Numbers
    values: Dense
    u: list[ScratchArray]

    def blocks(self, targets: Numbers) -> Iterator[tuple[Numbers, Dense]]:
        start = 0
        for block in self.u:
            rows, start = self.rows[start : start + len(block)], start + len(block)
            if (wanted := np.isin(rows, targets)).any():
                yield rows[wanted], block.read()[wanted]


@dataclass(frozen=True)
class Solver:
    """What the jobs of a stage have in common. Only `kept` targets get a row, if any are given.

    If the splits are `pooled`, their sum is the one matrix that is solved. `nearby` has
    the counts behind --positions.
    """

    matrix: StoredMatrix
    nearby: list[StoredMatrix]
    settings: SvdSettings
    kept: NDArray[np.intp] | None
    pooled: bool
    fits_uses: bool
    stage: Run

    def __call__(self, job: tuple[int, int], run: Run) -> SolvedSplit:
        """`job` has a split's number and its rank.

        The job's checkpoint holds the solver's state at first, and then the solved split.
        """
        saved = run.checkpoint.load(Saved, SolvedSplit)
        if not isinstance(saved, SolvedSplit):
            (number, rank), matrices = job, [self.matrix, *self.nearby]
            if self.pooled:
                matrices = [
                    replace(each, result=pool_in_scratch(each.result, 1, run)) for each in matrices
                ]
            split, *nearby = (each.split(number) for each in matrices)
            saved = _solve(split, nearby, rank, self.settings, self.kept, run, saved)
            if self.fits_uses and saved.rank:
                saved = _with_transform(saved, split, run)
            run.checkpoint.save(saved)
        self.stage.scratch.adopt(saved.arrays)
        return saved


def _with_transform(solved: SolvedSplit, split: SplitMatrix, run: Run) -> SolvedSplit:
    plan_fitting(split.shape, split.cells, solved.rank, run)
    vectors = _SolvedVectors(solved.rows.read(), solved.values.read(), solved.u)
    model = UseModel.fit(vectors, split, partial(run.map, name="fit"))
    return replace(solved, transform=run.checkpoint.put(model.transform))


def _solve(
    split: SplitMatrix,
    nearby: list[SplitMatrix],
    rank: int,
    settings: SvdSettings,
    kept: NDArray[np.intp] | None,
    run: Run,
    saved: Saved | None,
) -> SolvedSplit:
    run.begin("Factorising" + ("" if split.label == "all" else f" split {split.label}"))
    put, matrix = run.checkpoint.put, WithPositions(split, nearby) if nearby else split
    found = decompose(block_readers(matrix), matrix.shape[1], rank, settings.tolerance, run, saved)
    if found is None:
        empty = put(np.empty(0))
        return SolvedSplit(0.0, put(np.empty(0, np.int64)), empty, empty, empty, [])
    places = np.arange(len(found.rows))
    if kept is not None:
        places = places[np.isin(found.rows, kept)]
    step = max(VALUES_IN_CHUNK // len(found.values), 1)
    parts = [places[start : start + step] for start in range(0, len(places), step)]
    if settings.letters:
        words = split.result.target[:][found.rows].tolist()
        u = save_with_letters(found, words, settings.letters, parts, run)
    else:
        u = run.map(lambda some: put(found.u(some)), parts, name="save")
    found.left.free()
    vectors = found.rows[places], found.norms[places], found.values, found.residuals
    rows, norms, values, residuals = map(put, vectors)
    return SolvedSplit(float(found.residuals.max()), rows, norms, values, residuals, u)
