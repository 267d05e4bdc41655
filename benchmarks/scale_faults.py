"""Stop each stage's command at many points, by kill -9, Ctrl-C or a disk that takes no more.

Each time the store must verify and show nothing new, and the same command must then give the
result of an undisturbed run. Lastly two processes build the same vectors while a third queries.

Needs Linux: the full disk is a limit of zero on the running process's file sizes.
"""

import argparse
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import psutil
from numpy.typing import NDArray
from scale import COMMAND
from timing import report, run

import corpusstore as cs
from corpusstore.storage.manifests import find_all
from corpusstore.storage.results import Result
from corpusstore.svd.factors import SplitFactors, split_factors

# A small budget makes small chunks, so that even a short count has something to save.
_OPTIONS = "--checkpoint", 0.2, "--memory", "700MB", "--quiet"
FAULTS: dict[str, Callable[[psutil.Process], None]] = {
    "kill -9": lambda process: process.kill(),
    "Ctrl-C": lambda process: process.send_signal(signal.SIGINT),
    "full disk": lambda process: process.rlimit(psutil.RLIMIT_FSIZE, (0, 0)),
}


def stages(inputs: list[str], words: int, rank: int) -> dict[str, list[Any]]:
    counted = "text", "--targets", words, "--contexts", words, "--splits", 2
    return {
        "ingest": ["ingest", *inputs, "--name", "text"],
        "count": ["count", *counted],
        "svd": ["svd", *counted, "--rank", rank],
    }


def results(store: object) -> list[Result]:
    return find_all(cs.open_store(str(store)).location)


def products(split: SplitFactors) -> NDArray[Any]:
    """Of some rows of U S with each other, which no turn among equal values changes."""
    rows = np.vstack([u[::100] for _, u in split.blocks()]) * split.values
    return rows @ rows.T


def agree(result: Result, expected: Result) -> bool:
    """Corpora and counts must be identical, and factors agree to 1e-3."""
    if result.kind == "factors":
        pairs = zip(split_factors(result), split_factors(expected), strict=True)
        return all(
            np.array_equal(a.rows, b.rows)
            and np.allclose(a.values, b.values, rtol=1e-3, atol=0)
            and np.allclose(products(a), products(b), atol=1e-3 * products(b).max())
            for a, b in pairs
        )
    found, wanted = (
        {name: array.record["checksums"] for name, array in each.variables.items()}
        for each in (result, expected)
    )
    return found == wanted


def cpu_seconds(process: psutil.Process) -> float:
    """A clock that other work on the machine does not disturb."""
    return sum(process.cpu_times()[:4])


def spent(*command: object) -> float:
    before = cpu_seconds(psutil.Process())
    run(*command)
    return cpu_seconds(psutil.Process()) - before


class Trial(NamedTuple):
    """Whether all was well, whether the fault stopped the command, whether it left a checkpoint,
    and the CPU seconds of the next run."""

    is_sound: bool
    was_hit: bool
    was_saved: bool
    seconds: float


def attempt(command: list[str], store: Path, fault: str, after: float, expected: Result) -> Trial:
    before = results(store)
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while process.status() != psutil.STATUS_ZOMBIE and cpu_seconds(process) < after:
            time.sleep(0.01)
        FAULTS[fault](process)
        said = process.communicate()[1].decode().strip()
    left, was_saved = results(store), any(store.glob("*/*/.run/saved/[!.]*"))
    is_whole = left == before or (left[:-1] == before and agree(left[-1], expected))
    run(*COMMAND, "verify", "--store", store, "--quiet")
    seconds = spent(*command)
    is_tidy = len(list(store.glob("*/*-*"))) == len(results(store)) == len(before) + 1
    is_sound = is_whole and is_tidy and agree(results(store)[-1], expected)
    is_sound &= len(said.splitlines()) <= 1
    verdict = "the same result" if is_sound else "FAILED"
    print(f"  {fault} at {after:.1f} s, resumed in {seconds:.1f} s: {verdict}. {said}", flush=True)
    return Trial(is_sound, process.returncode != 0, was_saved, seconds)


def race(commands: dict[str, list[Any]], store: Path, expected: list[Result]) -> bool:
    cs.build(store, ["a b c a c b"] * 9, name="earlier", quiet=True, rank=2)
    query = "neighbours", "a", "--corpus", "earlier", "--store", store
    answer, queries, is_sound = run(*COMMAND, *query).output, 0, True
    for words in commands.values():
        command = list(map(str, [*COMMAND, *words, "--store", store, "--quiet"]))
        writers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
        while None in [writer.poll() for writer in writers]:
            is_sound &= run(*COMMAND, *query).output == answer
            queries += 1
            time.sleep(1)
        is_sound &= not any(writer.returncode for writer in writers)
    run(*COMMAND, "verify", "--store", store, "--quiet")
    pairs = zip(results(store)[-len(expected) :], expected, strict=True)
    is_sound &= all(agree(*pair) for pair in pairs)
    print(
        f"Two writers of each result, beside {queries} queries: {'sound' if is_sound else 'FAILED'}"
    )
    return is_sound


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", help="files, folders or globs of text")
    parser.add_argument("--points", type=int, default=4, help="for each stage and fault")
    parser.add_argument("--words", type=int, default=20_000)
    parser.add_argument("--rank", type=int, default=100)
    arguments = parser.parse_args()
    commands = stages(arguments.inputs, arguments.words, arguments.rank)
    sound = []
    with TemporaryDirectory() as folder:
        whole, before, store = (Path(folder, name) for name in ("whole", "before", "store"))
        cs.ingest(whole, ["an earlier result"], name="earlier", quiet=True)
        for stage, words in commands.items():
            command = list(map(str, [*COMMAND, *words, *_OPTIONS, "--store"]))
            shutil.rmtree(before, ignore_errors=True)
            shutil.copytree(whole, before)
            shutil.rmtree(store, ignore_errors=True)
            spent(*command, shutil.copytree(whole, store))  # Compiles the kernels.
            seconds = spent(*command, whole)
            print(f"{stage}: {seconds:.1f} s of CPU undisturbed")
            points = np.linspace(0.25, 0.95, arguments.points * len(FAULTS)) * seconds
            trials = []
            for after, fault in zip(points, list(FAULTS) * arguments.points, strict=True):
                shutil.rmtree(store, ignore_errors=True)
                shutil.copytree(before, store)
                expected = results(whole)[-1]
                trials.append(attempt([*command, str(store)], store, fault, after, expected))
            sound += [trial.is_sound for trial in trials]
            hits = [trial for trial in trials if trial.was_hit]
            sound.append(report("share of faults that hit", len(hits) / len(trials), 0.6))
            least = min((hit.seconds for hit in hits if hit.was_saved), default=np.inf) / seconds
            sound.append(report("share of the time for the latest resumption", least, 0.8, True))
        sound.append(race(commands, Path(folder, "race"), results(whole)[1:]))
    return report("failures", sound.count(False), 0, at_most=True)


if __name__ == "__main__":
    sys.exit(not main())
