"""How many planted changes `compare` finds between two random samples of one corpus.

Runs of 50 paragraphs are the documents. In a swap, eight of the commonest 2,000 words change places
with eight others on one side. In a takeover, a word takes a share of another's uses on one side.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from timing import report

import corpusstore as cs
from corpusstore.text.corpus import StoredCorpus

PARAGRAPHS, COMMONEST, SWAPPED = 50, 2000, 16
SHARES, WORDS_FOR_A_SHARE = (0.1, 0.2, 0.3, 0.4, 0.5), 16
# Of the swapped words at each size of a side, the share that must be among the first 16.
# That is half the misses of a default build of release 0.3.0, and then no more misses than it has.
TARGETS = {230_000: 0.58, 2_000_000: 0.95}
Document = list[list[str]]


def two_samples(
    corpus: StoredCorpus, tokens: int, random: np.random.Generator
) -> list[list[Document]]:
    """Of about so many tokens each."""
    segments, words = corpus.segments(0, corpus.size), corpus.commonest(corpus.vocabulary_size)
    firsts = np.arange(0, len(segments) - PARAGRAPHS, PARAGRAPHS)
    count = round(tokens * len(firsts) / corpus.size)

    def document(first: int) -> Document:
        edges = segments[first : first + PARAGRAPHS + 1]
        numbers = np.concatenate([each for *_, each in corpus.tokens(edges[0], edges[-1])])
        return [each.tolist() for each in np.split(words[numbers], edges[1:-1] - edges[0])]

    return [list(map(document, np.sort(each))) for each in random.choice(firsts, (2, count), False)]


def commonest(sides: list[list[Document]]) -> list[str]:
    counts = Counter(word for side in sides for text in side for line in text for word in line)
    return [word for word, _ in counts.most_common(COMMONEST)]


def swaps(words: list[str], random: np.random.Generator) -> dict[str, tuple[str, float]]:
    """For each word that gives way, the word that takes its place, and how often."""
    chosen = random.choice(words, SWAPPED, replace=False).tolist()
    return {word: (chosen[i ^ 1], 1.0) for i, word in enumerate(chosen)}


def takeovers(words: list[str], random: np.random.Generator) -> dict[str, tuple[str, float]]:
    """Like `swaps`, between words of neighbouring rank."""
    shares = np.repeat(SHARES, WORDS_FOR_A_SHARE).tolist()
    ranks = 2 * random.choice(len(words) // 2, len(shares), replace=False)
    return {
        words[rank]: (words[rank + 1], share) for rank, share in zip(ranks, shares, strict=True)
    }


def records(
    sides: list[list[Document]], changes: dict[str, tuple[str, float]], random: np.random.Generator
) -> Iterator[dict[str, str]]:
    def changed(word: str) -> str:
        return changes[word][0] if word in changes and random.random() < changes[word][1] else word

    for label, side in zip("ab", sides, strict=True):
        for text in side:
            lines = (" ".join(map(changed, line) if label == "b" else line) for line in text)
            yield {"side": label, "text": "\n".join(lines)}


def planted(
    corpus: StoredCorpus, tokens: int, plant: Callable, seed: int, folder: Path
) -> pd.DataFrame:
    """The rows of the changed words, with their ranks and their shares."""
    random = np.random.default_rng(seed)
    sides = two_samples(corpus, tokens, random)
    changes = plant(commonest(sides), random)
    file = folder / f"{plant.__name__}-{tokens}-{seed}.jsonl"
    lines = (json.dumps(each) + "\n" for each in records(sides, changes, random))
    file.write_text("".join(lines), encoding="utf-8")
    file.with_suffix(".json").write_text(json.dumps(changes), encoding="utf-8")
    store = file.with_suffix(".zarr")
    cs.build(store, file, boundary="line", quiet=True)
    found = cs.compare_by_name(store, "a", "b", split_by="side", n=None, quiet=True)
    shares = pd.Series(dict(changes.values()))
    ranked = found.assign(rank=found.index + 1).set_index("word")
    return ranked.reindex(shares.index).assign(share=shares)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", help="a store that holds Wikipedia, a paragraph to a line")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the planted texts")
    arguments = parser.parse_args()
    store, met = cs.open_store(arguments.store), []
    corpus = StoredCorpus(store.corpus(store.names[0]).result)
    with TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        for tokens, target in TARGETS.items():
            print(f"{tokens:,} tokens a side")
            seeds = range(arguments.draws)
            swapped = pd.concat(planted(corpus, tokens, swaps, seed, folder) for seed in seeds)
            first = swapped["rank"] <= SWAPPED
            what = f"share of {len(first)} swapped words among the first {SWAPPED}"
            met.append(report(what, first.mean(), target))
            taken = planted(corpus, tokens, takeovers, arguments.draws, folder)
            marks = {"p <= 0.05": taken.p <= 0.05, "q <= 0.05": taken.q <= 0.05}
            marks["first 100"] = taken["rank"] <= 100
            print(pd.DataFrame(marks).groupby(taken.share).mean().round(2))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
