"""Time one of SciPy's solvers on a saved matrix, and print seconds and its worst residual.

Usage: python peer_svds.py MATRIX.npz arpack|propack|eigsh RANK TOLERANCE
"""

import sys
import time

import numpy as np
from scipy.sparse import load_npz
from scipy.sparse.linalg import eigsh, svds

if __name__ == "__main__":
    path, solver, rank, tolerance = sys.argv[1:]
    matrix = load_npz(path)
    start = time.perf_counter()
    if solver == "eigsh":  # The matrix is symmetric, so its eigenvectors are singular vectors.
        s, u = eigsh(matrix, int(rank), tol=float(tolerance), rng=0)
    else:
        # svds squares `tol` before either solver sees it. Like us, it need only return U.
        options = {"tol": float(tolerance) ** 0.5, "return_singular_vectors": "u"}
        u, s, _ = svds(matrix, int(rank), solver=solver, rng=0, **options)
    seconds = time.perf_counter() - start
    residuals = np.linalg.norm(matrix @ (matrix.T @ u) - u * s**2, axis=0) / s**2
    print(seconds, residuals.max(), *np.sort(np.abs(s))[::-1])
