"""The graphs that a stage ran, as a file in Graphviz's DOT language."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpusstore.compute.graph import Graph
from corpusstore.errors import SettingError

# The label of each box, and the numbers of the boxes that lead to it.
Shape = tuple[tuple[str, tuple[int, ...]], ...]


class Drawing:
    """Counts how often a graph of each shape has run, since a solver repeats a few many times."""

    def __init__(self) -> None:
        self._shapes: Counter[Shape] = Counter()
        self._lock = threading.Lock()

    def add(self, graph: Graph) -> None:
        """Independent tasks of one name share a box."""
        if graph.has_edges:
            boxes = [
                (name, tuple(number for _, number in step.inputs))
                for (name, _), step in graph.steps.items()
            ]
        else:
            names = Counter(name for name, _ in graph.steps)
            boxes = [(name if n == 1 else f"{name} ({n:,} tasks)", ()) for name, n in names.items()]
        self.update(Counter([tuple(boxes)]))

    def update(self, shapes: Counter[Shape]) -> None:
        with self._lock:
            self._shapes.update(shapes)

    def take(self) -> Counter[Shape]:
        """The graphs since the last call, which a worker passes on to the client."""
        with self._lock:
            shapes, self._shapes = self._shapes, Counter()
        return shapes

    @contextmanager
    def written_to(self, folder: str, stage: str) -> Iterator[None]:
        """Write the file when the stage ends. A folder that cannot take it is refused at once."""
        if "://" in folder:  # The message omits the address, which may hold a password.
            raise SettingError(
                "Graphs cannot be written to a URL; choose a folder on this machine."
            )
        file = Path(folder).expanduser() / f"{stage}.dot"
        self._write(file)
        yield
        self._write(file)

    def _write(self, file: Path) -> None:
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("\n".join(self._lines()) + "\n", encoding="utf-8")
        except OSError as error:
            raise SettingError(
                f"Cannot write the graphs to {file}: {error.strerror}; choose another folder."
            ) from error

    def _lines(self) -> Iterator[str]:
        yield "digraph {"
        yield "  rankdir=LR; node [shape=box];"
        for graph, (shape, times) in enumerate(self._shapes.items(), 1):
            yield f"  subgraph cluster_{graph} {{"
            yield f'    label="graph {graph}' + (f', run {times:,} times";' if times > 1 else '";')
            for box, (label, inputs) in enumerate(shape):
                yield f'    g{graph}_{box} [label="{label}"];'
                yield from (f"    g{graph}_{each} -> g{graph}_{box};" for each in inputs)
            yield "  }"
        yield "}"
