"""Running a graph on this machine, with Dask's threaded scheduler."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import dask.threaded
from dask.task_spec import Task, TaskRef

from corpusstore.compute.graph import Finish, Graph, Key

# Dask holds some kilobytes for each task, so more independent tasks than this go to it in batches.
TASKS_AT_ONCE = 1000


class Threads:
    """A pool of threads, whose number follows the budget."""

    def __init__(self) -> None:
        self._count, self._pool = 1, ThreadPoolExecutor(1)

    def resize(self, count: int) -> None:
        """Call this only while no task runs."""
        if count != self._count:
            self._pool.shutdown()
            self._count, self._pool = count, ThreadPoolExecutor(count)

    def close(self) -> None:
        """Wait for the tasks that have started."""
        self._pool.shutdown(cancel_futures=True)

    def compute(self, graph: Graph, finish: Finish) -> None:
        """Run every task, and pass each result to `finish`."""
        last = next(reversed(graph.steps))
        final = graph.steps[last]
        reporter = _Reporter(finish)

        def perform(key: Key, *inputs: Any) -> Any:
            result = graph.steps[key].function(*inputs)
            reporter.report(key, result)
            return result

        shared = {key: step for key, step in graph.steps.items() if not step.is_alone}
        if any(step.inputs for step in shared.values()):
            tasks = {
                key: Task(key, partial(perform, key), *map(TaskRef, step.inputs))
                for key, step in shared.items()
            }
            results = self._get(tasks, list(final.inputs) if final.is_alone else graph.outputs())
        else:
            ended = self._run_in_order(list(shared), perform)
            results = [ended[key] for key in final.inputs]
        if final.is_alone:
            # It runs in this thread, so that the whole pool is free for its own graphs.
            finish(last, final.function(*results))

    def _run_in_order(self, keys: list[Key], perform: Callable[[Key], Any]) -> dict[Key, Any]:
        """Stages put their longest independent tasks first, but Dask promises no order. So each of
        Dask's tasks performs whichever of them is next."""
        waiting, results = deque(keys), {}

        def perform_next() -> None:
            key = waiting.popleft()
            results[key] = perform(key)

        for start in range(0, len(keys), TASKS_AT_ONCE):
            batch = keys[start : start + TASKS_AT_ONCE]
            self._get({key: Task(key, perform_next) for key in batch}, batch)
        return results

    def _get(self, tasks: dict[Key, Task], keys: list[Key]) -> Any:
        # A progress bar that the user has registered with Dask would appear for every small graph.
        return dask.threaded.get(tasks, keys, pool=self._pool, callbacks=[])


def compute_here(graph: Graph, finish: Finish) -> None:
    """Run every task in this thread, for a run that has no other."""
    results: dict[Key, Any] = {}
    for key, step in graph.steps.items():
        results[key] = step.function(*(results[each] for each in step.inputs))
        finish(key, results[key])


class _Reporter:
    """Passes results to `finish` one at a time, in the order in which their tasks ended.

    `finish` may take long to save a checkpoint. Other threads then leave their results for the
    thread that is busy with it, and go on to their next tasks.
    """

    def __init__(self, finish: Finish) -> None:
        self._finish = finish
        self._results: deque[tuple[Key, Any]] = deque()
        self._lock = threading.Lock()

    def report(self, key: Key, result: Any) -> None:
        self._results.append((key, result))
        while self._results and self._lock.acquire(blocking=False):
            if self._results:
                # If this fails, the lock stays taken, so nothing is recorded after the failure.
                self._finish(*self._results.popleft())
            self._lock.release()
