"""A run's graphs on dask.distributed.

A graph's calls travel once, as one pickle, and each task is a number in that list. In the pickle,
the run and its scratch space stand as names, which each side fills with its own.
"""

import asyncio
import io
import logging
import pickle
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import distributed
from distributed.client import ClosedClientError

from corpusstore.compute.budget import Budget, available_memory, return_freed_memory
from corpusstore.compute.checkpoint import RunDraft
from corpusstore.compute.run import Run
from corpusstore.errors import ClusterError
from corpusstore.settings import Resources

_CONNECT_SECONDS = 10
# On a worker: the graphs of which it has run a task, by draft and graph.
_graphs: dict[tuple[str, str], "_Graph"] = {}
_lock = threading.Lock()


class Cluster:
    """The client's side. `budget` is that of each worker process, of which there are `size`."""

    def __init__(self, resources: Resources, draft: RunDraft, waiting: Callable[[], None]) -> None:
        self._address, self._draft = str(resources.scheduler), draft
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
                offered = self._client.run(_offer, resources).values()
                # The tasks of a client that was killed may still be at work in this draft.
                self._client.run(_release, draft.scratch)
        except BaseException:
            self.close()
            raise
        self.budget = Budget(*map(min, zip(*offered, strict=True)))
        self._resources = replace(resources, scheduler=None, quiet=True)

    @property
    def size(self) -> int:
        with self._explaining():
            return max(len(self._client.nthreads()), 1)

    def compute(
        self,
        run: Run,
        calls: Sequence[Callable[[], Any]],
        slots: int,
        then: Callable[[int, Any], None],
    ) -> None:
        """Run `calls`, at most `slots` at once in a process, and hand on each number and result."""
        resources = replace(self._resources, memory=self.budget.memory, workers=self.budget.workers)
        setting = version("corpusstore"), resources, self._draft, slots
        name, trash = (self._draft.scratch, uuid.uuid4().hex), []
        waiting = deque(range(len(calls)))
        running: dict[Any, tuple[int, str]] = {}
        ended: SimpleQueue[Any] = SimpleQueue()

        def submit() -> None:
            """Dask would send all to the worker that has the pickle, there to wait for a slot."""
            load = dict.fromkeys(self._client.nthreads(), 0)
            for _, address in running.values():
                if address in load:
                    load[address] += 1
            while waiting and load and load[address := min(load, key=load.__getitem__)] < slots:
                number = waiting.popleft()
                future = self._client.submit(
                    _Task(name, setting, number),
                    packed,
                    key=f"corpusstore-{name[1]}-{number}",
                    workers=[address],
                    allow_other_workers=True,
                )
                future.add_done_callback(ended.put)
                running[future] = number, address
                load[address] += 1

        with self._explaining(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task rather than scattered data, so that it outlives the worker that holds it.
            packed = self._client.submit(bytes, _dumps(calls, run), pure=False)
            try:
                while waiting or running:
                    submit()
                    try:
                        future = ended.get(timeout=1)
                    except Empty:  # A worker may have joined meanwhile.
                        continue
                    result, progress, freed = _loads(future.result(), run)
                    number, _ = running.pop(future)
                    submit()
                    trash += freed
                    run.advance(progress)
                    then(number, result)
            finally:
                with suppress(OSError, CancelledError):
                    if self._client.status == "running":
                        self._client.cancel(list(running))
                        self._client.run(_release, name[0], on_error="ignore")
        run.scratch.trash += trash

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


def _offer(resources: Resources, dask_worker: Any) -> tuple[int, int]:
    """The memory and the threads that this worker has for a run."""
    threads = dask_worker.state.nthreads
    limit = dask_worker.memory_manager.memory_limit or available_memory()
    # Dask pauses a worker at four fifths of its limit, and then kills it.
    memory = min(resources.memory or limit // 2, limit * 3 // 4)
    return memory, min(resources.workers or threads, threads)


async def _release(draft: str) -> None:
    """Stop this worker's tasks in a draft, and wait until none can write there any more."""
    for name in [name for name in list(_graphs) if name[0] == draft]:
        if graph := _graphs.pop(name, None):
            await asyncio.to_thread(graph.close)


class _Task:
    """An object, so that Dask takes none of its parts for a key or a nested task."""

    def __init__(self, name: tuple[str, str], setting: tuple[Any, ...], number: int) -> None:
        self._name, self._setting, self._number = name, setting, number

    def __call__(self, packed: bytes) -> bytes:
        with _lock:
            if self._name not in _graphs:
                _graphs[self._name] = _Graph(packed, *self._setting)
            graph = _graphs[self._name]
        return graph.call(self._number)


class _Graph:
    """A worker's side of one graph."""

    def __init__(
        self, packed: bytes, release: str, resources: Resources, draft: RunDraft, slots: int
    ) -> None:
        worker = distributed.get_worker()
        if release != (own := version("corpusstore")):
            raise ClusterError(f"A worker has corpusstore {own}, not {release}; install the same.")
        if (folder := draft.location.folder) and not (folder / draft.scratch).parent.is_dir():
            raise ClusterError(
                f"The worker {worker.address} cannot see the store {folder}; "
                "use a folder that all machines share under one path, or S3."
            )
        self._run = Run(resources, draft, worker=Path(worker.local_directory))
        self._calls = _loads(packed, self._run)
        self._slots, self._gate = slots, threading.Semaphore(slots)

    def call(self, number: int) -> bytes:
        with self._gate:
            self._run.advance(0)
            result = self._calls[number]()
        with _lock:
            freed = self._run.scratch.take_trash()
            progress = self._run.progress.take()
        return _dumps((result, progress, freed), self._run)

    def close(self) -> None:
        self._run.cancel()
        for _ in range(self._slots):
            self._gate.acquire()
        self._gate.release(self._slots)
        self._run.close()
        return_freed_memory()


def _named(run: Run) -> list[object]:
    return [run, run.scratch, run.scratch.checkpoint_folder]


def _dumps(value: Any, run: Run) -> bytes:
    names = {id(each): number for number, each in enumerate(_named(run))}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, each: Any) -> int | None:
            return names.get(id(each))

    Pickler(content := io.BytesIO()).dump(value)
    return content.getvalue()


def _loads(content: bytes, run: Run) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, number: int) -> object:
            return _named(run)[number]

    return Unpickler(io.BytesIO(content)).load()
