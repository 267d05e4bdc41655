import tempfile
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import cells, naive_counts, ranked, topical_text

import corpusstore as cs
from corpusstore.compute.scratch import Scratch
from corpusstore.errors import BudgetError, SettingError
from corpusstore.matrix import merged, writing
from corpusstore.matrix.count import graphs, pairs, partials, plan, splits
from corpusstore.text import assembly

JUNK = "x" * 300
_words = st.sampled_from([*"aaaaabbbcccddefghij", JUNK])
_segments = st.lists(st.lists(_words, min_size=1, max_size=25), min_size=1, max_size=8)
_windows = st.fixed_dictionaries(
    {
        "window": st.integers(1, 7),
        "side": st.sampled_from(["both", "left", "right", "separate"]),
        "distance": st.sampled_from(["flat", "linear", "harmonic"]),
    }
)
_bounds = st.fixed_dictionaries(
    {"min_count": st.integers(1, 3), "targets": st.integers(1, 12), "contexts": st.integers(1, 12)}
)
_machines = st.fixed_dictionaries(
    {
        "token_block": st.sampled_from([3, 7, 20, 1000]),
        "chunk": st.sampled_from([1, 15, 1000]),
        "cells": st.sampled_from([1, 10, 1000]),
        "merge_floor": st.sampled_from([0, 10**9]),
        "spill": st.booleans(),
        "workers": st.integers(1, 3),
        "memory": st.sampled_from(["500MB", "8GB"]),
    }
)


def count_on(machine, segments, **options):
    """Count with every size that should not matter set as `machine` says."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(assembly, "TOKENS_IN_BLOCK", machine["token_block"])
        patch.setattr(plan, "CHUNK_TOKENS", machine["chunk"])
        patch.setattr(graphs, "MERGE_FLOOR", machine["merge_floor"])
        patch.setattr(pairs, "PIECE_CELLS", machine["cells"])
        patch.setattr(partials, "CELLS_AT_ONCE", machine["cells"])
        patch.setattr(merged, "MAX_SPAN_CELLS", 40)
        patch.setattr(writing, "CELLS_IN_CHUNK", 50)
        patch.setattr(splits, "PIECE", 4)
        if machine["spill"]:
            patch.setattr(Scratch, "allow", lambda *_: None)
        resources = {"workers": machine["workers"], "memory": machine["memory"]}
        text = "\n".join(map(" ".join, segments))
        corpus = cs.ingest(tempfile.mkdtemp(dir="."), [text], boundary="line", **resources)
        return cs.count(corpus, **options, **resources)


@settings(max_examples=120)
@given(_segments, _windows, _bounds, st.integers(1, 3), _machines)
def test_counts_and_margins_equal_a_naive_count(segments, window, bounds, parts, machine):
    segments = [*segments, list("aaa")]
    counts = count_on(machine, segments, splits=parts, **window, **bounds)

    segments = [[None if word == JUNK else word for word in segment] for segment in segments]
    words = [word for word, frequency in ranked(segments) if frequency >= bounds["min_count"]]
    targets, contexts = words[: bounds["targets"]], words[: bounds["contexts"]]
    if window["side"] == "separate":
        contexts = [f"{word}:{side}" for word in contexts for side in ("left", "right")]
    assert (counts.targets, counts.context_labels) == (targets, contexts)
    tokens = [word for segment in segments for word in segment]
    for i, split in enumerate(counts.splits):
        own = range(i * len(tokens) // parts, (i + 1) * len(tokens) // parts)
        whole = naive_counts(segments, **window, keep=own.__contains__)
        kept = {(t, c): n for (t, c), n in whole.items() if t in targets and c in contexts}
        assert cells(counts, split) == pytest.approx(kept, rel=1e-12)
        margins = counts.margins.sel(split=split)
        rows = [sum(n for (t, _), n in whole.items() if t == target) for target in targets]
        columns = [sum(n for (_, c), n in whole.items() if c == context) for context in contexts]
        assert margins.target_margin.values == pytest.approx(rows, rel=1e-12)
        assert margins.context_margin.values == pytest.approx(columns, rel=1e-12)
        assert list(margins.frequency.values) == [
            tokens[own.start : own.stop].count(t) for t in targets
        ]


@settings(max_examples=30)
@given(_segments, _windows, st.integers(2, 4), _machines, _machines)
def test_shuffled_splits_sum_to_the_whole_on_any_machine(segments, window, parts, one, other):
    segments = [*segments, list("abcd")]
    options = {"splits": parts, "shuffle": True, "min_count": 1, **window}
    first, second = count_on(one, segments, **options), count_on(other, segments, **options)
    total = Counter()
    for split in first.splits:
        assert cells(first, split) == pytest.approx(cells(second, split), rel=1e-12)
        total.update(cells(first, split))
    assert [p.blocks for p in first.parts()] == [p.blocks for p in second.parts()]
    segments = [[None if word == JUNK else word for word in segment] for segment in segments]
    assert dict(total) == pytest.approx(naive_counts(segments, **window), rel=1e-12)


@pytest.mark.parametrize("shuffle", [False, True])
def test_adjacent_splits_add_up_to_coarser_ones(count, shuffle):
    text = " / ".join(topical_text(lines=101))
    six, two = (count(text, window=3, splits=parts, shuffle=shuffle) for parts in (6, 2))
    assert (sum(six.to_scipy(split) for split in "345") != two.to_scipy("1")).nnz == 0


def test_shuffling_deals_out_whole_segments_evenly_by_the_seed(count):
    text = " / ".join(f"w{i} w{i} w{i}" for i in range(2000))
    first, second = (
        count(text, splits=2, shuffle=True, seed=seed).margins.frequency for seed in (0, 1)
    )
    assert set(first.values.ravel()) == {0, 3}
    assert 0.45 < (first.sel(split="0") == 3).mean() < 0.55
    assert 0.45 < (first == second).mean() < 0.55


def test_a_long_segment_is_dealt_out_in_pieces_of_a_thousand(count):
    text = " ".join(f"w{i // 1000}" for i in range(20_000))
    frequency = count(text, splits=2, shuffle=True).margins.frequency
    assert set(frequency.values.ravel()) == {0, 1000}
    assert frequency.sum("target").min() > 0


@pytest.mark.parametrize(("coverage", "kept"), [(0.5, "a"), (0.51, "ab"), (0.8, "ab"), (1, "abcd")])
def test_coverage_keeps_the_shortest_prefix_that_holds_it(count, coverage, kept):
    counts = count("a a a a a b b b c d", coverage=coverage)
    assert counts.targets == counts.context_labels == list(kept)
    assert counts.info()["target_coverage"] == {"a": 0.5, "ab": 0.8, "abcd": 1}[kept]
    assert counts.settings["targets"] == "all"


def test_a_count_that_no_word_reaches_names_the_option(count):
    with pytest.raises(SettingError, match=r"commonest has 2.*--min-count"):
        count("a a b", min_count=3)


def test_work_that_cannot_fit_is_refused_with_a_budget_that_does(count):
    with pytest.raises(BudgetError, match=r"use --memory \d+MB") as refusal:
        count("a b c", memory="50MB")
    enough = str(refusal.value).split("--memory ")[1].split()[0]
    assert cells(count("a b", memory=enough)) == {("a", "b"): 1, ("b", "a"): 1}


@pytest.fixture(scope="module")
def many_words(tmp_path_factory):
    """A corpus of 65,540 words, and its segments that hold a, b or c. The other words occur twice
    each, and so are ranked by their numbers."""
    words = [f"w{i:05}" for i in range(3, 65_540)]
    near = words[32_755:32_770] + words[-15:]
    segments = [["a", word, JUNK, "b", "c"] for word in near]
    lines = [*segments, words, sorted(set(words) - set(near))]
    text = "\n".join(map(" ".join, lines))
    store = tmp_path_factory.mktemp("many_words")
    corpus = cs.ingest(store, [text], boundary="line", tokens="whitespace")
    return corpus, [[None if word == JUNK else word for word in each] for each in segments]


@pytest.mark.parametrize(
    ("side", "contexts"),
    [("both", 65_533), ("both", 65_534), ("separate", 32_765), ("separate", 32_766)],
)
def test_counts_are_right_on_both_sides_of_the_most_columns_that_two_bytes_hold(
    many_words, side, contexts
):
    corpus, segments = many_words
    shape = {"targets": 3, "contexts": contexts, "min_count": 1}
    counts = cs.count(corpus, window=2, side=side, **shape)
    labels = set(counts.context_labels)
    whole = naive_counts(segments, window=2, side=side)
    assert cells(counts) == {(t, c): n for (t, c), n in whole.items() if t in "abc" and c in labels}
    assert counts.margins.target_margin.values.tolist() == [
        [sum(n for (t, _), n in whole.items() if t == target) for target in counts.targets]
    ]
