import random
import textwrap

import numpy as np
import pytest
from reference import segments_of

import corpusstore as cs
from corpusstore.text import passages
from corpusstore.text.multiline import records_to_segment
from corpusstore.text.segments import is_hard_wrapped


def prose(rng):
    words = rng.choice([["a", "truth", "that", "must."], ["это", "правда", "и", "всё.", "да"]])
    width, end = rng.randint(25, 145), rng.choice(["\n", " \n"])
    paragraphs = (" ".join(rng.choices(words, k=rng.randint(1, 150))) for _ in range(6))
    return "\n\n".join(end.join(textwrap.wrap(each, width)) for each in paragraphs)


def test_no_hard_wrapped_record_passes_unread():
    rng = random.Random(0)
    texts = [prose(rng).encode() for _ in range(400)]
    texts += [b"", b"one line", b"A sentence that is as wide as a wrapped line.\n" * 9]
    edges = np.cumsum([0, *(len(text) + 1 for text in texts)])
    found = set(records_to_segment(b"\n".join([b"", *texts]), edges, "auto"))
    wrapped = {i for i, text in enumerate(texts) if is_hard_wrapped(text)}
    assert len(wrapped) > 100
    assert wrapped <= found <= set(range(400))


@pytest.mark.parametrize("piece", [1, 8, 1000])
@pytest.mark.parametrize(
    ("boundary", "expected"),
    [("auto", "a b c d e f"), ("line", "a b c d e f"), ("paragraph", "a bc d ef")],
)
def test_records_are_segmented_alike_in_any_batches(store, monkeypatch, piece, boundary, expected):
    monkeypatch.setattr(passages, "PIECE", piece)
    rows = [{"text": text, "n": n} for n, text in enumerate(["a", "b\nc\n\nd", "e\rf"])]
    corpus = cs.ingest(store, rows, boundary=boundary)
    assert " ".join(map("".join, segments_of(corpus))) == expected
    assert list(corpus.documents().n) == ["0", "1", "2"]
