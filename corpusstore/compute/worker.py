"""A cluster worker's side of a graph, and how functions and results travel to it and back.

A graph's functions travel once, as one pickle. In every pickle, the run and its scratch space are
replaced by numbers, and each side puts its own objects in their place.
"""

import asyncio
import io
import pickle
import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cloudpickle  # type: ignore[import-untyped]
import distributed

from corpusstore.compute.budget import return_freed_memory
from corpusstore.compute.drawing import Drawing, Shape
from corpusstore.compute.graph import Key
from corpusstore.compute.progress import Bar
from corpusstore.compute.scratch import Scratch
from corpusstore.compute.scratch_folders import ScratchFolder
from corpusstore.errors import ClusterError

# The graphs of which this worker has run a task, by their owner and name.
_graphs: dict[tuple[str, str], "_OpenGraph"] = {}
# The latest graphs that were stopped, since a task of one may still be on its way here.
_stopped: deque[str] = deque(maxlen=1000)
_lock = threading.Lock()


class ClusterRun(Protocol):
    """What the client and the workers need of a `Run`."""

    scratch: Scratch
    progress: Bar
    drawing: Drawing

    def advance(self, amount: float = 1) -> None: ...
    def cancel(self) -> None: ...
    def close(self) -> None: ...


@dataclass(frozen=True)
class Setup:
    """What a worker needs before its first task of a graph.

    `owner` is the same for all runs in one draft. `open_run` takes the worker's own folder. If the
    store is a folder or a file, `store` has its path and a path in it that the worker must see.
    """

    owner: str
    graph: str
    release: str
    open_run: Callable[[Path], ClusterRun]
    slots: int
    store: tuple[Path, Path] | None


class Report(NamedTuple):
    """What has happened on a worker since its last report."""

    progress: float
    freed: set[tuple[ScratchFolder, str]]
    graphs: Counter[Shape]


# A task's pickled result, and a pickled `Report` if the client fetches that result.
Outcome = tuple[bytes, bytes | None]


class WorkerTask:
    """One task. It is an object so that Dask takes none of its parts for a key or another task."""

    def __init__(self, setup: Setup, key: Key, inputs: tuple[Key, ...], is_fetched: bool) -> None:
        self._setup, self._key, self._inputs, self._is_fetched = setup, key, inputs, is_fetched

    def __call__(self, functions: bytes, *inputs: Outcome) -> Outcome:
        name = self._setup.owner, self._setup.graph
        with _lock:
            if self._setup.graph in _stopped:
                raise CancelledError
            if name not in _graphs:
                _graphs[name] = _OpenGraph(self._setup, functions)
            graph = _graphs[name]
        result = graph.call(self._key, list(zip(self._inputs, inputs, strict=True)))
        return result, graph.report() if self._is_fetched else None


class _OpenGraph:
    """A graph's functions, and the run in which they work on this worker."""

    def __init__(self, setup: Setup, functions: bytes) -> None:
        worker = distributed.get_worker()
        check_release(version("corpusstore"), setup.release)
        if setup.store and not setup.store[1].exists():
            raise ClusterError(
                f"The worker {worker.address} cannot see the store {setup.store[0]}; "
                "use a folder that all machines share under one path, or S3."
            )
        self._run = setup.open_run(Path(worker.local_directory))
        self._functions = loads(functions, self._run)
        self._slots, self._gate = setup.slots, threading.Semaphore(setup.slots)
        self._last_inputs: dict[Key, Any] = {}

    def call(self, key: Key, inputs: list[tuple[Key, Outcome]]) -> bytes:
        with self._gate:
            self._run.advance(0)
            # Many tasks in a row take the same input, which is then unpickled only once.
            last = self._last_inputs
            self._last_inputs = values = {
                each: last[each] if each in last else loads(result, self._run)
                for each, (result, _) in inputs
            }
            del last
            result = self._functions[key](*(values[each] for each, _ in inputs))
        return dumps(result, self._run)

    def report(self) -> bytes:
        run = self._run
        with _lock:
            report = Report(run.progress.take(), run.scratch.take_trash(), run.drawing.take())
        return dumps(report, run)

    def close(self) -> None:
        self._run.cancel()
        for _ in range(self._slots):
            self._gate.acquire()
        self._gate.release(self._slots)
        self._run.close()
        return_freed_memory()


async def stop_graphs(owner: str, graph: str | None = None) -> None:
    """Stop this worker's tasks for `owner`, and wait until none of them can write any more.
    Tasks of `graph` that have yet to start are refused."""

    def stop() -> None:
        with _lock:  # This waits for a graph that is being opened.
            if graph:
                _stopped.append(graph)
            opened = [_graphs.pop(name) for name in list(_graphs) if name[0] == owner]
        for each in opened:
            each.close()

    await asyncio.to_thread(stop)


def check_release(of_worker: str, of_client: str) -> None:
    if of_worker != of_client:
        raise ClusterError(
            f"A worker has corpusstore {of_worker}, not {of_client}; install the same."
        )


def _local_objects(run: ClusterRun) -> list[object]:
    return [run, run.scratch, run.scratch.checkpoint_folder]


def dumps(value: Any, run: ClusterRun) -> bytes:
    numbers = {id(each): number for number, each in enumerate(_local_objects(run))}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, each: Any) -> int | None:
            return numbers.get(id(each))

    Pickler(content := io.BytesIO()).dump(value)
    return content.getvalue()


def loads(content: bytes, run: ClusterRun) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> object:
            return _local_objects(run)[number]

    return Unpickler(io.BytesIO(content)).load()
