"""Solving with a shifted band matrix, by Gaussian elimination with partial pivoting.

LAPACK's dgbtrf and dgbtrs call BLAS several times for each column, which takes far longer than the
arithmetic of so narrow a band. The band's width must be a multiple of `LANES`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from corpusstore.compute.kernels import address, kernel, primitive, repeated
from corpusstore.svd.lanes import LANES, Dense


@primitive
def _subtract(
    _: Any, target: Any, i: Any, source: Any, j: Any, other: Any, k: Any, factor: Any
) -> Any:
    """`target.flat[i:] = source.flat[j:] - factor * other.flat[k:]`, for `LANES` elements."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)
        places = (address(context, builder, signature.args[n], *args[n : n + 2]) for n in (0, 2, 4))
        result, first, second = (builder.bitcast(each, vector.as_pointer()) for each in places)
        factors, fused = repeated(builder, vector, args[6]), ["contract"]
        product = builder.fmul(factors, builder.load(second, align=8), flags=fused)
        builder.store(builder.fsub(builder.load(first, align=8), product, flags=fused), result, 8)

    return types.void(target, types.intp, source, types.intp, other, types.intp, factor), emit


@kernel
def eliminate(
    rows: Dense,
    shift: float,
    least: float,
    active: Dense,
    lower: Dense,
    upper: Dense,
    pivots: Dense,
) -> None:
    """Fill in the factors of the matrix less `shift`. `least` replaces a pivot of 0.

    Each of `rows` is centred on the diagonal, and width rows of zeros follow them. `active` starts
    as zeros, and has two halves of width + 1 rows. Each step moves the unfinished rows to the other
    half, one place up and to the left.
    """
    side, width = lower.shape
    length, stride, old, new = 2 * width + 1, active.shape[1], 0, width + 1
    # The steps before 0 only move the first rows into place.
    for j in range(-width, side):
        own, last, best = max(j, 0), old + width, old
        for k in range(length):
            active[last, k] = rows[j + width, k]
        active[last, width] -= shift
        largest = 0.0
        for i in range(old, old + min(width + 1, side - j)):
            size = abs(active[np.uintp(i), 0])
            best += (i - best) * (size > largest)
            largest = max(size, largest)
        for k in range(length):
            upper[own, k] = active[best, k]
        pivots[own], upper[own, 0] = own + best - old, active[best, 0] or least
        inverse = 1 / upper[own, 0]
        for i in range(width):
            row = old + (i + 1) * (old + i + 1 != best)
            lower[own, i] = factor = active[np.uintp(row), 0] * inverse
            for k in range(0, 2 * width, LANES):
                to, start = (new + i) * stride + k, row * stride + k + 1
                _subtract(active, to, active, start, upper, own * length + k + 1, factor)
        old, new = new, old


@kernel
def substitute(lower: Dense, upper: Dense, pivots: Dense, vector: Dense) -> None:
    """Solve with those factors, in place. `vector` goes on with 2 × width zeros."""
    side, width = lower.shape
    for j in range(side):
        value = vector[pivots[j]]
        vector[pivots[j]], vector[j] = vector[j], value
        for k in range(0, width, LANES):
            _subtract(vector, j + k + 1, vector, j + k + 1, lower, j * width + k, value)
    for j in range(side - 1, -1, -1):
        # The newest unknown comes last, so that the rest of the sum need not wait for it.
        odd = even = 0.0
        for k in range(2 * width, 0, -2):
            even += upper[j, np.uintp(k)] * vector[np.uintp(j + k)]
            odd += upper[j, np.uintp(k - 1)] * vector[np.uintp(j + k - 1)]
        vector[j] = (vector[j] - even - odd) / upper[j, 0]
