"""Time one of SciPy's solvers on a saved matrix, and print seconds and its worst residual.

Usage: python peer_svds.py MATRIX.npz arpack|propack RANK TOLERANCE
"""

import sys
import time

import numpy as np
from scipy.sparse import load_npz
from scipy.sparse.linalg import svds

if __name__ == "__main__":
    path, solver, rank, tolerance = sys.argv[1:]
    matrix = load_npz(path)
    start = time.perf_counter()
    # svds squares `tol` before either solver sees it.
    u, s, _ = svds(matrix, int(rank), tol=float(tolerance) ** 0.5, solver=solver, rng=0)
    seconds = time.perf_counter() - start
    residuals = np.linalg.norm(matrix @ (matrix.T @ u) - u * s**2, axis=0) / s**2
    print(seconds, residuals.max(), *np.sort(s)[::-1])
