"""The time and memory of `compare`, beside a build and for ten times the documents."""

import argparse
import csv
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import CORPUSSTORE, Timed, alternate, report, run

import corpusstore as cs
from corpusstore.text.corpus import StoredCorpus

WORDS, MEMORY = 10_000, 2000
# For the growth with documents: so many, and ten times as many, of so many tokens each.
DOCUMENTS, TOKENS = 2000, 500


def corpusstore(store: Path, *arguments: object) -> Timed:
    return run(CORPUSSTORE, *arguments, "--store", store, "--memory", f"{MEMORY}MB", "--quiet")


def compare(store: Path, *options: object) -> Timed:
    asked = "compare", "first", "second", "--split-by", "half", "-n", WORDS, "--output", "csv"
    timed = corpusstore(store, *asked, *options)
    rows = list(csv.DictReader(timed.output.splitlines()))
    if len(rows) < WORDS or not sum(bool(row["p"]) for row in rows):
        sys.exit(f"Only {len(rows):,} words were compared, or none has a p.")
    return timed


def write_halves(corpus: StoredCorpus, starts: np.ndarray, stops: np.ndarray, file: Path) -> None:
    """These ranges as documents, which are dealt in turn into halves, and by pairs into tenths."""
    with file.open("w", encoding="utf-8") as lines:
        for i, (start, stop) in enumerate(zip(starts, stops, strict=True)):
            fields = {"half": ("first", "second")[i % 2], "tenth": str(i // 2 % 10)}
            (text,) = corpus.quoter.passages(np.array([start]), np.array([stop]))
            lines.write(json.dumps(fields | {"text": text}) + "\n")


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", help="a store that holds the books")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    source = cs.open_store(arguments.store)
    corpus, peaks = StoredCorpus(source.corpus(source.names[0]).result), []
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        books, pieces = folder / "books.jsonl", folder / "pieces.jsonl"
        starts = corpus.document_starts
        write_halves(corpus, starts, np.append(starts[1:], corpus.size), books)
        stores = (folder / f"books-{i}.zarr" for i in range(arguments.rounds))

        def compare_books() -> float:
            peaks.append((timed := compare(folder / "books-0.zarr")).peak_bytes)
            return timed.seconds

        sides = {"build": lambda: corpusstore(next(stores), "build", books).seconds}
        times = alternate(sides | {"compare": compare_books}, arguments.rounds)

        starts = np.linspace(0, corpus.size - TOKENS, 10 * DOCUMENTS).astype(np.int64)
        write_halves(corpus, starts, starts + TOKENS, pieces)
        corpusstore(store := folder / "pieces.zarr", "build", pieces, "--rank", 300)
        times |= alternate(
            {
                "a tenth": lambda: compare(store, "--where", "tenth=0").seconds,
                "all documents": lambda: compare(store).seconds,
            },
            arguments.rounds,
        )
    return all(
        [
            report("time beside the build's", times["compare"] / times["build"], 1, at_most=True),
            report("peak MB", max(peaks) / 1e6, MEMORY, at_most=True),
            report("ten times the documents", times["all documents"] / times["a tenth"], 11, True),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
