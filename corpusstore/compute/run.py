"""One stage's use of a machine or a cluster: its Dask graphs, scratch space and progress bar."""

import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from dask.local import get_async
from dask.system import CPU_COUNT
from threadpoolctl import ThreadpoolController

from corpusstore.compute.budget import Budget, return_freed_memory
from corpusstore.compute.checkpoint import Checkpoint, RunDraft
from corpusstore.compute.progress import Bar
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.compute.shelves import BucketFolder, LocalFolder, ScratchFolder, TemporaryFolder
from corpusstore.errors import ClusterError
from corpusstore.settings import Resources

if TYPE_CHECKING:
    from corpusstore.compute.cluster import Cluster

Item = TypeVar("Item")
Part = TypeVar("Part")
_STAGE = "stage"
_QUEUED = 8
# Dask holds some kilobytes for each task of a graph, so a longer map runs as several graphs.
_TASKS_IN_GRAPH = 1000


class Run:
    """Runs graphs on as many threads as the budget holds. Leaving it stops and cleans them up.

    `where` is a folder for scratch space, or a draft. A run in a draft keeps checkpoints there
    under `name`, and goes to the cluster if `resources` name one. On one of its workers, `worker`
    is that worker's own folder.
    """

    def __init__(
        self,
        resources: Resources,
        where: RunDraft | Path | None = None,
        name: str = _STAGE,
        worker: Path | None = None,
    ) -> None:
        self._resources, self._where, self._worker = resources, where, worker
        draft = None if isinstance(where, Path) else where
        self.progress = Bar(resources.quiet)
        self.workers = self._slots = 1
        self._pool = ThreadPoolExecutor(1)
        self._cancelled, self._parent = threading.Event(), self
        self._is_beside_others = False
        with ExitStack() as stack:
            stack.callback(self._return_freed_memory)
            stack.callback(self.progress.close)
            self._cluster = self._connect(draft) if draft and resources.scheduler else None
            if self._cluster:
                stack.callback(self._cluster.close)
            self.budget = self._cluster.budget if self._cluster else Budget.of(resources)
            # On a worker, the stage's shelf is the client's to tidy; that of a job is its own.
            self._is_guest = worker is not None and name == _STAGE
            self.scratch = self._scratch(draft, name, stack)
            # Tasks are the parallelism; BLAS threads inside them would only compete.
            self._blas = ThreadpoolController()
            stack.callback(self._blas.limit(limits=1).restore_original_limits)
            self._stack = stack.pop_all()
        self.checkpoint = Checkpoint(
            draft, name, resources.checkpoint, self.scratch, self.map, self.budget.memory // 8
        )
        if draft and draft.resumed:
            self.begin("Resuming")

    def _connect(self, draft: RunDraft) -> "Cluster":
        try:
            from corpusstore.compute.cluster import Cluster
        except ModuleNotFoundError:
            raise ClusterError(
                "--scheduler needs distributed; run: pip install distributed"
            ) from None
        return Cluster(self._resources, draft, partial(self.begin, "Waiting for a worker"))

    def _scratch(self, draft: RunDraft | None, name: str, stack: ExitStack) -> Scratch:
        shelf: ScratchFolder | None = None
        if draft:
            path, folder = f"{draft.scratch}/{name}", draft.location.folder
            shelf = LocalFolder(folder / path) if folder else BucketFolder(draft.location, path)
        is_shared = bool(self._cluster) or self._is_guest
        if shelf and (is_shared or (isinstance(shelf, LocalFolder) and not self._worker)):
            scratch = Scratch(shelf, shelf, is_shared)
        else:
            given = self._where if isinstance(self._where, Path) else self._worker
            spill = stack.enter_context(
                closing(TemporaryFolder(given or Path(tempfile.gettempdir())))
            )
            scratch = Scratch(spill, shelf)
        stack.callback(scratch.close)
        return scratch

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def cancel(self) -> None:
        self._cancelled.set()

    def close(self) -> None:
        with self._stack:
            # No task may still be writing when its scratch space and draft are removed.
            self.cancel()
            self._pool.shutdown(cancel_futures=True)
            self.checkpoint.close()

    @property
    def most_workers(self) -> int:
        """How many tasks can run at once, if memory allows."""
        return self.budget.workers * (self._cluster.size if self._cluster else 1)

    def plan(self, work: str, task: int, fixed: int = 0) -> None:
        """Share the budget among tasks of `task` bytes, `fixed` bytes, and scratch arrays."""
        slots, spare = self.budget.share(work, task, fixed)
        if slots != self._slots:
            self._pool.shutdown()
            self._slots, self._pool = slots, ThreadPoolExecutor(slots)
        self.workers = slots * (self._cluster.size if self._cluster else 1)
        self.scratch.allow(spare)
        self._return_freed_memory()

    @property
    def _is_one_task(self) -> bool:
        """Whether this run has only the thread of the task that it is."""
        return self._is_beside_others and self._slots == 1

    def _return_freed_memory(self) -> None:
        # One thread takes again what it has freed, and fresh pages are slow.
        if not self._is_one_task:
            return_freed_memory()

    def begin(self, description: str, total: float | None = None) -> None:
        self.progress.begin(description, total)

    def expect(self, remaining: float) -> None:
        """Revise the estimate of how much of this phase is left."""
        self.progress.expect(remaining)

    def advance(self, amount: float = 1) -> None:
        """Report progress. A long task also learns here that the run has failed elsewhere."""
        if self._cancelled.is_set() or self._parent._cancelled.is_set():
            raise CancelledError
        self.progress.advance(amount)

    def map(
        self,
        function: Callable[[Item], Part],
        items: Iterable[Item],
        then: Callable[[Item, Part], None] | None = None,
        consumes: Callable[[Item], Iterable[ScratchArray]] = lambda _: (),
    ) -> list[Part]:
        """One task for each item. `then` gets each result as it comes, in the caller's thread.

        The arrays that items `consume` are freed as the last of their tasks ends, before `then`.
        """
        items = list(items)
        results: list[Any] = [None] * len(items)
        inputs = [tuple(set(consumes(item))) for item in items]
        readers = Counter(held for own in inputs for held in own)

        def finish(number: int, result: Part) -> None:
            results[number] = result
            readers.subtract(inputs[number])
            for held in inputs[number]:
                if not readers[held]:
                    held.free()
            if then:
                then(items[number], result)
            if inputs[number]:
                self._tidy()

        calls = [partial(function, item) for item in items]
        self._tidy()
        if calls and self._cluster:
            self._cluster.compute(self, calls, self._slots, finish)
        elif self._is_one_task:  # Its steps are too short to hand to another thread.
            for number, call in enumerate(calls):
                finish(number, call())
        elif calls:
            # Dask starts from the highest key as text, so these keys start the tasks in order.
            tasks = (((f"map-{len(calls) - i:09}", i), (call,)) for i, call in enumerate(calls))
            hooks = None, None, None, lambda key, result, *_: finish(key[1], result), None
            # Tasks queue, so that threads go on during `then`; but one worker means one core.
            queued = 1 if self._slots == 1 else _QUEUED * self._slots
            while graph := dict(islice(tasks, _TASKS_IN_GRAPH)):
                keys = list(graph)
                get_async(self._pool.submit, queued, graph, keys, callbacks=[hooks], chunksize=1)
        self._tidy()
        return results

    def _tidy(self) -> None:
        if not self._is_guest:
            self.scratch.tidy()

    def alone(self, function: Callable[[], Part]) -> Part:
        """A serial step, which may plan and run graphs of its own. A cluster gives it a worker."""
        return self.map(lambda _: function(), [0])[0] if self._cluster else function()

    def each(
        self, function: Callable[[Item, "Run"], Part], items: Sequence[Item], need: int, work: str
    ) -> list[Part]:
        """Independent jobs, each with a run and a checkpoint of its own, all on one machine.

        They share a machine where it has `need` bytes for each.
        """

        def job(lanes: int, number: int) -> Part:
            with self._part(f"job-{number}", lanes) as own:
                return function(items[number], own)

        machines = self.most_workers // self.budget.workers
        results: list[Part] = []
        while left := range(len(results), len(items)):
            most = min(self.budget.workers, len(left) // machines, self.budget.usable // need)
            if (lanes := max(most, 1)) == 1 and not self._cluster:
                results.append(job(1, left[0]))
                continue
            # Those left over would leave threads idle, so they share them out anew.
            left = left[: len(left) // lanes * lanes]
            self.plan(work, self.budget.usable // lanes)
            self.begin(work, len(left))
            results += self.map(partial(job, lanes), left, lambda *_: self.advance())
        return results

    def _part(self, name: str, lanes: int) -> "Run":
        budget = self.budget.part(lanes)
        resources = replace(
            self._resources, memory=budget.memory, workers=budget.workers, quiet=True
        )
        part = Run(resources, self._where, name, self._worker)
        part._parent, part._is_beside_others = self, lanes > 1
        if lanes == 1 and not self._worker:
            part.progress = self.progress
        return part

    @contextmanager
    def threaded_blas(self, side: int) -> Iterator[None]:
        """Lend the workers' cores to BLAS, for a dense step on a matrix of this side.

        Its threads spin while they wait, so more of them than there are cores is ruinous.
        """
        is_worth_it = side > 1500 and not self._is_beside_others
        with self._blas.limit(limits=min(self._slots, CPU_COUNT) if is_worth_it else 1):
            yield
