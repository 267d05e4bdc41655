"""Grow real text to any size, so that its vocabulary and its matrices keep growing too.

The real text comes first. It is then retold, again and again, with two changes. Rare words give
way to draws from an endless Zipf tail, whose slope is measured on the text. And some words give
way to another that was seen beside the same neighbour, which makes pairs that are new but likely.

With --check, a sixteenth of the text is grown to the size of the whole, and compared with it.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from timing import report

import corpusstore as cs
from corpusstore.compute.kernels import kernel
from corpusstore.text.compression import zstd
from corpusstore.text.corpus import NO_WORD, StoredCorpus

# The share of words that are exchanged, set with --check.
EXCHANGED = 0.5
# Words seen less often than this stand for the tail.
RARE = 5
CHUNK = 1 << 21
Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Text:
    """Frequency ranks, whether each ends a line, and the words."""

    tokens: NDArray[np.uint32]
    ends: NDArray[np.bool_]
    words: list[str]

    @classmethod
    def read(cls, *inputs: object) -> "Text":
        with TemporaryDirectory() as folder:
            corpus = StoredCorpus(cs.ingest(folder, *inputs, name="text", quiet=True).result)
            tokens, starts = corpus.result.token[:], corpus.result.segment_start[:]
            words = corpus.commonest(corpus.vocabulary_size).tolist()
        ends = np.zeros(len(tokens), bool)
        ends[starts - 1] = True
        return cls(tokens[tokens != NO_WORD], ends[tokens != NO_WORD], words)

    def part(self, size: int) -> "Text":
        """The first `size` tokens, ranked by their own frequencies."""
        frequencies = np.bincount(self.tokens[:size])
        order = np.argsort(-frequencies, kind="stable")
        words = [self.words[i] for i in order[: np.count_nonzero(frequencies)]]
        return Text(
            np.argsort(order).astype(np.uint32)[self.tokens[:size]], self.ends[:size], words
        )

    def grow(self, size: int, seed: int) -> Iterator[NDArray[np.uint8]]:
        """`size` tokens as UTF-8, in chunks. A smaller size gives the start of the same text."""
        frequencies = np.bincount(self.tokens)
        firsts = np.append(0, np.cumsum(frequencies))
        places = _by_word(self.tokens, firsts.copy())
        common = int(np.count_nonzero(frequencies >= RARE))
        # Heaps' law: the vocabulary grows as this power of the text's size.
        eighth = np.count_nonzero(np.bincount(self.tokens[: len(self.tokens) // 8]))
        growth = np.log(len(frequencies) / eighth) / np.log(8)
        letters = np.frombuffer(" ".join(self.words).encode() + b" ", np.uint8)
        offsets = np.append(0, np.flatnonzero(letters == ord(" ")) + 1)
        for start in range(0, size, CHUNK):
            random = np.random.default_rng([seed, start])
            positions = np.arange(start, min(start + CHUNK, size))
            own = positions % len(self.tokens)
            ranks = self.tokens[own].astype(np.int64)
            chance, choice = random.random((CHUNK, 2), np.float32)[: len(own)].T
            is_retold = positions >= len(self.tokens)

            changed = np.flatnonzero(is_retold & (chance < EXCHANGED))
            side = np.where(chance[changed] < EXCHANGED / 2, -1, 1)
            neighbours = self.tokens.take(own[changed] + side, mode="wrap")
            among = (choice[changed] * frequencies[neighbours]).astype(np.int64)
            others = places[firsts[neighbours] + among] - side
            ranks[changed] = self.tokens.take(others, mode="wrap")

            rare = np.flatnonzero(is_retold & (ranks >= common))
            tail = common * (1 + random.pareto(1 / growth - 1, len(rare)))
            ranks[rare] = np.minimum(tail, 1e15)
            yield _spell(ranks, self.ends[own], letters, offsets)


@kernel
def _by_word(tokens: NDArray[np.uint32], filled: Numbers) -> NDArray[np.uint32]:
    places = np.empty(len(tokens), np.uint32)
    for place, token in enumerate(tokens):
        places[filled[token]] = place
        filled[token] += 1
    return places


@kernel
def _spell(
    ranks: Numbers, ends: NDArray[np.bool_], letters: NDArray[np.uint8], offsets: Numbers
) -> NDArray[np.uint8]:
    """A rank beyond the vocabulary is a real word with an ending such as `qba`."""
    words, room = len(offsets) - 1, 0
    for rank in ranks:
        word = rank if rank < words else rank % words
        room += offsets[word + 1] - offsets[word] + 12 * (rank >= words)
    text, filled = np.empty(room, np.uint8), 0
    for i, rank in enumerate(ranks):
        ending, word = (0, rank) if rank < words else divmod(rank, words)
        for at in range(offsets[word], offsets[word + 1] - 1):
            text[filled] = letters[at]
            filled += 1
        if ending:
            text[filled] = ord("q")
            filled += 1
        while ending:
            text[filled] = ord("a") + ending % 26
            filled, ending = filled + 1, ending // 26
        text[filled] = ord("\n") if ends[i] else ord(" ")
        filled += 1
    return text[:filled]


def write(text: Text, folder: Path, size: int, files: int, seed: int) -> list[Path]:
    folder.mkdir(parents=True)
    paths = [folder / f"generated-{i:03}.txt.zst" for i in range(files)]
    chunks, count = text.grow(size, seed), -(-size // CHUNK)
    for i, path in enumerate(paths):
        with zstd.open(path, "xb", level=1) as file:
            for _ in range(count * i // files, count * (i + 1) // files):
                file.write(next(chunks).data)
    return paths


def growth_of(paths: list[Path]) -> dict[str, int]:
    """The distinct words, and the cells among the commonest 50,000."""
    with TemporaryDirectory() as folder:
        corpus = cs.ingest(folder, *paths, name="text", quiet=True)
        found = {"words": corpus.result.words}
        for window in (1, 4):
            counts = cs.count(corpus, window=window, targets=50_000, quiet=True)
            found[f"cells at window {window}"] = counts.result.cells
    return found


def check(text: Text, seed: int) -> bool:
    size, met = len(text.tokens), []
    with TemporaryDirectory() as folder:
        real = write(text, Path(folder, "real"), size, 8, seed)
        grown = write(text.part(size // 16), Path(folder, "grown"), size, 8, seed)
        for files in (2, 8):
            print(f"About {size * files // 8:,} tokens, grown from {size // 16:,}")
            found = growth_of(grown[:files])
            for name, wanted in growth_of(real[:files]).items():
                what = f"{name}: {found[name]:,} generated, {wanted:,} real; off by"
                met.append(report(what, abs(found[name] / wanted - 1), 0.2, at_most=True))
    return all(met)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", help="files, folders or globs of real text")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--out", type=Path, help="a folder to make")
    action.add_argument("--check", action="store_true")
    parser.add_argument("--tokens", type=float, default=2e9)
    parser.add_argument("--files", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    text = Text.read(*arguments.inputs)
    if arguments.check:
        return check(text, arguments.seed)
    write(text, arguments.out, int(arguments.tokens), arguments.files, arguments.seed)
    return True


if __name__ == "__main__":
    sys.exit(not main())
