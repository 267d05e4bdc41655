"""Leading eigenpairs of a Gram operator, by block Lanczos.

It never restarts. The basis then takes more scratch space, but the solve takes fewer products,
and the projected matrix stays a narrow band.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.errors import ConvergenceError
from corpusstore.svd.band import Band, band_rows
from corpusstore.svd.basis import Basis, Span
from corpusstore.svd.lanes import Dense, panel

# Eigenvalues below this share of the largest are rounding noise: s < 1e-5 · s₁.
NEGLIGIBLE = 1e-10
# The solve gives up when its basis is this many times the usual size.
PATIENCE = 10
# The estimate ignores rounding, so it must beat the tolerance with something to spare.
_MARGIN = 0.8
# float32 leaves residuals of up to this share of the largest eigenvalue.
_FLOAT32_FLOOR = 1e-7


class NeedsFloat64(Exception):
    """The problem calls for float64."""


@dataclass
class Saved:
    """A checkpoint: the blocks of the basis, the block that comes next, and the band so far."""

    dtype: str
    width: int
    blocks: list[ScratchArray]
    coming: ScratchArray
    band: ScratchArray
    next_check: int


def usual_size(side: int, rank: int, width: int) -> int:
    """How many vectors the basis holds in the end, on the spectra that text has."""
    return min(side, 7 * rank // 2 + 24 * width)


def lanczos(
    gram: Callable[[Dense], Dense],
    basis: Basis,
    rank: int,
    width: int,
    tolerance: float,
    run: Run,
    saved: Saved | None,
) -> tuple[Dense, Dense]:
    """Fill `basis`. Returns the eigenvalues, largest first, and their vectors in its terms."""
    usual = usual_size(basis.length, rank, width)
    block, band = _random_block(basis, width), np.empty((0, width + 1))
    next_check, is_clean = 2 * rank + 4 * width, False
    if saved:
        for array in saved.blocks:
            basis.append(array.read())
        block, band, next_check = saved.coming.read(), saved.band.read(), saved.next_check
    run.expect(max(usual - basis.size, 0) + rank)
    while basis.size < PATIENCE * usual:
        if run.checkpoint.is_due:
            saved = _save(basis, block, band, next_check, saved, run)
        basis.append(block)
        added, block = block.shape[1], gram(block)
        recent = max(basis.size - added - width, 0), basis.size
        along, rest = basis.remove_from(block, [recent])
        if basis.size + width > basis.length:
            last = _random_block(basis, width)
            turn, coupling = np.linalg.qr((last.T @ block).astype(np.float64))
            block, is_clean = last @ turn.astype(basis.dtype), False
        else:
            length = np.sqrt(np.square(along).sum(axis=0).max() + rest.max())
            spans = _at_risk(band, recent) if is_clean else []
            removed, coupling = _orthonormalise(block, basis, length, spans)
            along += removed
            is_clean = not spans and np.abs(removed[: recent[0]]).max(initial=0) < (
                1e-2 * min(tolerance, 1e-3) * length
            )
        band = np.vstack([band, band_rows(along[-added:], coupling, width)])
        run.advance(added)
        if basis.size < min(next_check, basis.length):
            continue

        projected = Band(band)
        values = projected.values[:rank]
        if basis.dtype == np.float32 and _FLOAT32_FLOOR * values[0] > tolerance * values[-1]:
            raise NeedsFloat64
        values = values[values > NEGLIGIBLE * values[0]]
        converged = _front(projected, coupling, _MARGIN * tolerance * values)
        if converged == len(values):
            mixtures = projected.vectors(len(values), basis.dtype, run)
            residuals = np.linalg.norm(mixtures[:, -added:] @ coupling.T, axis=1)
            converged = int(np.count_nonzero(residuals <= _MARGIN * tolerance * values))
            if converged == len(values):
                return values, mixtures
            del mixtures
        # Components converge at a nearly even rate, which tells when to look again.
        next_check = int(basis.size * min((len(values) + width) / (converged + width), 1.3))
        run.expect(max(next_check, usual) - basis.size + rank)
    raise ConvergenceError(
        f"The SVD did not reach --tolerance {tolerance:g} with {basis.size:,} vectors; "
        "raise the tolerance, or change --rank."
    )


def _save(
    basis: Basis, block: Dense, band: Dense, next_check: int, last: Saved | None, run: Run
) -> Saved:
    """Vectors never change, so only the new ones are written."""
    put, width = run.checkpoint.put, band.shape[1] - 1
    blocks = last.blocks if last else []
    for at in range(len(blocks) * width, basis.size, width):
        blocks.append(put(basis.vectors(at, at + width)))
    saved = Saved(basis.dtype.name, width, blocks, put(block), put(band), next_check)
    run.checkpoint.save(saved)
    for array in (last.coming, last.band) if last else ():
        array.free()
    return saved


def _front(projected: Band, coupling: Dense, bounds: Dense) -> int:
    """About how many components meet their bounds, given that the leading ones do so first."""

    def fails(i: int) -> bool:
        ends = projected.vector(i)[-coupling.shape[1] :]
        return bool(np.linalg.norm(coupling @ ends) > bounds[i])

    def fails_near(i: int) -> bool:
        return any(map(fails, range(i, max(i - 8, -1), -1)))

    return bisect_left(range(len(bounds)), True, key=fails_near)


def _at_risk(band: Dense, recent: Span) -> list[Span]:
    """The vectors against which every block must be orthogonalised, not only every second one.

    A step magnifies rounding errors along each converged eigenvector by about its eigenvalue over
    the present diagonal. Those for which that is much lie among the early vectors.
    """
    width = band.shape[1] - 1
    large = np.flatnonzero(band[:, 0] > 4 * band[-width:, 0].min())
    head = int(large.max(initial=0)) + 6 * width
    return [(0, head), recent] if head < recent[0] else []


def _random_block(basis: Basis, width: int) -> Dense:
    """Orthonormal vectors beyond `basis`: `width` of them, or as many as there is room for."""
    block = panel(basis.length, basis.dtype, min(width, basis.length - basis.size))
    if block.size:
        block[:] = np.random.default_rng(basis.size).standard_normal(block.shape)
        _orthonormalise(block, basis, np.sqrt(basis.length), [])
    return block


def _orthonormalise(
    block: Dense, basis: Basis, length: float, spans: Sequence[Span]
) -> tuple[Dense, Dense]:
    """Make `block`, the remainder of vectors of this `length`, orthonormal and orthogonal to
    `basis`, in place. Given `spans`, only those vectors count, unless little of the block is left.

    Returns C and an upper triangular R such that the old block is basis · C + block · R. Where
    the block has lost rank, random directions take the empty places.
    """
    width, epsilon = block.shape[1], float(np.finfo(block.dtype).eps)
    along, coupling = np.zeros((basis.size, width)), np.eye(width)
    random = np.random.default_rng([basis.size, 1])
    for attempt in range(12):
        removed, gram = basis.remove_from(block, spans)
        along += removed @ coupling
        squares, directions = np.linalg.eigh(gram)
        # A Gram matrix does not resolve lengths below this; the next pass will.
        lengths = np.sqrt(np.maximum(squares, max(width * epsilon * squares[-1], 1e-60)))
        coupling = lengths[:, None] * (directions.T @ coupling)
        empty = np.linalg.norm(coupling, axis=1) <= epsilon * length
        empty &= (attempt == 0) | (lengths < 0.01)
        is_settled = 16 * squares[0] > squares[-1] + np.square(removed).sum(axis=0).max()
        if is_settled and not empty.any() and (not spans or 8 * lengths[0] > length):
            turn, coupling = np.linalg.qr(coupling)
            basis.transform(block, directions / lengths @ turn)
            return along, coupling
        basis.transform(block, directions / lengths * ~empty)
        block[:, empty] = random.standard_normal((len(block), empty.sum())) / np.sqrt(len(block))
        coupling[empty], spans = 0, []
    raise ConvergenceError("The SVD could not extend its basis; try another --rank.")


def may_hide_copies(values: Dense, rank: int, width: int, tolerance: float) -> bool:
    """A block finds at most `width` copies of a repeated value. Might there be more that matter?"""
    closeness = 1 + min(tolerance, 1e-3) / 4
    first, last = values[: max(len(values) - width + 1, 0)], values[width - 1 :]
    matter = (last > closeness * values[-1]) | (len(values) < rank)
    return bool(np.any((first <= closeness * last) & matter))
