"""The uses of words, in the text as a count read it."""

import random

import numpy as np
import pytest

import corpusstore as cs
from corpusstore.text import assembly
from corpusstore.vectors.windows import CountedText


@pytest.mark.parametrize("settings", [{"delete": ["a"]}, {"phrases": ["a b"]}])
def test_a_sample_of_uses_does_not_depend_on_the_edges_of_blocks(monkeypatch, settings):
    text = " ".join(random.Random(0).choices("abcd", k=300))
    samples = []
    for size in 32, 512:
        monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", size)
        counts = cs.count(cs.ingest(f"{size}.zarr", [text]), **settings)
        targets = np.arange(len(counts.targets))
        rates = np.full(len(targets), 0.5)
        windows = CountedText.of(counts.result).windows(targets, np.array([True]), rates=rates)
        samples.append([at for each in windows for at in each.positions.tolist()])
    assert samples[0] == samples[1]
    assert 80 < len(samples[0]) < 170


@pytest.mark.parametrize("place", [0, 29, 30, 31, 32, 33, 34, 95])
@pytest.mark.parametrize("deleted", [[], ["gone"]])
def test_the_window_of_a_lone_use_reaches_into_the_next_block(monkeypatch, place, deleted):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 32)
    tokens = [f"w{i % 7}" if i % 4 else "gone" for i in range(96)]
    tokens[place] = "lone"
    corpus = cs.ingest("text.zarr", [" ".join(tokens)])
    counts = cs.count(corpus, window=2, min_count=1, delete=deleted or "none")
    lone = np.array([counts.targets.index("lone")])
    (found,) = CountedText.of(counts.result).windows(lone, np.array([True]))

    kept = [None, None, *(word for word in tokens if word not in deleted), None, None]
    middle = kept.index("lone")
    neighbours = [counts.targets[each] if each >= 0 else None for each in found.neighbours[0]]
    assert neighbours == kept[middle - 2 : middle] + kept[middle + 1 : middle + 3]
    assert found.positions.tolist() == [place]
