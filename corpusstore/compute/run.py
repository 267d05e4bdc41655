"""One stage's use of a machine or a cluster: its Dask graphs, scratch space and progress bar."""

import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from dask.system import CPU_COUNT
from threadpoolctl import get_cached_controller

from corpusstore.compute.budget import Budget, return_freed_memory
from corpusstore.compute.checkpoint import Checkpoint, RunDraft
from corpusstore.compute.drawing import Drawing
from corpusstore.compute.graph import Graph, Key
from corpusstore.compute.progress import Bar
from corpusstore.compute.scratch import Readers, Scratch, ScratchArray
from corpusstore.compute.scratch_folders import (
    BucketFolder,
    Files,
    LocalFolder,
    ScratchFolder,
    TemporaryFolder,
)
from corpusstore.compute.threads import Threads, compute_here
from corpusstore.errors import ClusterError
from corpusstore.settings import Resources

if TYPE_CHECKING:
    from corpusstore.compute.cluster import Cluster

# The name of a stage's own checkpoint and scratch folder, beside those of its jobs.
_STAGE = "stage"
# Saving a checkpoint may take this share of the budget.
_CHECKPOINT_SHARE = 1 / 8
# Dense steps on smaller matrices than this gain nothing from BLAS's threads.
_THREADED_BLAS_SIDE = 1500


class Run:
    """Runs graphs on as many threads as the budget holds. Leaving it stops and cleans them up.

    `where` is a folder for scratch space, or a draft, in which the run also keeps checkpoints. If
    `resources` name a cluster, a run goes there if it has a draft, or if its tasks need no scratch
    space and only read the store `reads`. `stage` names the file in which its graphs are drawn.

    The other arguments are for runs that this class opens: `job` names one of the `jobs`, and
    `worker` is the folder of the cluster's worker on which the run is.
    """

    def __init__(
        self,
        resources: Resources,
        where: RunDraft | Path | None = None,
        *,
        stage: str = "analysis",
        reads: Files | None = None,
        job: str | None = None,
        worker: Path | None = None,
    ) -> None:
        self._resources, self._where, self._worker = resources, where, worker
        draft, name = None if isinstance(where, Path) else where, job or _STAGE
        self.progress, self.drawing = Bar(resources.quiet), Drawing()
        # How many tasks run at once: in all, and in each process.
        self.workers = self._slots = 1
        self._threads = Threads()
        self._cancelled, self._parent = threading.Event(), self
        self._is_beside_others = False
        # A worker shares the stage's scratch folder with the client, which alone deletes from it.
        self._uses_clients_folder = worker is not None and job is None
        with ExitStack() as stack:
            stack.callback(self._return_freed_memory)
            stack.callback(self.progress.close)
            if resources.graphs and not (job or worker):
                stack.enter_context(self.drawing.written_to(resources.graphs, stage))
            self._cluster: Cluster | None = None
            if resources.scheduler and (draft or reads):
                self._cluster = stack.enter_context(closing(self._connect(draft, reads)))
            self.budget = self._cluster.budget if self._cluster else Budget.of(resources)
            self.scratch = self._open_scratch(draft, name, stack)
            # Tasks are the parallelism; BLAS threads inside them would only compete.
            self._blas = get_cached_controller()
            stack.callback(self._blas.limit(limits=1).restore_original_limits)
            self._stack = stack.pop_all()
        room = int(self.budget.memory * _CHECKPOINT_SHARE)
        verify = partial(self.map, name="verify")
        self.checkpoint = Checkpoint(draft, name, resources.checkpoint, self.scratch, verify, room)
        if draft and draft.resumed:
            self.begin("Resuming")

    def _connect(self, draft: RunDraft | None, reads: Files | None) -> "Cluster":
        try:
            from corpusstore.compute.cluster import Cluster
        except ModuleNotFoundError:
            raise ClusterError(
                "--scheduler needs distributed; run: pip install distributed"
            ) from None
        store = None
        if draft and (folder := draft.location.folder):
            store = folder, (folder / draft.scratch).parent
        elif reads and (path := reads.folder or reads.file):
            store = path, path
        owner = draft.scratch if draft else uuid.uuid4().hex
        waiting = partial(self.begin, "Waiting for a worker")
        return Cluster(self._resources, partial(_open_on_worker, draft), owner, store, waiting)

    def _open_scratch(self, draft: RunDraft | None, name: str, stack: ExitStack) -> Scratch:
        """Arrays spill into the draft if that is on a disk or others must read them there.
        Otherwise they spill into a temporary folder, and the draft has only checkpoints."""
        in_draft: ScratchFolder | None = None
        if draft:
            path, folder = f"{draft.scratch}/{name}", draft.location.folder
            in_draft = LocalFolder(folder / path) if folder else BucketFolder(draft.location, path)
        is_shared = bool(self._cluster) or self._uses_clients_folder
        if in_draft and (is_shared or (isinstance(in_draft, LocalFolder) and not self._worker)):
            scratch = Scratch(in_draft, in_draft, is_shared)
        else:
            parent = self._where if isinstance(self._where, Path) else self._worker
            temporary = TemporaryFolder(parent or Path(tempfile.gettempdir()))
            scratch = Scratch(stack.enter_context(closing(temporary)), in_draft)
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
            self._threads.close()
            self.checkpoint.close()

    @property
    def is_on_cluster(self) -> bool:
        return self._cluster is not None

    @property
    def most_workers(self) -> int:
        """How many tasks can run at once, if memory allows."""
        return self.budget.workers * (self._cluster.size if self._cluster else 1)

    def plan(self, work: str, task: int, fixed: int = 0, threads: int | None = None) -> None:
        """Share the budget among tasks of `task` bytes, `fixed` bytes, and scratch arrays.

        Each process runs at most so many `threads`, if that is given.
        """
        slots, spare = self.budget.share(work, task, fixed)
        slots = min(slots, threads or slots)
        self._slots = slots
        self._threads.resize(slots)
        self.workers = slots * (self._cluster.size if self._cluster else 1)
        self.scratch.allow(spare)
        self._return_freed_memory()

    @property
    def _has_one_thread(self) -> bool:
        """Whether this is a job beside others, with no thread but the one that it runs in."""
        return self._is_beside_others and self._slots == 1

    def _return_freed_memory(self) -> None:
        # A single thread reuses the memory that it has freed, which is faster than fresh pages.
        if not self._has_one_thread:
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

    def compute(self, graph: Graph) -> dict[Key, Any]:
        """Run a graph on this machine's threads or on the cluster, and return its outputs."""
        outputs: dict[Key, Any] = dict.fromkeys(graph.outputs())

        def finish(key: Key, result: Any) -> None:
            if key in outputs:
                outputs[key] = result
            if then := graph.steps[key].then:
                then(result)
                self._delete_freed_files()

        if not graph.steps:
            return outputs
        if self._resources.graphs:
            self.drawing.add(graph)
        self._delete_freed_files()
        if self._cluster:
            self._cluster.compute(graph, finish, self, self._slots)
        elif self._has_one_thread:  # A solver's steps are too short to hand to another thread.
            compute_here(graph, finish)
        else:
            self._threads.compute(graph, finish)
        self._delete_freed_files()
        return outputs

    def _delete_freed_files(self) -> None:
        if not self._uses_clients_folder:
            self.scratch.delete_freed()

    def map[Item, Part](
        self,
        function: Callable[[Item], Part],
        items: Iterable[Item],
        then: Callable[[Item, Part], None] | None = None,
        consumes: Callable[[Item], Iterable[ScratchArray]] | None = None,
        name: str = "task",
    ) -> list[Part]:
        """A graph of one independent task for each item. The tasks start in the items' order.

        `then` gets each result as it comes, one at a time. The arrays that an item `consumes` are
        freed before that, if no task that is still to end needs them.
        """
        items, graph, readers = list(items), Graph(), Readers()
        inputs = [readers.add(consumes(item)) if consumes else () for item in items]

        def finish(number: int, result: Part) -> None:
            readers.remove(inputs[number])
            if then:
                then(items[number], result)

        for number, item in enumerate(items):
            own = partial(finish, number) if then or consumes else None
            graph.add(name, partial(function, item), then=own)
        return list(self.compute(graph).values())

    def alone[Part](self, function: Callable[[], Part], name: str) -> Part:
        """A serial step, which may plan and run graphs of its own. A cluster gives it a worker."""
        graph = Graph()
        key = graph.add(name, function, alone=True)
        return self.compute(graph)[key]

    def jobs[Item, Part](
        self,
        function: Callable[[Item, "Run"], Part],
        items: Sequence[Item],
        need: int,
        work: str,
        name: str = "job",
    ) -> list[Part]:
        """Independent jobs, each of which stays on one machine, with a run and a checkpoint of
        its own. Several run side by side on a machine that has `need` bytes for each."""

        def job(side_by_side: int, number: int) -> Part:
            with self._open_job(f"job-{number}", side_by_side) as own:
                return function(items[number], own)

        machines = self.most_workers // self.budget.workers
        results: list[Part] = []
        while left := range(len(results), len(items)):
            most = min(self.budget.workers, len(left) // machines, self.budget.usable // need)
            if (side_by_side := max(most, 1)) == 1 and not self._cluster:
                results.append(self.alone(partial(job, 1, left[0]), name))
                continue
            # The last few jobs would leave threads idle, so the next round gives them more each.
            left = left[: len(left) // side_by_side * side_by_side]
            self.plan(work, self.budget.usable // side_by_side)
            self.begin(work, len(left))
            one = partial(job, side_by_side)
            results += self.map(one, left, lambda *_: self.advance(), name=name)
        return results

    def _open_job(self, name: str, side_by_side: int) -> "Run":
        budget = self.budget.part(side_by_side)
        resources = replace(
            self._resources, memory=budget.memory, workers=budget.workers, quiet=True
        )
        job = Run(resources, self._where, job=name, worker=self._worker)
        job._parent, job._is_beside_others, job.drawing = self, side_by_side > 1, self.drawing
        if side_by_side == 1 and not self._worker:
            job.progress = self.progress
        return job

    @contextmanager
    def threaded_blas(self, side: int) -> Iterator[None]:
        """Lend the workers' cores to BLAS, for a dense step on a matrix of this side.

        Its threads spin while they wait, so more of them than there are cores is ruinous.
        """
        is_worth_it = side > _THREADED_BLAS_SIDE and not self._is_beside_others
        with self._blas.limit(limits=min(self._slots, CPU_COUNT) if is_worth_it else 1):
            yield


def _open_on_worker(draft: RunDraft | None, resources: Resources, folder: Path) -> Run:
    return Run(resources, draft, worker=folder)
