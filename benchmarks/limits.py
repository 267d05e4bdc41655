"""What the machine can do, beside what the inner loops of counting and the SVD achieve."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import corpusstore as cs
from corpusstore.compute.graph import Graph
from corpusstore.compute.run import Run
from corpusstore.settings import Resources
from corpusstore.svd.basis import Basis
from corpusstore.svd.lanes import LANES, panel
from corpusstore.svd.weighting import add_weighting, block_readers

WORDS = 50_000
VECTORS = 2048


def best(job: Callable[[], object], rounds: int = 5) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def machine(run: Run) -> tuple[float, float]:
    """Bytes a second that a copy moves, and float32 operations a second in BLAS, on all cores."""
    pairs = [np.ones((2, 1 << 25)) for _ in range(run.workers)]
    seconds = best(lambda: run.map(lambda pair: np.copyto(*pair), pairs))
    square = np.ones((3000, 3000), np.float32)
    dense = best(lambda: run.map(lambda _: square @ square, pairs))
    return sum(pair.nbytes for pair in pairs) / seconds, 2 * 3000**3 * run.workers / dense


def solver(weights: cs.Weights, run: Run) -> dict[str, float]:
    """Operations a second in the two products that take most of an SVD's time."""
    (split,) = weights.parts()
    key = add_weighting(graph := Graph(), block_readers(split), WORDS, np.float32, run)
    matrix = run.compute(graph)[key]
    block = panel(matrix.shape[0], np.float32)
    block[:] = np.random.default_rng(0).standard_normal(block.shape) / 1000
    mirrored = matrix.has_symmetric_top
    sparse = best(lambda: matrix.times(matrix.times(block, True), False, mirrored))
    basis = Basis(len(block), np.float32, run)
    for _ in range(VECTORS // LANES):
        basis.append(block)
    dense = best(lambda: basis.remove_from(block.copy()))
    return {
        "sparse products": 4 * LANES * matrix.cells / sparse,
        "orthogonalisation": 4 * LANES * VECTORS * len(block) / dense,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a file, folder or glob")
    with TemporaryDirectory() as folder:
        text = cs.ingest(Path(folder, "text"), parser.parse_args().corpus, quiet=True)
        stores = (Path(folder, str(number)) for number in range(99))

        def count(window: int) -> cs.Counts:
            shape = {"targets": WORDS, "contexts": WORDS}
            return cs.count(text, store=next(stores), window=window, **shape, quiet=True)

        seconds = {window: best(partial(count, window), 3) for window in (1, 4)}
        weights = cs.weight(count(4))
        with Run(Resources(quiet=True)) as run:
            run.plan("Measuring", 1)
            bandwidth, blas = machine(run)
            rates = solver(weights, run)
    print(f"Memory: {bandwidth / 1e9:.0f} GB/s. BLAS: {blas / 1e9:.0f} GFLOP/s.")
    for name, rate in rates.items():
        print(f"SVD, {name}: {rate / 1e9:.0f} GFLOP/s, {rate / blas:.0%} of BLAS")
    # A token is written once and read twice, its position written and read, and its window
    # fetched as a cache line.
    least = text.info()["tokens"] * (3 * 4 + 2 * 4 + 64) / bandwidth
    for window, taken in seconds.items():
        print(
            f"Count, window {window}: {taken:.2f} s, of which memory explains {least / taken:.0%}"
        )


if __name__ == "__main__":
    main()
