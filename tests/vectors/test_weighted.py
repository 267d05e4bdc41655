import numpy as np
import pytest
from reference import topical_text, unit

import corpusstore as cs
from corpusstore.errors import SettingError
from corpusstore.matrix import counts
from corpusstore.vectors import weighted


@pytest.mark.parametrize(
    ("measure", "side", "dims", "columns"),
    [("ppmi", "both", None, None), ("count", "separate", 20, 40), ("t-score", "both", 25, 25)],
)
def test_weighted_rows_answer_as_their_dense_matrix(
    store, monkeypatch, measure, side, dims, columns
):
    monkeypatch.setattr(counts, "BLOCK_CELLS", 300)
    monkeypatch.setattr(weighted, "PROBES", 2)
    monkeypatch.setattr(weighted, "DENSE_CELLS", 50)
    monkeypatch.setattr(weighted, "SPARSE_CELLS", 30)
    weights = cs.weight(cs.count(cs.ingest(store, topical_text()), side=side), measure)
    vectors, words = weights.vectors(dims), weights.targets
    dense = weights.to_scipy().toarray()[:, :columns].astype(float)
    cosines, asked = unit(dense) @ unit(dense).T, [30, 5, 17]
    np.testing.assert_allclose(vectors.parts()[0].vectors(np.array(asked)), dense[asked])

    found = vectors.neighbours([words[i] for i in asked], n=6)
    order = [(i, j) for i in asked for j in np.argsort(-cosines[i])[1:7]]
    assert list(found.neighbour) == [words[j] for _, j in order]
    np.testing.assert_allclose(found.similarity, [cosines[pair] for pair in order])
    pairs = [(words[j], words[i]) for i, j in order]
    np.testing.assert_allclose(vectors.similarity(pairs).similarity, found.similarity)
    square = vectors.parts()[0].cosine_matrix(np.array([*asked, 5, -1]))
    np.testing.assert_allclose(square[:4, :4], cosines[np.ix_([*asked, 5], [*asked, 5])])
    assert np.isnan([square[4], square[:, 4]]).all()


def test_a_row_is_missing_where_its_word_is_too_rare_or_it_is_empty(count):
    counts = count("a b a c b c a b / d b d b d c a c", splits=2, min_count=2)
    found = cs.weight(counts, "count").vectors().similarity([("a", "b"), ("c", "b"), ("x", "b")])
    assert list(found.similarity.isna()) == [False, False, True, True, False, True]
    # Of the three words, the commonest context stands only beside the other two.
    cut = cs.weight(count("a b / a c"), "count").vectors(dims=1)
    assert list(cut.neighbours("b").neighbour) == ["c"]
    with pytest.raises(SettingError, match="needs 9 contexts, and 4 are stored"):
        cs.weight(counts).vectors(dims=9)
