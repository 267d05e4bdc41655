import numpy as np
import pytest
from reference import topical_text
from scipy.sparse.linalg import svds

import corpusstore as cs
from corpusstore.errors import SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.svd.factors import split_factors


def test_each_split_has_its_own_svd_which_agrees_with_arpack(store):
    text = topical_text([f"t{i}x" for i in range(90)], lines=6000)
    weights = cs.weight(cs.count(cs.ingest(store, text), splits=2))
    factors = cs.svd(weights, rank=20)
    for split in "01":
        table = factors.singular_values(split)
        exact = svds(weights.to_scipy(split), 20, rng=0, return_singular_vectors=False)
        np.testing.assert_allclose(table.singular_value, np.sort(exact)[::-1], rtol=1e-4)
        assert 0 < table.residual.max() <= 1e-3


def test_the_default_rank_is_lowered_to_half_the_shorter_side(count, caplog):
    factors = cs.svd(cs.weight(count(" / ".join(topical_text()), contexts=20)))
    assert len(factors.singular_values()) == 10
    assert "from 500 to 10: half the shorter side" in caplog.text


def test_a_rank_above_the_matrixs_own_is_lowered(count, caplog):
    factors = cs.svd(cs.weight(count("a x / b x / c x"), "count"), rank=4)
    assert list(factors.singular_values().singular_value) == pytest.approx([3**0.5] * 2)
    assert "from 4 to 2: the matrix has no more" in caplog.text


def test_a_matrix_of_zeros_is_an_error(count):
    with pytest.raises(SettingError, match="Every weight is zero"):
        cs.svd(cs.weight(count("a a a a")))


def test_a_split_without_pairs_has_no_vectors(count):
    vectors = cs.svd(
        cs.weight(count("a b c a c b / a / b / c / a / b / c", splits=2)), rank=2
    ).vectors()
    assert list(vectors.similarity("a", "b").similarity.isna()) == [False, True]
    assert list(vectors.neighbours("a", n=1).neighbour.isna()) == [False, True]


def test_keep_stores_the_same_values_and_only_the_rows_of_its_words(count):
    weights = cs.weight(count(" / ".join(topical_text())))
    whole, part = cs.svd(weights, rank=6), cs.svd(weights, rank=6, keep=["A0", "b1", "absent"])
    (all_rows,), (some_rows,) = split_factors(whole.result), split_factors(part.result)
    assert sorted(Labels(part.result).targets[some_rows.rows]) == ["a0", "b1"]
    np.testing.assert_allclose(some_rows.values, all_rows.values)
    u = all_rows.u(all_rows.blocks[0])[np.isin(all_rows.rows, some_rows.rows)]
    np.testing.assert_allclose(some_rows.u(some_rows.blocks[0]), u, atol=1e-9)
    with pytest.raises(SettingError, match="No word of --keep"):
        cs.svd(weights, keep=["absent"])


def test_a_default_rank_is_recorded_as_auto_only_where_it_differs_between_splits(store):
    texts = {"few": topical_text("a", 50), "many": topical_text("abcd", 200)}
    documents = [{"text": "\n".join(lines), "by": by} for by, lines in texts.items()]
    corpus = cs.ingest(store, documents, name="a")
    unequal, whole = cs.weight(cs.count(corpus, split_by="by")), cs.weight(cs.count(corpus))
    found = [cs.svd(unequal, rank=rank).result for rank in (None, "auto", 21)]
    assert [each.settings["rank"] for each in found] == ["auto", "auto", 21]
    assert [split["rank"] for split in found[0].layout["splits"]] == [6, 21]
    assert cs.svd(whole).key == cs.svd(whole, rank=21).key
    assert cs.svd(whole).settings["rank"] == 21
