from pathlib import Path

import pytest
from reference import topical_text
from scipy.stats import sem, ttest_rel

import corpusstore as cs


@pytest.fixture(autouse=True)
def model(store, made_once):
    made_once(write_model_and_tasks, store)


def write_model_and_tasks(store):
    words = cs.build(store, topical_text(), name="topics", rank=4, splits=3).targets
    pairs = list(zip(words, [*words[3:], "emu"], strict=False))
    Path("pairs.csv").write_text("".join(f"{a},{b},{int(a[0] == b[0])}\n" for a, b in pairs))
    Path("test.txt").write_text("".join(f"{a} | {a[0]}0 | {b}\n" for a, b in pairs))


def column(records, name="score"):
    return [record[name] for record in records]


def test_a_sweep_adds_its_settings_to_the_columns(ask):
    plain = ["corpus", "split", "task", "score", "low", "high", "coverage", "items", "covered"]
    assert list(ask("evaluate pairs.csv --power 1")[0]) == plain
    swept = ask("evaluate pairs.csv --power 0,1 --dims 2:4:2 --split 1")
    assert [(r["power"], r["dims"]) for r in swept] == [(0, 2), (0, 4), (1, 2), (1, 4)]
    assert column(ask("evaluate pairs.csv --rows --dims 5,10 --split 1"), "dims") == [5, 10]


def test_items_show_each_answer(ask):
    *_, known, unknown = ask("evaluate test.txt --items --split 0")
    assert known["answer"] in known["words"].split()[1:]
    assert (unknown["covered"], unknown["credit"], unknown["answer"]) == (False, None, None)


def test_comparisons_across_splits_penalise_unknown_words(ask):
    first, second = (column(ask(f"evaluate pairs.csv --unknown penalise --dims {d}")) for d in "42")
    (mean,) = ask("evaluate pairs.csv --across-splits")
    assert (mean["mean"], mean["error"]) == pytest.approx((sum(first) / 3, sem(first)))
    coverage = column(ask("evaluate pairs.csv"), "coverage")
    assert mean["coverage"] == pytest.approx(sum(coverage) / 3)
    (test,) = ask("evaluate pairs.csv --against dims=2")
    assert (test["p"], test["pairs"]) == (pytest.approx(ttest_rel(first, second).pvalue), 3)


def test_one_split_is_compared_by_items(ask):
    tests = ask("evaluate pairs.csv test.txt --split 0 --dims 2 --against rows=true")
    first, second = (
        column(ask(f"evaluate pairs.csv test.txt --split 0 --unknown penalise {options}"))
        for options in ("--dims 2", "--rows")
    )
    assert column(tests, "difference") == pytest.approx([first[i] - second[i] for i in (0, 1)])
    assert min(column(tests, "holm")) == pytest.approx(min(2 * min(column(tests, "p")), 1))


def test_a_tuned_score_is_labelled_beside_the_held_out_one(ask):
    sweep = "evaluate pairs.csv test.txt --dims 2,3,4 --split 0 --unknown penalise"
    smoothed = ask(f"{sweep} --smooth")
    assert smoothed[1]["smoothed"] == pytest.approx(sum(column(smoothed[:3])) / 3)
    for on in ("tasks", "items"):
        chosen = ask(f"{sweep} --choose {on}")[0]
        assert chosen["held_out"] <= chosen["tuned_on_test"] + 1e-9
        assert chosen["tuned_on_test"] == pytest.approx(max(column(smoothed[:3])))
    assert (
        "smoothed_on_test"
        in ask("evaluate test.txt --dims 2,4 --across-splits --choose smoothed")[0]
    )


@pytest.mark.parametrize(
    ("options", "cure"),
    [
        ("--across-splits --unknown skip", "leave out --unknown skip"),
        ("--against colour=red", "--against takes an option"),
        ("--against power=1 --split 0 --over split", "--over item"),
        ("--items --smooth", "Use --items, or"),
        ("--rows --rank 4", "--rank"),
        ("--smooth", "give --dims several values"),
        ("--choose tasks --dims 2,4", "add one"),
        ("--choose items", "nothing to choose"),
    ],
)
def test_a_mistake_names_its_cure_and_stores_nothing(run, store, options, cure):
    assert cure in run(f"evaluate pairs.csv {options}", 2).err
    assert "scores" not in store.ls().kind.tolist()


def test_a_range_that_is_too_long_names_the_limit(run):
    assert "up to 100,000" in run("evaluate pairs.csv --dims 1:1000000000000:1", 2).err


@pytest.mark.parametrize("over", ["split", "item"])
def test_a_comparison_shows_both_scores_and_coverages(ask, store, over):
    cs.svd(cs.weight(cs.count(store.corpus("topics"), splits=3, targets=30)), rank=4)
    wide, narrow = (f"evaluate pairs.csv --unknown penalise --targets {n}" for n in (100_000, 30))
    tests = ask(f"{wide} --against targets=30 --over {over}")
    for command, names in ((wide, "score coverage"), (narrow, "against coverage_against")):
        for name, own in zip(names.split(), ("score", "coverage"), strict=True):
            each = column(ask(command), own)
            assert column(tests, name) == pytest.approx(each if over == "item" else [sum(each) / 3])
    assert tests[0]["coverage"] > tests[0]["coverage_against"]


def test_a_missing_model_is_advised_with_the_options_of_the_stored_one(run):
    advised = run("evaluate pairs.csv --stem porter", 2).err
    assert advised.endswith("corpusstore svd topics --stem porter --splits 3 --rank 4\n")
    assert run("evaluate pairs.csv --split-by year", 2).err.endswith("topics --split-by year\n")
