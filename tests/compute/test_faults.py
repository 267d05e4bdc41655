"""Every stage, stopped at many points, leaves nothing partial and resumes to the same result."""

import errno
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from stages import STAGES, assert_same, make_inputs, small_blocks

import corpusstore as cs
from corpusstore.compute import checkpoint
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import Scratch
from corpusstore.compute.scratch_folders import LocalFolder
from corpusstore.errors import CorpusstoreError, InputError
from corpusstore.matrix.count import graphs
from corpusstore.storage.folder import Folder
from corpusstore.storage.manifests import find_all
from corpusstore.text import ingest_graphs

EAGER = {"checkpoint": 0, "workers": 1, "quiet": True}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        small_blocks(patch)
        yield make_inputs(tmp_path_factory.mktemp("inputs"))


class Writes:
    """Counts a run's writes, to chunks and to scratch files, and calls `before` ahead of each."""

    def __init__(self, monkeypatch):
        self.count, self.before = 0, lambda: None
        for kind, method in (Folder, "write"), (Folder, "replace"), (LocalFolder, "write"):
            monkeypatch.setattr(kind, method, self._counting(getattr(kind, method)))

    def _counting(self, write):
        def counted(*args):
            # Groups are shown after the commit, when there is nothing left to resume.
            if not (isinstance(args[1], str) and args[1].endswith("zarr.json")):
                self.count += 1
                self.before()
            return write(*args)

        return counted


def new_store(name):
    cs.ingest(name, ["an earlier result"], name="earlier", quiet=True)
    return name


def copy_as_killed(store, destination):
    """A copy holds no lock. Another thread may be deleting freed scratch files meanwhile."""

    def copy(*paths):
        with suppress(FileNotFoundError):
            shutil.copy2(*paths)

    shutil.copytree(store, destination, copy_function=copy)


def visible(store):
    return len(find_all(cs.open_store(store).location))


def assert_resumes(stage, inputs, store, expected, writes):
    """Returns how many writes that took."""
    assert visible(store) == 1
    writes.count, writes.before = 0, lambda: None
    assert_same(STAGES[stage](inputs, store, **EAGER), expected)
    assert len(list(Path(store).glob("*/*-*"))) == visible(store) == 2
    assert not list(Path(store).rglob(".run"))
    return writes.count


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_resumes_from_what_a_kill_left_on_the_disk(stage, inputs, monkeypatch):
    whole, stopped = new_store("whole"), new_store("stopped")
    writes = Writes(monkeypatch)
    expected = STAGES[stage](inputs, whole, **EAGER)
    total = writes.count
    points = [total * share // 10 for share in (2, 5, 8)] + [total - 1]
    writes.count = 0
    writes.before = lambda: writes.count in points and copy_as_killed(stopped, str(writes.count))
    STAGES[stage](inputs, stopped, **EAGER)
    work = [assert_resumes(stage, inputs, str(point), expected, writes) for point in points]
    assert work[-1] < work[0] and work[-1] < total / 2


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "Disk is full")])
def test_a_stage_resumes_after_ctrl_c_or_a_full_disk(stage, fault, inputs, monkeypatch):
    whole, stopped = new_store("whole"), new_store("stopped")
    writes = Writes(monkeypatch)
    expected = STAGES[stage](inputs, whole, **EAGER)
    total = writes.count

    def fail():
        # A disk stays full, but Ctrl-C comes once.
        if writes.count == total // 3 or (writes.count > total // 3 and isinstance(fault, OSError)):
            raise fault

    for _ in range(2):
        writes.count, writes.before = 0, fail
        with pytest.raises((type(fault), CorpusstoreError)):
            STAGES[stage](inputs, stopped, **EAGER)
    assert assert_resumes(stage, inputs, stopped, expected, writes) < total * 0.8


@pytest.mark.parametrize("stage", ["count", "svd"])
def test_a_damaged_checkpoint_is_not_used(stage, inputs, monkeypatch):
    whole, stopped = new_store("whole"), new_store("stopped")
    writes = Writes(monkeypatch)
    expected = STAGES[stage](inputs, whole, **EAGER)
    half, writes.count = writes.count // 3, 0
    writes.before = lambda: writes.count == half and copy_as_killed(stopped, "left")
    STAGES[stage](inputs, stopped, **EAGER)
    files = [path for path in Path("left").rglob("scratch/*/*") if path.stat().st_size]
    assert files
    for path in files:
        content = np.fromfile(path, np.uint8)
        content[len(content) // 2] ^= 64
        content.tofile(path)
    assert_resumes(stage, inputs, "left", expected, writes)


def test_a_checkpoint_does_not_keep_every_token_on_the_disk_twice(inputs, monkeypatch):
    """Here the only checkpoints that come by time are those before the corpus is stored."""
    sizes, write, begin, delete = [], Folder.write, Run.begin, Scratch.delete_freed

    def delete_at_once(scratch):
        delete(scratch)
        scratch.finish_deleting()

    def slow_down(run, phase, *total):
        run.checkpoint._seconds = 1000 * (phase == "Storing the corpus")
        begin(run, phase, *total)

    def measure(folder, files):
        if any("/token/c" in path for path in files):
            sizes.append(sum(file.stat().st_size for file in Path("store").rglob("scratch/*/*")))
        write(folder, files)

    monkeypatch.setattr(checkpoint, "_STALE", 0)
    monkeypatch.setattr(Run, "begin", slow_down)
    monkeypatch.setattr(Folder, "write", measure)
    monkeypatch.setattr(Scratch, "delete_freed", delete_at_once)
    STAGES["ingest"](inputs, new_store("store"), **EAGER)
    assert sizes[-1] < 0.6 * max(sizes)


@pytest.mark.parametrize("stage", STAGES)
def test_a_short_run_saves_no_array_but_the_five_of_each_solved_split(stage, inputs, monkeypatch):
    saved, write = [], LocalFolder.write
    monkeypatch.setattr(LocalFolder, "write", lambda *args: saved.append(write(*args)))
    assert STAGES[stage](inputs, new_store("store"), quiet=True).stored_bytes
    assert len(saved) == (10 if stage == "svd" else 0)


def test_a_command_resumes_after_kill_9(inputs):
    store = str(shutil.copytree(inputs / "store", "store"))
    command = f"svd text --window 1 --splits 2 --rank 12 --checkpoint 0 --store {store}".split()
    with subprocess.Popen([sys.executable, "-m", "corpusstore", *command, "--quiet"]) as process:
        while process.poll() is None and not list(Path(store).glob("*/*/.run/saved/[!.]*")):
            time.sleep(0.002)
        process.kill()
    (draft,) = Path(store).glob("text/factors-*")
    resumed = STAGES["svd"](inputs, store, quiet=True)
    assert resumed.path == f"text/{draft.name}"
    assert_same(resumed, STAGES["svd"](inputs, "whole", quiet=True))


def test_a_count_on_s3_resumes_under_another_budget(inputs, s3_server, monkeypatch):
    store, calls = f"{s3_server}/resumed", []
    count = graphs.count_chunk

    def interrupted(*args):
        calls.append(args[-1][0].start)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return count(*args)

    expected = STAGES["count"](inputs, "whole", quiet=True)
    monkeypatch.setattr(graphs, "count_chunk", interrupted)
    with pytest.raises(KeyboardInterrupt):
        STAGES["count"](inputs, store, **EAGER)
    assert_same(STAGES["count"](inputs, store, memory="1GB", workers=2, quiet=True), expected)
    assert calls.count(0) == 1


def test_a_file_that_changes_while_it_is_read_is_an_error(monkeypatch):
    (file := Path("text.txt")).write_text("a b c")
    encode = ingest_graphs.encode
    monkeypatch.setattr(
        ingest_graphs, "encode", lambda *args: (encode(*args), os.utime(file, (0, 0)))[0]
    )
    with pytest.raises(InputError, match=r"text\.txt changed while it was read"):
        cs.ingest("store", file, skip_bad=True)
