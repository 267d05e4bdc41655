"""Axes, WEAT, sentences and regressions: on vectors that are set by hand, and on a made-up text."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reference import topical_text

import corpusstore as cs
from corpusstore.errors import InputError, SelectionError, SettingError, UnknownWordError
from corpusstore.vectors import regression

GLOVE = Path(__file__).parents[3] / "shared/references/weat-math.txt"
PLANE = "she 2 0\nher 0 1\nhe -1 0\nnurse 3 4\nmaid 1 0\nsmith -4 3\nParis 0 -5\n"
A, B = "a0,a1,a2", "b0,b1,b2"


def documents():
    """`mouse` and `rat` go with topic a until 1950, and then with b. `pen` and `ink` do not."""
    rng = random.Random(0)
    for number in range(24):
        year = 1900 + 50 * (number >= 12) + number % 12
        lines = [line.split() for line in topical_text(lines=40, seed=number)]
        for line in lines:
            topic = next(word[0] for word in line if word[1:].isdigit())
            if topic in "ab":
                words = ["mouse", "rat"] if topic == "ab"[year >= 1950] else ["pen", "ink"]
                line[rng.randrange(6)] = rng.choice(words)
        yield {
            "text": "\n".join(map(" ".join, lines)),
            "year": year,
            "date": f"{year}-07-01",
            "era": "late" if year >= 1950 else "early",
            "author": f"author {number // 2}",
            "party": ["red", "blue", "green"][number % 3],
            "age": "NA" if number < 2 else str(number % 7),
            "born": "unknown" if number == 3 else str(number),
        }


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return cs.build(tmp_path_factory.mktemp("mouse"), list(documents()), name="mouse", rank=4)


@pytest.fixture
def plane(store):
    Path("plane.txt").write_text(PLANE, encoding="utf-8")
    cs.import_file(store, "plane.txt")
    return store.find_vectors()


def test_a_position_is_the_cosine_with_the_difference_of_mean_unit_vectors(plane, caplog):
    Path("female.txt").write_text("She\nher\nshe\nzzz\n", encoding="utf-8")
    found = plane.axis("nurse", "smith", "yyy", plus="female.txt", minus=["he"], strict=False)
    # The axis is (0.5, 0.5) − (−1, 0), which points along (3, 1).
    assert found.position.tolist() == pytest.approx(
        [2.6 / 10**0.5, -1.8 / 10**0.5, np.nan], nan_ok=True
    )
    assert found.attrs["source"].endswith("axis of she, her against he")
    assert "'zzz'" in caplog.text and "'yyy'" in caplog.text


@pytest.mark.parametrize(
    ("word", "plus", "error", "message"),
    [
        ("yyy", "she", UnknownWordError, "'yyy' is not in"),
        ("nurse", "zzz", UnknownWordError, "No word of --plus has a vector"),
        ("nurse", "she,He", SettingError, "'he' is in both"),
        ("nurse", ",", SettingError, "has 0 words"),
        ("nurse", "absent.txt", InputError, "absent.txt is no file"),
    ],
)
def test_an_axis_that_cannot_be_made_is_refused(plane, word, plus, error, message):
    with pytest.raises(error, match=message):
        plane.axis(word, plus=plus, minus="he")


def test_weat_by_hand(plane):
    # Each association is twice the cosine with (1, 0): 1.2 and 2 against −1.6 and 0.
    (found,) = plane.weat.stream("nurse,maid", "smith,Paris", "she", "he")
    assert found["effect_size"] == pytest.approx(2.4 / np.std([1.2, 2, -1.6, 0], ddof=1))
    assert (found["p"], found["greater"], found["partitions"]) == (1 / 6, 0, 6)
    with pytest.raises(SettingError, match="each need 2 words"):
        plane.weat("nurse,zzz", "smith,Paris", "she", "he")


@pytest.mark.skipif(not GLOVE.exists(), reason="These vectors are not ours to ship")
def test_caliskans_seventh_test_is_reproduced(store):
    cs.import_file(store, GLOVE)
    (found,) = store.find_vectors().weat.stream(
        "math,algebra,geometry,calculus,equations,computation,numbers,addition",
        "poetry,art,dance,literature,novel,symphony,drama,sculpture",
        "male,man,boy,brother,he,him,his,son",
        "female,woman,girl,sister,she,her,hers,daughter",
    )
    assert found["effect_size"] == pytest.approx(1.055015, abs=1e-6)
    assert (found["greater"], found["partitions"]) == (201, 12_870)


def test_a_word_moves_along_an_axis_beyond_its_intervals(whole):
    periods = whole.grouped("year:50")
    found = periods.axis("mouse", "zzz", plus=A, minus=B, strict=False, plot="axis.svg")
    assert found.low[0] > found.overall[0] > found.high[2]
    assert found.loc[[1, 3], ["position", "frequency"]].isna().all(axis=None)
    assert "1950-1999" in Path("axis.svg").read_text("utf-8")
    # Documents weigh the same, so the mean of splits of one document is the whole corpus's value.
    years = whole.grouped("year").axis("mouse", plus=A, minus=B)
    assert years.position.mean() == pytest.approx(found.overall[0], abs=1e-6)
    whole.axis("mouse", "pen", plus=A, minus=B, cluster="author", plot="words.svg")
    assert "‘pen’" in Path("words.svg").read_text("utf-8")


def test_weat_by_split_divides_by_the_whole_corpus(whole):
    periods, words = whole.grouped("year:50"), ["mouse", "rat", "pen", "ink"]
    found = periods.weat(words[:2], words[2:], A, B, cluster="author", plot="weat.svg")
    places = periods.axis(words, plus=A, minus=B)
    differences = places.position.to_numpy().reshape(2, 4) @ [0.5, 0.5, -0.5, -0.5]
    assert found.effect_size.tolist() == pytest.approx(differences / places.overall[:4].std(), 1e-3)
    assert found.low[0] > 0 > found.high[1]
    assert found.p.tolist() == [1 / 6, 1]
    years = whole.grouped("year").weat(words[:2], words[2:], A, B)
    assert years.low.isna().all() and years.effect_size.notna().any()


def test_separate_splits_have_axes_of_their_own(store):
    apart = cs.build(store, list(documents()), split_by="era", space="separate", rank=4)
    found = apart.axis("mouse", plus=A, minus=B)
    assert found.position[0] > 0 > found.position[1] and found.pole_words.tolist() == [6, 6]
    assert apart.weat("mouse,rat", "pen,ink", A, B).p.tolist() == [1 / 6, 1]
    assert apart.similarity_of_texts([("mouse", "a1")]).split.tolist() == ["early", "late"]


@pytest.mark.parametrize(
    "content",
    [
        'Sentence 1,Sentence 2\n"She, her.",Nurse zzz!\n',
        "id\tsentence_A\tsentence_B\tlabel\n1\tShe, her.\tNurse zzz!\tneutral\n",
        "She, her.\tNurse zzz!\n",
        '"text1" "text2"\n"1" "She her." "Nurse zzz!"\n',
    ],
)
def test_sentences_of_imported_vectors_are_plain_means(plane, content):
    Path("texts.csv").write_text(content, encoding="utf-8")
    (found,) = plane.similarity_of_texts.stream("texts.csv")
    assert found["similarity"] == pytest.approx(1.4 / 2**0.5)
    assert [found[name] for name in ("tokens1", "coverage1", "coverage2")] == [2, 1, 0.5]


@pytest.mark.parametrize("content", ["she her\nhe nurse maid\n", "s1,s2\nshe, her,he\n"])
def test_sentences_that_fall_apart_are_refused(plane, content):
    Path("texts.csv").write_text(content, encoding="utf-8")
    with pytest.raises(InputError):
        plane.similarity_of_texts("texts.csv")


def test_commoner_words_weigh_less_in_a_sentence(whole):
    table = pd.DataFrame({"text1": ["A1 a1, mouse", "..."], "text2": ["b1", "b1"]}, index=[7, 9])
    found, vectors = whole.similarity_of_texts(table), whole.to_pandas()
    units = vectors.div(np.linalg.norm(vectors, axis=1), axis=0)
    rates = cs.frequency(whole.result.location.address, "a1", "mouse").per_million / 1e6
    mean = ([2, 1] / (1e-4 + rates.to_numpy())) @ units.loc[["a1", "mouse"]]
    assert found.similarity[7] == pytest.approx(mean @ units.loc["b1"] / np.linalg.norm(mean), 1e-4)
    assert np.isnan(found.similarity[9]) and found.tokens1[9] == 0


def test_sentences_are_stemmed_and_joined_as_the_corpus_was(store):
    text = ["new york cats sleep", "st. louis dogs bark", "a new cat saw york"] * 5
    vectors = cs.build(store, text, stem="porter", phrases=["new york", "St. Louis"], rank=2)
    found = vectors.similarity_of_texts([("New York cats", "new, York"), ("St. Louis", "dog")])
    assert (found.tokens1.tolist(), found.tokens2.tolist()) == ([2, 1], [2, 1])
    assert found.coverage1.tolist() == found.coverage2.tolist() == [1, 1]


def test_splits_of_one_space_compare_sentences_as_their_whole_corpus_does(whole, store):
    parts = cs.build(store, list(documents()), splits=2, space="shared", rank=4)
    found, expected = (it.similarity_of_texts([("a1 b1 mouse", "a2")]) for it in (parts, whole))
    assert found.split.tolist() == ["all"]
    assert found.similarity[0] == pytest.approx(expected.similarity[0], abs=1e-3)


def test_regression_finds_the_field_that_moves_a_word(whole, monkeypatch):
    found = whole.regress("mouse", on="party,year", cluster="author")
    assert found.term.tolist() == ["green vs blue", "red vs blue", "per 25.24"]
    assert found.p[2] < 0.01 and found.low[2] > 0 and (found.low[:2] < 0).all()
    assert found.units.tolist() == [8, 8, 12] and found.attrs["source"].endswith("by author")
    monkeypatch.setattr(regression, "_VALUES_AT_ONCE", 50)  # Reads the units in several batches.
    dated = whole.regress("mouse", on=["party", "date"], cluster="author")
    assert dated.effect.tolist() == pytest.approx(found.effect.tolist(), 1e-4)


def test_words_are_set_against_one_category_unless_too_few_of_its_units_use_them(store):
    """The 14 blue documents outnumber the 10 red ones, in all of which both words occur."""
    records = [each | {"party": "blue" if i < 14 else "red"} for i, each in enumerate(documents())]
    for i, each in enumerate(records):
        each["text"] += "\na1 some a2" * (i >= 10) + "\nb1 few b2" * (i >= 12)
    found = cs.build(store, records, name="s", rank=4).regress("mouse", "some", "few", on="party")
    assert found.term.tolist() == ["red vs blue", "red vs blue", "blue vs red"]


def test_the_coefficients_of_two_categories_are_the_difference_of_their_vectors(whole):
    early, late = (whole.grouped("era").to_pandas(it).loc["mouse"] for it in ("early", "late"))
    found = pd.concat([whole.regress("mouse", on=on) for on in ("era", "year:50")])
    assert found.squared_norm.tolist() == pytest.approx([np.sum((early - late) ** 2)] * 2, 1e-3)


def test_documents_without_a_covariate_are_left_out(whole, caplog):
    found = whole.regress("mouse", on="age")
    assert found.documents.tolist() == [22] and "without age are left out: 2" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on": "era,year:50"}, "year follows from era"),
        ({"on": "colour"}, "No document has the field 'colour'"),
        ({"on": "born"}, "'unknown' is not a number"),
        ({"on": "year", "cluster": "party"}, "needs 5 values of party"),
        ({"on": ""}, "must name fields"),
    ],
)
def test_a_regression_that_cannot_be_fitted_is_refused(whole, options, message):
    with pytest.raises(SettingError, match=message):
        whole.regress("mouse", **options)


def test_a_listed_word_that_cannot_be_fitted_gets_an_empty_row(whole, plane):
    found = whole.regress("zzz", "mouse", on="era", strict=False)
    assert found.effect.notna().tolist() == [False, True]
    with pytest.raises(SelectionError, match="was imported"):
        plane.regress("she", on="era")
