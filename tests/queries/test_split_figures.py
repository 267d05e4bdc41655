import math
from datetime import date

import numpy as np
import pytest
from matplotlib.dates import date2num

import corpusstore as cs
from corpusstore.errors import SettingError
from corpusstore.queries import split_figures
from corpusstore.queries.split_figures import Series, plot_over_splits


@pytest.fixture
def draw(monkeypatch):
    """Gives the axes of a figure, and its caption."""

    def draw(splits, *series, **options):
        drawn = []
        monkeypatch.setattr(split_figures, "save", lambda figure, *_: drawn.append(figure))
        plot_over_splits(splits, series, "f.svg", False, quantity="Rate", source="c", **options)
        return drawn[0].axes[0], drawn[0].get_supxlabel()

    return draw


def days(*dates):
    return [date2num(date.fromisoformat(each)) for each in dates]


@pytest.mark.parametrize(
    ("splits", "places"),
    [
        (["1790", "1791", "2020"], [1790, 1791, 2020]),
        (["1800-1819", "1820-1839", "1980-1999"], [1809.5, 1829.5, 1989.5]),
        (["-200 to -101", "0-99", "100-199"], [-150.5, 49.5, 149.5]),
        (["2019-11", "2019-12", "2021-01"], days("2019-11-15", "2019-12-15", "2021-01-15")),
        (["2019", "25/03/2020", "1 May 2020"], days("2019-07-01", "2020-03-25", "2020-05-01")),
        (["20191231", "20200101", "20200301"], days("2019-12-31", "2020-01-01", "2020-03-01")),
    ],
)
def test_years_bins_and_dates_lie_at_their_true_distances(draw, splits, places):
    axes, _ = draw(splits[::-1], Series("war", [3, 2, 1]))
    assert axes.lines[0].get_xydata().T.tolist() == [places, [1, 2, 3]]


def test_each_point_has_its_own_interval_or_is_hollow(draw):
    series = Series("war", [2, 5, 4, 9], [1, math.nan, 0, 8], [4, math.nan, 5, 10])
    axes, caption = draw(["1900", "1910", "1950", "(no year)"], series, split_by="year:1")
    bars = [bar.tolist() for bar in axes.collections[0].get_segments() if len(bar)]
    assert bars == [[[1900, 1], [1900, 4]], [[1950, 0], [1950, 5]]]
    assert axes.lines[-1].get_xydata().tolist() == [[1910, 5]]
    assert axes.get_xlabel() == "year"
    assert "Not shown: (no year)." in caption and "hollow" in caption


def test_one_vast_interval_does_not_flatten_the_others(draw):
    series = Series("war", [2, 5, 4], [1, 4, 0], [3, 6, 900])
    axes, caption = draw(["1900", "1910", "1950"], series, from_zero=True)
    assert axes.get_ylim()[0] == 0 and 6 < axes.get_ylim()[1] < 20
    assert "run past the edge" in caption


def test_names_get_rows_in_the_order_of_their_values(draw):
    splits, details = ["Ann", "1984", "Bo", "Cy"], list("abcd")
    axes, _ = draw(splits, Series("war", [3, 1, np.nan, 2]), details=details)
    assert [each.get_text() for each in axes.get_yticklabels()] == ["1984  b", "Cy  d", "Ann  a"]
    assert axes.lines[0].get_xydata().tolist() == [[1, 0], [2, 1], [3, 2]]


def test_a_figure_that_is_empty_or_too_full_is_refused(draw):
    with pytest.raises(SettingError, match="nothing to plot"):
        draw(["a"], Series("war", [np.nan]))
    with pytest.raises(SettingError, match="8 words or pairs"):
        draw(["a"], *[Series("war", [1])] * 9)


def test_the_caption_explains_the_brackets_and_counts_the_rows_that_are_left_out(draw):
    _, caption = draw(["a", "b", "c"], Series("w", [1, math.nan, 2]), details=["(3)", "(0)", "(4)"])
    assert "how often the words occur" in caption and "1 of the splits" in caption


def test_a_single_pair_with_an_unknown_word_has_nothing_to_plot(store):
    vectors = cs.build(store, ["a b c d e f"] * 20, name="text")
    with pytest.raises(SettingError, match="nothing to plot"):
        vectors.similarity([("a", "zzz")], plot="pair.png")
