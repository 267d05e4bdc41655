"""A graph of tasks, as a stage builds it and as threads or a cluster then run it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# The name of a task, such as "count", and its number in the graph. Dask uses the same key.
Key = tuple[str, int]
# Takes the key and the result of a task that has ended.
Finish = Callable[[Key, Any], None]


@dataclass(frozen=True, slots=True)
class Step:
    """One task. See `Graph.add`."""

    function: Callable[..., Any]
    inputs: tuple[Key, ...]
    then: Callable[[Any], None] | None
    is_alone: bool


class Graph:
    """Tasks, and the results that pass between them.

    A task may run twice on a cluster, so it must not change what it is given. Its result should be
    small: large arrays belong in scratch space, and a result then only refers to them.
    """

    def __init__(self) -> None:
        self.steps: dict[Key, Step] = {}

    def add(
        self,
        name: str,
        function: Callable[..., Any],
        *inputs: Key,
        then: Callable[[Any], None] | None = None,
        alone: bool = False,
    ) -> Key:
        """Add a task that calls `function` with the results of the tasks `inputs`.

        `then` receives its result in the process that built the graph. Those calls come one at a
        time, each after the calls for its task's inputs, so they can keep a stage's records.

        The last task may run `alone`, if all others lead to it. It then has its machine to itself,
        and may plan and run graphs of its own.
        """
        key = name, len(self.steps)
        self.steps[key] = Step(function, inputs, then, alone)
        return key

    @property
    def has_edges(self) -> bool:
        return any(step.inputs for step in self.steps.values())

    def outputs(self) -> list[Key]:
        """The tasks whose results no other task takes."""
        taken = {key for step in self.steps.values() for key in step.inputs}
        return [key for key in self.steps if key not in taken]
