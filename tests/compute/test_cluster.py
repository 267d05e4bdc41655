"""The stages on two worker processes. Everything listens on the loopback address only."""

import asyncio
import os
import socket
import time
import uuid
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from dask.utils import key_split
from reference import snapshot, topical_text
from stages import STAGES, assert_same, make_inputs, small_blocks

import corpusstore as cs
from corpusstore.api.evaluation import evaluate_items
from corpusstore.compute import cluster as clustering
from corpusstore.compute import worker
from corpusstore.compute.graph import Graph
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.errors import ClusterError, InputError
from corpusstore.search.sorting import store_index
from corpusstore.settings import Resources
from corpusstore.storage import hierarchy
from corpusstore.storage.drafts import Draft
from corpusstore.storage.groups import files_of
from corpusstore.storage.location import Location
from corpusstore.tasks.products import WordRows
from corpusstore.tasks.task import Task
from corpusstore.text.corpus import StoredCorpus
from corpusstore.vectors.space import Space

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        small_blocks(patch)
        yield make_inputs(tmp_path_factory.mktemp("inputs"))


@contextmanager
def two_workers(folder):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its HTTP server, on any port.
            memory_limit="2GB",
            silence_logs=50,
            local_directory=folder,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.register_plugin(SmallBlocks())
        yield client


@pytest.fixture(scope="module")
def shared_client(s3_server, tmp_path_factory):
    """Its workers inherit the S3 server's address."""
    with two_workers(tmp_path_factory.mktemp("workers")) as client:
        yield client


@pytest.fixture
def client(request, s3_server, tmp_path_factory):
    """A worker that has died does not always return, so a test that kills one has its own."""
    if "kills_a_worker" in request.fixturenames:
        with two_workers(tmp_path_factory.mktemp("workers")) as own:
            yield own
    else:
        yield request.getfixturevalue("shared_client")


@pytest.fixture
def kills_a_worker():
    """Asks for a cluster that no other test uses."""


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


def test_workers_make_the_same_comparison_and_leave_nothing_behind(remote, monkeypatch):
    lines = topical_text(lines=240)
    documents = [{"text": "\n".join(lines[i::12]), "odd": i % 2} for i in range(12)]
    vectors = cs.build("compared", documents, name="t", split_by="odd", rank=4)
    expected, before = cs.compare(vectors, n=None), snapshot("compared")
    monkeypatch.setattr(ScratchArray, "read", None)
    assert cs.compare(vectors, n=None, **remote).equals(expected)
    assert snapshot("compared") == before


def test_workers_make_the_same_index(inputs, remote):
    def index(store, **resources):
        return store_index(StoredCorpus(STAGES["ingest"](inputs, store)), Resources(**resources))

    assert_same(index("shared", **remote), index("local"))


@pytest.mark.parametrize("stage", ["count", "svd"])
@pytest.mark.usefixtures("kills_a_worker")
def test_s3_gives_the_local_result_although_a_worker_dies(stage, inputs, client, remote, s3_server):
    expected = STAGES[stage](inputs, "local", quiet=True)
    client.wait_for_workers(2, timeout=120)
    doomed = min(client.nthreads())
    client.run(die_at_write, 8, workers=[doomed])
    found = STAGES[stage](inputs, f"{s3_server}/{uuid.uuid4().hex}", checkpoint=0, **remote)
    assert doomed not in client.nthreads()
    assert_same(found, expected)
    assert set(found.location.files(found.path)) == set(files_of(found))


def test_phrases_are_found_and_joined_on_the_workers(store, remote):
    corpus = cs.ingest(store, [f"w{i % 50} new york w{i % 70} x{i} y{i} z{i}" for i in range(300)])
    found = cs.count(corpus, phrases="auto", **remote)
    assert "new york" in found.targets
    assert_same(found.result, cs.count(corpus, phrases="auto", store="local").result)


class Edges(distributed.SchedulerPlugin):
    """Notes the name of each task that the scheduler is given, and those of its inputs."""

    name = "edges"

    def start(self, scheduler):
        self.scheduler, self.seen = scheduler, set()

    def transition(self, key, *_, **__):
        if task := self.scheduler.tasks.get(key):
            self.seen |= {(key_split(each.key), key_split(key)) for each in task.dependencies}


@pytest.fixture
def edges(client):
    client.register_plugin(Edges())
    yield client.cluster.scheduler.plugins["edges"].seen
    client.unregister_scheduler_plugin("edges")


@pytest.fixture(scope="module")
def vectors(inputs):
    counts = cs.open_store(inputs / "store").find_counts()
    return cs.svd(cs.weight(counts), rank=12, store=inputs / "svd", quiet=True).vectors()


@pytest.fixture
def tasks():
    words = [f"w{number}" for number in np.random.default_rng(0).permutation(600)[:80]]
    fours = [words[i : i + 4] for i in range(0, 80, 4)]
    return [
        Task.of("pairs", "similarity", [each[:2] for each in fours], range(20)),
        Task.of("choice", "choice", fours),
        Task.of("analogy", "analogy", [[f"w{i + d}" for d in (0, 9, 1, 10)] for i in range(200)]),
    ]


def test_the_scheduler_sees_named_tasks_and_their_edges(inputs, vectors, tasks, remote, edges):
    STAGES["count"](inputs, "store", **remote)
    STAGES["svd"](inputs, "store", graphs="graphs", **remote)
    cs.evaluate(vectors, tasks, store="store", **remote)
    assert edges >= {
        ("count", "divide"),
        ("divide", "merge"),
        ("merge", "layout"),
        ("layout", "write"),
        ("functions", "svd"),
        ("rows", "select"),
        ("select", "score"),
        ("analogy", "score"),
    }
    # A split's own graphs run inside its task, and the worker reports them.
    assert '[label="weight"]' in Path("graphs/svd.dot").read_text(encoding="utf-8")


@pytest.mark.parametrize("source", ["folder", "published", "hdf5", "weights"])
def test_scores_equal_the_local_ones_and_the_client_reads_no_row(
    source, inputs, vectors, tasks, remote, monkeypatch
):
    sweep = {"power": [0, 0.5], "dims": [6, 12]}
    if source == "weights":
        counts = cs.open_store(inputs / "store").find_counts()
        vectors, sweep = cs.weight(counts).vectors(), {"dims": [200, 600]}
    elif source != "folder":
        path = "published.zarr" if source == "published" else "published.h5"
        cs.publish(inputs / "svd", path)
        vectors = cs.open_store(path).find_vectors()
        assert not vectors.result.location.writable
    expected = cs.evaluate(vectors, tasks, store="local", quiet=True, **sweep)
    items = evaluate_items(vectors, tasks[0], quiet=True)
    assert expected.score.notnull().all()
    monkeypatch.setattr(WordRows, "running_products", None)
    monkeypatch.setattr(WordRows, "of", None)
    monkeypatch.setattr(Space, "scan", None)
    into = {"store": "shared"} if vectors.result.location.writable else {}
    assert cs.evaluate(vectors, tasks, **into, **sweep, **remote).equals(expected)
    assert evaluate_items(vectors, tasks[0], **remote).equals(items)


def test_a_pipeline_scores_on_the_cluster(inputs, remote, monkeypatch):
    Path("pairs.csv").write_text("".join(f"w0,w{n},{-n}\n" for n in range(1, 80, 5)))
    Path("my.yaml").write_text("tasks: [pairs.csv]\nsections: {s: {grid: {dims: [4, 8]}}}")

    def scores(store, **resources):
        cs.ingest(store, str(inputs / "0.txt"), name="text", quiet=True)
        done = cs.run("my.yaml", "text", store=store, out=f"{store}-report", **resources)
        return done.scores["s"].score.values

    expected = scores("local", quiet=True)
    monkeypatch.setattr(WordRows, "running_products", None)
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(scores("shared", **remote), expected, atol=0.01)


@pytest.mark.usefixtures("kills_a_worker")
def test_a_result_that_is_lost_with_its_worker_is_computed_again(client, remote):
    client.wait_for_workers(2, timeout=120)
    marker = Path("died").absolute()

    def die_once(number):
        if not marker.exists():
            marker.touch()
            os._exit(9)
        return number + 1

    noted, graph = [], Graph()
    first = graph.add("first", lambda: 1, then=noted.append)
    last = graph.add("last", die_once, first, then=noted.append)
    with Run(Resources(**remote), reads=Location(".")) as run:
        assert run.compute(graph) == {last: 2}
    assert noted == [1, 2] and marker.exists()


@pytest.mark.usefixtures("kills_a_worker")
def test_a_task_whose_result_was_noted_does_not_run_again_when_its_worker_dies(client, remote):
    client.wait_for_workers(2, timeout=120)
    runs, marker = Path("runs").absolute(), Path("died").absolute()

    def first():
        with runs.open("a") as file:
            file.write("ran\n")
        return os.getpid()

    def end_the_first_worker(pid):
        if not marker.exists():
            marker.touch()
            assert pid == os.getpid()
            os._exit(9)

    graph = Graph()
    graph.add("last", end_the_first_worker, graph.add("first", first, then=lambda _: None))
    with Run(Resources(**remote), reads=Location(".")) as run:
        run.compute(graph)
    assert marker.exists() and runs.read_text() == "ran\n"


def test_a_task_that_reaches_a_worker_after_its_graph_was_stopped_is_refused():
    setup = worker.Setup("owner", uuid.uuid4().hex, "", None, 1, None)
    asyncio.run(worker.stop_graphs(setup.owner, setup.graph))
    with pytest.raises(CancelledError):
        worker.WorkerTask(setup, ("count", 0), (), True)(b"")


def test_a_state_of_too_many_arrays_is_not_saved_although_workers_made_them(remote):
    hierarchy.prepare(location := Location("store"))
    resources = Resources("400MB", checkpoint=0, **remote)
    with Draft(location, "counts", "text", {}) as draft, Run(resources, draft) as run:
        (arrays,) = run.map(lambda n: [run.scratch.put(np.zeros(0)) for _ in range(n)], [30_000])
        run.checkpoint.offer(arrays)
        assert draft.load("stage") is None
        run.checkpoint.offer(arrays[:2])
        assert len(draft.load("stage")) == 2


def test_a_store_that_workers_cannot_see_is_one_clear_error(remote):
    with (
        pytest.raises(ClusterError, match=r"cannot see the store .*absent"),
        Run(Resources(**remote), reads=Location("absent")) as run,
    ):
        run.map(abs, [1])


def test_jobs_that_each_need_a_whole_worker_go_to_different_ones(client, remote):
    client.wait_for_workers(2, timeout=120)
    hierarchy.prepare(location := Location("store"))
    folder = Path.cwd()

    def job(name, _):
        """It lasts until both have begun, or one worker might do both before the other wakes."""
        (folder / f"{name}.begun").touch()
        deadline = time.monotonic() + 60
        while len(list(folder.glob("*.begun"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return os.getpid()

    with Draft(location, "factors", "text", {}) as draft, Run(Resources(**remote), draft) as run:
        assert len(set(run.jobs(job, "ab", run.budget.usable, ""))) == 2


def test_a_task_that_runs_twice_still_finds_what_it_freed(remote):
    hierarchy.prepare(location := Location("store"))
    with Draft(location, "counts", "text", {}) as draft, Run(Resources(**remote), draft) as run:
        held = run.scratch.put(np.arange(5))

        def task(_):
            total = int(held.read().sum())
            held.free()
            return total

        assert run.map(task, range(6)) == [10] * 6
        run.scratch.finish_deleting()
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
