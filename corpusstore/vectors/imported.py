"""Vectors from elsewhere, stored as factors: U holds them, and every singular value is 1."""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import compress
from typing import Any
from unicodedata import is_normalized, normalize

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.scratch import Scratch
from corpusstore.errors import InputError
from corpusstore.storage.arrays import InMemory, InScratch, Joined
from corpusstore.storage.kinds.factors import Decomposition, factor_variables
from corpusstore.text.prefetch import prefetched
from corpusstore.vectors.reading import VectorBatch

# Queries add up squares in 32 bits.
_MAX_VALUE = 1e15
_log = logging.getLogger("corpusstore")


def gather_vectors(batches: Iterable[VectorBatch], scratch: Scratch, label: str) -> dict[str, Any]:
    """The variables and facts of a `FactorsResult`, by keyword.

    The vectors wait in `scratch`, since the size of U's chunks depends on how many there are.
    """
    words: dict[str, int] = {}
    with closing(prefetched(_first_of_each(batches, words, label))) as blocks:
        parts = [InScratch(scratch.put(block)) for block in blocks if len(block)]
    if not parts:
        raise InputError(f"{label} holds no vectors; check the file.")
    count, dims = len(words), parts[0].shape[1]
    decomposition = Decomposition(
        rows=InMemory(np.arange(count)),
        u=Joined(parts, (count, dims)),
        norms=InMemory(np.zeros(count)),
        values=InMemory(np.ones(dims)),
        residuals=InMemory(np.zeros(dims)),
    )
    return dict(
        split=InMemory(["all"]),
        target=InMemory(_composed(words)),
        frequency=InMemory(np.full((1, count), -1, np.int64)),
        targets=count,
        components=dims,
        **factor_variables([decomposition], count),
    )


def _first_of_each(
    batches: Iterable[VectorBatch], places: dict[str, int], label: str
) -> Iterator[NDArray[np.float32]]:
    """The vectors of new words. `places` gains each word, with where the file first has it."""
    read = 0
    repeated: list[str] = []
    for words, vectors in batches:
        if not max(vectors.max(initial=0), -vectors.min(initial=0)) <= _MAX_VALUE:
            odd = words[np.argmin((np.abs(vectors) <= _MAX_VALUE).all(axis=1))]
            raise InputError(
                f"{label}: the vector of {odd!r:.50} holds a value that is not finite, or is "
                f"beyond ±{_MAX_VALUE:g}; get the file again, or scale its vectors down."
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
