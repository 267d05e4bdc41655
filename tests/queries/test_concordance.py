import random

import pytest
from reference import cells

import corpusstore as cs
from corpusstore.errors import SelectionError, UnknownWordError
from corpusstore.text import assembly


def test_a_hit_shows_its_own_segment_and_document(store, tmp_path):
    (tmp_path / "one.txt").write_text("The old King is dead.\nLong live the king!\n")
    corpus = cs.ingest(store, "one.txt")
    hits = corpus.concordance("KING", width=2).to_dict("records")
    assert [(hit["left"], hit["word"], hit["right"], hit["position"]) for hit in hits] == [
        ("the old", "king", "is dead", 2),
        ("live the", "king", "", 8),
    ]
    assert hits[0]["path"] == "one.txt"
    assert corpus.concordance("king", n=1).to_dict("records") == hits[:1]
    with pytest.raises(UnknownWordError, match="'queen' is not in the corpus"):
        corpus.concordance("queen")


@pytest.mark.parametrize(
    "settings",
    [
        {"splits": 2},
        {"side": "separate", "distance": "linear", "splits": 2, "shuffle": True},
        {"side": "left", "distance": "harmonic", "stem": "porter", "sample": 150},
        {"delete": ["the"], "subsample": 0.1, "seed": 2},
    ],
)
def test_the_hits_for_a_cell_add_up_to_its_count(count, monkeypatch, settings):
    monkeypatch.setattr(assembly, "TOKENS_IN_BLOCK", 100)
    rng = random.Random(0)
    words = ["cat", "cats", "dog", "the", "the"]
    text = " / ".join(" ".join(rng.choices(words, k=rng.randint(1, 60))) for _ in range(10))
    counts = count(text, window=3, **settings)
    for split in counts.splits:
        stored = cells(counts, split)
        for target, context in [cell for cell in stored if cell[0] == "cat"]:
            hits = counts.concordance(target, context, split)
            assert hits.weight.sum() == pytest.approx(stored[target, context])
        assert len(stored) >= 4


def test_the_command_reads_a_hybrid_under_any_name(store, ask, run):
    corpora = [cs.ingest(store, [text], name=text[0]) for text in ("a cat", "big cat")]
    cs.count(corpora, name="mix", min_count=1)
    hits = ask("concordance cat --corpus mix")
    assert sorted((hit["corpus"], hit["left"]) for hit in hits) == [("a", "a"), ("b", "big")]
    assert "phrases cannot be searched" in run("concordance 'big cat' --corpus b", 2).err


def test_splits_cannot_be_traced_without_the_metadata_that_made_them(store):
    corpus = cs.ingest(store, [{"by": by, "text": "a cat"} for by in "xy"])
    cs.count(corpus, split_by="by", min_count=1)
    cs.publish(store, "public.zarr", include=["text"])
    with pytest.raises(SelectionError, match="published without their metadata"):
        cs.open_store("public.zarr").find_counts().concordance("cat")
