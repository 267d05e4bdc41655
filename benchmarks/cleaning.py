"""What cleaning changes in clean text and costs there, and how well Chinese is divided."""

import argparse
import re
import sys
import tempfile
import time
from collections import Counter
from itertools import accumulate, pairwise
from pathlib import Path

import pandas as pd
from timing import alternate, report

import corpusstore as cs
from corpusstore.text.tokenisers import Normaliser

Span = tuple[int, int]


def ingested(source: str, raw: bool) -> tuple[pd.Series, float]:
    """Each word's frequency, and the processor time that reading took."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        corpus = cs.ingest(Path(folder, "store"), source, raw=raw, workers=1, quiet=True)
        seconds = time.process_time() - start
        return corpus.vocabulary().set_index("word").frequency, seconds


def harm(source: str) -> bool:
    """The share of tokens that cleaning takes away or changes, with the commonest of them."""
    before, after = (ingested(source, raw)[0] for raw in (True, False))
    lost = before.sub(after, fill_value=0).clip(lower=0).astype(int)
    print(f"  {lost.sum():,} of {before.sum():,}: {lost[lost > 0].nlargest(10).to_dict()}")
    return report("Tokens changed, in percent", 100 * lost.sum() / before.sum(), 0.1, at_most=True)


def speed(source: str) -> bool:
    ingested(source, raw=False)  # This loads the kernels.
    sides = {
        "cleaned": lambda: ingested(source, False)[1],
        "raw": lambda: ingested(source, True)[1],
    }
    times = alternate(sides, 5)
    return report("Times as long as --raw", times["cleaned"] / times["raw"], 1.1, at_most=True)


def gold_spans(text: str, sentence: str) -> set[Span]:
    """Where the words of a CoNLL-U sentence lie in its text, apart from punctuation."""
    spans, stop = set(), 0
    for word in re.findall(r"(?m)^\d+\t([^\t]+)", sentence):
        stop = text.index(word, stop) + len(word)
        if any(map(str.isalnum, word)):
            spans.add((stop - len(word), stop))
    return spans


def chinese(source: str) -> bool:
    normaliser, counts = Normaliser("words", keep_case=False), Counter[str]()
    for sentence in Path(source).read_text("utf-8").strip().split("\n\n"):
        (text,) = re.findall(r"# text = (.*)", sentence)
        found = set(list(pairwise(accumulate(map(len, normaliser.split(text)))))[::2])
        gold = gold_spans(text, sentence)
        counts.update(right=len(found & gold), found=len(found), gold=len(gold))
    score = 2 * counts["right"] / (counts["found"] + counts["gold"])
    return report(f"F1 on {counts['gold']:,} words", score, 0.76)


def main() -> None:
    checks = {each.__name__: each for each in (harm, speed, chinese)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("inputs", nargs="+", help="Corpora, or for chinese a CoNLL-U treebank.")
    arguments = parser.parse_args()
    met = []
    for source in arguments.inputs:
        print(source)
        met.append(checks[arguments.check](source))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
