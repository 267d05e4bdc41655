import base64
import csv
import dataclasses
import json
import os
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from reference import snapshot, topical_text

import corpusstore as cs
from corpusstore.api import stages
from corpusstore.errors import CorpusstoreError, SettingError, StoreError, UnavailableError
from corpusstore.storage.manifests import find_all
from corpusstore.study.analyses import ANALYSES


def stored(store, kind, name):
    return sorted(each.settings[name] for each in find_all(store.location, kind))


def test_scores_equal_those_of_the_stages_in_python_csv_and_netcdf(study, store):
    done = study("{s: {grid: {window: [3, 1], dims: [2, 6], power: 1, svd: [yes, no]}}}")
    table = pd.read_csv("my-report/tables/s.csv").set_index(["window", "svd", "task", "dims"])
    opened = xr.load_dataset("my-report/scores/s.nc")
    assert opened.score.dims == ("corpus", "split", "task", "window", "svd", "dims")
    for window in (3, 1):
        weights = cs.weight(cs.count(store.corpus("one"), window=window))
        models = {"yes": cs.svd(weights, rank=6).vectors(power=1), "no": weights.vectors()}
        for svd, vectors in models.items():
            expected = cs.evaluate(vectors, "pairs.csv", dims=[2, 6], unknown="penalise")
            place = {"window": window, "svd": svd, "task": "pairs"}
            expected = pytest.approx(expected.score.values.ravel(), nan_ok=True)
            assert opened.score.sel(place).values.ravel() == expected
            assert done.scores["s"].score.sel(place).values.ravel() == expected
            assert table.score.unstack("dims").loc[tuple(place.values())].values == expected


def test_one_count_serves_every_pooling_and_one_svd_every_view(study, store):
    sections = """{
      sizes: {grid: {splits: [1, 2, 4], dims: 3}, figure: {x: tokens}},
      views: {grid: {dims: [2, 5], drop: [0, 2], power: [0, 1]}},
      tests: {grid: {splits: 4, power: [0, 1], dims: 4},
              analysis: {name: paired-tests, between: power}}}"""
    done = study(sections, only="sizes")
    assert done.tables["sizes"].tokens.unique().tolist() == [7200, 3600, 1800]
    counts = {each.settings["splits"]: each for each in find_all(store.location, "counts")}
    assert counts[1].inputs == counts[2].inputs == [counts[4].key]
    assert study(sections).computed == 2  # The scores of the other two sections.
    assert stored(store, "factors", "rank") == [3, 4, 7]
    kept = {e.settings["splits"]: "keep" in e.settings for e in find_all(store.location, "factors")}
    assert kept == {1: False, 2: True, 4: True}


def test_a_stopped_run_resumes_and_a_second_computes_nothing(study, store, monkeypatch):
    sections = "{s: {grid: {window: [1, 2], dims: 4}}, c: {like: s, analysis: components}}"
    assert set(study(sections, dry_run=True).steps.status) == {"to do"}
    assert not find_all(store.location, "counts")
    svd = stages.svd
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            stages, "svd", lambda w, **s: svd(w, **s) if w.settings["window"] < 2 else 1 / 0
        )
        study(sections)
    assert not Path("my-report").exists()
    steps = study(sections, dry_run=True).steps
    assert steps.status.tolist() == ["stored"] * 3 + ["to do"] * 3
    assert (steps.step[3], steps.settings[4]) == ("svd", "1 of 2 grid points")
    assert study(sections).computed == 4
    before = snapshot("."), study(sections).computed
    assert before == (snapshot("."), 0)
    assert set(study(sections, dry_run=True).steps.status) == {"stored"}


def test_the_estimate_of_disk_space_is_near_what_is_stored(store, task_files, study):
    random = np.random.default_rng(0)
    cs.ingest(store, [" ".join(f"a{i}" for i in random.zipf(1.3, 200_000) % 2000)], name="zipf")
    sections = "{s: {grid: {dims: 50}}}"
    steps = study(sections, "zipf", dry_run=True).steps
    study(sections, "zipf")
    for kind, estimate in zip(("counts", "factors"), steps.disk, strict=False):
        assert 0.5 < estimate / find_all(store.location, kind)[0].stored_bytes < 2


def test_what_a_small_corpus_cannot_support_is_lowered_and_reported(study, store):
    done = study("{s: {grid: {targets: 9000, dims: [5, 5000], drop: [0, 2, 100], sample: 1B}}}")
    assert stored(store, "factors", "rank") == [43 // 2]
    assert done.scores["s"]["dims"].values.tolist() == [5, 19]
    assert done.scores["s"]["drop"].values.tolist() == [0, 2]
    page = done.report.read_text("utf-8")
    for words in ("dims is lowered from 5,000 to 19", "targets is lowered", "a sample of", "drop"):
        assert any(words in note and note in page for note in done.notes["s"])


def test_samples_are_shares_of_the_smallest_corpus_and_hybrids_mix_them(study, store):
    cs.ingest(store, topical_text(lines=300, seed=1), name="two")
    sections = """{s: {grid: {dims: 4, sample: [50%, 100%, all]}, hybrids: 50%,
      analysis: mean-rank, figure: {x: tokens}}}"""
    table = study(sections, ["one", "two"]).tables["s"]
    assert table.tokens.to_dict() == {
        ("one", "50%"): 1800,
        ("one", "100%"): 3600,
        ("one", "all"): 7200,
        ("two", "50%"): 1800,
        ("two", "100%"): 3600,
        ("one+two", "50%"): 1800,
    }
    assert table.mean_rank.sum() == 21


def test_a_task_that_is_not_at_hand_is_named_with_its_cure(study):
    done = study("{s: {tasks: [toefl, pairs.csv], grid: {dims: 4}}, t: {tasks: toefl}}")
    assert list(done.tables) == ["s"]
    assert done.scores["s"].task.values.tolist() == ["pairs"]
    assert re.search("toefl is left out. It is licensed", done.report.read_text("utf-8"))
    with pytest.raises(UnavailableError, match="No task"):
        study("{t: {tasks: toefl}}")


@pytest.mark.parametrize(
    ("late", "problem"),
    [
        ("{tasks: absent.csv}", "absent.csv"),
        ("{grid: {delete: absent.txt}}", "sections.late.grid: delete: "),
        ("{grid: {stem: klingon}}", "sections.late.grid: --stem must be"),
        ("{grid: {delete: [stop-cook, stop-smart]}}", "stop-cook is a list"),
        ("{grid: {split_by: autor}}", "sections.late.grid: .*autor"),
        ("{grid: {splits: 2, unknown: skip}}", "must all sit the same test"),
    ],
)
def test_a_mistake_in_a_late_section_stops_the_run_before_any_work(study, store, late, problem):
    before = snapshot("corpusstore.zarr")
    with pytest.raises(CorpusstoreError, match=problem):
        study(f"{{early: {{grid: {{dims: 4}}}}, late: {late}}}")
    assert snapshot("corpusstore.zarr") == before


@pytest.mark.parametrize(
    "kind", ["tables/s.csv", "figures/later.png", "report.html", "link", "file for a folder"]
)
def test_nothing_is_overwritten_that_a_run_did_not_write(study, kind, request):
    sections, table = "{s: {analysis: corpus-facts}}", Path("my-report/tables/s.csv")
    if kind == "link":
        request.getfixturevalue("links")
        study(sections)
        table.rename("mine.csv")
        table.symlink_to(Path("mine.csv").absolute())
    elif kind == "file for a folder":
        study(sections)
        table.parent.rename("mine")
        table.parent.write_text("mine")
    else:
        Path("my-report", kind).parent.mkdir(parents=True)
        Path("my-report", kind).write_text("<!DOCTYPE html>\nmine")
    Path("my.yaml").touch()
    before = {path: each for path, each in snapshot(".").items() if path.name != "my.yaml"}
    with pytest.raises(StoreError, match="another --out"):
        study(sections, set={"window": 2})
    assert before.items() <= snapshot(".").items()
    assert len(snapshot(".")) == len(before) + 1


def test_a_run_replaces_its_own_files_and_leaves_others(study):
    Path("my-report").mkdir()
    Path("my-report/notes.txt").write_text("mine")
    study("{s: {analysis: corpus-facts}}")
    Path("my-report/tables/edited.csv").write_text("mine")
    study("{s: {analysis: corpus-facts}}", set={"targets": 7})
    assert pd.read_csv("my-report/tables/s.csv").vocabulary.tolist() == [7]
    assert Path("my-report/notes.txt").read_text() == "mine"
    assert Path("my-report/tables/edited.csv").read_text() == "mine"
    with pytest.raises(StoreError, match="lies in the store"):
        study("{s: {analysis: corpus-facts}}", out="corpusstore.zarr/x")


def test_users_text_stays_text_and_the_report_names_no_path(study, store, tmp_path, run):
    names = ["<script>", "$x^", "[/b]", "=1+1", "_é"]
    for seed, name in enumerate(names):
        text = [f"{line} <script> $x^" for line in topical_text(lines=60, seed=seed)]
        cs.ingest(store, text, name=name, tokens="whitespace")
    Path("stop.txt").write_text("the\nof\n")
    sections = f"""{{
      s: {{title: <b>$, tasks: {json.dumps(str(tmp_path / "pairs.csv"))}, figure: {{x: dims}},
          grid: {{dims: [2, 4], stop_contexts: {json.dumps(str(tmp_path / "stop.txt"))}}}}},
      c: {{like: s, grid: {{dims: 1}}, analysis: {{name: components, n: 50}}}}}}"""
    page = study(sections, names).report.read_text("utf-8")
    assert "<script" not in page
    assert "<b>" not in page
    assert "<td>&lt;script&gt;</td>" in page
    assert tmp_path.name not in page
    assert os.environ["CORPUSSTORE_CACHE"] not in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    svg = base64.b64decode(re.search(r"base64,([^\"]+)", page)[1])
    assert svg == Path("my-report/figures/s.svg").read_bytes()
    assert set(names) <= set(ElementTree.fromstring(svg).itertext())
    assert Path("my-report/figures/s.png").read_bytes().startswith(b"\x89PNG")
    with Path("my-report/tables/s.csv").open(encoding="utf-8") as file:
        assert {row["corpus"] for row in csv.DictReader(file)} == {*names, "'=1+1"} - {"=1+1"}
    assert xr.load_dataset("my-report/scores/s.nc").corpus.values.tolist() == names
    printed = run(f"run my.yaml --dry-run --corpus {shlex.join(names)}")
    assert all(name in printed.out for name in names)


def test_files_are_sought_beside_the_pipeline(study):
    Path("study").mkdir()
    Path("pairs.csv").rename("study/pairs.csv")
    Path("study/p.yaml").write_text("tasks: pairs.csv\nsections: {s: {grid: {dims: 4}}}")
    assert cs.run("study/p.yaml").tables["s"].score.item() > 0.7
    with pytest.raises(SettingError, match="--only: there is no section 't'"):
        cs.run("study/p.yaml", only="t")


def test_the_demo_pipeline_runs_offline(run):
    cs.demo()
    typed = "run demo --out here --set windows.grid.window=[1,4] --set targets=1500 --output json"
    printed = run(typed)
    assert [(row["section"], row["rows"]) for row in json.loads(printed.out)] == [
        ("windows", 4),
        ("power", 30),
    ]
    assert pd.read_csv("here/tables/windows.csv").window.tolist() == [1, 1, 4, 4]
    assert "0 of 6 steps are to do" in run(f"{typed} --dry-run").err
    assert "KEY=VALUE" in run("run demo --set window", status=2).err
    assert "bullinaria-levy-2012" in run("run nothing", status=2).err


def test_every_analysis_of_scores_can_be_drawn(study, store):
    cs.ingest(store, topical_text(lines=300, seed=1), name="two")
    done = study(
        """{
      a: {grid: {splits: 2, dims: [3, 6], power: [0, 1]}, analysis: peak,
          figure: {x: power, lines: task}},
      b: {like: a, analysis: {name: best, along: power}, figure: {x: power, y: held_out}},
      c: {like: a, analysis: by-split, figure: {x: split}},
      d: {like: a, analysis: top-mean, figure: {x: corpus}},
      e: {like: a, analysis: {name: paired-tests, between: power}, figure: {x: choice}}}""",
        ["one", "two"],
    )
    for name, labels in {
        "a": {"Score, tuned on test", "Power of the singular values", "pairs", "two"},
        "b": {"Accuracy, held out", "Spearman's ρ, held out"},
        "c": {"Split", "Power of the singular values, Dimensions", "0, 3"},
        "d": {"Corpus", "one"},
        "e": {"Difference", "other tasks"},
    }.items():
        assert labels <= set(
            ElementTree.parse(done.folder / f"figures/{name}.svg").getroot().itertext()
        )


def test_a_figure_past_the_limit_is_left_out_with_a_note(study):
    done = study("{s: {grid: {dims: [2, 3], power: '0:1:0.025'}, figure: {x: dims}}}")
    assert done.files["s"] == ["tables/s.csv", "scores/s.nc"]
    assert any("41 lines" in note for note in done.notes["s"])


def test_unknown_words_fail_unless_one_whole_corpus_is_told_to_skip_them(study):
    with Path("questions.txt").open("a") as file:
        file.write("zebra\na1\nb1\n")
    done = study("{a: {grid: {dims: 5}}, b: {like: a, grid: {unknown: skip}}}")
    assert [done.tables[name].score["one", "questions"] for name in "ab"] == [8 / 9, 1]


def test_a_change_that_sections_override_is_refused_or_pointed_out(study, caplog):
    sections = "{a: {grid: {window: 1}, analysis: corpus-facts}, b: {analysis: corpus-facts}}"
    with pytest.raises(SettingError, match=r"would change nothing.*a\.grid\.window"):
        study(sections, only="a", set={"window": 3})
    study(sections, set={"window": 3}, dry_run=True)
    assert "their own in: a." in caplog.text


def test_files_that_a_section_no_longer_gives_are_removed(study):
    study("{s: {grid: {dims: 4, delete: [a0]}}}")
    assert "pairs loses 1 of its words" in Path("my-report/report.html").read_text("utf-8")
    done = study("{s: {grid: {dims: 4, drop: 100}}}")
    assert "drop of 100 or more is left out" in done.notes["s"][0]
    assert not list(Path("my-report").glob("*/s.*"))


def test_word_frequencies_do_not_depend_on_the_vocabulary(study, store):
    table = study("{s: {grid: {targets: 2}, analysis: word-frequency}}").tables["s"]
    tokens = " ".join(topical_text(lines=600)).split()
    words = set(Path("questions.txt").read_text().split())
    expected = sum(map(tokens.count, words)) / len(words) / len(tokens) * 1e6
    assert table.per_million["one", "questions"] == pytest.approx(expected)


def test_corpora_that_cannot_be_mixed_give_no_hybrid(study, store):
    cs.ingest(store, topical_text(lines=60), name="cased", keep_case=True)
    sections = "{s: {grid: {sample: [50%]}, hybrids: 50%, analysis: corpus-facts}}"
    done = study(sections, ["one", "cased"])
    assert done.tables["s"].tokens.tolist() == [360, 360]
    assert "keep case" in done.notes["s"][0]


def test_a_stored_svd_of_all_words_serves_for_splits(study, store):
    whole = cs.svd(cs.weight(cs.count(store.corpus("one"), splits=2)), rank=4)
    sections = "{s: {grid: {splits: 2, rank: 4}}}"
    steps = study(sections, dry_run=True).steps
    assert steps.status.tolist() == ["stored", "stored", "to do"]
    assert study(sections).computed == 1
    assert [each.key for each in find_all(store.location, "factors")] == [whole.key]


@pytest.mark.parametrize(
    ("section", "cure"),
    [
        ("grid: {coverage: [0.9, 1]}", "vary it in cases"),
        ("grid: {contexts: [10, 20]}, analysis: components", "vary it in cases"),
        ("grid: {cells: {a: , b: {window: 1}}}, analysis: corpus-facts", "rename the axis"),
    ],
)
def test_an_axis_cannot_take_the_place_of_a_column(study, store, section, cure):
    with pytest.raises(SettingError, match=cure):
        study(f"{{s: {{{section}}}}}")
    assert not find_all(store.location, "counts")


def test_only_the_tables_of_an_analysis_whose_version_rose_are_made_again(study, monkeypatch):
    sections = """{n: {grid: {dims: 4}, analysis: {name: noise, ratios: [0], directions: 2}},
                   c: {grid: {dims: 4}, analysis: components}}"""
    with monkeypatch.context() as patch:
        patch.setitem(ANALYSES, "noise", dataclasses.replace(ANALYSES["noise"], version=1))
        study(sections)
    assert [study(sections).computed for _ in range(2)] == [1, 0]


def test_a_study_says_that_it_needs_the_text_of_a_published_store(study, store):
    study(sections := "{s: {grid: {dims: 4}}}")
    cs.publish(store, "shared.zarr")
    with pytest.raises(CorpusstoreError, match=r"starts from the text of 'one'.*--include text"):
        study(sections, store="shared.zarr")


def test_a_notice_that_many_models_give_comes_once(study, store, caplog):
    study("{s: {grid: {splits: 2, window: [1, 2, 3], svd: no}}}")
    assert caplog.text.count("splits hold under") == 1
    cs.count(store.corpus("one"), splits=2, window=4)
    assert caplog.text.count("splits hold under") == 2
