"""The settings of every command."""

from dataclasses import dataclass, replace

from corpusstore.settings.declarations import Settings, declare
from corpusstore.settings.kinds import BYTES, FILE, FLAG, TEXT, real, whole


@dataclass(frozen=True)
class Resources(Settings):
    """What a run may use. None of these is part of a result's identity."""

    title = "Any command"

    memory: int | None = declare(
        None, BYTES, "Bound on peak resident memory. Default: half of what is available."
    )
    workers: int | None = declare(
        None, whole(1, 1024), "Most tasks that run at once. Default: one for each core."
    )
    quiet: bool = declare(False, FLAG, "Show no progress.")
    scheduler: str | None = declare(
        None,
        replace(TEXT, placeholder="ADDRESS"),
        "Compute on this Dask cluster; --memory and --workers then hold for each of its workers.",
    )
    checkpoint: float = declare(
        60, real(0), "Seconds between saves of the work from which a stopped command resumes."
    )
    graphs: str | None = declare(
        None,
        replace(FILE, placeholder="FOLDER"),
        "Write the task graphs of each stage that computes into this folder, for Graphviz.",
    )
