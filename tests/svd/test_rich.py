"""Contexts by position, letter n-grams, unseen words and the preset, against naive references."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corpusstore as cs
from corpusstore.errors import SelectionError, SettingError, UnknownWordError
from corpusstore.study.components import components
from corpusstore.study.grids import points, read_grid
from corpusstore.svd import jobs, letters

STEMS = ["walk", "talk", "jump", "sing", "paint", "cook"]
WORDS = [stem + ending for stem in STEMS for ending in ("", "s", "ed", "ing", "er")]
RICH = {"preset": "rich", "subsample": "none", "rank": 6}


def lines():
    """Each line is mostly of one stem, and the first half of them draws on fewer words."""
    random = np.random.default_rng(0)
    return [
        " ".join(
            WORDS[5 * (line % 6) + random.integers(5) if random.random() < 0.6 else other]
            for other in random.integers(20 if line < 120 else 30, size=random.integers(1, 12))
        )
        for line in range(240)
    ]


@pytest.fixture(scope="module")
def rich(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rich")
    table = pd.DataFrame({"text": lines(), "half": np.repeat(["early", "late"], 120)})
    table.to_csv(folder / "verbs.csv", index=False)
    return cs.build(folder / "store.zarr", folder / "verbs.csv", **RICH)


@pytest.fixture(scope="module")
def store_of_rich(rich):
    return rich.result.location.address


@pytest.fixture(scope="module")
def without_letters(store_of_rich):
    return cs.svd_by_name(store_of_rich, "verbs", **RICH, letters=0)[1]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def naive_ppmi(words, offsets):
    """`offsets` has each one's block of columns, and the weight of its pairs."""
    counts = np.zeros((len(words), 1 + max(block for block, _ in offsets.values()), len(words)))
    for line in map(str.split, lines()):
        for i, word in enumerate(line):
            for offset, (block, weight) in offsets.items():
                if 0 <= i + offset < len(line):
                    counts[words.index(word), block, words.index(line[i + offset])] += weight
    counts = counts.reshape(len(words), -1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return np.log(np.maximum(counts / expected, 1))


def naive_spelling(word, vectors):
    def ngrams(word):
        return [f" {word} "[i : i + n] for n in range(3, 7) for i in range(len(word) + 3 - n)]

    holders = defaultdict(list)
    for other, vector in vectors.iterrows():
        for ngram in ngrams(other):
            holders[ngram].append(unit(vector.to_numpy()))
    least, centre = 2 if word in vectors.index else 1, unit(vectors.to_numpy()).mean(axis=0)
    found = [holders[ngram] for ngram in ngrams(word) if len(holders[ngram]) >= least]
    means = np.array([np.mean(each, axis=0) - centre for each in found])
    return unit(np.log1p([len(vectors) / len(each) for each in found]) @ means)


def test_positions_stand_beside_the_window_in_one_svd(without_letters):
    words = without_letters.targets
    window = {offset: (0, 7 - abs(offset)) for offset in range(-6, 7) if offset}
    blocks = [naive_ppmi(words, {-d: (0, 1), d: (1, 1)}) / d**0.5 for d in (1, 2)]
    u, s, _ = np.linalg.svd(np.hstack([naive_ppmi(words, window), *blocks]))
    assert without_letters.singular_values().singular_value.tolist() == pytest.approx(s[:6])
    found = without_letters.vectors(power=0).to_pandas().to_numpy()
    assert found @ found.T == pytest.approx(u[:, :6] @ u[:, :6].T, abs=1e-5)


def test_letters_turn_each_vector_and_keep_its_length(rich, without_letters, monkeypatch):
    monkeypatch.setattr(letters, "_SLAB_COMPONENTS", 4)
    monkeypatch.setattr(jobs, "VALUES_IN_CHUNK", 50)
    in_pieces = cs.svd(rich.weights, store="other.zarr", positions=2, letters=0.5, rank=6)
    plain = without_letters.vectors().to_pandas()
    spelled = np.array([naive_spelling(word, plain) for word in plain.index])
    lengths = np.linalg.norm(plain, axis=1, keepdims=True)
    expected = unit(unit(plain.to_numpy()) + 0.5 * spelled) * lengths
    for found in (rich, in_pieces.vectors()):
        assert found.to_pandas().to_numpy() == pytest.approx(expected, abs=1e-5)


def test_an_unseen_word_gets_the_vector_of_its_letters_and_is_marked(rich, monkeypatch):
    monkeypatch.setattr("corpusstore.vectors.unseen._VALUES_AT_ONCE", 100)
    monkeypatch.setattr("corpusstore.vectors.unseen._TARGETS_AT_ONCE", 7)
    known = rich.to_pandas()
    pairs = [("Walkable", "walk"), ("cookery", "walk"), ("talk", "walk"), ("qqq", "walk")]
    found = rich.similarity(pairs)
    walk = unit(known.loc["walk"].to_numpy())
    expected = [naive_spelling(word, known) @ walk for word in ("walkable", "cookery")]
    assert found.similarity[:2].tolist() == pytest.approx(expected, abs=1e-5)
    assert found.similarity.isna().tolist() == [False, False, False, True]
    assert found.spelling_alone.tolist() == [True, True, False, False]
    assert found.attrs["source"].endswith("not in the vocabulary: 'walkable', 'cookery'")
    assert "spelling_alone" not in rich.similarity("talk", "walk")
    with pytest.raises(UnknownWordError, match="'qqq' is not in the vocabulary"):
        rich.neighbours("qqq")


def test_every_answer_about_an_unseen_word_is_marked(rich):
    for answer in (
        rich.neighbours("walk", plus="cookery"),
        rich.similarity_of_pairs([("walk", "cookery")]),
        rich.similarity_of_words(["walk", "cookery"]),
        rich.similarity_of_words(["walk", "cookery"], matrix=True)[1:],
        rich.axis("cookery", plus="cook", minus="walk"),
    ):
        assert answer.spelling_alone.all()
        assert "from spelling alone" in answer.attrs["source"]


def test_unseen_words_are_not_each_others_neighbours(rich):
    together = rich.neighbours("cookery", "cookers", n=5)
    assert set(together.neighbour) == {word for word in WORDS if word.startswith("cook")}
    assert together.neighbour[:5].tolist() == rich.neighbours("cookery", n=5).neighbour.tolist()


def test_scores_cover_unseen_words_only_on_request(rich):
    rated = "walk walks 9\nwalk cook 2\ntalk jump 1\ncook cookery 8\nqqq cook 3\n"
    Path("pairs.txt").write_text(rated, encoding="utf-8")
    assert cs.evaluate(rich, "pairs.txt").covered.item() == 3
    scores = cs.evaluate(rich, "pairs.txt", unseen=True)
    assert scores.covered.item() == 4
    assert "--unseen" in scores.attrs["source"]


def test_a_preset_is_only_its_settings(rich, store_of_rich, ask):
    typed = cs.expand_preset(RICH)
    assert typed["subsample"] == "none" and "preset" not in typed
    assert cs.svd_by_name(store_of_rich, "verbs", **typed)[1].key == rich.key
    assert "preset" not in rich.source and "--positions 2 --letters 0.5" in rich.source
    asked = ask(f"neighbours walk --preset rich --subsample none --store '{store_of_rich}'")
    assert [each["neighbour"] for each in asked] == rich.neighbours("walk").neighbour.tolist()
    plain, preset = points(read_grid({"preset": ["none", "rich"], "window": 3}, "grid"))
    assert plain.settings == {"window": 3}
    assert preset.settings == cs.expand_preset({"preset": "rich"}) | {"window": 3}


@pytest.mark.parametrize("name", ["public.zarr", "public.h5"])
def test_a_publication_knows_unseen_words_and_lacks_the_ordered_pairs(rich, store_of_rich, name):
    cs.publish(store_of_rich, name, "verbs")
    public = cs.open_store(name)
    kinds = Counter(public.ls().kind)
    assert (kinds["corpus"], kinds["counts"]) == (0, 1)
    vectors = public.find_vectors()
    assert vectors.source == rich.source
    pd.testing.assert_frame_equal(vectors.neighbours("cookery"), rich.neighbours("cookery"))


def test_splits_that_share_a_space_pool_their_positions(rich, store_of_rich):
    options = RICH | {"split_by": "half", "into": "other.zarr"}
    shared = cs.svd_by_name(store_of_rich, "verbs", **options)[1]
    assert shared.result.u[:] == pytest.approx(rich.result.u[:], abs=1e-5)
    by_half = rich.grouped("half")
    alike, unlike = (by_half.similarity("walk", other).similarity for other in ("walks", "jumps"))
    assert (alike > unlike).all()
    with pytest.raises(UnknownWordError):
        by_half.neighbours("cookery")


def test_separate_splits_each_place_an_unseen_word(store_of_rich):
    options = RICH | {"splits": 2, "into": "other.zarr"}
    vectors = cs.svd_by_name(store_of_rich, "verbs", **options)[1].vectors()
    nearest = vectors.neighbours("cookery", n=1)
    assert nearest.split.tolist() == ["0", "1"]
    assert nearest.neighbour.str.startswith("cook").all()


def test_an_explanation_says_what_it_leaves_out(rich):
    source = rich.explain("walk", "talk").attrs["source"]
    assert source.endswith("without --positions or --letters")


def test_what_cannot_work_is_refused(rich, without_letters):
    with pytest.raises(SelectionError, match="--letters 0"):
        components([rich])
    with pytest.raises(SettingError, match="leave out --keep"):
        cs.svd(rich.weights, letters=1, keep=["walk"])
    Path("pairs.txt").write_text("walk walks 9\nwalk cook 2\n", encoding="utf-8")
    with pytest.raises(SettingError, match="--unseen needs"):
        cs.evaluate(without_letters.vectors(), "pairs.txt", unseen=True)
