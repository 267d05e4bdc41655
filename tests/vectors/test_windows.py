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
