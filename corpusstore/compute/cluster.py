"""Running a graph on a dask.distributed cluster: the client's side."""

import heapq
import logging
import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter
from importlib.metadata import version
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import distributed
from distributed.client import ClosedClientError

from corpusstore.compute import worker
from corpusstore.compute.budget import Budget, available_memory
from corpusstore.compute.graph import Finish, Graph, Key
from corpusstore.compute.worker import ClusterRun, Setup, WorkerTask
from corpusstore.errors import ClusterError
from corpusstore.settings import Resources

_CONNECT_SECONDS = 10
# Shares of a worker's memory limit. Dask pauses a worker at four fifths of it, and then kills it.
_DEFAULT_SHARE, _LARGEST_SHARE = 1 / 2, 3 / 4


class Cluster:
    """A connection to a scheduler. `budget` is that of each worker process.

    `open_run` opens a run on a worker, given its resources and the worker's own folder. `owner`
    and `store` are as in `Setup`. `waiting` is called if the cluster has no worker yet.
    """

    def __init__(
        self,
        resources: Resources,
        open_run: Callable[[Resources, Path], ClusterRun],
        owner: str,
        store: tuple[Path, Path] | None,
        waiting: Callable[[], None],
    ) -> None:
        self._address, self._owner, self._store = str(resources.scheduler), owner, store
        self._release = version("corpusstore")
        is_file = self._address.endswith(".json")
        if is_file and not Path(self._address).is_file():
            raise ClusterError(f"There is no scheduler file {self._address}; check --scheduler.")
        with self._explaining():
            self._client = distributed.Client(
                **{"scheduler_file" if is_file else "address": self._address},
                set_as_default=False,
                timeout=_CONNECT_SECONDS,
            )
        try:
            with self._explaining():
                if not self._client.nthreads():
                    waiting()
                    self._client.wait_for_workers(1)
                for release in self._client.run(version, "corpusstore").values():
                    worker.check_release(release, self._release)
                self.budget = self._budget_of_workers(resources)
                # The tasks of a client that was killed may still be at work in this draft.
                self._client.run(worker.stop_graphs, owner)
        except BaseException:
            self.close()
            raise
        memory, workers = self.budget.memory, self.budget.workers
        on_worker = replace(resources, scheduler=None, quiet=True, memory=memory, workers=workers)
        self._open_run = partial(open_run, on_worker)

    def _budget_of_workers(self, resources: Resources) -> Budget:
        """The memory and the threads that even the smallest worker has for a run."""
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        limits = [each["memory_limit"] for each in workers.values() if each["memory_limit"]]
        if unlimited := [address for address, each in workers.items() if not each["memory_limit"]]:
            limits += self._client.run(available_memory, workers=unlimited).values()
        limit, threads = min(limits), min(each["nthreads"] for each in workers.values())
        memory = min(resources.memory or limit * _DEFAULT_SHARE, limit * _LARGEST_SHARE)
        return Budget(int(memory), min(resources.workers or threads, threads))

    @property
    def size(self) -> int:
        """How many worker processes there are now."""
        with self._explaining():
            return max(len(self._client.nthreads()), 1)

    def compute(self, graph: Graph, finish: Finish, run: ClusterRun, slots: int) -> None:
        """Run at most `slots` tasks at once on each worker. `finish` gets the results of the
        graph's outputs and of the tasks with a `then`; others pass only between workers."""
        name, freed = uuid.uuid4().hex, []
        setup = Setup(self._owner, name, self._release, self._open_run, slots, self._store)
        functions = worker.dumps({key: step.function for key, step in graph.steps.items()}, run)
        with self._explaining(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            submitter = _Submitter(self._client, graph, setup, functions)
            try:
                for key, (result, pickled_report) in submitter.outcomes():
                    report = worker.loads(pickled_report, run)
                    freed += report.freed
                    run.drawing.update(report.graphs)
                    run.advance(report.progress)
                    finish(key, worker.loads(result, run))
            finally:
                with suppress(OSError, CancelledError):
                    if self._client.status == "running":
                        submitter.cancel()
                        self._client.run(worker.stop_graphs, self._owner, name, on_error="ignore")
        # The files that tasks freed can go only now, since a task may run twice.
        run.scratch.trash += freed

    def close(self) -> None:
        # A client that is trying to reconnect logs a traceback when it is closed.
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, True
        try:
            self._client.close()
        finally:
            log.disabled = was_disabled

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker as error:
            raise ClusterError(
                "Several workers died at the same task; give them more memory, or lower --memory."
            ) from error
        except (CancelledError, OSError, ValueError, ClosedClientError) as error:
            if hasattr(self, "_client") and self._client.status == "running":
                raise
            raise ClusterError(
                f"Cannot reach the scheduler {self._address}; check that it runs, and that "
                "--scheduler is its tcp://HOST:PORT or its scheduler file."
            ) from error


class _Submitter:
    """Submits each task of a graph when its inputs have ended and a worker has a free slot.

    Dask knows each worker's threads but not our budget. Given all tasks at once, it would send
    them to the worker that has their functions, where they would wait for a slot.
    """

    def __init__(self, client: Any, graph: Graph, setup: Setup, functions: bytes) -> None:
        self._client, self._steps, self._setup = client, graph.steps, setup
        # Unlike scattered data, a task's result is made again if the worker that holds it dies.
        self._functions = client.submit(bytes, functions, key=f"functions-{setup.graph}")
        self._fetched = {*graph.outputs(), *(key for key, step in graph.steps.items() if step.then)}
        self._order = TopologicalSorter({key: step.inputs for key, step in graph.steps.items()})
        self._order.prepare()
        self._readers = Counter(key for step in graph.steps.values() for key in step.inputs)
        # A heap of the tasks that can start, by their numbers.
        self._ready: list[tuple[int, Key]] = []
        self._futures: dict[Key, Any] = {}
        # The address to which each running task was sent.
        self._running: dict[Key, str] = {}
        self._ended: SimpleQueue[Key] = SimpleQueue()

    def outcomes(self) -> Iterator[tuple[Key, tuple[bytes, bytes]]]:
        """Run the graph, and yield the outcomes that the client needs as they come."""
        while self._order.is_active():
            self._fill_slots()
            try:
                key = self._ended.get(timeout=1)
            except Empty:  # A worker may have joined meanwhile.
                continue
            future = self._futures[key]
            is_needed = key in self._fetched or future.status != "finished"
            outcome: Any = future.result() if is_needed else None  # This raises a task's error.
            if key in self._fetched and self._readers[key]:
                self._pin(key, outcome)
            self._mark_done(key)
            self._fill_slots()
            if key in self._fetched:
                yield key, outcome

    def cancel(self) -> None:
        self._client.cancel(list(self._futures.values()))

    def _fill_slots(self) -> None:
        for key in self._order.get_ready():
            heapq.heappush(self._ready, (key[1], key))
        if not self._ready:
            return
        busy = Counter(self._running.values())
        load = {address: busy[address] for address in self._client.nthreads()}
        while self._ready and load and min(load.values()) < self._setup.slots:
            address = min(load, key=load.__getitem__)
            self._submit(heapq.heappop(self._ready)[1], address)
            load[address] += 1

    def _submit(self, key: Key, address: str) -> None:
        (name, number), inputs = key, self._steps[key].inputs
        self._futures[key] = future = self._client.submit(
            WorkerTask(self._setup, key, inputs, key in self._fetched),
            self._functions,
            *(self._futures[each] for each in inputs),
            # The dashboard groups tasks by the word with which their keys begin.
            key=(f"{name}-{self._setup.graph}", number),
            workers=[address],
            allow_other_workers=True,
        )
        self._running[key] = address
        future.add_done_callback(lambda _: self._ended.put(key))

    def _pin(self, key: Key, outcome: tuple[bytes, bytes]) -> None:
        """Give later tasks the client's copy of a result. If its worker died, the task could not
        run again, since the client may have freed the task's scratch arrays by then."""
        name, number = key
        copy = self._client.submit(tuple, outcome, key=(f"{name}-{self._setup.graph}", number, 1))
        self._futures[key].release()
        self._futures[key] = copy

    def _mark_done(self, key: Key) -> None:
        """Also drop the futures that no task needs any more, so that workers free their results."""
        del self._running[key]
        self._order.done(key)
        inputs = self._steps[key].inputs
        self._readers.subtract(inputs)
        for each in {key, *inputs}:
            if not self._readers[each]:
                self._futures.pop(each).release()
