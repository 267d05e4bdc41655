from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp

from corpusstore.compute.run import Run
from corpusstore.compute.scratch import Scratch
from corpusstore.errors import BudgetError, ConvergenceError
from corpusstore.matrix.rows import SparseRows
from corpusstore.settings import Resources
from corpusstore.svd import basis, lanczos, weighting
from corpusstore.svd.decompose import decompose


def solve(matrix, rank, tolerance=1e-3, step=170, **resources):
    """U over all rows, s, and the residuals that the solver reports."""
    matrix = sp.csr_array(matrix)
    rows = SparseRows(0, matrix.indptr.astype(np.int64), matrix.indices, matrix.data)
    spans = [(at, min(at + step, matrix.shape[0])) for at in range(0, matrix.shape[0], step)]
    blocks = [
        weighting.BlockReader(partial(rows.between(a, b).pieces, 5000), b - a, matrix[a:b].nnz)
        for a, b in spans
    ]
    with Run(Resources(quiet=True, **resources)) as run:
        found = decompose(blocks, matrix.shape[1], rank, tolerance, run)
        u = np.zeros((matrix.shape[0], len(found.values)))
        u[found.rows] = found.u(np.arange(len(found.rows)))
    return u, found.values, found.residuals


def sparse(rows, columns, density=0.02, seed=0):
    return sp.random_array((rows, columns), density=density, rng=seed).toarray()


def with_values(values, rows, columns):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(n, len(values))))[0] for n in (rows, columns))
    return left * values @ right.T


def raw_counts(rows, columns):
    expected = 1e9 / np.outer(np.arange(1, rows + 1), np.arange(1, columns + 1)) ** 1.3
    return np.random.default_rng(0).poisson(expected)


MATRICES = {
    "square": lambda: (sparse(1000, 1000), 40),
    "tall": lambda: (sparse(2200, 800), 40),
    "wide": lambda: (sparse(800, 2200), 40),
    "symmetric above other rows": lambda: (
        np.vstack([sparse(700, 700) + sparse(700, 700).T, sparse(200, 700)]),
        20,
    ),
    "rank 1 of many": lambda: (sparse(900, 900), 1),
    "rank-deficient": lambda: (with_values(np.linspace(9, 1, 25), 900, 800), 60),
    "rank-deficient beyond a block": lambda: (with_values(np.linspace(9, 1, 70), 1000, 1100), 90),
    "all ones": lambda: (np.ones((800, 700)), 5),
    "identity": lambda: (np.eye(900), 50),
    "a few repeats": lambda: (np.kron(np.eye(3), sparse(300, 300, 0.05)), 30),
    "more repeats than a block": lambda: (
        np.diag(np.r_[np.linspace(9, 5.2, 20), [5] * 45, np.linspace(4.8, 1, 1500)]),
        60,
    ),
    "repeats at the end of its rank": lambda: (
        np.diag(np.r_[1, [1e-4] * 70, np.geomspace(5e-6, 1e-7, 900)]),
        80,
    ),
    "geometric spectrum": lambda: (with_values(0.8 ** np.arange(200), 1000, 800), 80),
    "raw counts": lambda: (raw_counts(900, 900), 30),
    "tall raw counts": lambda: (raw_counts(1500, 800), 30),
    "probabilities": lambda: (
        raw_counts(900, 800) / raw_counts(900, 800).sum(1, keepdims=True),
        30,
    ),
    "huge values": lambda: (sparse(800, 800) * 1e15, 10),
    "minute values": lambda: (sparse(800, 800) * 1e-15, 10),
    "signed": lambda: (sparse(800, 900) - sparse(800, 900, seed=1), 20),
    "empty rows and columns": lambda: (np.kron(sparse(700, 700), [[0, 0], [0, 1]]), 20),
    "most of the space": lambda: (sparse(2030, 2050, 0.01), 1500),
    "one cell": lambda: (np.array([[3.0]]), 1),
    "one row": lambda: (np.array([[3.0, 0, 4]]), 2),
    "one column": lambda: (np.array([[3.0], [0], [4]]), 2),
    "tiny, at full rank": lambda: (sparse(7, 5, 0.8), 9),
    "very tall": lambda: (sparse(9000, 12, 0.3), 6),
}


@pytest.mark.parametrize("name", MATRICES)
def test_the_svd_meets_its_bound_and_agrees_with_lapack(name):
    matrix, rank = MATRICES[name]()
    matrix = matrix.astype(float)
    u, s, reported = solve(matrix, rank)
    exact = np.linalg.svd(matrix, compute_uv=False)
    np.testing.assert_allclose(s, exact[exact >= 1e-5 * exact[0]][:rank], rtol=1e-4)
    residuals = np.linalg.norm(matrix @ (matrix.T @ u) - u * s**2, axis=0) / s**2
    assert residuals.max() <= 1e-3
    np.testing.assert_allclose(reported, residuals, atol=2e-4)
    np.testing.assert_allclose(u.T @ u, np.eye(len(s)), atol=1e-4)
    assert (np.diff(s) <= 0).all()
    assert (u.max(axis=0) >= -u.min(axis=0)).all()


def test_a_tight_tolerance_is_met():
    matrix = sparse(900, 800)
    u, s, _ = solve(matrix, 20, tolerance=1e-10)
    assert (np.linalg.norm(matrix @ (matrix.T @ u) - u * s**2, axis=0) / s**2).max() <= 1e-10


def test_separate_components_keep_their_signs_across_chunkings_and_spilling(monkeypatch):
    matrix = with_values(np.r_[np.linspace(20, 5, 10), np.linspace(2, 1, 600)], 900, 800)
    first, values, _ = solve(matrix, 10, workers=1)
    monkeypatch.setattr(Scratch, "allow", lambda *_: None)
    monkeypatch.setattr(basis, "SLAB_COORDINATES", 200)
    monkeypatch.setattr(basis, "PAGE_VECTORS", 50)
    monkeypatch.setattr(weighting, "TILE_ROWS", 64)
    second, spilled_values, _ = solve(matrix, 10, step=91, workers=3)
    np.testing.assert_allclose(first, second, atol=1e-4)
    np.testing.assert_allclose(values, spilled_values, rtol=1e-5)


def test_failing_to_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(lanczos, "PATIENCE", 0.3)
    with pytest.raises(ConvergenceError, match="--tolerance"):
        solve(sparse(2000, 2000, 0.005), 60)


def test_a_solver_that_claims_too_much_is_caught_by_the_check(monkeypatch):
    monkeypatch.setattr(lanczos, "_MARGIN", 1e6)
    with pytest.raises(ConvergenceError, match="reached a residual of"):
        solve(sparse(2000, 2000, 0.005), 60)


def test_a_rank_beyond_the_budget_is_refused():
    with pytest.raises(BudgetError, match=r"rank 5,000.*--memory"):
        solve(sp.eye_array(30_000), 5000, step=30_000, memory="500MB")
