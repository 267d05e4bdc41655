"""Sweeps, clustering, analogies and fMRI decoding, each beside the usual way to compute it.

Where only some of the usual way's equal steps are timed, its time is scaled up to all of them.
"""

import argparse
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.io import loadmat
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeCV
from timing import HERE, alternate, report

import corpusstore as cs
from corpusstore.catalog.entries import locate
from corpusstore.tasks import clustering
from corpusstore.tasks.loading import STANDARD_SUITE
from corpusstore.tasks.sweeps import score_arrays
from corpusstore.vectors.space import unit

sys.path.append(str(HERE.parent / "tests"))
import participants

# The criterion I2 and the purity of the authors' own ukWaC vectors, under direct clustering.
REFERENCES = {"mitchell60": (38.2226, 50 / 60), "jb60": (39.7247, 1)}


def timed(work: Callable[..., Any], *arguments: Any, **settings: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments, **settings)
    return time.perf_counter() - start, result


def unsaved(vectors: cs.Vectors, tasks: Any, **settings: Any) -> Any:
    """Scores that cannot have been found in a store."""
    with TemporaryDirectory() as folder:
        return cs.evaluate(vectors, tasks, store=folder, quiet=True, **settings).squeeze()


def rows_of(vectors: cs.Vectors, words: Any) -> tuple[list[str], Any]:
    rows = vectors.parts()[0].vectors(vectors.labels.find(words))
    present = np.isfinite(rows[:, 0])
    return np.array(words)[present].tolist(), rows[present]


def sweeps(vectors: cs.Vectors, share: float) -> list[bool]:
    tasks = [task for task in map(cs.load_task, STANDARD_SUITE) if task.kind != "clustering"]
    step = vectors.parts()[0].dims // 50
    powers, dims = np.arange(10) / 8, range(step, 50 * step + 1, step)
    unsaved(vectors, tasks)
    seconds, swept = timed(unsaved, vectors, tasks, power=powers, dims=dims)
    views = list(product(powers, dims))[:: round(1 / share)]
    apart = [timed(unsaved, vectors, tasks, power=power, dims=count) for power, count in views]
    slow = sum(each for each, _ in apart) * 500 / len(views)
    gaps = [
        abs(swept.score.loc[:, *view] - one.score).max()
        for view, (_, one) in zip(views, apart, strict=True)
    ]
    print(f"  500 views of {len(tasks)} tasks: {seconds:.2f} s; one by one: {slow:.1f} s")
    return [
        report("speed-up", slow / seconds, 20),
        report("largest difference", max(gaps), 1e-9, True),
    ]


def clusters(vectors: cs.Vectors, _: float) -> list[bool]:
    met = []
    for name, (criterion, purity) in REFERENCES.items():
        task, units = cs.load_task(name), unit(loadmat(locate(f"{name}-ukwac"))["X"])
        found = clustering.direct(units @ units.T, 12, np.random.default_rng(0))
        reached = sum(np.linalg.norm(units[found == each].sum(axis=0)) for each in range(12))
        score = score_arrays([task], task.words, units, np.ones(units.shape[1])).score.item()
        print(f"  {name}: I2 {reached:.4f}, purity {score:.4f}")
        met.append(round(reached, 4) == criterion and abs(score - purity) < 1e-9)
    rows = rows_of(vectors, cs.load_task("aamp").words)[1]
    # Random vectors stand in for unknown words, so that all 402 are clustered.
    units = unit(
        np.vstack([rows, np.random.default_rng(0).normal(size=(402 - len(rows), rows.shape[1]))])
    )

    def ours(method: str) -> Callable[[], float]:
        cluster = clustering.METHODS[method]
        return lambda: (
            1000 * timed(lambda: cluster(units @ units.T, 21, np.random.default_rng(0)))[0]
        )

    print("  1,000 clusterings of 402 words:")
    sides = {method: ours(method) for method in clustering.METHODS}
    times = alternate(
        sides | {"KMeans": lambda: 1000 * timed(KMeans(21, n_init=10).fit, units)[0]}, 5
    )
    return met + [report(f"speed-up, {name}", times["KMeans"] / times[name], 1) for name in sides]


def analogies(vectors: cs.Vectors, share: float) -> list[bool]:
    peer = vectors.to_gensim()
    task = cs.load_task("google-analogies")
    some = replace(task, items=task.items[:: round(1 / share)], truth=np.empty(0))
    with TemporaryDirectory() as folder:
        path = Path(folder) / "questions.txt"
        path.write_text("\n".join([": all", *some.item_names()]))
        slow, (expected, _) = timed(peer.evaluate_word_analogies, path)
        gap = abs(unsaved(vectors, path).score.item() - expected)
    seconds, found = timed(unsaved, vectors, task)
    multiplied, other = timed(unsaved, vectors, task, analogy="3cosmul")
    slow *= len(task.items) / len(some.items)
    print(f"  3CosAdd {found.score.item():.4f} in {seconds:.2f} s; gensim: {slow:.1f} s")
    print(f"  3CosMul {other.score.item():.4f} in {multiplied:.2f} s")
    rho = peer.evaluate_word_pairs(locate("men"))[1].statistic
    return [
        report("speed-up", slow / seconds, 10),
        report("difference in accuracy", gap, 1e-9, True),
        report(
            "difference in ρ on MEN", abs(unsaved(vectors, "men").score.item() - rho), 1e-5, True
        ),
    ]


def brains(vectors: cs.Vectors, share: float) -> list[bool]:
    words, rows = rows_of(vectors, sorted(cs.load_task("mitchell60").words))
    rows, ones = unit(rows), np.ones(rows.shape[1])
    trials = participants.simulate(rows * np.sqrt(rows.shape[1]), 20_000, 2, seed=0)
    with TemporaryDirectory() as folder:
        paths = Path(folder) / "small.mat", Path(folder) / "full.mat"
        participants.save(paths[0], words[:6], trials[:6])
        participants.save(paths[1], words, trials)

        def decode(path: Path, features: Any) -> float:
            return score_arrays([cs.load_task(path)], words, features, ones).score.item()

        decode(paths[0], rows)  # Loads the kernel.
        seconds, planted = timed(decode, paths[1], rows)
        rng = np.random.default_rng(0)
        shuffled = np.mean([decode(paths[1], rng.permutation(rows)) for _ in range(5)])

    # RidgeCV is far quicker than the tests' literal cross-validation, so it is the fairer peer.
    def predict(x: Any, y: Any, held_out: Any) -> Any:
        return RidgeCV(participants.PENALTIES, alpha_per_target=True).fit(x, y).predict(held_out)

    pairs = list(combinations(range(len(words)), 2))
    some = pairs[:: round(1 / share)]
    slow = timed(list, participants.naive_matches(rows, trials, some, predict=predict))[0]
    slow *= len(pairs) / len(some)
    print(f"  One participant: {seconds:.2f} s; a scikit-learn loop: {slow:.1f} s")
    return [
        report("speed-up", slow / seconds, 20),
        report("accuracy on a planted signal", planted, 0.95),
        report("distance from 0.5 with shuffled words", abs(shuffled - 0.5), 0.1, True),
    ]


PARTS = {part.__name__: part for part in (sweeps, clusters, analogies, brains)}


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", help="a store with one set of unsplit English vectors")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    parser.add_argument("--share", type=float, default=1 / 7, help="of the slow steps to time")
    arguments = parser.parse_args()
    vectors, met = cs.open_store(arguments.store).find_vectors(), []
    for name in arguments.only:
        print(name.capitalize(), flush=True)
        met += PARTS[name](vectors, arguments.share)
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
