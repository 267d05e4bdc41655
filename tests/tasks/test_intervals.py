import numpy as np
import pytest
from scipy.stats import binomtest, sem, t

from corpusstore.tasks.intervals import (
    grouped_error,
    mean,
    proportion,
    skewed_mean,
    student_quantile,
)

GROUPS = np.arange(200) // 10


def covered(estimates, truth):
    return np.mean([low <= truth <= high for _, low, high in estimates])


def test_the_interval_of_a_plain_mean_is_students():
    values = np.array([0.6, 0.7, 0.75, 0.9])
    assert mean(values)[1:] == pytest.approx(t.interval(0.95, 3, values.mean(), sem(values)))


def test_the_interval_of_skewed_credits_covers_their_mean():
    samples = np.random.default_rng(0).beta(4, 0.15, (1000, 40))
    assert covered([mean(each) for each in samples], 4 / 4.15) < 0.9
    assert covered(map(skewed_mean, samples), 4 / 4.15) > 0.95


@pytest.mark.parametrize("right", [0, 7, 10])
def test_the_skewed_interval_of_zeros_and_ones_is_clopper_and_pearsons(right):
    found = skewed_mean(1.0 * (np.arange(10) < right))
    assert found[1:] == pytest.approx(binomtest(right, 10).proportion_ci())


def test_equal_groups_have_the_error_of_their_means():
    values = np.random.default_rng(0).random(200)
    values[:10] = np.nan
    means = values[10:].reshape(19, 10).mean(axis=1)
    assert grouped_error(values, GROUPS) == pytest.approx((sem(means), 18))


def test_the_interval_of_items_that_fail_together_covers_their_share():
    rng = np.random.default_rng(0)
    samples = 1.0 * (rng.random((1000, 200)) < rng.beta(1.4, 0.6, (1000, 20))[:, GROUPS])
    assert covered([proportion(each, None) for each in samples], 0.7) < 0.8
    found = covered([proportion(each, GROUPS) for each in samples], 0.7)
    assert found == pytest.approx(0.95, abs=0.025)


def test_one_group_has_no_interval():
    assert np.isnan(proportion(np.array([0.0, 1.0]), np.zeros(2, int))[1:]).all()


def test_students_quantile_is_scipys_for_any_degrees_of_freedom():
    freedom = np.array([1, 1.01, 1.5, 2, 3, 4.7, 11, 100, 1e4, 1e6])
    assert student_quantile(freedom) == pytest.approx(t.ppf(0.975, freedom), 1e-8)
