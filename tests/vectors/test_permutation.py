import zlib
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import false_discovery_control, skew

from corpusstore.vectors.change import distances, permutation, words
from corpusstore.vectors.change.permutation import deal, p_values, q_values


def units(count, dims=6, seed=0):
    """Skewed uses of unequal weight, in few dimensions: the hardest case for a fitted tail."""
    random = np.random.default_rng(seed)
    uses = random.exponential(size=(count, dims)) * np.linspace(2, 0.5, dims)
    return uses.astype(np.float32), random.uniform(0.5, 2, count).astype(np.float32)


def statistics(uses, weights, deals):
    """For each deal, the sum over units of their mean U-centred product within their split."""
    rows = weights[:, None] * (uses - np.average(uses, axis=0, weights=weights)).astype(float)
    products, count = rows @ rows.T, len(rows)
    np.fill_diagonal(products, 0)
    sums = products.sum(axis=0) / (count - 2)
    products += sums.sum() / (count - 1) - sums - sums[:, None]
    np.fill_diagonal(products, 0)
    members = [(np.asarray(deals) == split) * 1.0 for split in range(np.max(deals) + 1)]
    return sum(np.vecdot(own @ products, own) / (own[0].sum() - 1) for own in members)


def every_deal(sizes):
    """The actual one comes first."""
    count = sum(sizes)
    if len(sizes) > 2:
        return list(dict.fromkeys(permutations(np.repeat(range(len(sizes)), sizes).tolist())))
    return [~np.isin(range(count), own) * 1 for own in combinations(range(count), sizes[0])]


def dealt(uses, weights, sizes):
    return np.array([deal(uses, weights, np.cumsum([0, *sizes]))])


@pytest.mark.parametrize("sizes", [(4, 4), (2, 9), (3, 6), (2, 2, 3)])
def test_few_deals_are_all_tried(sizes):
    uses, weights = units(sum(sizes))
    every = statistics(uses, weights, every_deal(sizes))
    assert p_values(dealt(uses, weights, sizes)) == pytest.approx(np.mean(every > every[0] - 1e-6))


@pytest.mark.parametrize("sizes", [(7, 8), (3, 20), (2, 3, 4)])
def test_the_moments_are_those_of_all_deals(sizes):
    uses, weights = units(sum(sizes))
    every = statistics(uses, weights, every_deal(sizes))
    expected = every[0] / every.std(), skew(every), 1 / len(every)
    np.testing.assert_allclose(dealt(uses, weights, sizes)[0], expected, rtol=1e-3)


@pytest.mark.parametrize("sizes", [(30, 30), (30, 270), (100, 100, 200)])
def test_the_fitted_tail_is_that_of_real_deals(sizes):
    uses, weights = units(sum(sizes))
    splits = np.repeat(range(len(sizes)), sizes)
    deals = np.random.default_rng(1).permuted(np.tile(splits, (10_000, 1)), axis=1)
    ranked = deals[np.argsort(-statistics(uses, weights, deals))]
    for share in 0.2, 0.05, 0.01:
        order = np.argsort(ranked[int(share * len(ranked))], kind="stable")
        p = p_values(dealt(uses[order], weights[order], sizes))
        assert p == pytest.approx(share, rel=0.3)


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (2, 4)])
def test_there_is_no_p_where_none_could_reach_a_twentieth(sizes):
    assert np.isnan(p_values(dealt(*units(sum(sizes)), sizes)))


def test_p_is_never_below_the_chance_of_one_deal():
    uses, weights = units(14)
    uses[:7] += 100
    assert p_values(dealt(uses, weights, (7, 7))) >= 2 / 3432 - 1e-12


@pytest.mark.parametrize("size", [4, 40])
def test_units_that_are_all_alike_do_not_differ(size):
    uses = np.tile(np.float32([0.1, 0.7, 0.3]), (2 * size, 1))
    weights = np.repeat(np.float32([0.3, 1.7]), size)
    assert p_values(dealt(uses, weights, (size, size))) == 1


def test_q_is_benjamini_and_hochbergs_over_the_words_with_a_p():
    p = np.random.default_rng(0).uniform(size=50) ** 3
    p[::7] = np.nan
    q, known = q_values(p), ~np.isnan(p)
    np.testing.assert_allclose(q[known], false_discovery_control(p[known]))
    assert np.isnan(q[~known]).all()


def test_a_change_to_the_statistics_makes_their_caller_compile_again():
    sources = [Path(each.__file__).read_text(encoding="utf-8") for each in (distances, permutation)]
    assert zlib.crc32("".join(sources).encode()) == words.CALLED_FILES
