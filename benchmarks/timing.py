"""Timing whole processes, in turns, so that a noisy machine treats every side alike."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median

CORPUSSTORE = Path(sys.executable).with_name("corpusstore")
HERE = Path(__file__).parent


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_bytes: int
    output: str


def run(*command: object) -> Timed:
    """Run a command to its end. The peak is the kernel's own record of its resident size."""
    # These pin OpenBLAS to an old kernel on some machines.
    pinned = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"
    environment = {name: value for name, value in os.environ.items() if name not in pinned}
    words = list(map(str, command))
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=environment) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(words)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Timed(time.perf_counter() - start, peak, output)


def alternate(sides: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Each side's median time, printing every time."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            times[name].append(side())
    for name, each in times.items():
        listed = ", ".join(f"{seconds:.2f}" for seconds in each)
        print(f"  {name:<24} median {median(each):7.2f} s  ({listed})", flush=True)
    return {name: median(each) for name, each in times.items()}


def report(what: str, value: float, target: float, at_most: bool = False) -> bool:
    met = value <= target if at_most else value >= target
    bound = "at most" if at_most else "at least"
    print(f"  {what}: {value:.4g} ({bound} {target:g}: {'met' if met else 'MISSED'})", flush=True)
    return met
