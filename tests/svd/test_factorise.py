from functools import partial
from pathlib import Path

import numpy as np
import pytest
from reference import topical_text
from scipy.sparse.linalg import svds

import corpusstore as cs
from corpusstore.errors import SettingError
from corpusstore.matrix.labels import Labels
from corpusstore.storage.arrays import InMemory
from corpusstore.storage.folder import Folder
from corpusstore.storage.kinds import factors as stored_factors
from corpusstore.svd import jobs, sizes
from corpusstore.svd.factors import split_factors

separately = partial(cs.svd, space="separate")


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
    assert "from 100 to 10: half the shorter side" in caplog.text


def test_a_rank_above_the_matrixs_own_is_lowered(count, caplog):
    factors = cs.svd(cs.weight(count("a x / b x / c x"), "count"), rank=4)
    assert list(factors.singular_values().singular_value) == pytest.approx([3**0.5] * 2)
    assert "from 4 to 2: the matrix has no more" in caplog.text


def test_the_default_rank_grows_with_the_text_and_holds_the_view_of_a_build(store, monkeypatch):
    monkeypatch.setattr(sizes, "_RANK_BELOW", {5000: 3, 20_000: 5})

    def rank(**settings):  # Of 14,400 tokens.
        return cs.build(store, topical_text(), name="a", **settings).settings["rank"]

    assert [rank(), rank(sample=4000), rank(splits=3), rank(splits=3, space="shared")] == [
        5,
        3,
        3,
        5,
    ]
    assert [rank(dims=4), rank(drop=2, dims=6)] == [5, 8]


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
    expected = whole.result.u[0].copy()
    expected[~np.isin(Labels(part.result).targets, ["a0", "b1"])] = np.nan
    np.testing.assert_allclose(part.result.u[0], expected, atol=1e-9)
    with pytest.raises(SettingError, match="No word of --keep"):
        cs.svd(weights, keep=["absent"])


def test_a_default_rank_is_recorded_as_auto_only_where_it_differs_between_splits(store):
    texts = {"few": topical_text("a", 50), "many": topical_text("abcd", 200)}
    documents = [{"text": "\n".join(lines), "by": by} for by, lines in texts.items()]
    corpus = cs.ingest(store, documents, name="a")
    unequal, whole = cs.weight(cs.count(corpus, split_by="by")), cs.weight(cs.count(corpus))
    found = [separately(unequal, rank=rank).result for rank in (None, "auto", 21)]
    assert [each.settings["rank"] for each in found] == ["auto", "auto", 21]
    assert found[0].split_rank[:].tolist() == [6, 21]
    assert cs.svd(whole).key == cs.svd(whole, rank=21).key
    assert cs.svd(whole).settings["rank"] == 21


@pytest.fixture
def unequal_splits(store, monkeypatch):
    """Weights of splits with no pair, with 13 words and with 43, for a U of many chunks."""
    for module in stored_factors, jobs:
        monkeypatch.setattr(module, "VALUES_IN_CHUNK", 100)
    texts = {"0": ["the"], "1": topical_text("a", 500), "2": topical_text("abcd", 200)}
    documents = [{"text": "\n".join(lines), "by": by} for by, lines in texts.items()]
    return cs.weight(cs.count(cs.ingest(store, documents, name="a"), split_by="by"), "count")


def test_u_is_nan_beyond_a_splits_rank_and_for_targets_without_a_row(unequal_splits):
    result = separately(unequal_splits).result
    assert result.u.shape == (3, 43, 21)
    for number, rank in enumerate([0, 6, 21]):
        matrix = unequal_splits.to_scipy(str(number)).toarray()
        has_row, u, norms = matrix.any(axis=1), result.u[number], result.norm[number]
        assert (np.isfinite(u) == np.outer(has_row, np.arange(21) < rank)).all()
        np.testing.assert_allclose(norms, np.where(has_row, np.linalg.norm(matrix, axis=1), np.nan))
        left = np.linalg.svd(matrix)[0][has_row, :rank]
        np.testing.assert_allclose(abs(u[has_row, :rank].T @ left), np.eye(rank), atol=1e-6)


@pytest.mark.parametrize(
    ("splits", "rows", "files"), [(1000, 100, 250), (1000, 2000, 1000), (100, 100, 100)]
)
def test_many_splits_that_leave_u_nearly_empty_share_its_chunks(splits, rows, files):
    # Each split's part of U is 4 MB, whichever of its 10,000 rows are filled.
    u, values = InMemory(np.ones((rows, 100), np.float32)), InMemory(np.ones(100))
    numbers, norms = InMemory(np.arange(rows)), InMemory(np.ones(rows))
    split = stored_factors.Decomposition(numbers, u, norms, values, values)
    assert len(stored_factors.factor_variables([split] * splits, 10_000)["u"].grid) == files


def test_chunks_of_u_without_a_row_are_not_read(unequal_splits):
    result = separately(unequal_splits).result
    empty, few, _ = split_factors(result)
    expected = result.u[1, :13][:, :6]
    for file in (result.location.folder / result.path / "u").glob("c.*"):
        _, split, chunk, _ = file.name.split(".")
        if split != "1" or int(chunk) * result.u.grid.chunk_shape[1] >= 13:
            file.unlink()
    assert not list(empty.blocks())
    targets, blocks = zip(*few.blocks(), strict=True)
    assert np.concatenate(targets).tolist() == list(range(13))
    np.testing.assert_array_equal(np.concatenate(blocks), expected)


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_run_that_stopped_while_storing_solves_only_a_split_whose_files_are_lost(
    unequal_splits, monkeypatch, is_lost
):
    write, decompose, solved = Folder.write, jobs.decompose, []

    def interrupted(folder, files):
        if any(path.endswith("/u/c.2.5.0") for path in files):
            raise KeyboardInterrupt
        write(folder, files)

    def with_other_signs(*arguments):
        solved.append(found := decompose(*arguments))
        found.signs[:] *= -1
        return found

    expected = separately(unequal_splits, store="whole").result.u[:].copy()
    monkeypatch.setattr(Folder, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        separately(unequal_splits, store="stopped", checkpoint=0, workers=1)
    monkeypatch.setattr(Folder, "write", write)
    monkeypatch.setattr(jobs, "decompose", with_other_signs)
    if is_lost:
        next(Path("stopped").rglob("scratch/job-2/*")).unlink()
        expected[2] *= -1
    np.testing.assert_allclose(separately(unequal_splits, store="stopped").result.u[:], expected)
    assert len(solved) == is_lost
