"""Stores that release 0.3.0 wrote open as they are, and are migrated by their first write."""

import shutil
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from reference import snapshot

import corpusstore as cs
from corpusstore.errors import DamagedError
from corpusstore.storage import hierarchy, names, upkeep
from corpusstore.storage.claims import Claim
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find_all

ARCHIVE = Path(__file__).parent / "archive" / "format1"
CHANGES = "write", "replace", "create", "delete"


def old_store(address):
    files = (path for path in ARCHIVE.rglob("*") if path.is_file())
    Location(address).write({it.relative_to(ARCHIVE).as_posix(): it.read_bytes() for it in files})
    return address


def contents(address):
    location = Location(address)
    results = {
        (result.key, result.origin, result.created): (
            result.settings,
            result.facts,
            {name: array[:] for name, array in result.variables.items()},
        )
        for result in find_all(location)
    }
    return names.history(location), results


def formats(address):
    return [result.format for result in find_all(Location(address))]


def test_queries_leave_the_store_as_it_is():
    store = cs.open_store(old_store("old"))
    assert len(store.find_vectors().neighbours("cat", n=2)) == 2
    assert store.find_counts().frequency("the").frequency.tolist() == [4]
    cs.verify(store)
    assert list(snapshot("old").values()) == list(snapshot(ARCHIVE).values())


def test_abandoned_work_stays_if_a_run_adopts_it_after_it_was_listed():
    location, draft = Location(old_store("old")), f"data/counts-{'0' * 16}"
    chunk = f"{draft}/rows-0-01234567/data/c.0"
    first, second = Claim(location, draft), Claim(location, draft)
    first.take()
    location.write({chunk: b"counts"})
    first.release()
    (abandoned,) = upkeep.remains(location)
    assert second.take(0)
    assert (abandoned.remove(), location.read(chunk)) == (False, b"counts")
    second.release()
    assert abandoned.remove()
    assert not location.files(draft)


def test_the_first_write_migrates_every_result_and_leaves_nothing_of_format_1(address):
    cs.ingest(old_store(address), ["a b"], name="new")
    log, results = contents(address)
    old_log, old_results = contents(ARCHIVE)
    np.testing.assert_equal({key: results[key] for key in old_results}, old_results)
    assert log[:-1] == old_log
    assert formats(address) == [2] * 4
    assert Location(address).children() == ["corpusstore", "new", "pets"]
    assert Location(address).attributes("") == {"corpusstore": {"format": 2}}


def test_handles_from_before_a_migration_go_on_answering():
    store = cs.open_store(old_store("old"))
    counts, vectors = store.find_counts(), store.find_vectors()
    cs.svd(cs.weight(counts), rank=3)
    assert formats("old") == [2] * 4
    assert vectors.neighbours("cat").equals(cs.open_store(ARCHIVE).find_vectors().neighbours("cat"))


def test_a_migration_that_is_killed_at_any_step_loses_nothing_and_is_finished_later():
    expected, location = contents(ARCHIVE), Location(old_store("old"))
    remains, alone = [], threading.RLock()

    def copy_then(change, *arguments):
        """The copy is the store as a kill ahead of this change would leave it."""
        with alone:
            remains.append(shutil.copytree("old", f"killed-{len(remains)}"))
            return change(*arguments)

    for name in CHANGES:
        setattr(location, name, partial(copy_then, getattr(location, name)))
    hierarchy.prepare(location)
    assert len(remains) > 30
    for killed in remains:
        np.testing.assert_equal(contents(killed), expected)
        hierarchy.prepare(Location(killed))
        np.testing.assert_equal(contents(killed), expected)
        assert formats(killed) == [2] * 3
    assert len(xr.open_datatree("old", engine="zarr", consolidated=False)["pets"].children) == 3


def test_a_damaged_result_stays_as_it_is_and_holds_up_nothing(caplog):
    (chunk,) = Path(old_store("old")).glob("data/factors-*/u-*/u/c.0.0")
    chunk.write_bytes(b"cut")
    store = cs.open_store("old")
    vectors = store.find_vectors()
    cs.ingest(store, ["a b"], name="new")
    assert formats("old") == [2, 2, 1, 2]
    assert f"corpusstore rm {vectors.key}" in caplog.text
    with pytest.raises(DamagedError):
        vectors.neighbours("cat")
    cs.remove(store, vectors.key)
    cs.ingest(store, ["b c"], name="newer")
    assert Location("old").children() == ["corpusstore", "new", "newer", "pets"]


def test_removing_needs_no_room_for_a_migration():
    store = cs.open_store(old_store("old"))
    cs.remove(store, store.find_vectors().key)
    assert formats("old") == [1, 1]
    assert len(list(Path("old/data").glob("*-*"))) == 2


def test_a_users_own_files_survive_a_migration():
    own = [
        Path(old_store("old"), "data/notes.txt"),
        next(Path("old/data").glob("counts-*")) / "a.txt",
    ]
    for path in own:
        path.write_text("mine")
    hierarchy.prepare(Location("old"))
    assert [path.read_text() for path in own] == ["mine"] * 2


def migrate_before(monkeypatch, owner, name):
    """Another process migrates the store just before this function is first called."""
    function = getattr(owner, name)

    def overtaken(*arguments):
        monkeypatch.setattr(owner, name, function)
        hierarchy.prepare(Location("old"))
        return function(*arguments)

    monkeypatch.setattr(owner, name, overtaken)


def test_of_two_migrations_at_once_the_slower_one_ends_well(monkeypatch):
    migrate_before(monkeypatch, Draft, "copy")
    hierarchy.prepare(Location(old_store("old")))
    np.testing.assert_equal(contents("old"), contents(ARCHIVE))
    assert len(list(Path("old").glob("pets/*-*"))) == 3


def test_a_result_that_is_migrated_while_it_is_checked_is_not_taken_for_damaged(monkeypatch):
    migrate_before(monkeypatch, upkeep, "problems")
    assert cs.remove(old_store("old"), damaged=True, derived=True).empty
    assert formats("old") == [2] * 3


def test_the_blocks_of_a_damaged_manifest_are_removed_with_it():
    (manifest,) = Path(old_store("old")).glob("results/factors-*/zarr.json")
    manifest.write_text("{")
    cs.remove("old", damaged=True)
    assert sorted(path.name[:6] for path in Path("old/data").glob("*-*")) == ["corpus", "counts"]
