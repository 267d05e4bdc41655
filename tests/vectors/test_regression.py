from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from corpusstore.vectors import regression
from corpusstore.vectors.regression import Regression

REFERENCE = Path(__file__).parents[3] / "shared/references/immigration-uses.csv.gz"


def model(columns, uses, units, weights=None):
    weights = np.ones(len(uses)) if weights is None else weights
    design = csr_array(np.column_stack([np.ones(len(uses)), *columns]))
    sums, counts = uses * weights[:, None], np.ones(len(uses), int)

    def read(rows):
        return ((part, sums[part]) for part in np.array_split(rows, 2))

    return Regression(design, counts, weights, units, uses.shape[1], read)


def unequal_units(random, count=14, dims=30):
    """Units of 1 to 40 uses, whose uses share a topic. Some dimensions vary far more."""
    units = np.repeat(np.arange(count), np.geomspace(1, 40, count).astype(int))
    uses = random.normal(size=(len(units), dims)) + 0.4 * random.normal(size=(count, dims))[units]
    return units, 1 + uses / np.sqrt(np.arange(1, dims + 1))


@pytest.mark.skipif(not REFERENCE.exists(), reason="conText's uses are not ours to ship")
def test_the_values_of_context_are_reproduced():
    table = pd.read_csv(REFERENCE)
    columns = table.pop("party") == "R", table.pop("gender") == "M"
    found = model(columns, table.to_numpy(), np.arange(len(table))).effects()
    assert found.squared_norm == pytest.approx([10.139940, 6.908761], abs=1e-6)
    assert found.effect_cr1 == pytest.approx([8.668252, 5.154713], abs=1e-6)
    assert found.effect == pytest.approx(found.effect_cr1, rel=0.005)
    assert (found.low > 0).all() and (found.p < 0.001).all()


def test_two_groups_give_their_squared_distance_less_both_squared_errors():
    # The means are 2 and 7, and each has a squared standard error of 1/3 or 4/3.
    uses, group = np.array([[1.0], [2], [3], [5], [7], [9]]), np.repeat([0, 1], 3)
    found = model([group], uses, np.arange(6)).effects()
    assert (found.squared_norm[0], found.effect[0]) == pytest.approx((25, 25 - 5 / 3))


@pytest.mark.parametrize("values_at_once", [1 << 21, 200])
def test_clustered_errors_are_those_of_the_textbook_in_any_batches(monkeypatch, values_at_once):
    monkeypatch.setattr(regression, "_VALUES_AT_ONCE", values_at_once)
    random = np.random.default_rng(0)
    units, uses = unequal_units(random)
    columns, weights = [units % 2, random.normal(size=len(units))], random.uniform(1, 3, len(units))
    found = model(columns, uses, units, weights).effects()

    roots = np.sqrt(weights)[:, None]
    x, y = np.column_stack([np.ones(len(units)), *columns]) * roots, uses * roots
    solver = np.linalg.pinv(x)
    fit, plain, scaled, leaning = solver @ y, 0, 0, 0
    for own in (units == unit for unit in range(14)):
        residuals = y[own] - x[own] @ fit
        values, axes = np.linalg.eigh(np.eye(own.sum()) - x[own] @ solver[:, own])
        plain += np.square(solver[:, own] @ residuals).sum(axis=1)
        scaled += np.square(solver[:, own] @ (axes / values**0.5 @ axes.T) @ residuals).sum(axis=1)
        shares = np.square(solver[:, own]).sum(axis=1) / np.square(solver).sum(axis=1)
        leaning += shares * np.vecdot(fit, fit - np.linalg.pinv(x[~own]) @ y[~own])
    norms, factor = np.vecdot(fit, fit), 14 / 13 * (len(x) - 1) / (len(x) - 3)
    assert found.effect_cr1 == pytest.approx((norms - factor * plain)[1:])
    assert found.effect == pytest.approx((norms - scaled - leaning)[1:], abs=1e-6)


def test_few_unequal_units_give_calibrated_tests_and_intervals():
    random, p, covered = np.random.default_rng(0), [], []
    for _ in range(400):
        units, uses = unequal_units(random)
        group = (random.permutation(14) < 7)[units]
        p.append(model([group], uses, units).effects().p[0])
        found = model([group], uses + 0.2 * group[:, None], units).effects()
        covered.append(found.low[0] <= 30 * 0.2**2 <= found.high[0])
    assert 0.02 <= np.mean(np.less(p, 0.05)) <= 0.07
    assert np.mean(covered) >= 0.9


def test_a_term_of_one_unit_has_no_effect_and_leaves_the_others_theirs():
    units, uses = unequal_units(np.random.default_rng(0))
    found = model([units % 2, units == 13], uses, units).effects()
    without = model([units[units < 13] % 2], uses[units < 13], units[units < 13]).effects()
    assert np.isnan([found.effect[1], found.p[1]]).all()
    assert (found.effect[0], found.p[0]) == pytest.approx((without.effect[0], without.p[0]), 1e-4)


def test_the_first_column_that_follows_from_earlier_ones_is_found():
    units, uses = unequal_units(np.random.default_rng(0))
    assert model([units, units % 2], uses, units).first_dependent_column() is None
    assert model([units, units % 2, 3 - 2 * units], uses, units).first_dependent_column() == 3
