"""One name in two spellings, as files get them when several people type them."""

from pathlib import Path

import pytest

import corpusstore as cs


@pytest.mark.parametrize("other", ["Bête", "bête.", "be\u0302te", "ｂêｔｅ"])
def test_another_spelling_of_a_category_makes_no_new_one(other):
    rows = f"category,word\nbête,cat\n{other},dog\nplace,bar\nplace,inn\n"
    Path("task.csv").write_text(rows, "utf-8")
    task = cs.load_task("task.csv", kind="clustering")
    assert task.truth.tolist() == ["bête", "bête", "place", "place"]


def test_an_answer_with_a_combining_accent_is_not_also_a_distractor():
    Path("task.csv").write_text("target,a,b,answer\nbar,sky,café,cafe\u0301\n", "utf-8")
    assert cs.load_task("task.csv").item_names() == ["bar café sky"]
