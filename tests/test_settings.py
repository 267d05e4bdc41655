import inspect

import pytest

import corpusstore as cs
from corpusstore.errors import SettingError
from corpusstore.settings import CountSettings, Resources


@pytest.mark.parametrize(
    ("typed", "size"),
    [("2GB", 2 * 10**9), ("1.5 g", 15 * 10**8), ("512MiB", 2**29), (10**9, 10**9)],
)
def test_sizes_are_read_as_people_type_them(typed, size):
    assert Resources(memory=typed).memory == size


@pytest.mark.parametrize(
    "wrong",
    [
        {"window": 0},
        {"window": 1.5},
        {"window": True},
        {"window": "nan"},
        {"side": "up"},
        {"coverage": 99},
    ],
)
def test_a_wrong_value_names_its_option(wrong):
    with pytest.raises(SettingError, match=f"--{next(iter(wrong))} must be"):
        CountSettings(**wrong)


def test_functions_show_their_settings_and_refuse_others(count):
    assert inspect.signature(cs.count).parameters["window"].default == 4
    assert "min_count: Leave out words" in cs.count.__doc__
    with pytest.raises(SettingError, match="did you mean window"):
        count("a b", windows=2)
