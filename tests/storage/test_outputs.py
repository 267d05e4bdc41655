import os
from pathlib import Path

import pytest
from reference import snapshot
from systems import IS_WINDOWS

from corpusstore.errors import StoreError
from corpusstore.storage import outputs


def write(replace=True, **texts):
    writers = {
        Path(name): lambda file, text=text: file.write(text.encode())
        for name, text in texts.items()
    }
    outputs.write_files(writers, replace)


def test_any_file_is_replaced_but_only_on_request():
    Path("a").write_text("mine")
    with pytest.raises(StoreError, match="a exists"):
        write(False, a="one")
    write(a="one")
    assert Path("a").read_text() == "one"


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_one_taken_name_stops_all_of_a_set(names):
    Path("b").write_text("mine")
    before = snapshot(".")
    with pytest.raises(StoreError, match="b exists"):
        write(False, **dict.fromkeys(names, "two"))
    assert snapshot(".") == before


def test_a_file_that_appears_meanwhile_is_kept():
    with pytest.raises(StoreError, match="a exists"):
        outputs.write_files({Path("a"): lambda _: Path("a").write_text("mine")}, False)
    assert Path("a").read_text() == "mine"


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


def test_the_longest_name_is_written_and_a_killed_runs_remains_go():
    Path(remains := f".a.{'0' * 32}.partial").touch()
    os.utime(remains, (0, 0))
    write(**{"é" * 127: "one", "a": "one"})
    assert {path.name for path in Path().iterdir()} == {"é" * 127, "a"}
