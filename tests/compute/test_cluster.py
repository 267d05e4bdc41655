"""The stages on two worker processes. Everything listens on the loopback address only."""

import os
import socket
import uuid

import numpy as np
import pytest
from stages import STAGES, assert_same, make_inputs, small_blocks

import corpusstore as cs
from corpusstore.compute import cluster as clustering
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.errors import ClusterError, InputError
from corpusstore.settings import Resources
from corpusstore.storage import hierarchy
from corpusstore.storage.drafts import Draft
from corpusstore.storage.location import Location

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        small_blocks(patch)
        yield make_inputs(tmp_path_factory.mktemp("inputs"))


@pytest.fixture(scope="module")
def client(s3_server, tmp_path_factory):
    """Its workers inherit the S3 server's address, and are started again when they die."""
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its HTTP server, on any port.
            memory_limit="2GB",
            silence_logs=50,
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.register_plugin(SmallBlocks())
        yield client


@pytest.fixture
def remote(client):
    return {"scheduler": client.scheduler.address, "quiet": True}


class SmallBlocks(distributed.WorkerPlugin):
    def setup(self, worker):
        import stages

        stages.small_blocks(pytest.MonkeyPatch())


def die_at_write(number):
    """On a worker: end its process, without cleaning up, ahead of that write to the store."""
    write, writes = Location.write, iter(range(1, 10**6))
    Location.write = lambda *args: os._exit(9) if next(writes) == number else write(*args)


@pytest.mark.parametrize("stage", STAGES)
def test_a_shared_folder_gives_the_local_result_and_the_client_holds_no_array(
    stage, inputs, remote, monkeypatch
):
    expected = STAGES[stage](inputs, "local", quiet=True)
    monkeypatch.setattr(ScratchArray, "read", None)
    monkeypatch.setattr(ScratchArray, "copy_to", None)
    assert_same(STAGES[stage](inputs, "shared", **remote), expected)


@pytest.mark.parametrize("stage", ["count", "svd"])
def test_s3_gives_the_local_result_although_a_worker_dies(stage, inputs, client, remote, s3_server):
    expected = STAGES[stage](inputs, "local", quiet=True)
    client.wait_for_workers(2)
    doomed = min(client.nthreads())
    client.run(die_at_write, 8, workers=[doomed])
    found = STAGES[stage](inputs, f"{s3_server}/{uuid.uuid4().hex}", checkpoint=0, **remote)
    assert doomed not in client.nthreads()
    assert_same(found, expected)
    assert set(found.location.files(found.draft)) == set(found.files)


def test_jobs_that_each_need_a_whole_worker_go_to_different_ones(client, remote):
    client.wait_for_workers(2)
    hierarchy.prepare(location := Location("store"))
    with Draft(location, "factors") as draft, Run(Resources(**remote), draft) as run:
        assert len(set(run.each(lambda *_: os.getpid(), "ab", run.budget.usable, ""))) == 2


def test_a_task_that_runs_twice_still_finds_what_it_freed(remote):
    hierarchy.prepare(location := Location("store"))
    with Draft(location, "counts") as draft, Run(Resources(**remote), draft) as run:
        held = run.scratch.put(np.arange(5))

        def task(_):
            total = int(held.read().sum())
            held.free()
            return total

        assert run.map(task, range(6)) == [10] * 6
        assert run.scratch.checkpoint_folder.names() == []


def test_a_workers_error_reaches_the_user_as_it_is(inputs, remote, tmp_path):
    (tmp_path / "bad.txt").write_bytes(b"caf\xe9 au lait")
    with pytest.raises(InputError, match=r"bad\.txt.*--encoding"):
        cs.ingest("store", str(inputs / "*.txt"), "bad.txt", name="text", **remote)


def test_a_scheduler_that_is_not_there_is_one_clear_error(inputs, monkeypatch):
    monkeypatch.setattr(clustering, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="Cannot reach the scheduler tcp://127"):
            STAGES["count"](inputs, "store", scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    with pytest.raises(ClusterError, match=r"no scheduler file absent\.json"):
        STAGES["count"](inputs, "store", scheduler="absent.json")
