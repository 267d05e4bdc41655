"""The letter n-grams of words, as in fastText."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

SHORTEST, LONGEST = 3, 6
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def letter_ngrams(words: Sequence[str]) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """A hash of each n-gram that occurs in `words`, and the number of the word that holds it.

    A space stands at either end of a word, which tells prefixes and suffixes from its middle.
    """
    text = "".join(f" {word} " for word in words).encode("utf-32-le", "surrogatepass")
    letters = np.frombuffer(text, "<u4")
    owners = np.repeat(np.arange(len(words), dtype=np.int32), [len(word) + 2 for word in words])
    running, hashes, holders = letters.astype(np.uint64), [], []
    for length in range(2, LONGEST + 1):
        running = running[:-1] * _MULTIPLIER + letters[length - 1 :]
        if length >= SHORTEST:
            is_inside = owners[: len(running)] == owners[length - 1 :]
            hashes.append(running[is_inside])
            holders.append(owners[: len(running)][is_inside])
    return np.concatenate(hashes), np.concatenate(holders)


def ngram_weights(occurrences: NDArray[Any], words: int) -> NDArray[np.float32]:
    """What turns the sum of the vectors that hold an n-gram into their mean, times its idf."""
    held = np.maximum(occurrences, 1)
    return (np.log1p(words / held) / held).astype(np.float32)
