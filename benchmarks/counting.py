"""From tokenised text to stored 50,000 × 50,000 counts, beside DuckDB and perhaps GloVe.

DuckDB must be installed. It has the same cores and memory, and its counts must equal ours.
"""

import argparse
import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq
from scipy.sparse import csr_array
from timing import CORPUSSTORE, HERE, alternate, report, run

import corpusstore as cs

WORDS = 50_000
MEMORY = "4GB"
# How many times as fast as each peer we must be, by window.
TARGETS = {1: {"DuckDB": 3, "GloVe": 3}, 4: {"DuckDB": 5, "GloVe": 3}}
_GLOVE = f"""set -e
"$1/vocab_count" -verbose 0 -min-count 5 -max-vocab {WORDS} <"$2" >"$3/vocab" 2>"$3/log"
"$1/cooccur" -verbose 0 -memory 4 -vocab-file "$3/vocab" -overflow-file "$3/overflow" \
    -window-size "$4" -distance-weighting 0 <"$2" >"$3/counts" 2>"$3/log"
"""
_PYTHON = f"""import sys, corpusstore as cs
store, text, window = sys.argv[1:]
common = dict(memory="{MEMORY}", quiet=True)
corpus = cs.ingest(store, text, name="text", tokens="whitespace", **common)
cs.count(corpus, window=int(window), targets={WORDS}, contexts={WORDS}, min_count=1, **common)
"""


def glove(binaries: Path, text: Path, window: int) -> float:
    with TemporaryDirectory() as folder:
        return run("sh", "-c", _GLOVE, "glove", binaries, text, folder, window).seconds


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def duckdb(folder: Path, text: Path, window: int) -> float:
    peer = sys.executable, HERE / "peer_duckdb.py"
    return run(*peer, text, emptied(folder), window, WORDS, MEMORY).seconds


def ours(store: Path, text: Path, window: int, *options: object) -> float:
    common = "--store", emptied(store), "--memory", MEMORY, "--quiet", *options
    ingest = run(CORPUSSTORE, "ingest", text, "--name", "text", "--tokens", "whitespace", *common)
    shape = "--targets", WORDS, "--contexts", WORDS, "--min-count", 1
    count = run(CORPUSSTORE, "count", "text", "--window", window, *shape, *common)
    return ingest.seconds + count.seconds


def ours_in_python(store: Path, text: Path, window: int) -> float:
    """One process, as DuckDB has."""
    return run(sys.executable, "-c", _PYTHON, emptied(store), text, window).seconds


def agree(store: Path, folder: Path) -> bool:
    """Whether our counts have DuckDB's words, and equal its one side plus the transpose."""
    counts = cs.open_store(store).find_counts("text")
    words = pq.read_table(folder / "words.parquet")["word"].to_pylist()
    if words != counts.targets:
        print("  The commonest words DIFFER")
        return False
    table = pq.read_table(list(folder.glob("cells*.parquet")))
    cells = divmod(table["cell"].to_numpy(), 1 << 16)
    following = csr_array((table["n"].to_numpy(), cells), (len(words), len(words)))
    differing = (following + following.T != counts.to_scipy()).nnz
    return report("cells that differ from DuckDB's", differing, 0, at_most=True)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", type=Path, help="as tokenised_text.py writes it")
    parser.add_argument("glove", type=Path, nargs="?", help="the folder of GloVe's binaries")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--windows", type=int, nargs="+", choices=TARGETS, default=list(TARGETS))
    arguments = parser.parse_args()
    text, met = arguments.text, []
    with TemporaryDirectory() as scratch:
        store, folder = Path(scratch, "corpusstore"), Path(scratch, "duckdb")
        ours(store, text, 1)  # Compiles the kernels, and brings the text into the page cache.
        for window in arguments.windows:
            print(f"Window {window}")
            peers = {"DuckDB": partial(duckdb, folder, text, window)}
            if arguments.glove:
                peers["GloVe"] = partial(glove, arguments.glove, text, window)
            own = {
                "corpusstore, in Python": partial(ours_in_python, store, text, window),
                "corpusstore": partial(ours, store, text, window),
            }
            seconds = alternate(peers | own, arguments.rounds)
            met.append(agree(store, folder))
            for peer in peers:
                ratio = seconds[peer] / seconds["corpusstore"]
                met.append(report(f"times as fast as {peer}", ratio, TARGETS[window][peer]))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
