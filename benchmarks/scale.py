"""The papers' full sizes under a laptop's memory, on the files that generate.py wrote.

Each step is one command. Its memory is the peak resident size of its process tree, and its disk
use the most that the store had grown by, looking every ten seconds. A step that the store holds
already, or that resumes, is no measurement.
"""

import argparse
import json
import os
import sys
import threading
from collections import ChainMap
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil
from timing import report, run

GB = 10**9
COMMAND = sys.executable, "-m", "corpusstore"
_SQUARE = "--targets 50000 --contexts 50000"
_WIDE = "--targets 500000 --contexts 500000 --window 4"
_SIZES = "tokens", "words", "targets", "contexts", "cells", "components", "residual"
# The command of each step, and its budget in GB.
STEPS = {
    "ingest": ("ingest", 2),
    "window-1": (f"count text {_SQUARE} --window 1", 2),
    "window-4": (f"count text {_SQUARE} --window 4", 2),
    "24-splits": (f"count text {_SQUARE} --window 1 --splits 24", 2),
    "rank-5000": (f"svd text {_SQUARE} --window 1 --rank 5000", 6),
    "wide-counts": (f"count text {_WIDE}", 4),
    "wide-rank-750": (f"svd text {_WIDE} --rank 750", 4),
}


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total


class Watcher(threading.Thread):
    """Samples the memory of all this process's descendants, and the size of a store."""

    def __init__(self, store: Path) -> None:
        super().__init__(daemon=True)
        self._store, self.done = store, threading.Event()
        self.memory, self.disk = 0, size_of(store)

    def run(self) -> None:
        samples = 0
        while not self.done.wait(0.5):
            with suppress(psutil.Error):
                tree = psutil.Process().children(recursive=True)
                self.memory = max(self.memory, sum(each.memory_info().rss for each in tree))
            if (samples := samples + 1) % 20 == 0:
                self.disk = max(self.disk, size_of(self._store))


def measure(name: str, words: list[object], budget: int, store: Path) -> bool:
    options = "--store", store, "--memory", f"{budget}GB", "--quiet", "--output", "json"
    is_fresh = not any(store.glob("data/*/.run"))
    watcher = Watcher(store)
    before, used = watcher.disk, sum(os.times()[2:4])
    watcher.start()
    timed = run(*COMMAND, *words, *options)
    watcher.done.set()
    watcher.join()
    stored = size_of(store) - before
    print(
        f"{name}: {timed.seconds:.0f} s, {sum(os.times()[2:4]) - used:.0f} s of CPU; "
        f"disk {max(watcher.disk - before, stored) / GB:.1f} GB at most, {stored / GB:.2f} GB kept"
    )
    facts = ChainMap(*reversed(json.loads(timed.output)))
    print(" ", ", ".join(f"{name} {facts[name]:,}" for name in _SIZES if facts.get(name)))
    if not is_fresh or stored <= 0:
        print("  Resumed or already stored: not measured.")
        return False
    # A smaller corpus, or a lowered rank, would not test the papers' sizes.
    wanted = {"--targets": "targets", "--contexts": "contexts", "--rank": "components"}
    sizes = {wanted[a]: int(b) for a, b in pairwise(map(str, words)) if a in wanted}
    if short := [
        name for name, size in (sizes or {"tokens": 2 * GB}).items() if facts[name] < size
    ]:
        print(f"  Too few {' and '.join(short)}: not the full size.")
        return False
    # Samples miss short peaks, and the kernel's record misses other processes.
    return report("peak GB", max(watcher.memory, timed.peak_bytes) / GB, budget, at_most=True)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generated", type=Path, help="the folder that generate.py made")
    parser.add_argument("store", type=Path)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS))
    parser.add_argument("--files", type=int, help="take only the first so many")
    arguments = parser.parse_args()
    files = sorted(arguments.generated.iterdir())[: arguments.files]
    met = []
    for name in arguments.steps:
        command, budget = STEPS[name]
        words = [*command.split(), *([*files, "--name", "text"] if name == "ingest" else [])]
        met.append(measure(name, words, budget, arguments.store))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
