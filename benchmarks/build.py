"""A default build: its time beside gensim's skip-gram, its scores, and its peak memory."""

import argparse
import json
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from timing import CORPUSSTORE, report, run

FLOORS = {"EN-MEN-TR-3k": 0.74, "EN-WS-353-SIM": 0.75, "EN-SIMLEX-999": 0.36}


def build(corpus: str, tasks: Path, memory: str, *options: str) -> tuple[float, int, dict, list]:
    """Seconds, peak bytes, scores, and the checksums of the counts."""
    with TemporaryDirectory() as store:
        timed = run(
            CORPUSSTORE, "build", corpus, "--memory", memory, "--store", store, "--quiet", *options
        )
        files = [tasks / f"{task}.txt" for task in FLOORS]
        scores = run(CORPUSSTORE, "evaluate", *files, "--store", store, "--output", "json").output
        (manifest,) = Path(store).glob("corpusstore/results/counts-*/record.json")
        variables = json.loads(manifest.read_bytes())["variables"]
    checksums = [checksum for array in variables.values() for checksum in array["checksums"]]
    by_task = {record["task"]: record["score"] for record in json.loads(scores)}
    return timed.seconds, timed.peak_bytes, by_task, checksums


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a file, folder or glob")
    parser.add_argument("tasks", type=Path, help="the folder that holds " + ", ".join(FLOORS))
    parser.add_argument("skipgram", type=float, help="the seconds that peer_skipgram.py took")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    budgets = {"2GB": 2000, "1GB": 1000}
    rounds = [
        [build(arguments.corpus, arguments.tasks, memory) for memory in budgets]
        for _ in range(arguments.rounds)
    ]
    *_, first_scores, first_checksums = rounds[0][0]
    met = []
    for (memory, limit), runs in zip(budgets.items(), zip(*rounds, strict=True), strict=True):
        seconds, peaks, scores, checksums = zip(*runs, strict=True)
        print(f"--memory {memory}: median {median(seconds):.1f} s")
        drift = max(abs(each[task] - first_scores[task]) for each in scores for task in FLOORS)
        met += [
            report("times as fast as skip-gram", arguments.skipgram / median(seconds), 15),
            report("peak MB", max(peaks) / 1e6, limit, at_most=True),
            *(report(task, scores[0][task], floor) for task, floor in FLOORS.items()),
            report("largest change in a score", drift, 0.002, at_most=True),
            report("runs with other counts", sum(c != first_checksums for c in checksums), 0, True),
        ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
