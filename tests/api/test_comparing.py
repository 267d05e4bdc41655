import numpy as np
import pytest
from reference import topical_text
from scipy.linalg import orthogonal_procrustes

import corpusstore as cs
from corpusstore.api.comparing import compare
from corpusstore.errors import SelectionError, UnknownWordError
from corpusstore.text.corpus import StoredCorpus

SWAP = {"century": "water", "water": "century"}


@pytest.fixture(scope="module")
def halves(tmp_path_factory):
    """Two random halves of the Wikipedia sample, and the second again with two words swapped."""
    pytest.importorskip("gensim", reason="gensim has no wheel for Python 3.14")
    store = cs.open_store(tmp_path_factory.mktemp("halves"))
    corpus = cs.ingest(store, "wikipedia-sample")
    stored = StoredCorpus(corpus.result)
    ids = np.concatenate([tokens for *_, tokens in stored.tokens(0, stored.size)])
    articles = np.split(corpus.vocabulary().word.to_numpy()[ids], corpus.documents().start[1:])
    shuffled = [list(articles[i]) for i in np.random.default_rng(0).permutation(len(articles))]
    texts = {"first": shuffled[:53], "second": shuffled[53:]}
    texts["swapped"] = [[SWAP.get(word, word) for word in each] for each in shuffled[53:]]
    return [cs.build(store, text, name=name, rank=50) for name, text in texts.items()]


def test_two_swapped_words_rank_first(halves):
    first, second, swapped = halves
    found = compare(first, swapped, n=5)
    assert set(found.word[:2]) == set(SWAP) and found.changed[:2].all()
    assert (found.distance[:2] > 2 * found.control[:2]).all()
    assert (found.overlap[:2] < found.control_overlap[:2]).all()
    (water,) = compare(first, swapped, "Water").itertuples()
    assert water.neighbours_a == list(first.neighbours("water", n=5).neighbour)
    honest = second.neighbours("century", n=5)
    assert water.neighbours_b == list(honest.neighbour)
    assert water.frequency_b == honest.word_frequency[0]


def test_scores_follow_their_definition(halves):
    found = compare(halves[0], halves[2], n=None, control=False).set_index("word")
    a, b = (each.to_pandas().loc[found.index].to_numpy(float) for each in halves[::2])
    a, b = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (a, b))
    a = a @ orthogonal_procrustes(a, b)[0]
    np.testing.assert_allclose(found.distance, 1 - (a * b).sum(axis=1), atol=1e-5)
    axes = np.linalg.eigh(a.T @ b)[1]
    a, b = a @ axes, b @ axes
    weights = (a * b).sum(axis=0) ** 2 / (a * a).sum(axis=0) / (b * b).sum(axis=0)
    shifts = (a - b) ** 2 @ weights
    # Words of the very same frequencies have the same usual shift.
    usual = (shifts / (1 + found.score)).groupby([found.frequency_a, found.frequency_b])
    np.testing.assert_allclose(usual.min(), usual.max(), rtol=1e-3)
    assert abs(found.score.median()) < 0.02


def test_between_shuffled_halves_almost_nothing_is_flagged(halves):
    found = compare(*halves[:2], n=50)
    assert len(found) == 50 and found.changed.sum() <= 5  # Of some 3,600 words.
    assert found.score.is_monotonic_decreasing
    # The control is stored, and no query takes it for the user's own result.
    assert cs.open_store(halves[0].result.location.address).find_vectors("first").splits == ["all"]


def test_without_a_control_words_are_ranked_but_not_marked(store, caplog):
    swap = str.maketrans("ab", "ba")
    text = topical_text()
    other = [line.replace("a0", "B0").replace("b0", "a0").lower() for line in text]
    a, b = (cs.build(store, ["\n".join(t)], name=n, rank=4) for n, t in [("a", text), ("b", other)])
    found = compare(a, b, n=3)
    assert "No control is possible" in caplog.text and "single document" in caplog.text
    assert set(found.word[:2]) == {"a0", "b0"} and found.distance[2] < 0.01
    assert found.changed.isna().all() and found.control.isna().all()
    assert {word[0] for word in found.neighbours_a[0]} == {found.word[0][0]}
    assert {word[0] for word in found.neighbours_b[0]} == {found.word[0][0].translate(swap)}


def test_sides_made_by_other_methods_get_no_control(store, caplog):
    a = cs.build(store, topical_text(), name="a", rank=4)
    b = cs.build(store, topical_text(seed=1), name="b", rank=6, window=1)
    assert compare(a, b).changed.isna().all()
    assert "differ in --window" in caplog.text and "Comparing in 4 components" in caplog.text


def test_mistakes_name_the_side(store):
    vectors = cs.build(store, topical_text("ab") + topical_text("ac"), name="v", splits=2, rank=3)
    with pytest.raises(UnknownWordError, match="In v:1, 'b1' does not occur"):
        compare((vectors, 0), (vectors, 1), "b1")
    with pytest.raises(SelectionError, match="several splits; name one, as in v:0"):
        compare(vectors, (vectors, 1))
    with pytest.raises(SelectionError, match="the same vectors"):
        compare((vectors, 1), (vectors, 1))
