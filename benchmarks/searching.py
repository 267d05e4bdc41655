"""Time searches as whole processes: beside `neighbours`, in a large corpus, and beside quanteda.

Each store holds one corpus. The large one is indexed first if it has no index.
"""

import argparse
import json
import math
import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import CORPUSSTORE, HERE, alternate, report, run

import corpusstore as cs
from corpusstore.text.compression import zstd

# The second has few hits, which lie far apart, and two of the commonest words.
PHRASES = "civil war", "state of the union"
QUESTIONS = {"frequency": [], "concordance": ["-n", 100]}


def seconds(*arguments: object) -> float:
    return run(CORPUSSTORE, *arguments, "--quiet").seconds


def hits(store: str, *patterns: str) -> list[int]:
    return [row["frequency"] for row in cs.frequency.stream(store, patterns, split="all")]


def as_frequent(store: str, phrase: str, wanted: int) -> str:
    """The phrase with another last word, with which it has about so many hits in this store."""
    start = phrase.rpartition(" ")[0]
    drawn = cs.concordance.stream(store, f"{start} *", n=100, random=True, split="all")
    words = {row["word"].lower().split()[-1] for row in drawn}
    candidates = [f"{start} {word}" for word in sorted(words) if word.isalpha()]
    found = zip(hits(store, *candidates), candidates, strict=True)
    return min(found, key=lambda each: abs(math.log(max(each[0], 1) / wanted)))[1]


def queries(store: str, large: str | None, rounds: int) -> list[bool]:
    sides = {"neighbours": partial(seconds, "neighbours", "king", "--store", store)}
    for phrase, count in zip(PHRASES, hits(store, *PHRASES), strict=True):
        print(f"{phrase!r} has {count:,} hits.")
        asked = {"": (store, phrase)}
        if large:
            asked[", large"] = large, (other := as_frequent(large, phrase, count))
            print(f"{other!r} has {hits(large, other)[0]:,} in the large corpus.")
        for command, options in QUESTIONS.items():
            for label, (own, pattern) in asked.items():
                arguments = command, pattern, *options, "--store", own
                sides[f"{command} {phrase}{label}"] = partial(seconds, *arguments)
    times, met = alternate(sides, rounds), []
    for name, time in list(times.items())[1:]:
        small, _, is_large = name.partition(", ")
        other, bound = (small, 3) if is_large else ("neighbours", 2)
        met.append(report(f"{name}, over {other}", time / times[other], bound, at_most=True))
    return met


def stream(store: str, folder: Path) -> bool:
    path = folder / "the.csv"
    timed = run(CORPUSSTORE, "concordance", "the", "-n", "all", "--store", store, "--output", path)
    size = path.stat().st_size / 1e9
    print(f"{hits(store, 'the')[0]:,} passages, {size:.1f} GB, in {timed.seconds:.0f} s")
    path.unlink()
    return report("Peak MB of every passage of 'the'", timed.peak_bytes / 1e6, 500, at_most=True)


def write_plain_files(books: list[Path], texts: Path) -> None:
    texts.mkdir()
    for path in books:
        with zstd.open(path, "rt", encoding="utf-8") as lines:
            for number, line in enumerate(lines):
                text = json.loads(line)["text"]
                (texts / f"{path.name}-{number}.txt").write_text(text, encoding="utf-8")


def beside_quanteda(books: list[Path], rscript: str, folder: Path, rounds: int) -> bool:
    """Both sides read the same plain files, and write every hit to a CSV file."""
    texts, store, output = folder / "books", folder / "books.zarr", folder / "hits.csv"
    write_plain_files(books, texts)

    def ours() -> float:
        shutil.rmtree(store, ignore_errors=True)
        searching = "concordance", PHRASES[0], "-n", "all", "--output", output
        return seconds("ingest", texts, "--store", store) + seconds(*searching, "--store", store)

    def theirs() -> float:
        timed = run(rscript, HERE / "peer_kwic.R", texts, PHRASES[0], output)
        print(f"  quanteda: {timed.output} hits, {timed.peak_bytes / 1e9:.1f} GB")
        return timed.seconds

    ours()  # This compiles the kernels.
    print(f"  corpusstore: {hits(str(store), PHRASES[0])[0]} hits")
    times = alternate({"corpusstore": ours, "quanteda": theirs}, rounds)
    return report("Times as fast as quanteda", times["quanteda"] / times["corpusstore"], 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="A default build of Wikipedia.")
    parser.add_argument("--large", help="A store of two billion tokens.")
    parser.add_argument(
        "--stream", action="store_true", help="Write every 'the' of the large one: about 20 GB."
    )
    parser.add_argument("--books", nargs="+", type=Path, help="Files of JSON Lines, as .zst.")
    parser.add_argument("--rscript", default="Rscript", help="One that has quanteda.")
    parser.add_argument("--rounds", type=int, default=3, help="Queries run three times as often.")
    options, met = parser.parse_args(), []
    if options.large:
        first = run(CORPUSSTORE, "concordance", "war", "--store", options.large, "--memory", "2GB")
        print(f"First search: {first.seconds:.1f} s, {first.peak_bytes / 1e6:.0f} MB")
    with TemporaryDirectory() as folder:
        if options.store:
            met += queries(options.store, options.large, 3 * options.rounds)
        if options.books:
            met.append(
                beside_quanteda(options.books, options.rscript, Path(folder), options.rounds)
            )
        if options.stream:
            met.append(stream(options.large or options.store, Path(folder)))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
