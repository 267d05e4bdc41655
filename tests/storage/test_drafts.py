"""What a run leaves behind, and who may take it over. These run on a folder and on S3."""

import errno
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest
from corpusstore.storage.blocks import files_of

from corpusstore.errors import InputError, StoreError
from corpusstore.storage import claims, drafts, hierarchy
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location
from corpusstore.storage.manifests import find_all

SAVE_THEN_WAIT = """
import sys
import numpy as np
from corpusstore.storage.location import Location
from corpusstore.storage.drafts import Draft
with Draft(Location(sys.argv[1]), "test", work="work") as draft:
    draft.save("step", [draft.write("saved", 0, 1, {"x": np.arange(3)})])
    draft.write("unsaved", 0, 1, {"x": np.arange(3)})
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def location(address):
    location = Location(address)
    hierarchy.prepare(location)
    return location


def save(draft):
    block = draft.write("saved", 0, 1, {"x": np.arange(3)})
    draft.save("step", [block])
    return block


def interrupt(location, error=KeyboardInterrupt):
    with pytest.raises(error), Draft(location, "test", work="work") as draft:
        block = save(draft)
        raise error(errno.ENOSPC)
    return block


def test_a_live_run_is_left_alone_and_a_killed_one_is_adopted_at_once(location):
    command = [sys.executable, "-c", SAVE_THEN_WAIT, location.address]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        with Draft(location, "test", work="work") as draft:
            assert (draft.resumed, draft.load("step")) == (False, None)
        run.kill()
    with Draft(location, "test", work="other work") as draft:
        assert not draft.resumed
    with Draft(location, "test", work="work") as draft:
        assert not any("unsaved" in path for path in location.files("data"))
        result = draft.commit("key", [], {}, {}, {"blocks": draft.load("step")})
    assert result.read(result.layout["blocks"][0], "x").tolist() == [0, 1, 2]
    assert len(location.children("data")) == 1


@pytest.mark.parametrize(
    ("error", "kept"), [(KeyboardInterrupt, True), (OSError, True), (InputError, False)]
)
def test_saved_work_outlives_an_accident_but_not_a_mistake(location, error, kept):
    block = interrupt(location, error)
    assert len(location.children("data")) == kept
    with Draft(location, "test", work="work") as draft:
        assert draft.load("step") == ([block] if kept else None)


def test_a_mistake_does_not_cost_the_work_of_an_earlier_run(location):
    block = interrupt(location)
    with pytest.raises(InputError), Draft(location, "test", work="work"):
        raise InputError
    with Draft(location, "test", work="work") as draft:
        assert draft.load("step") == [block]


def test_saved_work_with_a_damaged_block_is_not_used(location):
    location.write({files_of(interrupt(location))[-1]: b"cut"})
    with Draft(location, "test", work="work") as draft:
        assert (draft.resumed, draft.load("step")) == (True, None)


def test_a_commit_keeps_only_the_blocks_it_lists_and_is_never_adopted(location):
    with Draft(location, "test", work="work") as draft:
        worker = pickle.loads(pickle.dumps(draft))
        save(worker)
        location.write({f"{worker.scratch}/{'5' * 32}": b"0123"})
        assert location.read(f"{draft.scratch}/{'5' * 32}", 1, 3) == b"12"
        result = draft.commit("key", [], {}, {}, {"block": save(worker)})
    assert sorted(location.files(result.draft)) == sorted(result.files)
    assert len(result.files) == 4
    with Draft(location, "test", work="work") as draft:
        assert not draft.resumed


def test_a_silent_run_on_another_machine_loses_its_draft_and_cannot_spoil_it(location, monkeypatch):
    asleep = Draft(location, "test", work="work").__enter__()
    block = save(asleep)
    asleep._claim.close()  # As from another machine, its lock is out of sight.
    with Draft(location, "test", work="work") as draft:
        assert not draft.resumed
    monkeypatch.setattr(drafts, "_SILENCE", -2)
    with Draft(location, "test", work="work") as draft:
        with pytest.raises(StoreError, match="took over") as error:
            asleep.commit("key", [], {}, {}, {})
        asleep.__exit__(None, error.value)
        assert (find_all(location), draft.load("step")) == ([], [block])


def test_a_run_that_writes_nothing_still_has_a_heartbeat(location, monkeypatch):
    monkeypatch.setattr(claims, "_BEAT_SECONDS", 0.01)
    with Draft(location, "test"):
        beaten = threading.Event()
        monkeypatch.setattr(location, "write", lambda files: beaten.set())
        assert beaten.wait(30)
