"""The SVD of a 50,000 × 50,000 PPMI matrix (window 4), beside SciPy's solvers.

Ours is a whole process: it starts, reads and weights the counts, solves, checks, fits the model of
uses and stores. The peers are timed on the solve alone, on a float32 matrix that is already in
memory, each at the loosest tolerance at which it meets our bound on the residuals.
"""

import argparse
import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse import csr_array, save_npz
from timing import CORPUSSTORE, HERE, alternate, report, run

import corpusstore as cs

WORDS = 50_000
BOUND = 1e-3
# The tolerances that a peer may be given, from the loosest.
TOLERANCES = [BOUND * 2.0**power for power in range(3, -5, -1)]
TARGET = 20


class Sides:
    """Times each solver, and keeps its last singular values and worst residual."""

    def __init__(self, corpus: str, folder: Path) -> None:
        self.folder, self.found = folder, {}
        text = cs.ingest(folder / "counts.zarr", corpus, name="text", quiet=True)
        matrix = cs.weight(cs.count(text, targets=WORDS, contexts=WORDS, quiet=True)).to_scipy()
        # The types in which SciPy multiplies fastest.
        parts = matrix.data.astype("f4"), matrix.indices.astype("i4"), matrix.indptr.astype("i4")
        save_npz(folder / "ppmi.npz", csr_array(parts, matrix.shape), compressed=False)
        print(f"{matrix.nnz:,} cells")

    def ours(self, rank: int) -> float:
        store = self.folder / "run.zarr"
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(self.folder / "counts.zarr", store)
        shape = "--targets", WORDS, "--contexts", WORDS
        timed = run(CORPUSSTORE, "svd", "text", *shape, "--rank", rank, "--store", store, "--quiet")
        table = cs.open_store(store).find_vectors().factors.singular_values()
        self.found["corpusstore"] = table.residual.max(), table.singular_value.to_numpy()
        return timed.seconds

    def loosest(self, solver: str, rank: int) -> float:
        """The first of `TOLERANCES` at which this peer meets the bound."""
        for tolerance in TOLERANCES:
            seconds, residual = self.peer(solver, rank, tolerance), self.found[solver][0]
            print(f"  {solver} at {tolerance:g}: {seconds:.2f} s, residual {residual:.1e}")
            if residual <= BOUND:
                return tolerance
        sys.exit(f"{solver} misses the bound at every tolerance; leave it out of --peers.")

    def peer(self, solver: str, rank: int, tolerance: float) -> float:
        timed = run(
            sys.executable, HERE / "peer_svds.py", self.folder / "ppmi.npz", solver, rank, tolerance
        )
        seconds, residual, *values = map(float, timed.output.split())
        self.found[solver] = residual, np.array(values)
        return seconds


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="a file, folder or glob")
    parser.add_argument("--ranks", type=int, nargs="+", default=[300])
    parser.add_argument("--peers", nargs="+", default=["arpack", "propack", "eigsh"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    met = []
    with TemporaryDirectory() as folder:
        sides = Sides(arguments.corpus, Path(folder))
        sides.ours(10)  # Compiles the kernels.
        for rank in arguments.ranks:
            print(f"Rank {rank}")
            peers = {
                solver: partial(sides.peer, solver, rank, sides.loosest(solver, rank))
                for solver in arguments.peers
            }
            seconds = alternate(
                {"corpusstore": partial(sides.ours, rank)} | peers, arguments.rounds
            )
            for name, (residual, values) in sides.found.items():
                gap = np.abs(values / sides.found["corpusstore"][1] - 1).max()
                print(f"  {name:<24} residual {residual:.1e}, s within {gap:.1e} of ours")
            ratio = min(seconds[solver] for solver in peers) / seconds["corpusstore"]
            met.append(report("times as fast as the fastest peer", ratio, TARGET))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
