from itertools import combinations

import numpy as np
import pytest

from corpusstore.vectors import weat


@pytest.mark.parametrize(("x", "y"), [(2, 2), (2, 9), (6, 5), (10, 3)])
def test_all_partitions_are_counted_with_their_ties(x, y):
    whole = np.random.default_rng(x).integers(0, 6, x + y)
    sums = np.array([sum(each) for each in combinations(whole, x)]) - whole[:x].sum()
    found = weat.partition_test(whole[:x] / 10, whole[x:] / 10)
    assert found == (np.mean(sums >= 0), np.sum(sums > 0), len(sums))


def test_random_partitions_come_near_all_and_never_give_0(monkeypatch):
    x, y = np.random.default_rng(0).normal([[0.5], [0]], size=(2, 10))
    exact = weat.partition_test(x, y)
    monkeypatch.setattr(weat, "MAX_EXACT_WORDS", 0)
    assert weat.partition_test(x, y).p == pytest.approx(exact.p, abs=0.005)
    assert weat.partition_test(np.ones(25), np.zeros(25)) == (1e-5, 0, 100_000)
