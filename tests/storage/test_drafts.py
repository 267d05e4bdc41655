"""What a run leaves behind, and who may take it over. These run on a folder and on S3."""

import errno
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from stages import table_of

from corpusstore.errors import InputError, StoreError
from corpusstore.storage import claims, drafts, groups, hierarchy
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find_all
from corpusstore.storage.paths import result_folders
from corpusstore.storage.writing import as_written, chunk_writes

SAVE_THEN_WAIT = """
import sys
from corpusstore.storage.location import Location
from corpusstore.storage.drafts import Draft
with Draft(Location(sys.argv[1]), "table", "name", {}, "work") as draft:
    draft.save("step", [1, 2])
    draft.location.write({f"{draft.path}/unsaved/c.0": b"0123"})
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def location(address):
    location = Location(address)
    hierarchy.prepare(location)
    return location


def new_draft(location, work="work"):
    return Draft(location, "table", "name", {}, work)


def table(location):
    return table_of(location, "key", np.arange(3))


def save(draft):
    (write,) = chunk_writes(draft, table(draft.location))
    chunk = write.run()
    draft.save("step", [chunk])
    return chunk


def interrupt(location, error=KeyboardInterrupt):
    with pytest.raises(error), new_draft(location) as draft:
        chunk = save(draft)
        raise error(errno.ENOSPC)
    return chunk


def test_a_live_run_is_left_alone_and_a_killed_one_is_adopted_at_once(location):
    command = [sys.executable, "-c", SAVE_THEN_WAIT, location.address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        with new_draft(location) as draft:
            assert (draft.resumed, draft.load("step")) == (False, None)
        run.kill()
    with new_draft(location, "other work") as draft:
        assert not draft.resumed
    with new_draft(location) as draft:
        assert draft.load("step") == [1, 2]
        result = draft.commit(table(location))
    assert result_folders(location) == [result.path]
    assert sorted(location.files(result.path)) == sorted(groups.files_of(result))


@pytest.mark.parametrize(
    ("error", "kept"), [(KeyboardInterrupt, True), (OSError, True), (InputError, False)]
)
def test_saved_work_outlives_an_accident_but_not_a_mistake(location, error, kept):
    chunk = interrupt(location, error)
    assert len(result_folders(location)) == kept
    with new_draft(location) as draft:
        assert draft.load("step") == ([chunk] if kept else None)


def test_a_mistake_does_not_cost_the_work_of_an_earlier_run(location):
    chunk = interrupt(location)
    with pytest.raises(InputError), new_draft(location):
        raise InputError
    with new_draft(location) as draft:
        assert draft.load("step") == [chunk]


def test_saved_work_with_a_damaged_chunk_is_not_used(location):
    location.write({interrupt(location)["path"]: b"cut"})
    with new_draft(location) as draft:
        assert (draft.resumed, draft.load("step")) == (True, None)


def test_a_commit_keeps_only_the_chunks_it_lists_and_is_never_adopted(location):
    with new_draft(location) as draft:
        worker = pickle.loads(pickle.dumps(draft))
        save(worker)
        location.write({f"{worker.scratch}/{'5' * 32}": b"0123"})
        assert location.read(f"{draft.scratch}/{'5' * 32}", 1, 3) == b"12"
        chunk = save(worker)
        result = draft.commit(as_written(draft, table(location), {chunk["path"]: chunk}))
    own = ["x/c.0", "x/zarr.json", "zarr.json"]
    assert sorted(location.files(result.path)) == [f"{result.path}/{name}" for name in own]
    with new_draft(location) as draft:
        assert not draft.resumed


def test_a_silent_run_on_another_machine_loses_its_draft_and_cannot_spoil_it(location, monkeypatch):
    asleep = new_draft(location).__enter__()
    chunk = save(asleep)
    asleep._claim.close()  # As from another machine, its lock is out of sight.
    with new_draft(location) as draft:
        assert not draft.resumed
    for module in claims, drafts:
        monkeypatch.setattr(module, "TAKEOVER_SILENCE", -2)
    with new_draft(location) as draft:
        with pytest.raises(StoreError, match="took over") as error:
            asleep.commit(table_of(location, "key", np.arange(1, 4)))
        asleep.__exit__(None, error.value)
        assert (find_all(location), draft.load("step")) == ([], [chunk])


def test_a_run_that_writes_nothing_still_has_a_heartbeat(location, monkeypatch):
    monkeypatch.setattr(claims, "_BEAT_SECONDS", 0.01)
    with new_draft(location, None):
        beaten = threading.Event()
        monkeypatch.setattr(location, "write", lambda files: beaten.set())
        assert beaten.wait(30)
