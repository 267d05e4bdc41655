"""`Answer`, and the questions that give one as a stream or as a DataFrame."""

import inspect
import json
import math
import pickle
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import corpusstore as cs
from corpusstore.errors import SettingError, StoreError, UnknownWordError

ROWS = [{"word": "a,b", "value": 0.5}, {"word": "c", "value": math.nan, "more": 1}]


def test_a_data_frame_holds_the_streams_rows_and_source(topics):
    answer, table = topics.neighbours.stream("a1", n=3), topics.neighbours("a1", n=3)
    assert list(answer) == table.to_dict("records")
    assert [word[0] for word in table.neighbour] == ["a"] * 3
    assert answer.source == table.attrs["source"] == topics.source


def test_a_stream_is_read_and_saved_without_pandas(topics):
    program = (
        "import sys, corpusstore as cs\n"
        "cs.open_store(sys.argv[1]).find_vectors().neighbours.stream('a1', n=3).save('near.csv')\n"
        "assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, topics.result.location.address], check=True)
    assert len(Path("near.csv").read_text().splitlines()) == 1 + 3


def test_rows_are_computed_as_they_are_read():
    numbers = iter(range(10))
    rows = iter(cs.Answer({"number": number} for number in numbers))
    assert (next(rows), next(numbers)) == ({"number": 0}, 1)


def test_a_second_reading_is_refused_and_spares_the_saved_file():
    answer = cs.Answer(iter(ROWS))
    answer.save("rows.csv")
    with pytest.raises(SettingError, match="has been read"):
        answer.save("rows.csv", replace=True)
    assert Path("rows.csv").read_text() == 'word,value,more\n"a,b",0.5,\nc,,1\n'


def test_spooled_rows_know_every_column_and_can_be_read_again():
    with cs.Answer(ROWS).spooled() as rows:
        assert (rows.columns, len(rows)) == (["word", "value", "more"], 2)
        assert list(rows) == list(rows) == [ROWS[0], {"word": "c", "value": None, "more": 1}]


def test_lines_are_csv_or_json():
    assert next(cs.Answer(ROWS).lines("csv")) == "word,value,more"
    assert json.loads("".join(cs.Answer(ROWS).lines("json")))[1]["value"] is None
    with pytest.raises(SettingError, match="csv or json"):
        list(cs.Answer(ROWS).lines("xml"))


def test_saving_follows_the_suffix_and_replaces_only_when_asked():
    cs.Answer(ROWS, "my corpus").save("rows.xlsx")
    assert openpyxl.load_workbook("rows.xlsx")["source"]["A1"].value == "my corpus"
    with pytest.raises(StoreError, match="exists"):
        cs.Answer(ROWS).save("rows.xlsx")
    with pytest.raises(SettingError, match=r"\.csv, \.json or \.xlsx"):
        cs.Answer(ROWS).save("rows.txt")


def test_the_answers_of_several_models_are_labelled():
    def ask(word):
        return cs.Answer([{"word": word}], f"text of {word}")

    both = cs.Answer.of_each({"old": "thou", "new": "you"}, ask)
    assert list(both) == [{"corpus": "old", "word": "thou"}, {"corpus": "new", "word": "you"}]
    assert both.source == "text of thou; text of you"
    assert list(cs.Answer.of_each({"old": "thou"}, ask)) == [{"word": "thou"}]


def test_an_unknown_word_names_the_model_that_lacks_it(topics):
    models = {"old": topics, "new": topics}
    with pytest.raises(UnknownWordError, match="In old, 'zebra'"):
        list(cs.Answer.of_each(models, lambda each: each.neighbours.stream("zebra")))


def test_a_question_has_its_help_and_can_be_sent_to_another_process(topics):
    assert "nearest words" in inspect.getdoc(topics.neighbours)
    assert list(inspect.signature(topics.neighbours).parameters)[:2] == ["words", "n"]
    assert pickle.loads(pickle.dumps(cs.compare)) is cs.compare
    assert pickle.loads(pickle.dumps(topics.neighbours))("a1").equals(topics.neighbours("a1"))
