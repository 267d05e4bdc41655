import pytest

import corpusstore as cs
from corpusstore.errors import BudgetError

SPEECHES = [
    {"text": f"{topic} " * (5 + year % 3) + "the civil war", "year": year}
    for topic, years in (("tariff", range(1880, 1884)), ("jobs", range(1990, 1994)))
    for year in years
]


@pytest.mark.parametrize("analysis", ["frequency", "keywords", "phrases"])
def test_analyses_of_a_text_keep_to_the_memory_of_the_run(study, store, analysis):
    cs.count(cs.ingest(store, SPEECHES, name="speeches"), split_by="year:100")
    sections = f'{{a: {{grid: {{split_by: "year:100"}}, analysis: {analysis}}}}}'
    with pytest.raises(BudgetError):
        study(sections, "speeches", memory="100MB")


def test_frequencies_and_keywords_are_analyses(study, store):
    cs.ingest(store, SPEECHES, name="speeches")
    sections = """{
      f: {grid: {split_by: "year:100"}, analysis: {name: frequency, words: [civil war, "tar*"]},
          figure: {x: split}},
      w: {analysis: {name: frequency, n: 2}},
      k: {grid: {split_by: "year:100"}, analysis: {name: keywords, n: 1}}}"""
    done = study(sections, "speeches")
    direct = cs.frequency(store, "civil war", "tar*", corpus="speeches", split_by="year:100")
    assert done.tables["f"].frequency.tolist() == [4, 25, 4, 0]
    assert done.tables["f"].high.tolist() == pytest.approx(direct.high.tolist())
    assert done.tables["w"].index.unique("word").tolist() == ["tariff", "jobs"]
    assert done.tables["k"].word.tolist() == ["tariff", "jobs"]
    assert "figures/f.svg" in done.files["f"] and not any(done.notes.values())
