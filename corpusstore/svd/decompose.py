"""Truncated SVD of row blocks: choose the solver and the precision, then check the answer."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from corpusstore.compute.graph import Graph
from corpusstore.compute.run import Run
from corpusstore.errors import ConvergenceError
from corpusstore.svd import lanczos
from corpusstore.svd.basis import Basis
from corpusstore.svd.lanes import LANES, Dense
from corpusstore.svd.plan import Needs, suits_lapack
from corpusstore.svd.tiles import TiledMatrix
from corpusstore.svd.weighting import BlockReader, add_weighting


@dataclass(frozen=True)
class Decomposition:
    """U over the non-empty `rows`, whose columns are to be multiplied by `signs`."""

    rows: NDArray[np.int64]
    norms: NDArray[np.float64]
    left: Basis
    signs: Dense
    values: Dense
    residuals: Dense

    def u(self, places: NDArray[np.intp]) -> Dense:
        """The rows of U at these ascending places in `rows`."""
        block = self.left.coordinates(places)
        block *= self.signs
        return block


def decompose(
    blocks: Sequence[BlockReader],
    width: int,
    rank: int,
    tolerance: float,
    run: Run,
    saved: lanczos.Saved | None = None,
) -> Decomposition | None:
    """At most `rank` components that meet `tolerance`, or None for a matrix of zeros.

    float32 is tried first, except on matrices so small that it would save nothing.
    """
    is_small = suits_lapack(min(sum(block.rows for block in blocks), width), rank, LANES)
    worst = np.inf
    is_steep = saved is not None and saved.dtype == "float64"
    for dtype in ("float64",) if is_small or is_steep else ("float32", "float64"):
        own = saved if saved and saved.dtype == dtype else None
        try:
            found = _attempt(blocks, width, rank, tolerance, dtype, run, own)
        except lanczos.NeedsFloat64:
            continue
        if found is None or (worst := found.residuals.max()) <= tolerance:
            return found
        found.left.free()
    raise ConvergenceError(
        f"The SVD reached a residual of {worst:.1e}, not --tolerance {tolerance:g}; "
        "raise the tolerance, or lower --rank."
    )


def _attempt(
    blocks: Sequence[BlockReader],
    width: int,
    rank: int,
    tolerance: float,
    dtype: str,
    run: Run,
    saved: lanczos.Saved | None,
) -> Decomposition | None:
    """Run the graph from the weighting to the SVD in one precision."""
    graph = Graph()
    matrix = add_weighting(graph, blocks, width, dtype, run)
    svd = graph.add("svd", partial(_svd, rank, tolerance, run, saved), matrix, alone=True)
    return run.compute(graph)[svd]


def _svd(
    rank: int, tolerance: float, run: Run, saved: lanczos.Saved | None, matrix: TiledMatrix
) -> Decomposition | None:
    """The solver is a loop of small graphs, since only its results tell when it has converged."""
    with ExitStack() as stack:
        stack.callback(matrix.free)
        if not matrix.cells:
            return None
        left, squares = _solve(matrix, rank, tolerance, run, saved)
        if matrix.shape[0] > matrix.shape[1]:
            stack.callback(left.free)
            left = _left_from_right(matrix, left, run)
        residuals = _check(matrix, left, squares, run)
        values = np.sqrt(squares) * matrix.scale
        return Decomposition(matrix.rows, matrix.norms, left, left.signs(), values, residuals)


def _gram(matrix: TiledMatrix, of_rows: bool, block: Dense, mirrored: bool = False) -> Dense:
    """M Mᵀ · block, or Mᵀ M · block."""
    return matrix.times(matrix.times(block, of_rows, mirrored), not of_rows, mirrored)


def _solve(
    matrix: TiledMatrix, rank: int, tolerance: float, run: Run, saved: lanczos.Saved | None
) -> tuple[Basis, Dense]:
    """Singular vectors of the shorter side, and squared singular values."""
    side, width = min(matrix.shape), saved.width if saved else LANES
    gram = partial(_gram, matrix, side == matrix.shape[0])
    while True:
        needs = Needs.of(matrix.shape, rank, width, matrix.dtype.itemsize, matrix.tile_bytes)
        run.plan(f"An SVD of rank {rank:,}", needs.task, needs.fixed)
        # A checkpoint is a second copy of the basis.
        run.scratch.require("The SVD", needs.scratch, saved=needs.scratch)
        if suits_lapack(side, rank, width):
            break
        fast = partial(gram, mirrored=matrix.has_symmetric_top)
        basis = Basis(side, matrix.dtype, run)
        with ExitStack() as unless_returned:
            unless_returned.callback(basis.free)
            squares, mixtures = lanczos.lanczos(fast, basis, rank, width, tolerance, run, saved)
            if not lanczos.may_hide_copies(squares, rank, width, tolerance):
                basis.rotate(mixtures)
                unless_returned.pop_all()
                return basis, squares
        del mixtures
        width, saved = 2 * width, None

    if matrix.dtype == np.float32:
        raise lanczos.NeedsFloat64
    whole = np.empty((side, side), order="F")
    for at in range(0, side, LANES):
        whole[:, at : at + LANES] = gram(np.eye(side, min(LANES, side - at), -at))
    with run.threaded_blas(side):
        squares, vectors = eigh(whole, driver="evd", overwrite_a=True, check_finite=False)
    found = min(rank, int(np.count_nonzero(squares > lanczos.NEGLIGIBLE * squares[-1])))
    basis = Basis(side, np.float64, run)
    basis.append(vectors[:, ::-1][:, :found])
    return basis, squares[::-1][:found]


def _left_from_right(matrix: TiledMatrix, right: Basis, run: Run) -> Basis:
    """U from M · V. That product magnifies V's rounding errors along the leading components,
    so each vector is orthogonalised against those before it."""
    left = Basis(matrix.shape[0], matrix.dtype, run)
    for at in range(0, right.size, LANES):
        block = right.vectors(at, min(at + LANES, right.size))
        block = matrix.times(block, mirrored=matrix.has_symmetric_top)
        _, gram = left.remove_from(block)
        left.transform(block, np.linalg.inv(np.linalg.cholesky(gram)).T)
        left.append(block)
    return left


def _check(matrix: TiledMatrix, left: Basis, squares: Dense, run: Run) -> Dense:
    """Each ‖M Mᵀ u − s² u‖ / s², from the matrix as it is, without relying on any symmetry."""
    run.expect(left.size)
    residuals = np.empty(left.size)
    for at in range(0, left.size, LANES):
        own = slice(at, min(at + LANES, left.size))
        block = left.vectors(own.start, own.stop)
        image = _gram(matrix, True, block)
        image /= squares[own].astype(left.dtype)
        image -= block
        residuals[own] = np.sqrt(np.einsum("ij,ij->j", image, image))
        run.advance(own.stop - own.start)
    return residuals
