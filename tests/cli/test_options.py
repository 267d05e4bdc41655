import pytest
from click.shell_completion import ShellComplete

from corpusstore.cli.main import program


def completions(line):
    *before, typed = line.split(" ")
    return ShellComplete(program, {}, "", "").get_completions(before, typed)


@pytest.mark.parametrize(
    "line",
    [
        "ls --store ",
        "count x --delete ",
        "ingest x --metadata ",
        "run ",
        "run x --out ",
        "evaluate ",
    ],
)
def test_a_shell_completes_paths_where_one_is_meant(line):
    assert [each.type for each in completions(line)] == ["file"]


def test_a_shell_completes_a_settings_own_names():
    assert [each.value for each in completions("ingest x --format ts")] == ["tsv"]
    assert [each.value for each in completions("count x --targets ")] == ["all"]


def test_help_only_names_the_options_that_choose_a_stored_result(run):
    shown = run("neighbours --help").out
    assert "--min-count," in shown
    assert "Leave out words rarer" not in shown
    assert "Leave out words rarer" in run("svd --help").out


def test_a_missing_archive_is_not_to_be_built(run):
    assert "build" in run("ls --store absent.zarr", 2).err
    assert "build" not in run("ls --store absent.h5", 2).err
