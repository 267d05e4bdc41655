import os
import shutil
from pathlib import Path

import pytest
from reference import snapshot
from systems import IS_WINDOWS

from corpusstore.api import outputs
from corpusstore.errors import StoreError


def write(replace=True, **texts):
    writers = {
        Path(name): lambda file, text=text: file.write(text.encode())
        for name, text in texts.items()
    }
    outputs.write_files(writers, replace)


def test_a_file_is_replaced_wherever_it_is_moved_but_not_once_it_is_edited():
    write(a="one")
    Path("a").rename("b")
    write(b="two")
    assert Path("b").read_text() == "two"
    Path("b").write_text("two, and a note")
    with pytest.raises(StoreError, match="b is not as corpusstore wrote it"):
        write(b="three")
    assert snapshot(".").keys() == {Path("b")}
    assert Path("b").read_text() == "two, and a note"


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_one_foreign_file_stops_all_of_a_set(names):
    write(a="one")
    Path("b").write_text("mine")
    before = snapshot(".")
    with pytest.raises(StoreError, match="b is not as"):
        write(**dict.fromkeys(names, "two"))
    assert snapshot(".") == before


def test_a_file_that_appears_meanwhile_is_kept():
    with pytest.raises(StoreError, match="a exists"):
        outputs.write_files({Path("a"): lambda _: Path("a").write_text("mine")}, False)
    assert Path("a").read_text() == "mine"


def test_without_a_cache_only_an_empty_or_equal_file_is_replaced():
    shutil.rmtree(cache := Path(os.environ["CORPUSSTORE_CACHE"]))
    cache.touch()
    Path("a").touch()
    for _ in range(2):
        write(a="one")
    with pytest.raises(StoreError, match="left the cache"):
        write(a="two")
    assert Path("a").read_text() == "one"


def test_a_link_stays_a_link(links):
    write(a="one")
    Path("link").symlink_to("a")
    write(link="two")
    Path("loop").symlink_to("loop")
    with pytest.raises(StoreError, match="broken link"):
        write(loop="two")
    assert Path("link").is_symlink()
    assert Path("a").read_text() == "two"


@pytest.mark.skipif(IS_WINDOWS, reason="Windows has no modes for a file's group and others")
def test_a_private_file_stays_private():
    write(a="one")
    Path("a").chmod(0o600)
    write(a="two")
    assert (Path("a").read_text(), Path("a").stat().st_mode & 0o777) == ("two", 0o600)


def test_a_write_protected_file_is_kept(monkeypatch):
    write(a="one")
    monkeypatch.setattr(os, "access", lambda *_: False)  # Modes would not bind the superuser.
    with pytest.raises(StoreError, match="write-protected"):
        write(a="two")


def test_only_the_latest_notes_are_kept(monkeypatch):
    monkeypatch.setattr(outputs, "_MOST_NOTES", 4)
    notes = Path(os.environ["CORPUSSTORE_CACHE"], ".written")
    for number in range(9):
        write(a=str(number))
        for note in notes.iterdir():  # The clock may be too coarse to order them.
            os.utime(note, (0, note.stat().st_mtime - 1))
    assert len(list(notes.iterdir())) == 3


def test_the_longest_name_is_written_and_a_killed_runs_remains_go():
    Path(remains := f".a.{'0' * 32}.partial").touch()
    os.utime(remains, (0, 0))
    write(**{"é" * 127: "one", "a": "one"})
    assert {path.name for path in Path().iterdir()} == {"é" * 127, "a"}
