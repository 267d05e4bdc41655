import numpy as np
import pytest

from corpusstore.svd.band import Band


@pytest.mark.parametrize(("side", "width"), [(5, 16), (90, 16), (90, 32)])
def test_eigenvectors_are_those_of_the_dense_matrix(side, width):
    rows = np.random.default_rng(0).standard_normal((side, width + 1))
    lower = sum(np.diag(rows[: side - d, d], -d) for d in range(min(width + 1, side)))
    expected = np.linalg.eigh(lower)[1].T[::-1]
    found = list(map(Band(rows).vector, range(side)))
    assert np.abs(np.vecdot(found, expected)) == pytest.approx(np.ones(side), abs=1e-12)
