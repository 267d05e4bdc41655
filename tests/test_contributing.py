"""The additions that CONTRIBUTING.md shows, made in copies of the files that it names."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from reference import topical_text

ROOT = Path(__file__).parents[1]
# Runs with the edited modules in place of the package's own, and prints what each use gave.
PROGRAM = """
import contextlib, importlib.util, io, json, os, runpy, sys

class Edited:
    def find_spec(name, *_):
        if os.path.exists(path := f"edited/{name}.py"):
            return importlib.util.spec_from_file_location(name, path)

sys.meta_path.insert(0, Edited)
import corpusstore as cs
from click.shell_completion import ShellComplete
from corpusstore.cli.main import main, program

def printed(function, argument, redirect=contextlib.redirect_stdout):
    with redirect(io.StringIO()) as text, contextlib.suppress(SystemExit):
        function(argument)
    return text.getvalue()

def ask(command):
    return json.loads(printed(main, [*command.split(), "--output", "json"]))

def offered(command, option):
    found = ShellComplete(program, {}, "", "").get_completions([command, option], "")
    error = printed(main, [command, "x", option, "wrong"], contextlib.redirect_stderr)
    return [each.value for each in found], printed(main, [command, "--help"]), error

page = printed(runpy.run_path, sys.argv[1])
store = cs.open_store("corpusstore.zarr")
small = cs.count(cs.ingest(store, "small.notes", name="small"), window=1, min_count=1)
ask("ingest topics.dat --format notes --name topics")
vectors = cs.svd(cs.weight(cs.count(store.corpus("topics")), "dice"), rank=4).vectors()
ask("run study.yaml --corpus topics")
study = cs.run("study.yaml", "topics", store=store)
print(json.dumps({
    "words": [list(small.targets), list(vectors.targets)],
    "weights": cs.weight(small, "dice").contexts("a", min_pairs=1).to_dict("records"),
    "typed weights": ask("contexts a --min-pairs 1 --corpus small --measure dice"),
    "score": cs.evaluate(vectors, "partners.txt", kind="nearest").score.item(),
    "typed score": ask("evaluate partners.txt --kind nearest --splits 1 --measure dice"),
    "listed": ask("catalog list --kind nearest") + ask("evaluate partners --splits 1"),
    "splits": study.scores["s"].score.values.ravel().tolist(),
    "worst": study.tables["s"].score.tolist(),
    "dice": offered("svd", "--measure"),
    "notes": offered("ingest", "--format"),
    "nearest": offered("evaluate", "--kind"),
    "page": page,
}))
"""
FILES = {
    "small.notes": "% unread\na b a c\n",
    "topics.dat": "\n".join(["% unread"] * 5 + topical_text(lines=600)),
    # Words of one topic share their letter, so two of the four covered pairs are right.
    "partners.txt": "a0 a1\nb0 b1\nc0 d0\nd1 c1\nemu a0\n",
    "catalog.yaml": "partners: {kind: nearest, address: partners.txt}",
    "study.yaml": """
tasks: [{file: partners.txt, kind: nearest}]
sections: {s: {grid: {measure: dice, splits: 2, rank: 4}, analysis: worst}}
""",
}


def edited_modules():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text("utf-8"), re.S)
    _, *pieces = re.split(r"(?m)^# (corpusstore/.*)\.py\n", "".join(blocks))
    for name, added in zip(pieces[::2], pieces[1::2], strict=True):
        path = ROOT / f"{name}.py"
        source = path.read_text("utf-8") if path.exists() else ""
        if table := re.fullmatch(r"(\w+ = \{\n)(.*\n)\}\n", added):
            yield name, source.replace(table[1], table[1] + table[2])
        else:
            yield name, source + added


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contribution")
    (folder / "edited").mkdir()
    modules = {f"edited/{name.replace('/', '.')}.py": source for name, source in edited_modules()}
    for name, text in (FILES | modules).items():
        (folder / name).write_text(text, "utf-8")
    command = [sys.executable, "-c", PROGRAM, ROOT / "docs/settings_page.py"]
    plain = {name: value for name, value in os.environ.items() if "CORPUSSTORE" not in name}
    plain |= {"CORPUSSTORE_CACHE": str(folder / "cache"), "CORPUSSTORE_OFFLINE": "1"}
    return json.loads(subprocess.check_output(command, cwd=folder, env=plain))


def test_a_new_measure_weighs_counts(used):
    # In "a b a c", a has 3 pairs; b has 2, both with a; and c has 1, with a.
    for records in (used["weights"], used["typed weights"]):
        values = {each["context"]: each["value"] for each in records}
        assert values == pytest.approx({"b": 2 * 2 / (3 + 2), "c": 2 * 1 / (3 + 1)})


def test_a_new_reader_is_chosen_by_suffix_or_by_name(used):
    by_suffix, by_name = used["words"]
    assert by_suffix == ["a", "b", "c"]
    assert "a0" in by_name
    assert "unread" not in by_name


def test_a_new_kind_of_task_is_read_and_scored(used):
    (typed,) = used["typed score"]
    assert (used["score"], typed["score"], typed["coverage"]) == (0.5, 0.5, 0.8)


def test_a_catalog_may_name_a_task_of_a_new_kind(used):
    entry, scored = used["listed"]
    assert (entry["name"], scored["score"]) == ("partners", 0.5)


def test_a_pipeline_runs_a_new_analysis_of_a_new_measure_and_task(used):
    assert used["splits"] == pytest.approx([0.4, 0.4])  # The unknown word now counts as a failure.
    assert used["worst"] == pytest.approx([0.4])


@pytest.mark.parametrize("name", ["dice", "notes", "nearest"])
def test_completion_help_errors_and_the_manual_offer_a_new_name(used, name):
    completions, help_text, error = used[name]
    assert name in completions
    assert re.search(rf"\b{name}[|,]", help_text)
    assert f" {name}," in error
    assert f" {name}," in used["page"]
