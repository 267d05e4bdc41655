from math import nan

import numpy as np
import pytest
import xarray as xr
from scipy.stats import sem, ttest_rel

from corpusstore.errors import SettingError
from corpusstore.tasks.statistics import across_splits, choose, holm, paired_test, smooth


def array(values, **labels):
    return xr.DataArray(np.array(values, float), labels, list(labels))


def test_means_and_errors_leave_out_splits_without_a_score():
    found = across_splits(array([[1, 2, 6], [4, nan, nan]], task=["a", "b"], split=list("012")))
    assert found["mean"].values.tolist() == [3, 4]
    assert found.error.values == pytest.approx([sem([1, 2, 6]), nan], nan_ok=True)
    assert found.splits.values.tolist() == [3, 1]


def test_paired_tests_equal_scipys():
    first, second = np.random.default_rng(0).random((2, 3, 12))
    labels = {"task": list("abc"), "split": range(12)}
    found = paired_test(array(first, **labels), array(second, **labels))
    expected = ttest_rel(first, second, axis=1)
    assert found.t.values == pytest.approx(expected.statistic)
    assert found.p.values == pytest.approx(expected.pvalue)
    assert found.holm.min() == pytest.approx(min(3 * expected.pvalue.min(), 1))


def test_equal_models_do_not_differ_and_a_constant_difference_has_no_test():
    scores = array([0.1, 0.2, 0.7], split=range(3))
    assert paired_test(scores, scores).p == 1
    assert np.isnan(paired_test(scores + 0.1, scores).p)


def test_unpaired_or_skipping_scores_are_refused():
    scores = array([0.1, 0.2, 0.7], split=range(3))
    with pytest.raises(SettingError, match="the same splits"):
        paired_test(scores, scores[:2])
    skipping = xr.Dataset({"score": scores, "coverage": scores}, attrs={"unknown": "skip"})
    with pytest.raises(SettingError, match="penalise"):
        across_splits(skipping)


def test_holm_by_hand():
    expected = [0.04, 0.09, nan, 0.09, 0.6]
    assert holm([0.01, 0.04, nan, 0.03, 0.6]) == pytest.approx(expected, nan_ok=True)


def test_smoothing_averages_within_a_factor_of_each_dimensionality():
    curve = array([1, 2, 6, nan, 5], dims=[100, 150, 200, 300, 1000])
    assert smooth(curve).values == pytest.approx([1.5, 3, 4, nan, 5], nan_ok=True)


def test_the_smoothed_peak_passes_over_a_spike():
    found = choose(array([0, 9, 0, 6, 7], dims=[10, 11, 12, 100, 110]), "smoothed")
    assert (found["dims"], found.smoothed_on_test, found.tuned_on_test) == (100, 6.5, 9)


def test_each_task_takes_what_is_best_on_the_others():
    scores = array([[9, 1], [2, 3], [4, 5], [nan, nan]], task=list("abcd"), power=[0, 1])
    found = choose(scores).to_pandas()
    assert found[:3].values.tolist() == [[1, 1, 9], [0, 2, 3], [0, 4, 5]]
    assert found.loc["d"].isna().all()


def test_each_item_takes_what_is_best_on_the_others():
    # The views tie, so without an item that one view gets right, the other leads.
    credits = array([[1, 0, 1, nan], [0, 1, 1, nan]], power=[0, 1], item=range(4))
    found = choose(credits, "items")
    assert (found.held_out, found.tuned_on_test, found.power) == (1 / 3, 2 / 3, 0)


def test_items_of_one_group_are_one_draw():
    first, second = np.random.default_rng(0).random((2, 3, 8, 5))
    sides = (
        array(each.reshape(3, 40), power=range(3), item=range(40)).assign_coords(
            group=("item", np.arange(40) // 5)
        )
        for each in (first, second)
    )
    expected = ttest_rel(first.mean(axis=2), second.mean(axis=2), axis=1).pvalue
    assert paired_test(*sides, "item").p.values == pytest.approx(expected)


def test_sweeps_that_only_overlap_are_not_paired():
    first, second = (array(np.eye(2), power=each, split=range(2)) for each in ([0, 1], [1, 2]))
    with pytest.raises(SettingError, match="sweep on both sides"):
        paired_test(first, second)


def test_no_view_is_chosen_for_skipping_more_items():
    score, covered = (array(each, dims=[10, 100]) for each in ([1, 0.8], [3, 50]))
    scores = xr.Dataset({"score": score, "covered": covered}, attrs={"unknown": "skip"})
    with pytest.raises(SettingError, match="--unknown penalise"):
        choose(scores, "smoothed")
    assert choose(scores.assign(covered=covered * 0 + 50), "smoothed")["dims"] == 10


def test_splits_by_metadata_have_a_mean_and_no_standard_error():
    scores = xr.Dataset({"score": ("split", [0.2, 0.6])})
    assert across_splits(scores).error.item() == pytest.approx(0.2)
    periods = across_splits(scores.assign_attrs(split_by="year:20"))
    assert periods["mean"].item() == pytest.approx(0.4)
    assert np.isnan(periods.error.item())
