from pathlib import Path

import openpyxl
import pytest

from corpusstore.queries import workbook


@pytest.fixture(autouse=True)
def chosen_store(own_folder, monkeypatch, topics):
    monkeypatch.setenv("CORPUSSTORE", topics.result.location.address)


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_a_file_holds_what_would_be_printed(run, kind):
    assert run(f"neighbours a1 --output found.{kind}").out == ""
    assert Path(f"found.{kind}").read_text() == run(f"neighbours a1 --output {kind}").out


def test_in_a_workbook_numbers_are_numbers_and_text_stays_text(run, topics):
    theirs = ["=1+1", "#N/A", "007", "1e3", "1234567890123456789", "café"]
    lines = [f"a1,a2,{cell}" for cell in [*theirs, "-2.5", "12", "a\x01b"]]
    Path("pairs.csv").write_text("\n".join(["word1,word2,=note", *lines, "a1,zebra,x"]), "utf-8")
    run("similarity --pairs pairs.csv --output found.xlsx")
    _, _, notes, _, cosines, *_ = openpyxl.load_workbook("found.xlsx").active.columns
    assert [each.value for each in notes] == ["=note", *theirs, -2.5, 12, "a\ufffdb", "x"]
    assert {each.data_type for each in notes[:7]} == {"s"}
    assert cosines[1].value == pytest.approx(topics.similarity("a1", "a2").similarity[0])
    assert cosines[-1].value is None


def test_output_replaces_its_file_unless_the_command_reads_that(run):
    for name in "answer.csv", "words.csv":
        Path(name).write_text("word\na1\n")
    run("neighbours --words words.csv -n 1 --output answer.csv")
    assert Path("answer.csv").read_text().startswith("split,word,")
    run("neighbours --words words.csv --output ./words.csv", 2)
    assert Path("words.csv").read_text() == "word\na1\n"


def test_what_cannot_be_written_leaves_no_file(run, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 5)
    assert "FILE.csv" in run("neighbours a1 --output found.xlsx", 2).err
    assert ".xlsx file" in run("neighbours a1 --output found.ods", 2).err
    assert "Cannot write" in run("neighbours a1 --output absent/found.csv", 2).err
    assert not list(Path().iterdir())


def test_ratings_come_back_as_numbers_that_look_as_they_were_typed(run):
    ratings = {"7.0": "0.0", "1.50": "0.00", "-2.5": "General", "3.3333333333333335": "General"}
    Path("pairs.csv").write_text("word1,word2,r\n" + "".join(f"a1,a2,{r}\n" for r in ratings))
    run("similarity --pairs pairs.csv --output found.xlsx")
    _, *cells = openpyxl.load_workbook("found.xlsx").active["C"]
    assert [each.value for each in cells] == pytest.approx([7, 1.5, -2.5, 10 / 3])
    assert [each.number_format for each in cells] == list(ratings.values())


def test_a_hidden_sheet_is_not_taken_for_the_first(run):
    book = openpyxl.Workbook()
    book.active.append(["b1", "b2"])
    book.active.sheet_state = "hidden"
    book.create_sheet().append(["a1", "a2"])
    book.save("pairs.xlsx")
    assert "\na1,a2," in run("similarity --pairs pairs.xlsx --output csv").out
