from math import isnan, nan

import numpy as np
import pytest
from scipy.stats import spearmanr

from corpusstore.tasks.item_scores import ItemScores
from corpusstore.tasks.scoring import credits, score
from corpusstore.tasks.task import Task


def score_similarity(ratings, cosines, unknown="skip", digest=score):
    task = Task(
        "rated", "similarity", (), np.zeros((len(ratings), 2), int), np.array(ratings, float)
    )
    return digest(task, ItemScores(np.array(cosines, float)), unknown)


def test_rho_and_its_interval_match_hand_arithmetic():
    # rho = 1 - 6·4 / (5·24) = 0.8, z = ln 3, margin = 1.96·√(1.32 / 2) = 1.5923.
    result = score_similarity([1, 2, 3, 4, 5], [0.2, 0.1, 0.4, 0.3, 0.9])
    assert result.score == pytest.approx(0.8)
    assert (result.low, result.high) == pytest.approx((-0.4571, 0.9908), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_ties_share_their_mean_rank(seed):
    ratings, cosines = np.random.default_rng(seed).integers(0, 6, (2, 40))
    expected = spearmanr(ratings, cosines).statistic
    assert score_similarity(ratings, cosines).score == pytest.approx(expected)


def test_pairs_with_a_missing_word_lower_the_coverage_and_not_the_score():
    result = score_similarity([1, 9, 2, 3, 0, 4], [0.2, nan, 0.1, 0.4, nan, 0.3])
    whole = score_similarity([1, 2, 3, 4], [0.2, 0.1, 0.4, 0.3])
    assert (result.items, result.covered, result.coverage) == (6, 4, 4 / 6)
    assert (result.score, result.low, result.high) == (pytest.approx(0.6), whole.low, whole.high)


@pytest.mark.parametrize(
    ("ratings", "cosines"),
    [
        ([], []),
        ([1, 2], [nan, nan]),
        ([1, 2], [0.5, nan]),
        ([2, 2, 2, 2], [0.1, 0.2, 0.3, 0.4]),
        ([1, 2, 3, 4], [0.5, 0.5, 0.5, 0.5]),
    ],
)
def test_there_is_no_score_without_two_different_values(ratings, cosines):
    result = score_similarity(ratings, cosines)
    assert np.isnan([result.score, result.low, result.high]).all()


@pytest.mark.parametrize(
    ("cosines", "rho"), [([1, 3, 2], 0.5), ([1, 2, 3, 4, 5], 1), ([5, 4, 3, 2, 1], -1)]
)
def test_three_pairs_or_a_perfect_ranking_have_a_score_but_no_interval(cosines, rho):
    result = score_similarity(range(len(cosines)), cosines)
    assert result.score == rho
    assert isnan(result.low) and isnan(result.high)


def test_a_penalised_pair_takes_the_middle_rank():
    result = score_similarity([1, 2, 3, 4, 5], [0.1, 0.2, 0.8, 0.9, nan], "penalise")
    # The cosines rank 1, 2, 4, 5, 3: rho = 1 - 6·6 / (5·24).
    assert (result.score, result.covered) == (pytest.approx(0.7), 4)


def test_credits_average_to_rho_and_follow_the_jackknife():
    ratings, noise = np.random.default_rng(0).normal(size=(2, 200))
    ratings, cosines = ratings.round(1), ratings + noise
    rho = spearmanr(ratings, cosines).statistic
    without = [spearmanr(np.delete(ratings, i), np.delete(cosines, i))[0] for i in range(200)]
    found = score_similarity(ratings, cosines, digest=credits)
    assert found.mean() == pytest.approx(rho)
    assert found == pytest.approx(200 * rho - 199 * np.array(without), abs=0.06)
