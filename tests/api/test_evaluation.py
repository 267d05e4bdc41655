import random
from pathlib import Path

import pytest
from gensim.models import KeyedVectors
from reference import topical_text

import corpusstore as cs


@pytest.fixture
def task(topics):
    rng = random.Random(0)
    pairs = [rng.sample([*topics.targets, "emu"], 2) for _ in range(200)]
    lines = (f"{a.upper()}\t{b}\t{rng.randint(0, 5) + 3 * (a[0] == b[0])}\n" for a, b in pairs)
    Path("pairs.tsv").write_text("".join(lines))
    return "pairs.tsv"


def test_similarity_scores_equal_gensims(topics, task):
    loaded = KeyedVectors.load_word2vec_format(cs.export(topics, "vectors.txt"))
    _, spearman, unknown_percent = loaded.evaluate_word_pairs(task)
    scores = cs.evaluate(topics, [task]).sel(corpus="topics", split="all", task="pairs")
    assert scores.score.item() == pytest.approx(spearman.statistic, abs=1e-4)
    assert scores.coverage.item() == pytest.approx(1 - unknown_percent / 100)
    assert scores.low < scores.score < scores.high


def test_scores_span_corpora_splits_and_tasks(store, topics, task):
    other = cs.build(store, topical_text("ab"), name="other", splits=11, rank=3)
    scores = cs.evaluate([other, topics], [task, "wordsim353"]).score
    assert list(scores.split.values) == [*map(str, range(11)), "all"]
    assert scores.notnull().sum("split").values.tolist() == [[11, 0], [1, 0]]
