"""Vectors from elsewhere, stored as factors: U holds them, and every singular value is 1."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import compress
from typing import Any
from unicodedata import is_normalized, normalize

import numpy as np
from numpy.typing import NDArray

from corpusstore.errors import InputError
from corpusstore.storage.blocks import Block
from corpusstore.storage.drafts import Draft
from corpusstore.text.prefetch import prefetched
from corpusstore.vectors.reading import VectorBatch

_VALUES_IN_BLOCK = 1 << 20
# Queries add up squares in 32 bits.
_LARGEST = 1e15
_log = logging.getLogger("corpusstore")


def store_vectors(
    batches: Iterable[VectorBatch], draft: Draft, label: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Write the blocks, and return the result's facts and layout."""
    words: dict[str, int] = {}
    u: list[Block] = []
    with closing(prefetched(_evened(_first_of_each(batches, words, label)))) as blocks:
        for block in blocks:
            start = u[-1]["stop"] if u else 0
            u.append(draft.write("u", start, start + len(block), {"u": block}, compress=False))
    if not u:
        raise InputError(f"{label} holds no vectors; check the file.")
    count, dims = len(words), u[0]["arrays"]["u"]["shape"][1]
    summary = {
        "row": np.arange(count),
        "norm": np.zeros(count),
        "s": np.ones(dims),
        "residual": np.zeros(dims),
        "frequency": np.full(count, -1),
    }
    split = {"label": "all", "rank": dims, "residual": 0.0, "u": u}
    return {"targets": count, "components": dims}, {
        "labels": draft.write("labels", 0, count, {"target": _composed(words)}),
        "splits": [split | {"summary": draft.write("summary", 0, count, summary)}],
    }


def _first_of_each(
    batches: Iterable[VectorBatch], places: dict[str, int], label: str
) -> Iterator[NDArray[np.float32]]:
    """The vectors of new words. `places` gains each word, with where the file first has it."""
    read = 0
    repeated: list[str] = []
    for words, vectors in batches:
        if not max(vectors.max(initial=0), -vectors.min(initial=0)) <= _LARGEST:
            odd = words[np.argmin((np.abs(vectors) <= _LARGEST).all(axis=1))]
            raise InputError(
                f"{label}: the vector of {odd!r:.50} holds a value that is not finite, or is "
                f"beyond ±{_LARGEST:g}; get the file again, or scale its vectors down."
            )
        own = range(read, read + len(words))
        read = own.stop
        if (firsts := list(map(places.setdefault, words, own))) != list(own):
            is_first = np.equal(firsts, own)
            repeated += compress(words, ~is_first)
            vectors = vectors[is_first]
        yield vectors
    if repeated:
        _log.warning(
            "Words given again keep their first vector: %d, such as %r.", len(repeated), repeated[0]
        )


def _evened(batches: Iterable[NDArray[np.float32]]) -> Iterator[NDArray[np.float32]]:
    """Blocks of one size, so that the key does not depend on how the file was laid out."""
    held: list[NDArray[np.float32]] = []
    for rows in batches:
        size = max(_VALUES_IN_BLOCK // rows.shape[1], 1)
        while len(rows) >= (room := size - sum(map(len, held))):
            yield np.concatenate([*held, rows[:room]])
            held, rows = [], rows[room:]
        if len(rows):
            held.append(rows)
    if held:
        yield np.concatenate(held)


def _composed(words: Collection[str]) -> list[str]:
    """Accents joined to their letters, as a query's are, unless the file has that spelling too."""
    spelled = list(words)
    if not is_normalized("NFC", "\n".join(spelled)):
        taken = set(spelled)
        for i, word in enumerate(spelled):
            if (composed := normalize("NFC", word)) not in taken:
                taken.add(composed)
                spelled[i] = composed
    return spelled
