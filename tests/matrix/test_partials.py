import numpy as np
import pytest
from scipy.sparse import csr_array

from corpusstore.compute.run import Run
from corpusstore.matrix.count.partials import Piece, add_pieces
from corpusstore.matrix.rows import SparseRows
from corpusstore.settings import Resources


@pytest.mark.parametrize("width", [300, 70_000])
@pytest.mark.parametrize("large", [255, 256, 257, 1 << 16, 1 << 40])
def test_pieces_add_up_whatever_the_size_of_their_values_and_however_full_a_row(width, large):
    random = np.random.default_rng(0)
    filled = np.array([[1], [0.3], [0.01], [0]]) > random.random((3, 4, width))
    terms = filled * random.choice([1, 2, large], filled.shape, p=[0.6, 0.35, 0.05])
    with Run(Resources()) as run:
        pieces = []
        for term in map(csr_array, terms):
            pieces += Piece.put(
                SparseRows(5, term.indptr, term.indices, term.data), width, run.scratch
            )
        total = add_pieces(pieces, 5, 9, width, np.int64)
    expected = csr_array(terms.sum(axis=0))
    for found, name in (total.indptr, "indptr"), (total.columns, "indices"), (total.values, "data"):
        np.testing.assert_array_equal(found, getattr(expected, name))
    assert sum(piece.values.nbytes for piece in pieces) < 1.5 * filled.sum()
