"""What differs between Windows, macOS and Linux. These run on all three."""

import errno
import gzip
import os
import socket
import subprocess
import sys
from pathlib import Path

import click
import pytest
from reference import cells, segments_of, topical_text
from systems import IS_WINDOWS

import corpusstore as cs
from corpusstore import display
from corpusstore.cli.main import main
from corpusstore.errors import StoreError
from corpusstore.storage import manifests, records, staging
from corpusstore.storage.location import Location
from corpusstore.text.formats.ngram_names import is_bookkeeping, ngram_format

WITHOUT_ISAL = """
import sys
sys.modules["isal"] = None
import corpusstore as cs
cs.count(cs.ingest("store", "a.txt.gz"), window=1)
cs.copy("store", "copy.h5")
"""


@pytest.fixture
def open_files_stay(monkeypatch):
    """Windows's rule, also elsewhere: a file that this process has open cannot be deleted."""
    import psutil

    def unlink(path, **options):
        if os.path.realpath(path) in {file.path for file in psutil.Process().open_files()}:
            raise PermissionError(errno.EACCES, "Sharing violation")
        real_unlink(path, **options)

    real_unlink = os.unlink
    if not IS_WINDOWS:
        monkeypatch.setattr(os, "unlink", unlink)


def test_a_stage_leaves_no_claim_and_its_result_can_be_removed(open_files_stay, store, count, run):
    counts = count("a b a")
    assert not list(Path().rglob(".run"))
    assert cs.clean(store).empty
    run(f"rm {counts.name} --yes")
    assert store.location.children() == ["corpusstore"]
    assert store.location.children("corpusstore/results") == []


def test_a_published_site_does_not_name_the_machine(open_files_stay, count, run, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "private-laptop")
    count("a b a")
    run("catalog publish mine site")
    assert not list(Path("site").rglob(".*"))
    files = [path for path in Path("site").rglob("*") if path.is_file()]
    assert files
    assert not [path for path in files if b"private-laptop" in path.read_bytes()]


def test_a_pattern_reaches_the_command_as_it_was_typed(store, monkeypatch):
    Path("g/deep").mkdir(parents=True)
    Path("g/deep/a.txt").write_text("one two")
    monkeypatch.setattr(sys, "argv", ["corpusstore", "ingest", "g/**"])
    monkeypatch.setattr(click.core, "os", type("Windows", (), vars(os) | {"name": "nt"}))
    with pytest.raises(SystemExit, match="0"):
        main()
    assert segments_of(store.corpus("g")) == [["one", "two"]]


def test_ngram_files_are_known_by_paths_with_backslashes():
    for path in r"D:\web1t\2gms\2gm-0000.gz", r"D:\web1t\1gms\vocab.gz":
        assert ngram_format([path], "auto") == "web1t"
    assert ngram_format([r"D:\books\2-00000-of-00047.gz"], "auto") == "google-books"
    assert is_bookkeeping(r"D:\web1t\1gms\total")
    assert not is_bookkeeping(r"D:\totalcounts\2gm-0000.gz")


def test_inputs_may_lie_on_two_drives(store):
    """On one drive, where the system or the machine has no second."""
    Path("a.txt").write_text("one two")
    licence = Path(__file__).parents[1] / "LICENSE"
    segments = segments_of(cs.ingest(store, Path("a.txt").absolute(), licence))
    assert segments[:2] == [["one", "two"], ["mit", "license"]]


@pytest.mark.parametrize("call", ["rename", "replace", "unlink"])
def test_a_scanners_brief_hold_is_waited_out(store, count, monkeypatch, call):
    def held_at_first(path, *arguments, **options):
        if path not in scanned:
            scanned.add(path)
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(path, *arguments, **options)

    real, scanned = getattr(Path, call), set()
    monkeypatch.setattr(Path, call, held_at_first)
    assert cells(count("a b")) == {("a", "b"): 1, ("b", "a"): 1}
    assert scanned
    assert cs.clean(store).empty


def test_a_hold_that_lasts_is_an_error(monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(staging, "_PAUSES", [0, 0])
    monkeypatch.setattr(Path, "rename", refuse)
    with pytest.raises(StoreError, match="Access is denied"):
        Location("store").create("group/file", b"")


def test_a_removed_result_returns_beside_a_stray_file_without_hard_links(store, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    corpus = cs.ingest(store, topical_text(lines=20))
    expected = cells(counts := cs.count(corpus))
    record = manifests.record_of("counts", counts.key)
    (stray := store.location.folder / record / ".DS_Store").touch()
    cs.remove(store, counts)
    assert cells(cs.count(corpus)) == expected
    assert stray.exists()
    records.create(store.location, record, {"from": "a slower rival"})
    assert cells(store.find_counts()) == expected


def test_gzip_and_hdf5_work_without_isal():
    Path("a.txt.gz").write_bytes(gzip.compress(b"a b\n" * 900_000) + gzip.compress(b"a b"))
    subprocess.run([sys.executable, "-c", WITHOUT_ISAL], check=True, capture_output=True)
    assert cells(cs.open_store("copy.h5").find_counts())["a", "b"] == 900_001


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        (r"C:\data\work.zarr", r"C:\data\work.zarr"),
        ("year=1800..1899", "year=1800..1899"),
        ("-1", "-1"),
        ("-0.5", '"-0.5"'),
        ("", '""'),
        ("Thomas Hardy", '"Thomas Hardy"'),
        ("O'Brien", '"O\'Brien"'),
        ("a,b", '"a,b"'),
        ("genre=novel|poem;x=1", '"genre=novel|poem;x=1"'),
        ("@list", '"@list"'),
        ("$(calc) `n", '"`$(calc) ``n"'),
        ('a "b" “c”', '"a ""b"" `“c`”"'),
        ("C:\\My texts\\", '"C:\\My texts/"'),
    ],
)
def test_suggestions_are_quoted_for_powershell_on_windows(monkeypatch, text, quoted):
    monkeypatch.setattr(display, "_IS_WINDOWS", True)
    assert display.shell_quote(text) == quoted


def test_powershell_is_told_to_run_a_quoted_program(monkeypatch):
    monkeypatch.setattr(display, "_IS_WINDOWS", True)
    assert display.shell_program(r"C:\My work\python.exe") == r'& "C:\My work\python.exe"'
    assert display.shell_program(r".venv\Scripts\corpusstore") == r".venv\Scripts\corpusstore"
