"""Checking a store, removing results and clearing away abandoned work."""

import io
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from reference import cells, snapshot
from stages import table_of

import corpusstore as cs
from corpusstore import clean, copy, remove, verify
from corpusstore.errors import BudgetError, DamagedError, SelectionError, StoreError
from corpusstore.storage import chunks, groups, hierarchy, names
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find_all
from corpusstore.storage.paths import result_folders
from corpusstore.storage.writing import chunk_writes

WRITER = """
import sys
import numpy as np
sys.path.append(sys.argv[3])
from stages import table_of
from corpusstore.storage import hierarchy, names
from corpusstore.storage.location import Location
from corpusstore.storage.drafts import Draft
location, me = Location(sys.argv[1]), sys.argv[2]
print(flush=True)
sys.stdin.readline()
hierarchy.prepare(location)
for i in range(12):
    key = f"{i}" if i % 2 else f"{i}{me}"
    with Draft(location, "table", "both", {}, key) as draft:
        result = draft.copy(table_of(location, key, np.full(99, i)))
        draft.save("step", i)
        draft.commit(result)
    names.bind(location, names.Binding(f"{me}{i}", key))
"""


@pytest.fixture
def work(halves, store):
    copy(halves, store)
    return store


def new_draft(location, name, work=None):
    return Draft(location, "table", name, {}, work)


def save_a_chunk(draft):
    (write,) = chunk_writes(draft, table_of(draft.location, "key", np.arange(3)))
    draft.save("step", write.run())


def kinds(store):
    return [result.kind for result in find_all(store.location)]


@pytest.mark.parametrize("damage", ["deleted", "truncated", "flipped"])
def test_a_damaged_result_is_named_then_made_again_as_the_error_says(work, run, damage):
    expected, file = cells(work.find_counts(), "0"), work.find_counts().result.path
    path = work.location.folder / file / "data/c.0"
    content = bytearray(path.read_bytes())
    content[50] ^= 1
    path.unlink() if damage == "deleted" else path.write_bytes(
        content[: 60 if damage == "truncated" else None]
    )
    assert file in run("verify", 2).out
    error = run("contexts a0", 2).err
    assert file in error
    run(re.search("`corpusstore (.*)`", error)[1] + " --yes")
    assert kinds(work) == ["corpus"]
    run("count topics --splits 2")
    assert cells(work.find_counts(), "0") == expected
    assert set(verify(work).status) == {"ok"}


@pytest.mark.parametrize(
    ("pattern", "content", "left"),
    [
        ("corpusstore/results/counts*/record.json", b"{", ["corpus"]),
        ("corpusstore/results/factors*/record.json", None, ["corpus", "counts"]),
        ("topics/factors*/u/zarr.json", b"", ["corpus", "counts"]),
        ("topics/corpus*/token/c.0", b"", []),
        ("corpusstore/names/0/record.json", b"", ["corpus", "counts", "factors"]),
    ],
)
def test_damage_anywhere_is_found_and_can_be_removed(work, pattern, content, left):
    path = next(work.location.folder.glob(pattern))
    path.unlink() if content is None else path.write_bytes(content)
    assert list(verify(work).status).count("damaged") == 1
    remove(work, damaged=True, derived=True)
    assert kinds(work) == left
    assert len(result_folders(work.location)) == len(left)
    assert "damaged" not in str(verify(work))


def test_rm_names_what_depends_on_a_result_and_asks(work, run, monkeypatch):
    counts, factors, before = work.find_counts(), work.find_vectors(), snapshot(".")
    with pytest.raises(StoreError, match=f"factors {factors.key}.*derived=True"):
        remove(work, counts)
    for answer in "", "n\n":
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        assert re.search(f"{factors.key} +derived", run(f"rm {counts.key}", 2).err)
    assert snapshot(".") == before
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    run(f"rm {counts.key}")
    assert kinds(work) == ["corpus"]
    with pytest.raises(StoreError, match="has been removed"):
        factors.neighbours("a0")


def test_the_text_can_go_while_its_results_stay(work, run):
    run("rm topics --keep-derived --yes")
    assert kinds(work) == ["counts", "factors"]
    assert len(work.find_vectors("topics").neighbours("a0")) == 20


def test_a_removed_name_is_free_and_another_name_keeps_its_corpus(address):
    store = cs.open_store(address)
    for name in "one", "two":
        cs.count(cs.ingest(store, ["a b"], name=name), min_count=1)
    remove(store, "one")
    assert list(store.ls().corpus) == ["two", "two"]
    remove(store, "two", derived=True)
    assert store.location.children() == ["corpusstore"]
    assert store.location.children("corpusstore/results") == []
    with pytest.raises(SelectionError, match="no corpus or result 'two'"):
        remove(store, "two")
    assert cs.ingest(store, ["c d"], name="two").vocabulary().word.tolist() == ["c", "d"]


def test_files_that_others_put_in_a_store_outlast_everything(work):
    root = work.location.folder
    folders = [root, root / "topics", *root.glob("topics/*-*"), *root.glob("topics/*/data")]
    mine = [folder / "notes.txt" for folder in [*folders, *root.glob("*/results/*-*")]]
    for file in mine:
        file.write_text("mine")
        os.utime(file, (0, 0))
    remove(work, "topics", derived=True)
    clean(work)
    assert {*root.glob("topics/*/**/*.*")} | {*root.glob("*/results/*/*")} < set(mine)
    assert all(file.read_text() == "mine" for file in mine)


def test_a_result_can_return_to_a_folder_that_holds_a_stray_file(work, halves):
    (next(work.location.folder.glob("*/results/factors*")) / ".DS_Store").touch()
    remove(work, work.find_vectors())
    copy(halves, work)
    assert kinds(work) == ["corpus", "counts", "factors"]


def test_clean_takes_abandoned_work_and_never_a_live_run(address):
    location = Location(address)
    hierarchy.prepare(location)
    with pytest.raises(KeyboardInterrupt), new_draft(location, "dead", "work") as dead:
        save_a_chunk(dead)
        raise KeyboardInterrupt
    with new_draft(location, "live") as live:
        written = live.copy(table_of(location, "key", np.arange(3)))
        assert list(clean(address).status) == ["abandoned", "in use"]
        result = live.commit(written)
    location.write({f"{result.path}/x/.c.0.{'0' * 32}.partial": b"of a task that was killed"})
    assert list(clean(address).status) == ["abandoned"]
    assert location.children() == ["corpusstore", "live"]
    assert set(location.files("live")) == {"live/zarr.json", *groups.files_of(result)}


def test_work_without_a_claim_is_abandoned_only_after_a_day(work, run):
    paths = ["topics/counts-0123456789ab/data/c.0", f".scratch-abcd_123/{'0' * 32}"]
    work.location.write(dict.fromkeys(paths, b"{}"))
    assert "Nothing to delete" in run("clean").err
    for path in paths:
        os.utime(work.location.folder / path, (0, time.time() - 25 * 3600))
    assert run("clean --yes").out.count("abandoned") == 2
    assert not any(map(work.location.read, paths))
    assert set(verify(work).status) == {"ok"}


def test_clean_removes_the_scratch_folder_of_a_killed_run(work):
    folder = f".corpusstore-scratch-{'0' * 32}"
    work.location.write({f"{folder}/array": b"12345", f"{folder}.lock": b""})
    assert list(clean(work).bytes) == [5]
    assert not list(work.location.folder.glob(".*"))


def test_clean_removes_a_root_that_was_on_its_way_into_place(work):
    ours, theirs = (work.location.folder / f".{it}.{'0' * 32}.partial" for it in ("zarr.json", "x"))
    for path in ours, theirs:
        path.write_text("{}")
        os.utime(path, (0, 0))
    assert list(clean(work).path) == [ours.name]
    assert list(work.location.folder.glob(".*")) == [theirs]


def test_files_that_others_put_in_unfinished_work_outlast_it(work):
    with new_draft(work.location, "test", "work") as draft:
        save_a_chunk(draft)
        top, folders = draft.path, ("x", ".run", ".run/saved", ".run/scratch")
        mine = {f"{top}/backup-20240101/data.json", *(f"{top}/{it}/notes.txt" for it in folders)}
        work.location.write(dict.fromkeys(mine, b"mine"))
    assert set(work.location.files(top)) == mine


def test_clean_stops_at_a_damaged_manifest_whose_arrays_would_look_abandoned(work):
    next(work.location.folder.glob("corpusstore/results/counts*/record.json")).write_text("{")
    with pytest.raises(DamagedError):
        clean(work)


def test_two_writers_a_reader_and_a_cleaner_lose_nothing():
    location, pipes = Location("store"), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    tests = Path(__file__).parents[1]

    def read():
        for result in find_all(location):
            assert set(result.variables["x"][:]) == {int(result.key.rstrip("ab"))}

    with (
        subprocess.Popen([sys.executable, "-c", WRITER, "store", "a", tests], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", WRITER, "store", "b", tests], **pipes) as second,
    ):
        first.stdout.readline(), second.stdout.readline()
        first.stdin.close(), second.stdin.close()
        while first.poll() is None or second.poll() is None:
            if hierarchy.exists(location):
                read()
                clean("store")
    assert (first.returncode, second.returncode) == (0, 0)
    read()
    assert len(find_all(location)) == len(result_folders(location)) == 18
    assert len(names.current(location)) == 24


def test_a_folder_that_cannot_be_written_answers_and_stays_as_it_is(work, run, monkeypatch):
    before, allowed = snapshot(work.location.folder), os.access
    # File modes would not bind the superuser.
    monkeypatch.setattr(
        os,
        "access",
        lambda path, *rest, **more: (
            Path(path) != work.location.folder and allowed(path, *rest, **more)
        ),
    )
    assert "a1" in run("neighbours a0").out
    run("verify")
    run("count topics --splits 2")
    for command in "count topics", "rm topics --yes":
        assert "read-only" in run(command, 2).err
    run("count topics --into mine")
    assert snapshot(work.location.folder) == before


def test_dropping_the_text_twice_keeps_the_counts(work, run):
    run("rm topics --keep-derived --yes")
    assert "Nothing to delete" in run("rm topics --keep-derived --yes").err
    assert kinds(work) == ["counts", "factors"]


def test_a_lack_of_memory_is_not_taken_for_damage(work, monkeypatch):
    def fail(*_):
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(BudgetError, match="free memory"):
        patch.setattr(chunks, "checksum", fail)
        remove(work, damaged=True, derived=True)
    assert kinds(work) == ["corpus", "counts", "factors"]


def test_a_corpus_whose_name_is_damaged_is_not_taken_for_superseded(store):
    for name, text in ("one", "a b"), ("two", "a b"), ("one", "c d"):
        cs.ingest(store, [text], name=name, replace=True)
    store.location.write({"corpusstore/names/1/record.json": b""})
    with pytest.raises(DamagedError, match="what is in use"):
        remove(store, superseded=True)
    assert kinds(store) == ["corpus"] * 2


def test_verify_finds_results_that_have_lost_their_name(work, run):
    work.location.delete(["corpusstore/names/0/record.json"])
    assert run("verify", 2).out.count("unnamed") == 3
    assert remove(work, damaged=True).empty


def test_a_damaged_manifest_goes_with_its_arrays_as_the_error_says(work, run):
    next(work.location.folder.glob("corpusstore/results/factors*/record.json")).write_text("{")
    run(re.search("`corpusstore (.*)`", run("neighbours a0", 2).err)[1] + " --yes")
    run("verify")


def test_a_damaged_result_comes_back_from_a_backup(work, halves, run):
    next(work.location.folder.glob("topics/corpus*/token/c.0")).unlink()
    run("rm --damaged --keep-derived --yes")
    assert list(copy(halves, work).status) == ["copied", "already there", "already there"]
    run("verify")


def test_folders_that_others_put_among_the_results_are_not_taken_for_damage(work):
    results = work.location.folder / "corpusstore/results"
    shutil.copytree(counts := next(results.glob("counts*")), f"{counts} copy")
    for name in "mine", "my-notes":
        work.location.create(f"corpusstore/results/{name}/record.json", b"{}")
    before = snapshot(results)
    assert remove(work, damaged=True, derived=True).empty
    assert (snapshot(results), kinds(work)) == (before, ["corpus", "counts", "factors"])


def test_a_run_on_another_machine_is_alive_though_its_lock_looks_free(work, monkeypatch):
    with new_draft(work.location, "live", "work") as live:
        live._claim.unlock()  # Many shared disks keep each machine's locks apart.
        monkeypatch.setattr(socket, "gethostname", lambda: "another machine")
        assert list(clean(work).status) == ["in use"]
        with new_draft(work.location, "live", "work") as other:
            assert not other.resumed
        assert live.commit(table_of(work.location, "key", np.arange(3))).key == "key"
