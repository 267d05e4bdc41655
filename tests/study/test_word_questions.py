from pathlib import Path

import pytest
from reference import topical_text

import corpusstore as cs
from corpusstore.errors import SettingError

TEXTS = [
    {"text": "\n".join([*topical_text(lines=40, seed=year), *["new york"] * 3]), "year": year}
    for year in range(1995, 2005)
]


def test_questions_about_words_are_analyses(study, store):
    cs.ingest(store, TEXTS, name="years")
    Path("texts.csv").write_text("text1,text2\na0 a1,a2 zzz\nzzz,a1\n", encoding="utf-8")
    sections = """{
      s: {grid: {split_by: "year:10", rank: 4}, figure: {x: split},
          analysis: {name: similarity, pairs: [[a0, a1], [a0, zzz]], cluster: year}},
      n: {like: s, analysis: {name: neighbours, words: [a0, zzz], n: 2}},
      a: {like: s, analysis: {name: axis, words: [a2], plus: [a0, a1], minus: b0},
          figure: {x: split}},
      w: {like: s, analysis: {name: weat, x: [a0, a1], y: [b0, b1], a: [a2], b: [b2]}},
      r: {like: s, analysis: {name: regress, words: [a0, zzz], fields: year}, figure: {x: word}},
      t: {like: s, analysis: {name: text-similarity, texts: texts.csv}},
      p: {analysis: {name: phrases, n: 1}},
      z: {like: s, analysis: {name: axis, words: [a2], plus: zzz, minus: b0}}}"""
    done = study(sections, "years")
    tables, vectors = done.tables, store.find_vectors("years")
    pair = vectors.similarity("a0", "a1", cluster="year")
    assert tables["s"].high.dropna().tolist() == pytest.approx(pair.high.tolist())
    assert tables["n"].neighbour.str[:1].tolist() == ["a", "a", ""] * 2
    assert (tables["a"].low > 0).all() and "figures/a.svg" in done.files["a"]
    assert tables["w"].p.tolist() == [1 / 6] * 2
    assert tables["r"].p.iloc[0] == pytest.approx(vectors.regress("a0", on="year").p[0])
    assert tables["t"].coverage2.tolist() == [0.5, 1]
    assert tables["p"].phrase.tolist() == ["new york"]
    assert [name for name, notes in done.notes.items() if notes] == ["z"]


def test_a_question_without_its_words_is_refused_before_any_work(study):
    with pytest.raises(SettingError, match="give this analysis plus and minus"):
        study("{a: {analysis: {name: axis, words: [a0]}}}")
