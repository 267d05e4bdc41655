from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp

from corpusstore.compute.graph import Graph
from corpusstore.compute.run import Run
from corpusstore.matrix.rows import SparseRows
from corpusstore.settings import Resources
from corpusstore.svd.weighting import BlockReader, add_weighting


def like_counts(rows, columns):
    """Its first rows and columns are full, and its last have few cells. The top is symmetric."""
    rng, side = np.random.default_rng(0), max(rows, columns)
    ranks = np.arange(1, side + 1)
    upper = np.triu(rng.random((side, side)) < 4000 / np.outer(ranks, ranks))
    upper = upper * rng.uniform(1, 9, upper.shape)
    return (upper + upper.T)[:rows, :columns]


@contextmanager
def tiled(dense, dtype, workers=1):
    matrix = sp.csr_array(dense)
    rows = SparseRows(0, matrix.indptr, matrix.indices, matrix.data)
    blocks = [BlockReader(partial(rows.pieces, 5000), len(dense), matrix.nnz)]
    with Run(Resources(quiet=True, workers=workers)) as run:
        key = add_weighting(graph := Graph(), blocks, dense.shape[1], dtype, run)
        yield run.compute(graph)[key]


@pytest.mark.parametrize(("dtype", "rtol"), [("float32", 1e-5), ("float64", 1e-13)])
@pytest.mark.parametrize(("vectors", "workers"), [(5, 1), (16, 2), (37, 3)])
def test_products_equal_those_of_the_dense_matrix(dtype, rtol, vectors, workers):
    dense = like_counts(900, 600)
    right, left = (np.random.default_rng(1).random((n, vectors), dtype) for n in (600, 900))
    with tiled(dense, dtype, workers) as matrix:
        assert matrix.has_symmetric_top
        scaled = dense / matrix.scale
        for mirrored in (False, True):
            np.testing.assert_allclose(matrix.times(right, False, mirrored), scaled @ right, rtol)
            np.testing.assert_allclose(matrix.times(left, True, mirrored), scaled.T @ left, rtol)


def test_one_unequal_cell_or_a_wide_shape_is_no_symmetry():
    dense = like_counts(600, 600)
    with tiled(dense[:500], "float32") as matrix:
        assert not matrix.has_symmetric_top
    dense[3, 500] += 1
    with tiled(dense, "float32") as matrix:
        assert not matrix.has_symmetric_top
