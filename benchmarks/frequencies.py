"""Frequencies and keywords: their speed, their memory, and how often their intervals cover.

frequencies.py by-split STORE OLD_STORE OLD_PROGRAM   the books, beside 0.3.0's counts by author
frequencies.py phrase STORE                           a built corpus, beside `neighbours`
frequencies.py keywords STORE --split-by FIELD        any corpus, within --memory
frequencies.py coverage STORE                         a corpus that fits in memory
"""

import argparse
import sys

import numpy as np
from timing import CORPUSSTORE, alternate, report, run

import corpusstore as cs
from corpusstore.queries.rates import Tally
from corpusstore.text.corpus import StoredCorpus

ROUNDS = 9
BANDS = (0, 100), (100, 1000), (1000, 10_000)


def by_split(store: str, old_store: str, old_program: str) -> bool:
    question = "frequency", "whale", "--split-by", "author", "--store"
    sides = {
        "0.3.0, from counts": lambda: run(old_program, *question, old_store).seconds,
        "now, from the text": lambda: run(CORPUSSTORE, *question, store).seconds,
    }
    before, now = alternate(sides, ROUNDS).values()
    return report("times 0.3.0's time", now / before, 1, at_most=True)


def phrase(store: str) -> bool:
    sides = {
        "neighbours": lambda: run(CORPUSSTORE, "neighbours", "war", "--store", store).seconds,
        "frequency": lambda: run(CORPUSSTORE, "frequency", "civil war", "--store", store).seconds,
    }
    neighbours, frequency = alternate(sides, ROUNDS).values()
    return report("times the time of neighbours", frequency / neighbours, 2, at_most=True)


def keywords(store: str, *options: str) -> bool:
    met = []
    for command in "keywords", "frequency":
        done = run(CORPUSSTORE, command, *options, "--memory", "2GB", "--store", store)
        print(f"{command}: {done.seconds:.1f} s")
        met.append(report("peak in GB", done.peak_bytes / 1e9, 2, at_most=True))
    return all(met)


def coverage(store: str) -> bool:
    """Draws documents with replacement, so the whole corpus's rate is the true one."""
    opened = cs.open_store(store)
    corpus, width = StoredCorpus(opened.corpus(opened.names[0]).result), BANDS[-1][1]
    documents = np.split(corpus.result.token[:], corpus.document_starts[1:])
    counts = np.array([np.bincount(each[each < width], minlength=width) for each in documents])
    sizes = np.array([[len(each)] for each in documents], float)
    terms = counts, counts > 0, counts**2, counts * sizes, sizes, sizes > 0, sizes**2
    rates, generator = counts.sum(axis=0) / sizes.sum(), np.random.default_rng(0)
    for size in 3, 12, 40:
        covered = []
        for drawn in generator.integers(len(documents), size=(100, size)):
            low, high = Tally(*(each[drawn].sum(axis=0) for each in terms)).interval()
            covered.append((low <= rates) & (rates <= high))
        shares = (
            f"ranks {a + 1}-{b}: {np.mean(covered, axis=0)[a:b].mean():.0%}" for a, b in BANDS
        )
        print(f"  {size} documents", *shares, sep="; ")
    return True


if __name__ == "__main__":
    parts = {"by-split": by_split, "phrase": phrase, "keywords": keywords, "coverage": coverage}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    typed = parser.parse_args()
    sys.exit(not parts[typed.part](*typed.arguments))
