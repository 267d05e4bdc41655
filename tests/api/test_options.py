"""What a front end needs besides the questions."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import corpusstore as cs
from corpusstore.errors import SettingError


def test_the_listed_settings_are_the_keywords_of_a_stage():
    listed = {each.name for each in cs.list_settings("count", "resources")}
    assert listed == inspect.signature(cs.count).parameters.keys() - {"corpus", "name", "store"}


def test_a_setting_describes_itself_and_parses_what_was_typed():
    settings = {each.name: each for each in cs.list_settings()}
    min_count = settings["min_count"]
    assert (min_count.option, min_count.default, min_count.parse("3")) == ("--min-count", 5, 3)
    with pytest.raises(SettingError, match="--min-count"):
        min_count.parse("many")
    assert "ppmi" in settings["measure"].choices
    assert settings["quiet"].is_flag and settings["metadata"].is_path


def test_choices_are_listed_by_function():
    assert "parquet" in cs.list_choices("export")
    assert "word2vec" in cs.list_choices("import_file")
    assert "text" in cs.list_choices("publish")


@pytest.mark.parametrize("listing", [cs.list_settings, cs.list_choices])
def test_an_unknown_group_or_function_is_refused(listing):
    with pytest.raises(SettingError, match=r"Expected one of .*, not 'colour'"):
        listing("colour")


def test_stimuli_that_were_read_serve_without_their_file(topics):
    Path("pairs.csv").write_text("id,prime,target\n1,a1,a2\n2,b1,c1\n")
    stimuli = cs.read_stimuli("pairs.csv", 2)
    Path("pairs.csv").unlink()
    assert stimuli.words == [["a1", "b1"], ["a2", "c1"]]
    assert topics.similarity_of_pairs(stimuli).id.tolist() == ["1", "2"]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces `ulimit -v`")
def test_running_out_of_address_space_names_the_limit():
    program = (
        "import resource, corpusstore as cs\n"
        "resource.setrlimit(resource.RLIMIT_AS, (1_024_000_000, 1_024_000_000))\n"
        "with cs.within_address_limit():\n"
        "    bytearray(2_000_000_000)"
    )
    error = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "needs more memory than `ulimit -v 1000000` allows" in error
