"""The symmetric band matrix onto which block Lanczos projects, and its eigenpairs.

A dense solver would take gigabytes and minutes at rank 5,000. Here the values come from LAPACK's
band reduction, and each wanted vector from inverse iteration, in linear time and memory.
"""

import ctypes
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import DTypeLike

from corpusstore.compute.run import Run
from corpusstore.svd.elimination import eliminate, substitute
from corpusstore.svd.lanes import Dense, panel

# Shares of the largest eigenvalue. Vectors of closer values than this are made orthogonal by hand.
_CLUSTER = 1e-9
# Shifts miss by this much, so that all the vectors of a repeated value grow alike.
_MISS = 1e-14


@cache
def _routine(name: str, arguments: int) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)


def _lapack(name: str, *arguments: Dense | int | bytes) -> None:
    """Call a routine, less its last argument. SciPy's own wrappers would hold up other threads."""
    arrays = [
        np.array(a, np.intc) if isinstance(a, int) else np.asarray(a) for a in (*arguments, 0)
    ]
    _routine(name, len(arrays))(*(array.ctypes.data for array in arrays))


def band_rows(diagonal: Dense, below: Dense, width: int) -> Dense:
    """A diagonal block and the upper triangular block under it, as rows of a `Band`."""
    size = len(diagonal)
    columns = np.zeros((size + width, size))
    columns[:size], columns[size : size + len(below)] = (diagonal + diagonal.T) / 2, below
    return np.array([columns[j : j + width + 1, j] for j in range(size)])


class Band:
    """T, where `rows[j, d]` is T[j + d, j]. Entries beyond its side are ignored."""

    def __init__(self, rows: Dense) -> None:
        self._rows, self._width = rows, rows.shape[1] - 1
        side, values = len(rows), np.empty(len(rows))
        band = side, self._width, rows.copy(), self._width + 1
        _lapack("dsbev", b"N", b"L", *band, values, np.empty(1), 1, np.empty(3 * side))
        self.values = values[::-1]

    @cached_property
    def _whole_rows(self) -> Dense:
        """Both triangles, as `eliminate` takes them."""
        side, width = len(self._rows), self._width
        rows = np.zeros((side + width, 2 * width + 1))
        for d in range(min(width + 1, side)):
            rows[: side - d, width + d] = rows[d:side, width - d] = self._rows[: side - d, d]
        return rows

    def vector(self, i: int, known: Dense | None = None) -> Dense:
        """An eigenvector of `values[i]`, orthogonal to the rows of `known`."""
        side, width, miss = len(self._rows), self._width, _MISS * self.values[0]
        factors = np.empty((side, width)), np.empty((side, 2 * width + 1)), np.empty(side, np.intp)
        active = panel(2 * width + 2, np.float64, 2 * width + 8)
        eliminate(self._whole_rows, self.values[i] + miss, miss, active, *factors)
        padded = np.zeros(side + 2 * width)
        vector = np.random.default_rng(i).standard_normal(out=padded[:side])
        for _ in range(2 if known is None else 3):
            substitute(*factors, padded)
            for _ in range(2):
                if known is not None:
                    vector -= known @ vector.astype(known.dtype) @ known
            vector /= np.linalg.norm(vector)
        return vector

    def vectors(self, count: int, dtype: DTypeLike, run: Run) -> Dense:
        """The leading eigenvectors, as rows."""
        found = np.empty((count, len(self._rows)), dtype)
        gaps = -np.diff(self.values[:count], prepend=np.inf)
        clusters = list(pairwise([*np.flatnonzero(gaps > _CLUSTER * self.values[0]), count]))

        def solve(share: list[tuple[int, int]]) -> None:
            for first, last in share:
                for i in range(first, last):
                    vector = self.vector(i, found[first:i] if i > first else None)
                    # Leading vectors die away along the band. Zeros let products skip those parts.
                    found[i] = vector * (np.abs(vector) > 1e-3 * np.finfo(dtype).eps)
                    run.advance(0)

        run.map(
            solve, (clusters[i :: run.workers] for i in range(run.workers)), name="eigenvectors"
        )
        return found
