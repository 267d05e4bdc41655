import csv
import io
from pathlib import Path

import pandas as pd
import pytest
from reference import snapshot, topical_text

import corpusstore as cs
from corpusstore.display import shell_quote


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    """A store with vectors of one corpus in two splits, and only the counts of another."""
    store = tmp_path_factory.mktemp("two")
    vectors = cs.build(store, topical_text(), name="one", splits=2, rank=4)
    cs.count(cs.ingest(store, [*topical_text("ab", seed=1), "a0 rarity"], name="two"))
    return vectors


@pytest.fixture(autouse=True)
def chosen_store(own_folder, monkeypatch, two):
    monkeypatch.setenv("CORPUSSTORE", two.result.location.address)


def test_commands_give_what_python_gives(two, ask):
    Path("words.txt").write_text("a1\nb2\nc3\n")
    rows = two.weights.vectors(20)
    for command, expected in {
        "neighbours a1 --minus a2 --plus b1": two.neighbours("a1", minus="a2", plus="b1"),
        "neighbours --words words.txt -n 2": two.neighbours("a1", "b2", "c3", n=2),
        "neighbours a1 --rows --dims 20 --corpus one": rows.neighbours("a1"),
        "similarity a1 a2 --explain -n 3": two.explain("a1", "a2", n=3),
        "similarity --words words.txt": two.similarity_of_words(["a1", "b2", "c3"]),
        "stability a1": two.stability("a1"),
        "spectrum --split 1": two.factors.singular_values(1),
        "frequency a1 --corpus one": cs.frequency(two.result.location.address, "a1", corpus="one"),
        "contexts a1 --corpus one --every-measure": two.weights.contexts("a1", every_measure=True),
    }.items():
        assert ask(command) == expected.to_dict("records"), command


def test_a_repeated_split_gives_each_in_the_order_asked(two, ask):
    for command in "neighbours a1 -n 1", "contexts a1 -n 1", "similarity a1 a2", "frequency a1":
        found = ask(f"{command} --corpus one --split 1 --split 0 --split 1")
        assert [each["split"] for each in found] == ["1", "0"]
        assert found[::-1] == ask(f"{command} --corpus one")
    assert ask("stability a1 --split 1 --split 0")[0]["splits"] == 2


def test_several_corpora_answer_together(ask):
    assert list(ask("contexts a1 --side-by-side")[0])[2:] == ["one:0", "one:1", "two:all"]
    found = [(each["corpus"], each["frequency"]) for each in ask("frequency rarity")]
    assert found == [("one", 0), ("one", 0), ("two", 1)]


def test_a_users_cells_and_headings_come_back_as_text_in_csv(run):
    Path("pairs.csv").write_text('word1,word2,"=z, score"\na1,a2,-0.5\na1,b1,=1+1\n')
    printed = run("similarity --pairs pairs.csv --output csv --plot pairs.png").out
    third = [row[2] for row in csv.reader(io.StringIO(printed))]
    assert third == ["'=z, score", "-0.5", "'=1+1"]
    assert Path("pairs.png").exists()


def test_compare_computes_what_it_lacks_once(ask):
    for name in "xy":
        lines = topical_text(seed=ord(name))
        cs.ingest("own", ["\n".join(lines[i::8]) for i in range(8)], name=name)
    first = ask("compare x y a1 b2 --rank 4 --store own")
    assert {each["word"] for each in first} == {"a1", "b2"}
    assert all(0 < each["p"] <= 1 and each["neighbours_b"] for each in first)
    before = snapshot("own")
    assert ask("compare x y a1 b2 --rank 4 --store own") == first
    assert snapshot("own") == before


@pytest.mark.parametrize(
    ("command", "cure"),
    [
        ("similarity a1", "Give two words"),
        ("similarity a1 a2 --matrix", "--matrix does not go"),
        ("similarity --pairs absent.csv", "absent.csv"),
        ("neighbours a1 --plus zebra", "'zebra' is not"),
        ("neighbours A1-b2", "though 'A1' and 'b2' are"),
        ("neighbours a1 --rows --power 0 --corpus one", "--power does not go with --rows"),
        ("neighbours a1 --plot absent/a.png", "Cannot write"),
        ("compare one:0 one:7", "no split '7'"),
        ("compare one:0 nobody", "no corpus 'nobody'"),
        ("compare two:Austen two:Twain --window 1", "--split-by FIELD"),
        ("compare one:0 one:1 -n 0", "-n must be"),
    ],
)
def test_a_mistake_gives_one_line_and_changes_nothing(two, run, command, cure):
    before = snapshot(two.result.location.address)
    printed = run(command, 2)
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cure in printed.err
    assert snapshot(two.result.location.address) == before


def test_compare_takes_a_split_alone_if_one_corpus_has_it(run, ask):
    cs.build("own", topical_text(), name="x", splits=2, rank=4)
    asked = "a1 --store own"
    assert ask(f"compare 0 1 {asked}") == ask(f"compare x:0 x:1 {asked}")
    cs.count(cs.ingest("own", topical_text(seed=1), name="y"), splits=2)
    assert ask(f"compare 0 1 {asked}") == ask(f"compare x:0 x:1 {asked}")
    cs.build("own", topical_text(seed=1), name="y", splits=2, rank=4)
    assert "give x:0 or y:0." in run(f"compare 0 1 {asked}", 2).err


def test_compare_suggests_the_splits_that_hold_what_was_typed(run):
    table = pd.DataFrame({"text": ["a b", "b a"], "author": ["Thomas Hardy", "Jack London"]})
    cs.count(cs.ingest("own", table, name="x", text_field="text"), split_by="author", min_count=1)
    error = run("compare hardy london --store own", 2).err
    assert f"give {shell_quote('x:Thomas Hardy')}." in error


def test_contexts_that_are_left_out_as_rare_get_a_hint(ask, caplog):
    cs.count(cs.ingest("own", ["a x", "a y", *["b z"] * 5], name="t"), min_count=1)
    assert [each["context"] for each in ask("contexts b --store own")] == ["z"]
    assert [each["context"] for each in ask("contexts a --min-pairs 1 --store own")] == ["x", "y"]
    assert not caplog.messages
    assert [each["context"] for each in ask("contexts a --store own")] == [None]
    assert "--min-pairs 1" in caplog.text
