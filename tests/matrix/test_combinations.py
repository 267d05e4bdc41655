"""Counting options in random combinations, in small blocks, against naive references."""

import random
from collections import Counter

import pytest
from reference import cells, naive_counts, ranked

import corpusstore as cs
from corpusstore.matrix.count import graphs, plan, splits
from corpusstore.text import assembly

STEMS = {"cats": "cat", "running": "run", "runs": "run", "ponies": "poni"}
WORDS = ["the", "of", "cat", "cats", "dog", "running", "runs", "ponies", "elk", "yak"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 64)
    monkeypatch.setattr(plan, "CHUNK_TOKENS", 128)
    monkeypatch.setattr(graphs, "MERGE_FLOOR", 50)
    monkeypatch.setattr(splits, "PIECE", 7)


def documents(rng):
    def line():
        return " ".join(rng.choices(WORDS, [40, 20, 9, 8, 7, 6, 5, 4, 1, 1], k=rng.randint(1, 40)))

    texts = ["\n".join(line() for _ in range(rng.randint(1, 3))) for _ in range(12)]
    made = [{"by": "xyz"[i % 3], "year": 1990 + i, "text": text} for i, text in enumerate(texts)]
    return [*made, {"by": "y", "year": 1995, "text": " ".join(WORDS)}]


def some(rng, **choices):
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.5}


def options(rng):
    return {"min_count": rng.choice([1, 4]), "window": rng.randint(1, 5)} | some(
        rng,
        side=["left", "right", "separate"],
        distance=["linear", "harmonic"],
        stem=["porter"],
        delete=[["The"], ["of", "cats"]],
        include=[["yak", "ponies"]],
        targets=[2, 5],
        contexts=[1, 6],
        coverage=[0.8],
        where=["by!=x"],
    )


@pytest.mark.parametrize("seed", range(8))
def test_options_combine_as_if_the_text_had_been_prepared_by_hand(store, seed):
    rng = random.Random(seed)
    given, settings = documents(rng), options(rng)
    settings |= rng.choice([{}, {"split_by": "by"}, {"splits": 3}])
    counts = cs.count(cs.ingest(store, given, name="a"), **settings)

    stems = STEMS if "stem" in settings else {}
    deleted = [word.lower() for word in settings.get("delete", ())]
    given = [each for each in given if "where" not in settings or each["by"] != "x"]
    lines = [(each["by"], line.split()) for each in given for line in each["text"].split("\n")]
    labels = [by if "split_by" in settings else "all" for by, line in lines for _ in line]
    if "splits" in settings:
        starts = [len(labels) * i // 3 for i in (1, 2)]
        labels = [str(sum(at >= start for start in starts)) for at in range(len(labels))]
    tokens = (word for _, line in lines for word in line)
    labels = [label for label, word in zip(labels, tokens, strict=True) if word not in deleted]
    left = [[stems.get(word, word) for word in line if word not in deleted] for _, line in lines]
    common, covered = [], 0
    for word, frequency in ranked(left):
        if frequency >= settings["min_count"] and covered < settings.get("coverage", 1) * len(
            labels
        ):
            common.append(word)
        covered += frequency
    included = [stems.get(word, word) for word in settings.get("include", ())]
    targets = {*common[: settings.get("targets")], *included}
    contexts = common[: settings.get("contexts")]
    assert counts.targets == [word for word, _ in ranked(left) if word in targets]

    window = {name: settings[name] for name in ("window", "side", "distance") if name in settings}
    for split in counts.splits:
        whole = naive_counts(left, keep=[label == split for label in labels].__getitem__, **window)
        rows, columns = Counter(), Counter()
        for (target, context), n in whole.items():
            rows[target] += n
            columns[context] += n
        kept = {
            (target, context): n
            for (target, context), n in whole.items()
            if target in targets and context.partition(":")[0] in contexts
        }
        assert cells(counts, split) == pytest.approx(kept)
        total = sum(n**0.75 for n in columns.values())
        ratios = {(t, c): n * total / (rows[t] * columns[c] ** 0.75) for (t, c), n in kept.items()}
        assert cells(cs.weight(counts, "ratio", smoothing=0.75), split) == pytest.approx(ratios)


@pytest.mark.parametrize("seed", range(5))
def test_random_parts_can_be_traced_and_pooled_and_ignore_the_blocks(store, monkeypatch, seed):
    rng = random.Random(seed)
    texts = [documents(rng) for _ in range(rng.choice([1, 2]))]
    settings = options(rng) | {"include": ["cat"]} | some(rng, sample=[100])
    settings |= some(rng, subsample=[0.02]) if len(texts) == 1 else {}
    divided = rng.choice([{"split_by": "year:5"}, {"splits": 4}, {"splits": 2, "shuffle": True}])

    def count(store, **more):
        corpora = [cs.ingest(store, text, name=f"c{i}") for i, text in enumerate(texts)]
        return cs.count(corpora, **settings, **more)

    counts = count(store, **divided)
    context = counts.context_labels[-1]
    hits = counts.concordance("cats" if "stem" in settings else "cat", context)
    for split in counts.splits:
        found = hits.weight[hits.split == split].sum()
        assert found == pytest.approx(cells(counts, split).get(("cat", context), 0))

    pooled = counts.pool()
    if len(texts) == 1:  # The order of a hybrid's corpora, and so its rounding, follows their keys.
        monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 10_000)
    whole = count("other.zarr")
    assert pooled.targets == whole.targets
    ours, theirs = (cells(cs.weight(each, "ratio", smoothing=0.75)) for each in (pooled, whole))
    assert ours == pytest.approx(theirs)
