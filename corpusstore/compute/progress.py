"""Progress on stderr: a bar in a terminal or notebook, a line for each phase elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from corpusstore.display import inert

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
        quiet = quiet or self._watcher is not None
        self._console = Console(stderr=True, quiet=quiet)
        self._live = not quiet and (self._console.is_terminal or self._console.is_jupyter)
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
        )
        self._task = self._progress.add_task("")

    def begin(self, description: str, total: float | None) -> None:
        description = inert(description)
        self._progress.remove_task(self._task)
        self._task = self._progress.add_task(description, total=total)
        if self._live:
            self._progress.start()
        else:
            self._console.out(f"{description}...", highlight=False)
        self._tell()

    def expect(self, remaining: float) -> None:
        self._progress.update(self._task, total=self._progress.tasks[0].completed + remaining)

    def advance(self, amount: float) -> None:
        self._progress.advance(self._task, amount)
        self._tell()

    def _tell(self) -> None:
        if self._watcher:
            for task in self._progress.tasks:  # There is none while a phase begins.
                self._watcher(task.description, task.percentage / 100 if task.total else None)

    def take(self) -> float:
        """The progress since the last call, which a worker passes on to the client."""
        amount = self._progress.tasks[0].completed
        self.advance(-amount)
        return amount

    def close(self) -> None:
        if self._live:
            self._progress.stop()
