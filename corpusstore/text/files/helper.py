"""Runs extractors in a process of their own.

They hold the interpreter's lock, and PDFium cannot be used from two threads at all, so this is how
several workers read documents at once. It also keeps a crash of a compiled library, or its greed
for memory, from harming the rest.
"""

import io
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import IO, Any, cast

import psutil

from corpusstore.errors import BudgetError, CorpusstoreError, InputError, SettingError
from corpusstore.text.documents import LONGEST_RECORD, OpenFile, ReadReport, file_errors
from corpusstore.text.known_formats import Format, load

# The interpreter and an extractor's library take this. A file may take some more, and beyond that
# as much as so many copies of the longest record would.
HELPER_BYTES, _BYTES_FOR_FILE, _RECORD_COPIES = 60_000_000, 50_000_000, 10
_SECONDS_BETWEEN_CHECKS = 0.025
_BYTES_IN_MESSAGE = 1 << 18
# The helper finds modules where this process does, and never runs the user's own script.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Helper:
    """A process that starts when it is first needed, and then extracts one file after another.

    Starting it takes time, so a task that is not beside others uses it only where a format must.
    """

    def __init__(self, is_beside_others: bool) -> None:
        self._is_beside_others = is_beside_others
        self._checked: set[str | None] = set()
        self._process: subprocess.Popen[bytes] | None = None
        self._closed, self._is_too_large = threading.Event(), False

    def extract(self, chosen: Format, file: OpenFile) -> Iterator[Any]:
        """What the format's extractor yields for the file."""
        check_library(chosen, file.label, self._checked)
        is_apart = self._is_beside_others or chosen.library
        return self._extract_apart(chosen, file) if is_apart else _extract_here(chosen, file)

    def _extract_apart(self, chosen: Format, file: OpenFile) -> Iterator[Any]:
        is_done = False
        try:
            commands, replies = self._pipes(file.longest)
            _send(commands, (chosen, replace(file, stream=io.BytesIO(), findings=ReadReport())))
            while not is_done:
                items, kind, value = pickle.load(replies)
                yield from map(pickle.loads, items)
                if kind == "read":
                    with file_errors(file.label):
                        data = file.stream.read(value)
                    _send(commands, data)
                elif is_done := kind == "done":
                    findings, error = value
                    file.findings.add(findings)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise self._death_error(file) from None
        finally:
            if not is_done:
                self.close()
        if error:
            raise error

    def close(self) -> None:
        if process := self._process:
            self._process = None
            self._closed.set()
            process.kill()
            with suppress(OSError), process:  # This closes the pipes, and waits.
                pass

    def _pipes(self, longest: int) -> tuple[IO[bytes], IO[bytes]]:
        is_new = self._process is None
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        assert process.stdin and process.stdout
        if is_new:
            self._closed, self._is_too_large = threading.Event(), False
            limit = HELPER_BYTES + _BYTES_FOR_FILE + _RECORD_COPIES * longest
            # On Windows, what was started may be a launcher, so the helper gives its own number.
            watched = psutil.Process(pickle.load(process.stdout)), limit, self._closed
            threading.Thread(target=self._watch, args=watched, daemon=True).start()
        return process.stdin, process.stdout

    def _watch(self, process: psutil.Process, limit: int, closed: threading.Event) -> None:
        with suppress(psutil.Error):
            while not closed.wait(_SECONDS_BETWEEN_CHECKS):
                if process.memory_info().rss > limit:
                    self._is_too_large = True
                    process.kill()

    def _death_error(self, file: OpenFile) -> CorpusstoreError:
        """As for a long record, --skip-bad passes over only what no budget would hold."""
        if self._is_too_large and file.longest < LONGEST_RECORD:
            return BudgetError(
                f"{file.label} needs more memory to read than a worker has; raise --memory, or "
                "save it as plain text or CSV."
            )
        problem = "needs too much memory to read" if self._is_too_large else "crashed its reader"
        return InputError(f"{file.label} {problem}; leave it out, or save it as plain text or CSV.")


def check_library(chosen: Format, label: str, checked: set[str | None]) -> None:
    """The search for a library is slow, so those that have been `checked` are not sought again."""
    if chosen.library and chosen.library not in checked and not find_spec(chosen.library):
        raise SettingError(
            f'Reading {label} needs {chosen.library}; run: pip install "corpusstore[documents]"'
        )
    checked.add(chosen.library)


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


class _Caller(io.BufferedIOBase):
    """The helper's view of the task that it works for, which also reads the file for it."""

    def __init__(self) -> None:
        self._commands, self._replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # What a library prints must not get among the replies.
        self._items: list[bytes] = []
        self._size = 0
        _send(self._replies, os.getpid())

    def receive(self) -> Any:
        return pickle.load(self._commands)

    def add(self, item: object) -> None:
        self._items.append(pickle.dumps(item))
        self._size += len(self._items[-1])
        if self._size > _BYTES_IN_MESSAGE:
            self.reply("items", None)

    def reply(self, kind: str, value: object) -> None:
        """Every reply carries the items that have been extracted since the last."""
        _send(self._replies, (self._items, kind, value))
        self._items, self._size = [], 0

    def read(self, size: int | None = -1) -> bytes:
        self.reply("read", size)
        return self.receive()


def serve() -> None:
    """The helper's own program. It ends with an error once its caller has gone."""
    caller = _Caller()
    while True:
        chosen, file = caller.receive()
        failure = None
        try:
            for item in _extract_here(chosen, replace(file, stream=cast(Any, caller))):
                caller.add(item)
        except Exception as error:
            failure = error
        caller.reply("done", (file.findings, failure))


def _extract_here(chosen: Format, file: OpenFile) -> Iterator[Any]:
    assert chosen.extractor
    with file_errors(file.label):
        yield from load(chosen.extractor)(file)
