"""The papers' full sizes under a laptop's memory, on the files that generate.py wrote.

Each step is one command. Its memory is the peak resident size of its process tree, and its disk
use the most that its file system had filled by, so let nothing else write there. A step that the
store holds already, or that resumes, is no measurement.
"""

import argparse
import json
import os
import shutil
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
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


class Watcher(threading.Thread):
    """Samples the memory of all this process's descendants, and the growth of a folder's disk."""

    def __init__(self, folder: Path) -> None:
        super().__init__(daemon=True)
        self._folder, self.done = folder, threading.Event()
        self._used = shutil.disk_usage(folder).used
        self.memory = self.disk = 0

    def run(self) -> None:
        while not self.done.wait(0.25):
            with suppress(psutil.Error):
                tree = psutil.Process().children(recursive=True)
                self.memory = max(self.memory, sum(each.memory_info().rss for each in tree))
            self.disk = max(self.disk, shutil.disk_usage(self._folder).used - self._used)


def measure(name: str, words: list[object], budget: int, store: Path) -> bool:
    options = "--store", store, "--memory", f"{budget}GB", "--quiet", "--output", "json"
    is_fresh = not any(store.glob("*/*/.run"))
    watcher = Watcher(store.parent)
    before, used = size_of(store), sum(os.times()[2:4])
    watcher.start()
    timed = run(*COMMAND, *words, *options)
    watcher.done.set()
    watcher.join()
    stored = size_of(store) - before
    print(
        f"{name}: {timed.seconds:.0f} s, {sum(os.times()[2:4]) - used:.0f} s of CPU; "
        f"disk {max(watcher.disk, stored) / GB:.1f} GB at most, {stored / GB:.2f} GB kept"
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
