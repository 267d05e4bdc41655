"""Graphs with edges on threads, and the drawings of the graphs that the stages run."""

import operator
import re
import threading
from itertools import pairwise
from pathlib import Path

import dask.threaded
import numpy as np
import pytest
from stages import STAGES, assert_same, make_inputs, small_blocks

import corpusstore as cs
from corpusstore.compute.graph import Graph
from corpusstore.compute.run import Run
from corpusstore.errors import SettingError
from corpusstore.settings import Resources
from corpusstore.tasks.task import Task


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        small_blocks(patch)
        yield make_inputs(tmp_path_factory.mktemp("inputs"))


def edges_in(file):
    text = Path(file).read_text(encoding="utf-8")
    labels = dict(re.findall(r'(\w+) \[label="(.*)"\]', text))
    return {(labels[a], labels[b]) for a, b in re.findall(r"(\w+) -> (\w+)", text)}


def test_results_flow_along_edges_and_are_noted_after_their_inputs():
    graph, noted = Graph(), []
    two, three = (graph.add("given", lambda n=n: n, then=noted.append) for n in (2, 3))
    product = graph.add("multiply", operator.mul, two, three, then=noted.append)
    difference = graph.add("subtract", operator.sub, product, two, then=noted.append)
    with Run(Resources("2GB", 2)) as run:
        run.plan("Work", 1)
        assert run.compute(graph) == {difference: 4}
    assert sorted(noted[:2]) == [2, 3] and noted[2:] == [6, 4]


def test_a_task_that_runs_alone_has_all_threads_for_its_own_graphs():
    with Run(Resources("2GB", 2)) as run:

        def last(parties):
            run.plan("Work", 1)
            together = threading.Barrier(parties, timeout=60)
            return sorted(run.map(lambda _: together.wait(), range(parties)))

        graph = Graph()
        key = graph.add("last", last, graph.add("first", lambda: 2), alone=True)
        assert run.compute(graph) == {key: [0, 1]}


def test_other_tasks_go_on_while_one_result_is_being_noted():
    last_has_run, noted = threading.Event(), []

    def note(item, _):
        noted.append((item, last_has_run.wait(60)))

    with Run(Resources("2GB", 2)) as run:
        run.plan("Work", 1)
        run.map(lambda item: item == 9 and last_has_run.set(), range(10), note)
    assert sorted(noted) == [(item, True) for item in range(10)]


@pytest.fixture
def shuffled(monkeypatch):
    """In place of Dask's scheduler, one that takes any task whose inputs are ready."""
    random = np.random.default_rng(0)

    def get(tasks, keys, **_):
        results = {}
        while left := [key for key in tasks if key not in results]:
            ready = [key for key in left if tasks[key].dependencies <= results.keys()]
            key = ready[random.integers(len(ready))]
            results[key] = tasks[key](results)
        return [results[key] for key in keys]

    return lambda: monkeypatch.setattr(dask.threaded, "get", get)


@pytest.mark.parametrize("stage", STAGES)
def test_no_stage_depends_on_the_order_that_dask_chooses(stage, inputs, shuffled):
    expected = STAGES[stage](inputs, "usual", quiet=True)
    shuffled()
    assert_same(STAGES[stage](inputs, "shuffled", workers=3, checkpoint=0, quiet=True), expected)


def test_independent_tasks_start_in_order_whatever_dask_chooses(shuffled):
    shuffled()
    started = []
    with Run(Resources(workers=1)) as run:
        run.map(started.append, range(13))
    assert started == list(range(13))


def test_each_stage_draws_the_graphs_that_it_ran(inputs):
    files = str(inputs / "*.txt")
    vectors = cs.build("store", files, name="text", rank=4, graphs=Path("out/graphs"), quiet=True)
    task = Task.of("pairs", "similarity", [["w1", "w2"], ["w1", "w300"]], [2, 1])
    cs.evaluate(vectors, task, graphs="out/graphs")
    steps = "count", "divide", "merge", "layout", "write"
    assert edges_in("out/graphs/count.dot") == {*pairwise(steps), ("divide", "layout")}
    assert edges_in("out/graphs/svd.dot") >= {
        ("weight", "renumber"),
        ("renumber", "matrix"),
        ("matrix", "svd"),
    }
    assert edges_in("out/graphs/score.dot") == {("rows", "select"), ("select", "score")}
    assert edges_in("out/graphs/ingest.dot") == {("read", "vocabulary")}
    assert re.search(r"write \(\d+ tasks\)", Path("out/graphs/ingest.dot").read_text("utf-8"))
    assert re.search(r"run \d+ times", Path("out/graphs/svd.dot").read_text("utf-8"))


def test_a_folder_that_cannot_take_the_drawing_is_refused_before_the_work():
    Path("file").touch()
    with pytest.raises(SettingError, match=r"Cannot write the graphs to file.count\.dot"):
        Run(Resources(graphs="file"), stage="count")


def test_a_url_is_no_folder_for_the_drawing():
    with pytest.raises(SettingError, match="cannot be written to a URL") as refused:
        Run(Resources(graphs="s3://key:secret@bucket/graphs"))
    assert "secret" not in str(refused.value) and not list(Path().iterdir())
