import random
from collections import defaultdict
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from reference import snapshot, topical_text
from scipy.linalg import orthogonal_procrustes
from scipy.stats import false_discovery_control, t

import corpusstore as cs
from corpusstore.errors import BudgetError, SelectionError, SettingError
from corpusstore.text import assembly
from corpusstore.vectors.change import plan

SWAP = {"a0": "b0", "b0": "a0"}
FIGURES = ["distance", "low", "high", "p"]


def swapped(text):
    return "\n".join(" ".join(SWAP.get(w, w) for w in line.split()) for line in text.split("\n"))


def speeches():
    """Three eras of twelve documents by four authors. In the last, two words change places."""
    lines, found = topical_text(lines=1440), []
    for i in range(36):
        text = "\n".join(lines[i::36])
        text = swapped(text) if i >= 24 else text + "\nthe Old, old Stage-coach!" * (i < 12)
        found.append({"era": f"e{i // 12}", "author": f"by{i // 3}", "odd": i % 2, "text": text})
    return found


SPEECHES = speeches()


def texts(era):
    return [each["text"] for each in SPEECHES if each["era"] == era]


@pytest.fixture(scope="module")
def eras(tmp_path_factory):
    store = tmp_path_factory.mktemp("eras")
    return cs.build(store, SPEECHES, name="s", split_by="era", rank=6, boundary="line")


@pytest.fixture(scope="module")
def every(eras):
    return cs.compare((eras, "e0"), (eras, "e2"), n=None, passages=2)


def naive(vectors, word, labels, unit):
    """The distance and its interval, by loops over the text and a jackknife that starts afresh."""
    table = vectors.grouped(split_by="none").factors.vectors(power=0.5).pooled
    words = vectors.labels.targets.tolist()
    rows = np.nan_to_num(table.vectors(np.arange(len(words))))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-30)
    damping = 0.01 / (0.01 + table.frequencies / table.frequencies.sum())
    totals, near = defaultdict(lambda: np.zeros(len(words))), defaultdict(lambda: 0 * damping)
    for i, speech in enumerate(SPEECHES):
        for line in speech["text"].lower().translate({44: "", 33: "", 45: " "}).split("\n"):
            numbers = list(map(words.index, line.split()))
            for at, number in enumerate(numbers if speech["era"] in labels else ()):
                totals[speech["era"]][number] += damping[number]
                for other in numbers[max(at - 4, 0) : at] + numbers[at + 1 : at + 5]:
                    if words[number] == word:
                        near[speech["era"], speech.get(unit, i)][other] += damping[other]
    overall = sum(totals.values())
    centred = rows - np.average(rows, axis=0, weights=overall)
    least = 0.004 * np.average(np.square(centred).sum(axis=1), weights=overall)
    centres = np.array([np.average(rows, axis=0, weights=totals[label]) for label in labels])
    styles = centres - centres.mean(axis=0)

    def parts(keys, share):
        lengths, means = [], []
        for label, style in zip(labels, styles, strict=True):
            counts = np.array([near[key] for key in keys if key[0] == label])
            uses = counts @ rows / counts.sum(axis=1, keepdims=True)
            uses -= centres.mean(axis=0) + share * style
            weights = counts.sum(axis=1) ** 0.4
            pairs = np.outer(weights, weights) * (1 - np.eye(len(weights)))
            lengths.append(np.average(uses @ uses.T, weights=pairs))
            means.append(np.average(uses, axis=0, weights=weights))
        across = np.mean([a @ b for a, b in combinations(means, 2)])
        return np.mean(lengths), across, np.array(means)

    share = np.clip(np.sum(parts(near, 0)[2] * styles) / np.sum(styles**2), 0, 1)
    length, _, means = parts(near, share)
    least += 0.1 * max(np.vecdot(means, means).mean() - length, 0)

    def distance(keys):
        length, across, _ = parts(keys, share)
        return (length - across) / (max(length, across) + least)

    without = [[distance(near.keys() - {key}) for key in near if key[0] == it] for it in labels]
    sizes = np.array(list(map(len, without)))
    variances = (sizes - 1) * np.array(list(map(np.var, without)))
    freedom = variances.sum() ** 2 / np.sum(variances**2 / (sizes - 1))
    margin = t.ppf(0.975, freedom) * variances.sum() ** 0.5
    return [distance(near), distance(near) - margin, max(distance(near) + margin, 0)]


def test_two_swapped_words_come_first_with_each_sides_neighbours_and_passages(every):
    assert set(every.word[:2]) == set(SWAP)
    assert every.low[:2].min() > 1 and every.distance[2:].max() < 0.05
    assert every.q[:2].max() < 1e-4
    np.testing.assert_allclose(every.q, false_discovery_control(every.p))
    row = every.set_index("word").loc["a0"]
    assert {word[0] for word in row.neighbours_a if word != "b0"} == {"a"}
    assert {word[0] for word in row.neighbours_b} == {"b"}
    for era, end in ("e0", "a"), ("e2", "b"):
        assert row[f"frequency_{end}"] == " ".join(texts(era)).split().count("a0")
        assert row[f"units_{end}"] == sum("a0" in text for text in texts(era))
        holders = [[it in text for text in texts(era)].index(True) for it in row[f"passages_{end}"]]
        assert len(set(holders)) == 2 and all("a0" in each for each in row[f"passages_{end}"])
    assert every.attrs["source"].endswith("; unit of chance: document")


@pytest.mark.parametrize("cluster", [None, "author"])
@pytest.mark.parametrize("labels", [("e0", "e2"), ("e0", "e1", "e2")])
def test_distances_and_intervals_follow_their_definition(eras, labels, cluster):
    sides = [(eras, label) for label in labels] if len(labels) == 2 else [eras]
    found = cs.compare(*sides, "a0", "c3", cluster=cluster)
    for word, row in found.set_index("word").iterrows():
        expected = naive(eras, word, labels, cluster)
        np.testing.assert_allclose(row[FIGURES[:3]].astype(float), expected, atol=1e-4)
    assert found.attrs["source"].endswith(f"unit of chance: {cluster or 'document'}")


def test_p_under_cluster_is_that_of_dealing_the_authors(eras):
    (row,) = cs.compare((eras, "e0"), (eras, "e2"), "a0", cluster="author").itertuples()
    assert (row.p, row.units_a, row.units_b) == (pytest.approx(1 / 35), 4, 4)


def test_all_splits_name_the_two_that_lie_furthest_apart(eras):
    found = cs.compare(eras, n=2)
    assert set(found.word) == set(SWAP) and set(found.split_b) == {"e2"}
    assert found.attrs["source"].startswith("all 3 splits of s ")


def test_random_sides_get_a_small_p_as_often_as_they_should(store):
    deals, rng = [f"deal{i}" for i in range(12)], random.Random(0)
    documents = [
        {"text": "\n".join(topical_text(rng.sample("abcd", 2), rng.randint(5, 30), seed))}
        | {deal: "xy"[rng.random() < 0.3] for deal in deals}
        for seed in range(60)
    ]
    cs.build(store, documents, name="random", rank=6, boundary="line")
    p = pd.concat(cs.compare_by_name(store, split_by=deal, n=None).p for deal in deals)
    assert 0.02 < (p <= 0.05).mean() < 0.08 and 0.4 < (p <= 0.5).mean() < 0.6


def test_a_words_figures_depend_neither_on_the_other_words_nor_on_the_tasks(eras, monkeypatch):
    monkeypatch.setattr(plan, "USES_OF_A_SIDE", 100)  # So that the common words are sampled.
    sides = (eras, "e0"), (eras, "e2")
    whole = cs.compare(*sides, n=None).set_index("word").drop(columns="q")
    monkeypatch.setattr(plan, "_WORDS_IN_TASK", 2)
    some = cs.compare(*sides, "The", "d1", ["a0", "c2", "the"], workers=2).set_index("word")
    assert some.index[0] == "a0" and some.pop("q").isna().all()
    pd.testing.assert_frame_equal(some, whole[whole.index.isin(["the", "d1", "a0", "c2"])])


def test_a_word_that_a_side_lacks_gets_an_empty_row(eras, every, caplog):
    found = cs.compare((eras, "e0"), (eras, "e2"), "Zebra", "coach", "a0").set_index("word")
    assert found.index.tolist() == ["a0", "coach", "zebra"] and "coach" not in set(every.word)
    assert found[FIGURES][1:].isna().all(axis=None)
    assert found.loc["coach", ["frequency_a", "frequency_b"]].tolist() == [12, 0]
    assert "'coach', 'zebra'" in caplog.text
    assert cs.compare(eras, "zebra")[["word", "split_a"]].values.tolist() == [["zebra", None]]


def test_a_standard_phrase_does_not_differ_and_is_quoted_as_it_was_written(eras):
    odd = eras.grouped(split_by="odd")
    (row,) = cs.compare((odd, 0), (odd, 1), "stage").itertuples()
    assert row.p == 1 and row.passages_a == ["the Old, old Stage-coach!"]


def test_two_corpora_share_a_space_in_which_all_their_uses_count(store, monkeypatch):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 4096)
    old, new = texts("e0") + texts("e1"), texts("e2")
    a, b = (cs.build(store, text, name=name, rank=6) for name, text in [("a", old), ("b", new)])
    found = cs.compare(b, a, n=2).set_index("word")
    assert set(found.index) == set(SWAP) and found.q.max() < 1e-4
    assert found.frequency_b["a0"] == " ".join(old).split().count("a0")
    assert found.passages_a["a0"][0] in "\n".join(new)
    assert "in the space of a+b --rank 6" in found.attrs["source"]
    assert cs.compare(b, a, n=2, space="separate").p.isna().all()


def test_the_text_is_read_without_the_words_that_the_build_deleted(store):
    made = {"rank": 6, "delete": ["the", "of"]}
    eras = cs.build(store, SPEECHES, name="s", **made).grouped(split_by="era")
    other = cs.build(store, texts("e2"), name="other", **made)
    for side in (eras, "e2"), other:
        found = cs.compare((eras, "e0"), side, n=None)
        assert set(found.word[:2]) == set(SWAP) and "the" not in set(found.word)


def test_a_word_of_a_small_corpus_is_found_however_low_it_ranks_in_a_large_one(store):
    # A sample as small as the first corpus holds none of these often enough for a vector.
    filler = " ".join(f"w{i}" for i in range(3000))
    large = [f"{filler}\na1 a0 a2"] * 4 + [filler] * 4
    for name, text in ("small", texts("e2")[:4]), ("large", large):
        cs.ingest(store, text, name=name)
    found = cs.compare_by_name(store, "small", "large", "a0", rank=6, contexts=50)
    assert (found.frequency_b[0], found.units_b[0]) == (4, 4)


def test_what_is_computed_into_another_store_is_still_tested(store):
    for name, era in ("a", "e0"), ("b", "e2"):
        cs.ingest(store, [each for each in SPEECHES if each["era"] == era], name=name)
    before = snapshot(store.location.address)
    for sides, options in (("a", "b"), {}), (("a:0", "a:1"), {"split_by": "odd"}):
        found = cs.compare_by_name(store, *sides, "a0", into="own", rank=6, **options)
        assert 0 < found.p[0] <= 1
    assert snapshot(store.location.address) == before


def test_no_document_is_tested_against_itself(eras):
    def figures(a, b):
        return cs.compare(a, b, "a0", "c1").filter(regex="distance|low|^p$|frequency|units")

    def part(where):
        return eras.grouped("none", where)

    pd.testing.assert_frame_equal(
        figures(eras.grouped("none"), (eras, "e2")), figures(part("era=e0|e1"), (eras, "e2"))
    )
    pd.testing.assert_frame_equal(
        figures(part("era=e0|e1"), part("era=e1|e2")), figures((eras, "e0"), (eras, "e2"))
    )
    with pytest.raises(SelectionError, match="the same documents"):
        cs.compare(part("era=e2"), (eras, "e2"))


def test_a_comparison_by_name_computes_nothing_in_vain_and_says_nothing_twice(store, caplog):
    cs.ingest(store, SPEECHES, name="s")
    before = snapshot(store.location.address)
    with pytest.raises(SelectionError, match="one side only"):
        cs.compare_by_name(store)
    assert snapshot(store.location.address) == before
    cs.compare_by_name(store, "e0", "e2", "a0", split_by="era", rank=6)
    assert caplog.text.count("splits hold under") == 1


def test_single_documents_are_ranked_but_not_tested(store, caplog):
    for name, era in ("a", "e0"), ("b", "e2"):
        cs.ingest(store, ["\n".join(texts(era))], name=name, boundary="line")
    found = cs.compare_by_name(store, "a", "b", n=3, rank=6)
    assert set(found.word[:2]) == set(SWAP) and found.distance[:2].min() > 0.5
    assert found[["low", "high", "p", "q", "units_a"]].isna().all(axis=None)
    assert "at least 3 units" in caplog.text and "too few units" in found.attrs["source"]


def test_vectors_that_were_made_apart_are_compared_by_cosine_after_procrustes(store):
    apart = cs.build(store, SPEECHES, name="s", split_by="era", rank=4, space="separate")
    found = cs.compare((apart, "e1"), (apart, "e2"), n=None).set_index("word")
    a, b = (apart.to_pandas(era).loc[found.index].to_numpy(float) for era in ("e1", "e2"))
    a, b = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (a, b))
    cosines = np.vecdot(a @ orthogonal_procrustes(a, b)[0], b)
    np.testing.assert_allclose(found.distance, 1 - cosines, atol=1e-5)
    assert set(found.index[:2]) == set(SWAP) and found.p.isna().all()
    asked = cs.compare((apart, "e0"), (apart, "e2"), "coach", "a0")
    assert asked.word.tolist() == ["a0", "coach"] and np.isnan(asked.distance[1])
    assert asked.neighbours_b[0] == list(apart.neighbours("a0", n=5, split="e2").neighbour)


def test_mistakes_are_named(eras):
    with pytest.raises(SelectionError, match="several splits; name one, as in s:e0"):
        cs.compare(eras, (eras, "e1"))
    with pytest.raises(SelectionError, match="the same vectors"):
        cs.compare((eras, "e1"), (eras, "e1"))
    with pytest.raises(SettingError, match="at most 20 passages"):
        cs.compare(eras, passages=21)
    with pytest.raises(BudgetError, match="Comparing needs more memory"):
        cs.compare(eras, memory="340MB")


def test_the_command_tells_sides_from_words_and_prints_passages_apart(eras, run, ask, every):
    own = f"--store {eras.result.location.address}"
    assert [each["word"] for each in ask(f"compare e0 e2 --all {own}")] == list(every.word)
    assert [each["split_b"] for each in ask(f"compare a0 b0 --split-by era {own}")] == ["e2", "e2"]
    assert "no corpus 'e7'" in run(f"compare e0 e7 {own}", 2).err
    figures, passages = run(f"compare e0 e2 a0 {own}").out.split("\n\n")
    assert "passages" not in figures
    assert run(f"compare e0 e2 a0 --passages 0 {own}").out == f"{figures}\n"
    (bare,) = ask(f"compare e0 e2 a0 --neighbours 0 {own}")
    assert bare["neighbours_a"] == [] and bare["overlap"] >= 0
    assert [line.split()[:2] for line in passages.splitlines()[1:]] == [["a0", "a"], ["a0", "b"]]


def test_a_store_without_a_corpus_says_so(run):
    cs.ingest("empty", ["a b"], name="gone")
    cs.remove("empty", "gone")
    assert "holds no corpus" in run("compare --store empty", status=2).err
