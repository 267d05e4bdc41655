from pathlib import Path

import pytest
from reference import cells

import corpusstore as cs


@pytest.mark.parametrize("splits", [1, 2])
def test_counts_that_need_no_pooling_still_go_to_the_store_that_was_named(count, splits):
    counts = count("a b / b c", splits=splits)
    pooled = counts.pool(splits, store="other.zarr")
    found = cs.open_store("other.zarr").find_counts(counts.name)
    assert pooled.key == found.key == counts.key
    assert pooled.result.location.address == found.result.location.address
    assert all(cells(found, each) == cells(counts, each) for each in counts.splits)
    assert counts.pool(splits).key == counts.pool(splits, store="other.zarr").key


def test_a_build_uses_its_word_lists_as_they_were_when_it_checked_them(store):
    def documents():
        Path("stop.txt").unlink()
        yield from ["a the b c", "b the c d", "d a the c"]

    Path("stop.txt").write_text("the\n")
    lists = {"delete": "stop.txt", "stop_contexts": ["d"]}
    vectors = cs.build(store, documents(), min_count=1, rank=1, **lists)
    assert sorted(vectors.targets) == ["a", "b", "c", "d"]
