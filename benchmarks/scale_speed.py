"""How time grows with the tokens and falls with the workers, on the files that generate.py wrote.

Every time is that of a whole command under --memory 2GB. Ingest and count run on the first tenth
and on the whole. The SVD, whose cost follows the cells and not the tokens, runs on the tenth.
"""

import argparse
import os
import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from scale import COMMAND
from timing import alternate, report, run

_COUNT = "count", "text", "--targets", 50_000


def timed(store: Path, *words: object) -> float:
    return run(*COMMAND, *words, "--store", store, "--memory", "2GB", "--quiet").seconds


def afresh(source: Path | None, scratch: Path, *words: object) -> float:
    """Time a command in `scratch`, which starts as a copy of `source`, or empty."""
    shutil.rmtree(scratch, ignore_errors=True)
    if source:
        shutil.copytree(source, scratch, copy_function=os.link)
    return timed(scratch, *words)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generated", type=Path, help="the folder that generate.py made")
    parser.add_argument("--files", type=int, help="take only the first so many")
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    every = sorted(arguments.generated.iterdir())[: arguments.files]
    if len(every) % 10:
        parser.error("the number of files must be a multiple of ten")
    tenth = every[: len(every) // 10]
    met = []
    with TemporaryDirectory(dir=arguments.generated.parent) as folder:
        small, large, scratch = (Path(folder, name) for name in "abc")

        def by_workers(stage: str, target: float, source: Path | None, *words: object) -> float:
            """Returns the time with two."""
            print(stage)
            sides = {
                f"--workers {n}": partial(afresh, source, scratch, *words, "--workers", n)
                for n in (1, 2)
            }
            one, two = alternate(sides, arguments.rounds).values()
            met.append(report("times as fast with two", one / two, target))
            return two

        afresh(None, scratch, "build", tenth[0], "--targets", 2000, "--contexts", 2000, "--rank", 9)
        seconds = []
        for size, store, files, target in ("tenth", small, tenth, 0), ("whole", large, every, 1.6):
            ingest = by_workers(f"ingest, {size}", target, None, "ingest", *files, "--name", "text")
            scratch.rename(store)
            seconds.append((ingest, by_workers(f"count, {size}", target, store, *_COUNT)))
            if store is small:
                shutil.rmtree(store)
                scratch.rename(store)
        print("Ten times the tokens")
        for stage, less, more in zip(("ingest", "count"), *seconds, strict=True):
            met.append(report(f"{stage}, times as long", more / less, 11, at_most=True))

        splits = "--targets", 20_000, "--contexts", 20_000, "--window", 1, "--splits", 4
        timed(small, "count", "text", *splits)
        by_workers("SVD", 1.6, small, "svd", *_COUNT[1:], "--rank", 300)
        by_workers("SVD of four splits", 0, small, "svd", "text", *splits, "--rank", 300)
        by_workers("ingest of one compressed file", 0, None, "ingest", tenth[0], "--name", "text")
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
