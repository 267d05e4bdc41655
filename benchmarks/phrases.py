"""From raw text to a bigram list beside quanteda, and to phrases beside gensim; and the memory
that the phrases of a large corpus take. All are whole processes, and each peer runs once."""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from searching import write_plain_files
from timing import CORPUSSTORE, HERE, Timed, alternate, report, run

# What `phrases` asks of the 32 million tokens of the books.
MIN_COUNT = 32


def shown(side: str, timed: Timed) -> float:
    first = "; ".join(timed.output.splitlines()[1:3])
    print(f"  {side}: {timed.seconds:.1f} s, {timed.peak_bytes / 1e9:.2f} GB: {first}", flush=True)
    return timed.seconds


def beside(peer: str, command: list[object], question: list[object], texts: Path) -> bool:
    common = "--store", (store := texts.with_name("books.zarr")), "--quiet", "--output", "csv"

    def ours() -> float:
        shutil.rmtree(store, ignore_errors=True)
        ingest = run(CORPUSSTORE, "ingest", texts, *common)
        return ingest.seconds + shown(str(question[0]), run(CORPUSSTORE, *question, *common))

    ours()  # This compiles the kernels.
    seconds = alternate({"corpusstore, with ingest": ours}, 3).popitem()[1]
    return report(f"Times as fast as {peer}", shown(peer, run(*command)) / seconds, 10)


def within_memory(store: str) -> bool:
    timed = run(CORPUSSTORE, "phrases", "--store", store, "--memory", "2GB", "--output", "csv")
    shown("phrases", timed)
    return report("Peak GB under --memory 2GB", timed.peak_bytes / 1e9, 2, at_most=True)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", nargs="+", type=Path, default=[], help="JSON Lines, as .zst.")
    parser.add_argument("--rscript", help="One that has quanteda.")
    parser.add_argument("--python", help="One that has gensim.")
    parser.add_argument("--large", help="A store of two billion tokens.")
    options, met = parser.parse_args(), []
    if bool(options.books) != bool(options.rscript or options.python):
        parser.error("--books goes with --rscript or --python.")
    with TemporaryDirectory() as folder:
        write_plain_files(options.books, texts := Path(folder, "books"))
        if options.rscript:
            theirs = [options.rscript, HERE / "peer_bigrams.R", texts]
            met.append(beside("quanteda", theirs, ["frequency", "--ngrams", 2, "-n", 100], texts))
        if options.python:
            theirs = [options.python, HERE / "peer_phrases.py", texts, MIN_COUNT]
            met.append(beside("gensim", theirs, ["phrases", "-n", 30], texts))
    if options.large:
        met.append(within_memory(options.large))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
