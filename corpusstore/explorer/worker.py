"""A process that does one job at a time, so that a job can be stopped and its memory watched."""

import _thread
import logging
import multiprocessing
import signal
import threading
import time
import traceback
from collections.abc import Callable, Generator
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

import psutil

import corpusstore as cs
from corpusstore.display import make_notice_inert
from corpusstore.errors import CorpusstoreError

_SECONDS_BETWEEN_CHECKS, SECONDS_BETWEEN_REPORTS = 0.02, 0.25
# A job that was left may end by itself within the first time, which spares starting a new process.
# Once it is interrupted, it has the second to delete its scratch files.
_SECONDS_TO_FINISH, _SECONDS_TO_CLEAN_UP = 0.5, 3


class Progress(NamedTuple):
    phase: str
    share: float | None = None


class OverLimitError(Exception):
    """A worker took more memory than it may."""


class Worker:
    """It may hold `limit` bytes, or with None keeps its own budget and shows its own progress."""

    def __init__(self, limit: int | None) -> None:
        self.limit = limit
        self._process: Any = None
        self._lock = threading.Lock()

    def start(self) -> None:
        if self._process is not None and self._process.is_alive():
            return
        self.stop()
        context = multiprocessing.get_context("spawn")
        # The second pipe carries nothing. It closes when the worker is to stop, or the server dies.
        (self._pipe, far_end), (lifeline, self._lifeline) = context.Pipe(), context.Pipe(False)
        arguments = far_end, lifeline, self.limit is not None
        process = context.Process(target=_serve, args=arguments, daemon=True)
        with far_end, lifeline:
            process.start()
        self._process = process

    def stop(self, patience: float = _SECONDS_TO_CLEAN_UP) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is not None:
            self._lifeline.close()
            self._pipe.close()
            process.join(patience)
            process.kill()
            process.join()

    def run[Value](self, job: Callable[[], Value]) -> Generator[Progress, None, Value]:
        """Yields a few times a second until the job ends. Closing the generator stops the job."""
        self.start()
        watched, progress, reported = psutil.Process(self._process.pid), Progress("Working"), 0.0
        is_done = False
        try:
            self._pipe.send(job)
            while not is_done:
                if self._pipe.poll(_SECONDS_BETWEEN_CHECKS):
                    message = self._pipe.recv()
                    is_done = not isinstance(message, Progress)
                    progress = progress if is_done else message
                if self.limit and not is_done and watched.memory_info().rss > self.limit:
                    self.stop(patience=0)
                    raise OverLimitError
                if not is_done and time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
                    reported = time.monotonic()
                    yield progress
        except (EOFError, OSError, psutil.Error):
            raise CorpusstoreError("The work was cut off from outside; ask again.") from None
        finally:
            if not (is_done or self._finishes_soon()):
                self.stop()
        if isinstance(message, Exception):
            raise message
        return message

    def _finishes_soon(self) -> bool:
        deadline = time.monotonic() + _SECONDS_TO_FINISH
        with suppress(EOFError, OSError):
            while (left := deadline - time.monotonic()) > 0 and self._pipe.poll(left):
                if not isinstance(self._pipe.recv(), Progress):
                    return True
        return False


def _serve(pipe: Any, lifeline: Any, reports_progress: bool) -> None:
    """The worker's own program."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which stops this.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.getLogger("corpusstore").addFilter(make_notice_inert)
    lock, last = threading.Lock(), Progress("")

    def report(phase: str, share: float | None) -> None:
        nonlocal last
        with lock:
            if (progress := Progress(phase, share and round(share, 2))) != last:
                pipe.send(last := progress)

    def interrupt_when_cut_off() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        _thread.interrupt_main(signal.SIGTERM)

    with suppress(KeyboardInterrupt, EOFError, OSError), cs.within_address_limit():
        try:
            threading.Thread(target=interrupt_when_cut_off, daemon=True).start()
            # Importing these now spares the first question the wait.
            _ = cs.frequency, cs.concordance, cs.Vectors
            while job := pipe.recv():
                with cs.watch_progress(report) if reports_progress else nullcontext():
                    outcome = _outcome(job)
                pipe.send(outcome)
        finally:
            signal.signal(signal.SIGTERM, lambda *_: None)  # It is ending anyway.


def _outcome(job: Callable[[], Any]) -> Any:
    """A job's value, or an error that can be sent."""
    try:
        return job()
    except CorpusstoreError as error:
        return error
    except OSError as error:
        return CorpusstoreError(str(error))
    except Exception:
        return RuntimeError(f"A worker failed.\n{traceback.format_exc()}")
