import csv
import io
import pickle
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from reference import naive_counts, snapshot, topical_text

import corpusstore as cs


def build(run):
    Path("topics.txt").write_text("\n".join(topical_text()))
    return run("build topics.txt --rank 4 --window 2 --splits 2")


@pytest.fixture
def built(run, made_once):
    made_once(build, run)


def test_progress_goes_to_stderr_unless_quiet(run):
    built = build(run)
    assert "Counting" in built.err
    assert "Counting" not in built.out
    assert built.out.split()[-2:] == ["splits", "2"]
    assert run("count topics --quiet").err == ""


def test_queries_answer_for_each_split_or_for_one(built, ask):
    found = ask("neighbours A1 -n 3")
    assert [(each["split"], each["neighbour"][0]) for each in found] == [("0", "a")] * 3 + [
        ("1", "a")
    ] * 3
    (pair,) = ask(f"similarity a1 {found[3]['neighbour']} --split 1")
    assert pair["similarity"] == pytest.approx(found[3]["similarity"])
    assert pair["frequency1"] == " ".join(topical_text()[600:]).split().count("a1")


def test_contexts_are_ranked_by_the_measure(built, ask):
    counts = naive_counts([line.split() for line in topical_text()[:600]], 2)
    best = sorted((n for (target, _), n in counts.items() if target == "a1"), reverse=True)[:4]
    found = ask("contexts a1 --measure count --split 0 -n 4")
    assert (
        [each["value"] for each in found]
        == [counts["a1", each["context"]] for each in found]
        == best
    )
    assert {each["context"][0] for each in ask("contexts a1 -n 5")} == {"a"}


def test_evaluate_reports_score_coverage_and_interval(built, run):
    Path("my.csv").write_text("a0,a1,9\na0,b1,1\nb0,b1,8\nc0,d1,2\nemu,a0,5\n")
    first, _ = csv.DictReader(io.StringIO(run("evaluate my.csv --output csv").out))
    assert (first["task"], first["coverage"]) == ("my", "0.8")
    assert float(first["low"]) < float(first["score"]) <= float(first["high"])


def test_export_writes_the_chosen_view(built, run):
    run("export vectors v.txt --split 1 --dims 3")
    run("export counts c.csv")
    assert Path("v.txt").read_text().startswith("43 3\n")
    assert (
        sum(int(row[3]) for row in csv.reader(Path("c.csv").read_text().split()[1:])) == 1200 * 42
    )


def test_stages_run_one_by_one_into_the_store_of_the_environment(run, ask, monkeypatch):
    monkeypatch.setenv("CORPUSSTORE", "elsewhere")
    Path("t.txt").write_text("\n".join(topical_text()))
    assert ask("ingest t.txt --name mine")[0]["tokens"] == 14_400
    assert ask("count mine --targets 20")[0]["targets"] == 20
    run("svd mine --targets 20 --rank 2")
    run("svd mine --targets 20 --rank 3")
    assert [each["kind"] for each in ask("ls --store elsewhere")] == [
        "corpus",
        "counts",
        "factors",
        "factors",
    ]
    assert ask("info mine")[3]["components"] == 3
    assert "[--rank 2] or [--rank 3]" in run("neighbours the", 2).err
    assert len(ask("neighbours the --rank 3")) == 10


@pytest.mark.parametrize(
    ("command", "cure"),
    [
        ("neighbours thee", "did you mean 'the'"),
        ("neighbours a1 --window 3", "corpusstore svd topics --window 3"),
        ("neighbours a1 --window 3 --store ./corpusstore.zarr", "4 --store ./corpusstore.zarr"),
        ("neighbours a1 --seed 3", "--shuffle"),
        ("ingest topics.txt --store new --memory 10MB", "use --memory"),
        ("neighbours a1 --split 7", "one of: 0, 1"),
        ("neighbours a1 --dims 5", "--rank"),
        ("neighbours a1 -n 0", "-n must be"),
        ("neighbours a1 --store absent", "no store at"),
        ("neighbours", "WORD"),
        ("neighbors a1", "neighbours"),
        ("count other", "it has: topics"),
        ("count topics --window 0", "--window must be"),
        ("count topics --windw 2", "--window"),
        ("count topics --shuffle", "--splits"),
        ("count topics --memory 10MB", "use --memory"),
        ("svd topics --measure count --shift 2", "--shift"),
        ("build absent.txt", "check the path"),
        ("build topics.txt --name new --rank x", "--rank must be"),
        ("ingest topics.txt --encoding klingon", "--encoding"),
        ("ingest topics.txt --store .", "not a corpusstore store"),
        ("ingest topics.txt --store topics.txt", "not a corpusstore store"),
        ("evaluate absent.txt", "absent.txt"),
        ("export counts absent/c.csv", "Cannot write"),
        ("export counts c.csv --power 1", "--power does not apply"),
    ],
)
def test_a_mistake_gives_one_line_and_changes_nothing(built, run, command, cure):
    before = snapshot(".")
    printed = run(f"{command} --quiet", 2)
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cure in printed.err
    assert snapshot(".") == before


def test_words_stay_text_on_the_terminal(run, ask):
    Path("t.txt").write_text("a [/b] a \x1b[2j a =1+1 a \u202eb", encoding="utf-8")
    run("ingest t.txt --tokens whitespace")
    run("count t --min-count 1")
    table = run("contexts a --min-pairs 1 --measure count").out
    assert all(text in table for text in ("[/b]", r"\u001b[2j", r"\u202eb"))
    assert "'=1+1" in run("contexts a --min-pairs 1 --measure count --output csv").out
    assert "\x1b[2j" in {
        each["context"] for each in ask("contexts a --min-pairs 1 --measure count")
    }


def test_queries_load_none_of_the_heavy_libraries(built):
    for query in (["neighbours", "a1"], ["contexts", "a1"]):
        command = [sys.executable, "-X", "importtime", "-m", "corpusstore", *query]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
        assert "numpy" in loaded
        assert not loaded & {"dask", "xarray", "numba", "numcodecs", "pandas", "scipy", "zarr"}
        assert not loaded & {"corpusstore.text.documents", "corpusstore.tasks.task"}


def test_exchanging_vectors_does_not_wait_for_numba(built):
    for words in (["export", "vectors", "v.bin", "--split", "0"], ["import", "v.bin"]):
        command = [sys.executable, "-X", "importtime", "-m", "corpusstore", *words]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert "numpy" in imports and "numba" not in imports


def test_the_version_is_shown_without_loading_the_library():
    command = [sys.executable, "-X", "importtime", "-m", "corpusstore", "--version"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert shown.stdout.startswith("corpusstore, version ")
    assert "numpy" not in shown.stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("conc", "plain,concordance"),
        ("count to", "plain,topics"),
        ("count topics --side se", "plain,separate"),
        ("contexts a1 --corpus t", "plain,topics"),
        ("neighbours a1 --split 1", "plain,1"),
        ("similarity --pairs pa", "file,pa"),
        ("ls --output j", "plain,json"),
        ("ls --output found", "file,found"),
    ],
)
def test_the_shell_completes_commands_corpora_and_values(built, run, monkeypatch, typed, offered):
    monkeypatch.setenv("_CORPUSSTORE_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", f"corpusstore {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert run("").out.split() == [offered]


@pytest.mark.parametrize(
    ("shell", "typed", "offered"),
    [
        ("bash", "count b", "plain,'b; c'\n"),
        ("bash", "concordance a --corpus 'b; c' --split J", "plain,'J $(x)'\n"),
        ("zsh", "neighbours a --split J", "plain\nJ $(x)\n_\nplain\nJo\n_\n"),
    ],
)
def test_completed_names_stay_text(store, run, monkeypatch, shell, typed, offered):
    for name, labels in {"b; c": ["J $(x)", "J\x1b[2J"], "other": ["Jo", "K"]}.items():
        records = [{"text": "a b", "by": label} for label in labels]
        cs.count(cs.ingest(store, records, name=name), split_by="by", min_count=1)
    monkeypatch.setenv("_CORPUSSTORE_COMPLETE", f"{shell}_complete")
    monkeypatch.setenv("COMP_WORDS", f"corpusstore {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(shlex.split(typed))))
    assert run("").out == offered


def test_a_stream_that_ends_early_is_not_taken_for_ctrl_c(built, run, monkeypatch):
    monkeypatch.setattr("corpusstore.api.listing.ls", lambda _: pickle.loads(b""))
    with pytest.raises(EOFError):
        run("ls")


def test_an_svd_into_another_store_counts_only_what_is_not_stored(built, run, ask):
    before = snapshot("corpusstore.zarr")
    run("svd topics --window 2 --splits 2 --rank 3 --into own")
    assert [each["kind"] for each in ask("ls --store own")] == ["factors"]
    assert ask("neighbours a1 --store own")[0]["neighbour"][0] == "a"
    run("svd topics --window 1 --rank 3 --into own")
    assert [each["kind"] for each in ask("ls --store own")] == ["factors", "counts", "factors"]
    assert snapshot("corpusstore.zarr") == before
