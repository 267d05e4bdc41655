from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from participants import naive_matches, save, simulate
from scipy.io import savemat

from corpusstore.errors import InputError
from corpusstore.tasks import brain
from corpusstore.tasks.loading import load_task
from corpusstore.tasks.sweeps import score_arrays


@pytest.fixture(autouse=True)
def few_voxels(monkeypatch):
    monkeypatch.setattr(brain, "VOXELS", 20)


def record(count, dims, noise, people=1):
    words = [f"w{i:02}" for i in range(count)]
    vectors = np.random.default_rng(count).normal(size=(count, dims))
    trials = [simulate(vectors, 200, noise, seed) for seed in range(people)]
    Path("fmri").mkdir()
    for number, each in enumerate(trials, 1):
        save(f"fmri/data-science-P{number}.mat", words, each)
    return words, vectors, trials


def decode(words, vectors, **settings):
    ones = np.ones(vectors.shape[1])
    return score_arrays([load_task("fmri")], words, vectors, ones, **settings).squeeze()


@pytest.mark.parametrize("dims", [3, 30])
def test_decoding_equals_a_naive_scikit_learn_loop(dims):
    words, vectors, (trials,) = record(10, dims, noise=4)
    expected = np.mean(list(naive_matches(vectors, trials, combinations(range(10), 2), 20)))
    assert 0.2 < expected < 0.95
    assert decode(words, vectors).score == pytest.approx(expected)


def test_a_planted_signal_is_decoded_and_shuffled_or_constant_vectors_guess():
    words, vectors, _ = record(24, 5, noise=1, people=3)
    found = decode(words, vectors)
    assert found.score > 0.97
    assert (found["items"], found.covered) == (276, 276)
    rng = np.random.default_rng(0)
    shuffled = [decode(words, rng.permutation(vectors)) for _ in range(8)]
    assert np.mean([each.score for each in shuffled]) == pytest.approx(0.5, abs=0.1)
    assert all(each.low < each.score < each.high for each in shuffled)
    assert decode(words, np.ones_like(vectors)).score == 0.5


def test_pairs_with_an_unknown_word_are_skipped_or_failed():
    words, vectors, _ = record(10, 3, noise=0.1)
    skipped, failed = (
        decode(words[1:], vectors[1:], unknown=each) for each in ("skip", "penalise")
    )
    assert skipped.coverage == 36 / 45
    assert failed.score == pytest.approx(skipped.score.item() * 36 / 45)
    assert np.isnan(decode(words[:3], vectors[:3]).score)


def test_other_files_are_refused():
    savemat("matrix.mat", {"X": np.eye(3)})
    Path("text.mat").write_text("not MATLAB")
    for name in ("matrix.mat", "text.mat", "absent.mat"):
        with pytest.raises(InputError, match=f"{name} cannot be read as fMRI"):
            load_task(name)
    save("once.mat", list("abcdef"), np.ones((6, 1, 4)))
    with pytest.raises(InputError, match="at least twice"):
        load_task("once.mat")
