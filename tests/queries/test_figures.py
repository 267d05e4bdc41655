from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from reference import topical_text

import corpusstore as cs
from corpusstore.errors import SettingError, StoreError

ODD = {"a1": "<script>", "a2": "$x^", "a3": "$y$", "a4": "_a&b", "a5": "語\x01"}


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    text = [[ODD.get(word, word) for word in line.split()] for line in topical_text()]
    return cs.build(tmp_path_factory.mktemp("odd"), text, name="odd", splits=2, rank=4)


def texts(path):
    tree = ElementTree.parse(path)
    assert not [each for each in tree.iter() if each.tag.endswith("script")]
    return [each.text.strip() for each in tree.iter("{http://www.w3.org/2000/svg}text")]


def test_a_neighbourhood_shows_each_word_as_plain_text(odd):
    found = odd.neighbours("<script>", n=9, split=0, plot="wheel.svg")
    shown = texts("wheel.svg")
    assert "<script>  (0)" in shown and {"$x^", "$y$", "_a&b"} < set(found.neighbour)
    for word, cosine in zip(found.neighbour, found.similarity, strict=True):
        expected = {word.replace("\x01", "\ufffd"), f"{cosine:.2f}"}
        assert expected in [set(text.split()) for text in shown]


def test_a_similarity_across_splits_shows_its_mean(odd):
    found = odd.similarity([("_a&b", "$x^"), ("a0", "b0")], plot="pairs.svg").similarity[::2]
    legend = f"_a&b – $x^  (mean {found.mean():.3f} ± {found.sem():.3f} s.e., 2 of 2 splits)"
    assert legend in texts("pairs.svg")


def test_named_splits_show_how_often_each_holds_the_words(store):
    lines = topical_text()
    table = pd.DataFrame({"text": lines, "author": ["Ann", "Bo"] * (len(lines) // 2)})
    vectors = cs.build(store, table, name="t", text_field="text", split_by="author", rank=4)
    vectors.similarity("a1", "b1", plot="authors.svg")
    words = " ".join(lines[1::2]).split()
    assert f"Bo  ({words.count('a1')} and {words.count('b1')})" in texts("authors.svg")


def test_a_figure_never_overwrites_unasked(odd):
    Path("s.png").write_text("mine")
    with pytest.raises(StoreError, match="--replace"):
        odd.factors.singular_values(plot="s.png")
    assert Path("s.png").read_text() == "mine"
    for _ in range(2):
        odd.factors.singular_values(plot="s.png", replace=True)
    assert Path("s.png").read_bytes().startswith(b"\x89PNG")


def test_the_numbers_on_logarithmic_axes_are_not_formulas(odd):
    odd.factors.singular_values(plot="s.svg")
    assert {"1", "2", "Singular value"} < set(texts("s.svg"))
    assert "$" not in "".join(texts("s.svg"))


def test_a_figure_that_could_not_be_read_is_refused(odd):
    with pytest.raises(SettingError, match="12 neighbourhoods"):
        odd.neighbours([f"b{i}" for i in range(7)], plot="many.svg")
    with pytest.raises(SettingError, match=r"\.png, \.svg or \.pdf"):
        odd.neighbours("b1", plot="wheel.txt")
    assert not list(Path().iterdir())
