"""Leading eigenpairs of a Gram operator, by block Lanczos with thick restarts."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigh

from corpusstore.compute.run import Run
from corpusstore.errors import ConvergenceError
from corpusstore.svd.basis import Basis
from corpusstore.svd.lanes import Dense, panel

# Eigenvalues below this share of the largest are rounding noise: s < 1e-5 · s₁.
NEGLIGIBLE = 1e-10
MOST_RESTARTS = 200
# The estimate ignores rounding, so it must beat the tolerance with something to spare.
_MARGIN = 0.8
# float32 leaves residuals of up to this share of the largest eigenvalue.
_FLOAT32_FLOOR = 1e-7


class NeedsFloat64(Exception):
    """The problem calls for float64."""


def capacity(rank: int, width: int) -> int:
    """How many vectors the basis holds before it restarts."""
    return 2 * rank + 10 * width


def lanczos(
    gram: Callable[[Dense], Dense], basis: Basis, rank: int, width: int, tolerance: float, run: Run
) -> Dense:
    """Leave the leading eigenvectors in `basis`, and return their eigenvalues, largest first."""
    limit = capacity(rank, width)
    random = np.random.default_rng(0)
    # In float32, this small eigenproblem would leave fifty times the error of everything else.
    projected = np.zeros((limit, limit))
    block = panel(basis.length, basis.dtype, width)
    block[:] = random.standard_normal(block.shape)
    _orthonormalise(block, basis, 0, random)
    recent = restarts = products = 0
    next_check = np.inf
    run.expect(3 * limit)
    while restarts < MOST_RESTARTS:
        basis.append(block)
        size, block = basis.size, gram(block)
        along, coupling = _orthonormalise(block, basis, recent, random)
        projected[:size, size - width : size] = along
        recent, products, is_full = size - width, products + width, size + width > limit
        run.advance(width)
        if not is_full and products < next_check:
            continue

        with run.threaded_blas(size):
            values, mixtures = eigh(projected[:size, :size], lower=False, driver="evd")
        values, mixtures = values[::-1], mixtures[:, ::-1]
        if basis.dtype == np.float32 and _FLOAT32_FLOOR * values[0] > tolerance * values[rank - 1]:
            raise NeedsFloat64
        found = int(np.count_nonzero(values[:rank] > NEGLIGIBLE * values[0]))
        residuals = np.linalg.norm(coupling @ mixtures[-width:, :found], axis=0) / values[:found]
        converged = int(np.count_nonzero(residuals <= _MARGIN * tolerance))
        if converged == found:
            basis.rotate(mixtures[:, :found])
            return values[:found]
        # Components converge at a nearly even rate, which tells when to look again.
        next_check = 1.03 * products * found / max(converged, 1) + width
        run.expect(min(next_check - products, 3 * limit) + rank)
        if is_full:
            keep = rank + (size - rank) // 6
            basis.rotate(mixtures[:, :keep])
            projected[:] = 0
            np.fill_diagonal(projected[:keep, :keep], values[:keep])
            # The next block is coupled to every kept vector, not only to the last two blocks.
            recent, restarts = 0, restarts + 1
        del mixtures
    raise ConvergenceError(
        f"The SVD did not reach --tolerance {tolerance:g} in {MOST_RESTARTS} restarts; "
        "raise the tolerance, or change --rank."
    )


def _orthonormalise(
    block: Dense, basis: Basis, recent: int, random: np.random.Generator
) -> tuple[Dense, Dense]:
    """Make `block` orthonormal and orthogonal to `basis`, in place.

    Returns C and R such that the old block is basis · C + block · R. Where the block has lost
    rank, random directions take the empty places, with zero rows in R.
    """
    width, epsilon = block.shape[1], float(np.finfo(block.dtype).eps)
    along, coupling = np.zeros((basis.size, width)), np.eye(width)
    # In exact arithmetic this would be all; the full passes remove what rounding let in.
    along[recent:], gram = basis.remove_from(block, recent)
    noise = epsilon * np.sqrt(np.square(along).sum(axis=0).max() + gram.max())
    for attempt in range(12):
        removed, gram = basis.remove_from(block)
        along += removed @ coupling
        squares, directions = np.linalg.eigh(gram)
        # A Gram matrix does not resolve lengths below this; the next pass will.
        lengths = np.sqrt(np.maximum(squares, max(width * epsilon * squares[-1], 1e-60)))
        coupling = lengths[:, None] * (directions.T @ coupling)
        empty = (np.linalg.norm(coupling, axis=1) <= noise) & ((attempt == 0) | (lengths < 0.01))
        basis.transform(block, directions / lengths * ~empty)
        if empty.any():
            block[:, empty] = random.standard_normal((len(block), empty.sum())) / np.sqrt(
                len(block)
            )
            coupling[empty] = 0
        elif 16 * squares[0] > squares[-1] + np.square(removed).sum(axis=0).max():
            return along, coupling
    raise ConvergenceError("The SVD could not extend its basis; try another --rank.")


def may_hide_copies(values: Dense, width: int, tolerance: float) -> bool:
    """A block finds at most `width` copies of a repeated value. Might there be more that matter?"""
    closeness = 1 + min(tolerance, 1e-3) / 4
    first, last = values[: max(len(values) - width + 1, 0)], values[width - 1 :]
    return bool(np.any((first <= closeness * last) & (last > closeness * values[-1])))
