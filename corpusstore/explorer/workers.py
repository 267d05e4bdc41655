"""How --memory is shared between the server, the quick questions and one slow one."""

import re
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from queue import Empty, LifoQueue
from typing import Any

import corpusstore as cs
from corpusstore.errors import BudgetError
from corpusstore.explorer.worker import SECONDS_BETWEEN_REPORTS, OverLimitError, Progress, Worker

MB = 1_000_000
SERVER_BYTES, QUICK_BYTES = 140 * MB, 300 * MB
# A first and a second worker for quick questions are kept, if they leave so much to a slow one.
_LEFT_BY_QUICK_WORKERS = 550 * MB, 1250 * MB
_MOST_KEPT_BACK = SERVER_BYTES + QUICK_BYTES * len(_LEFT_BY_QUICK_WORKERS)

# It is given the resources that it may use, as keywords of the public interface.
type Job[Value] = Callable[[Mapping[str, Any]], Value]
type Work[Value] = Generator[Progress, None, Value]


class Workers:
    """A quick question that outgrows its worker is asked again as a slow one."""

    def __init__(self, resources: Mapping[str, Any]) -> None:
        memory = resources.get("memory") or cs.default_memory()
        self._room = memory - SERVER_BYTES
        if self._room < QUICK_BYTES:
            raise _too_little(SERVER_BYTES + QUICK_BYTES)
        quick = [
            Worker(QUICK_BYTES)
            for count, left in enumerate(_LEFT_BY_QUICK_WORKERS, 1)
            if self._room - count * QUICK_BYTES >= left
        ]
        self._share = self._room - len(quick) * QUICK_BYTES
        self._resources = resources
        self._every = [*quick, Worker(self._share)]
        self._slow = _queue(self._every[-1:])
        self._quick = _queue(quick) if quick else self._slow

    def start(self) -> None:
        """Those that answer quick questions, so that the first page need not wait for them."""
        for worker in self._every[:-1] or self._every:
            worker.start()

    def close(self) -> None:
        for worker in self._every:
            worker.stop()

    def alone[Value](self, job: Job[Value]) -> Value:
        """Before `start`, in a process that takes all the memory and gives it back at its end."""
        worker = Worker(None)
        try:
            with self._counting_the_rest(SERVER_BYTES):
                return finish(worker.run(partial(job, {**self._resources, "memory": self._room})))
        finally:
            worker.stop()

    def run[Value](self, job: Job[Value], is_slow: bool = False) -> Work[Value]:
        bound = partial(job, {**self._resources, "memory": self._share})
        with self._counting_the_rest(_MOST_KEPT_BACK):
            for queue in dict.fromkeys([self._slow if is_slow else self._quick, self._slow]):
                try:
                    return (yield from _in_turn(queue, bound))
                except OverLimitError:
                    continue
        raise _too_little(2 * self._share + _MOST_KEPT_BACK)

    @contextmanager
    def _counting_the_rest(self, kept_back: int) -> Iterator[None]:
        """A stage advises a budget for itself, and knows nothing of the other processes."""
        try:
            yield
        except BudgetError as error:
            if advice := re.search(r"--memory\s(\d+)MB", str(error)):
                raise _too_little(int(advice[1]) * MB + kept_back) from None
            raise


def finish[Value](work: Work[Value], is_abandoned: Callable[[], bool] = bool) -> Value:
    """Wait for the work's value, or stop it once nobody wants that."""
    with closing(work):
        try:
            while not is_abandoned():
                next(work)
        except StopIteration as end:
            return end.value
    raise cs.CorpusstoreError("The question was left before it was answered; ask again.")


def _queue(workers: list[Worker]) -> LifoQueue[Worker]:
    queue: LifoQueue[Worker] = LifoQueue()
    for worker in workers:
        queue.put(worker)
    return queue


def _in_turn[Value](queue: LifoQueue[Worker], job: Callable[[], Value]) -> Work[Value]:
    while True:
        try:
            worker = queue.get(timeout=SECONDS_BETWEEN_REPORTS)
            break
        except Empty:
            yield Progress("Waiting for another question")
    try:
        return (yield from worker.run(job))
    finally:
        queue.put(worker)


def _too_little(enough: int) -> BudgetError:
    return BudgetError(
        f"The explorer needs more memory for this; start it with --memory {-(-enough // MB)}MB "
        "or more."
    )
