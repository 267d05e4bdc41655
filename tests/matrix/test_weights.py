import numpy as np
import pytest
from reference import cells, naive_counts, topical_text

import corpusstore as cs
from corpusstore.errors import SettingError

LINES = topical_text(lines=60)


def dense(counts, side, margins):
    """The cells of the stored matrix, with r, c over every column, and its share of them."""
    whole = naive_counts([line.split() for line in LINES], window=2, side=side)
    contexts = counts.context_labels
    if margins == "corpus":
        contexts = contexts + sorted({context for _, context in whole} - set(contexts))
    targets = counts.targets
    if margins == "corpus":
        targets = targets + sorted({target for target, _ in whole} - set(targets))
    n = np.array([[whole.get((t, c), 0) for c in contexts] for t in targets], float)
    return n, n.sum(axis=1, keepdims=True), n.sum(axis=0, keepdims=True)


def stored_part(counts, n, values):
    return np.where(n > 0, values, 0)[: len(counts.targets), : len(counts.context_labels)]


@pytest.mark.parametrize("side", ["both", "right", "separate"])
@pytest.mark.parametrize("margins", ["corpus", "matrix"])
@pytest.mark.parametrize(("smoothing", "shift"), [(1, 1), (0.75, 1), (0.5, 2)])
def test_ppmi_equals_a_dense_version(count, side, margins, smoothing, shift):
    counts = count(" / ".join(LINES), window=2, side=side, targets=30, contexts=12)
    n, r, c = dense(counts, side, margins)
    with np.errstate(all="ignore"):
        ppmi = np.maximum(np.log(n / (r * c**smoothing / (c**smoothing).sum())) - np.log(shift), 0)
    weights = cs.weight(
        counts, "ppmi", smoothing=smoothing, shift=shift, margins=margins
    ).to_scipy()
    assert weights.nnz > 10
    assert weights.data.min() > 0
    np.testing.assert_allclose(weights.toarray(), stored_part(counts, n, ppmi), atol=1e-12)


def g_squared(n, r, c, total):
    table = [(n, r * c), (r - n, r * (total - c)), (c - n, (total - r) * c)]
    table.append((total - r - c + n, (total - r) * (total - c)))
    return 2 * sum(np.nan_to_num(seen * np.log(seen * total / product)) for seen, product in table)


@pytest.mark.parametrize(
    ("measure", "formula"),
    {
        "count": lambda n, r, c, e: n,
        "probability": lambda n, r, c, e: n / r,
        "ratio": lambda n, r, c, e: n / e,
        "pmi": lambda n, r, c, e: np.log(n / e),
        "local-mi": lambda n, r, c, e: n * np.log(n / e),
        "t-score": lambda n, r, c, e: (n - e) / np.sqrt(n),
        "log-likelihood": lambda n, r, c, e: np.sign(n - e) * g_squared(n, r, c, n.sum()),
    }.items(),
)
def test_each_measure_equals_its_formula(count, measure, formula):
    counts = count(" / ".join(LINES), window=2, targets=30, contexts=12)
    n, r, c = dense(counts, "both", "corpus")
    with np.errstate(all="ignore"):
        expected = stored_part(counts, n, formula(n, r, c, r * c / n.sum()))
    np.testing.assert_allclose(cs.weight(counts, measure).to_scipy().toarray(), expected, atol=1e-9)


@pytest.mark.parametrize(
    "settings",
    [{"window": 1}, {"window": 4}, {"side": "separate"}, {"targets": 1, "include": ["rare"]}],
)
@pytest.mark.parametrize("margins", ["corpus", "matrix"])
def test_log_dice_is_on_sketch_engines_scale(count, settings, margins):
    lines = ["common rare"] * 25 + ["common x y"] * 407 + ["x rare y"] * 21
    weights = cs.weight(count(" / ".join(lines), **settings), "log-dice", margins=margins)
    context = "common:left" if "side" in settings else "common"
    assert cells(weights)["rare", context] == pytest.approx(10.74, abs=0.005)


def test_a_setting_that_the_measure_would_ignore_is_refused(count):
    with pytest.raises(SettingError, match="--shift applies to ppmi"):
        cs.weight(count("a b"), "pmi", shift=5)
