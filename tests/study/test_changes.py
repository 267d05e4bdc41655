import pytest
from reference import topical_text

import corpusstore as cs


def test_compare_is_an_analysis_of_splits_or_of_two_corpora(study, store):
    for name, seed in ("x", 0), ("y", 1):
        lines = topical_text(lines=240, seed=seed)
        documents = [{"text": "\n".join(lines[i::12]), "third": i % 3} for i in range(12)]
        cs.ingest(store, documents, name=name)
    sections = """{
      two: {grid: {split_by: third, rank: 4}, analysis: {name: compare, splits: [0, 2], n: 3},
            figure: {x: word}},
      every: {grid: {split_by: third, rank: 4}, analysis: {name: compare, words: [a1, zebra]}},
      corpora: {grid: {rank: 4}, analysis: {name: compare, n: 2}}}"""
    done = study(sections, ["x", "y"])
    direct = cs.compare_by_name(store, "y:0", "y:2", split_by="third", rank=4, n=3)
    assert done.tables["two"].p.tolist()[3:] == pytest.approx(direct.p.tolist())
    assert done.tables["every"].distance.isna().tolist() == [False, True] * 2
    assert done.tables["corpora"].index.unique("corpus").tolist() == ["x against y"]
    assert "figures/two.svg" in done.files["two"]
