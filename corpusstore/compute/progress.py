"""Progress on stderr: a bar in a terminal or notebook, a line for each phase elsewhere."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from corpusstore.display import inert

if TYPE_CHECKING:
    from rich.progress import Progress

Watcher = Callable[[str, float | None], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watch_progress(watcher: Watcher) -> Iterator[None]:
    """Within this block, progress goes to `watcher` and not to stderr.

    It is called, from any thread, with the phase and the share of it that is done, if known.
    """
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


class Bar:
    """Shows one phase at a time, and leaves nothing on the screen."""

    def __init__(self, quiet: bool) -> None:
        self._watcher = _watcher.get()
        self._is_quiet = quiet or self._watcher is not None or sys.stderr is None
        self._drawn = None if self._is_quiet else _drawn_bar()
        self._phase, self._done = "", 0.0
        self._total: float | None = None
        self._lock = threading.Lock()

    def begin(self, description: str, total: float | None) -> None:
        with self._lock:
            self._phase, self._total, self._done = inert(description), total, 0.0
            if self._drawn:
                for task in self._drawn.task_ids:
                    self._drawn.remove_task(task)
                self._drawn.add_task(self._phase, total=total)
                self._drawn.start()
            elif not self._is_quiet:
                print(f"{self._phase}...", file=sys.stderr, flush=True)
        self.advance(0)

    def expect(self, remaining: float) -> None:
        self._total = self._done + remaining

    def advance(self, amount: float) -> None:
        with self._lock:
            self._done += amount
            phase, done, total = self._phase, self._done, self._total
            if self._drawn:
                for task in self._drawn.task_ids:
                    self._drawn.update(task, completed=done, total=total)
        if self._watcher:
            self._watcher(phase, min(max(done / total, 0), 1) if total else None)

    def take(self) -> float:
        """The progress since the last call, which a worker passes on to the client."""
        amount = self._done
        self.advance(-amount)
        return amount

    def close(self) -> None:
        if self._drawn:
            self._drawn.stop()


def _drawn_bar() -> "Progress | None":
    """None where no bar can be drawn. Rich is slow to import, so a log file goes without it."""
    # Programs put objects of their own in its place, which may be able only to write.
    is_terminal = hasattr(sys.stderr, "isatty") and sys.stderr.isatty()
    if not (is_terminal or "IPython" in sys.modules):
        return None
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        return None
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
    )
