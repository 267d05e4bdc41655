"""Moving each word's vector towards those of the words that are spelled like it.

An n-gram's vector is the mean of its words' unit vectors, less that of all words. A table of those
would be several times the size of U, so each is added to its words as soon as it is made, for a few
components at a time.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel, prefetch
from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.matrix.letters import letter_ngrams, ngram_weights
from corpusstore.storage.kinds.factors import VALUES_IN_CHUNK
from corpusstore.svd.decompose import Decomposition
from corpusstore.svd.factors import LEAST_SHARE, POWER
from corpusstore.svd.use_model import Dense, Numbers

LETTERS_WORK = "Adding letter n-grams"
_SLAB_COMPONENTS = 32
_LOOKAHEAD = 16
# Bytes for each letter while its n-grams are sorted, and for each value in a block of U.
_PER_LETTER, _PER_VALUE = 130, 40


def letter_needs(words: Sequence[str]) -> tuple[int, int]:
    """The bytes for each task, and beside the tasks."""
    slabs = 3 * 4 * _SLAB_COMPONENTS * len(words)
    return max(slabs, _PER_VALUE * VALUES_IN_CHUNK), _PER_LETTER * sum(len(it) + 2 for it in words)


def save_with_letters(
    svd: Decomposition, words: Sequence[str], weight: float, blocks: Sequence[Numbers], run: Run
) -> list[ScratchArray]:
    """U in the job's checkpoint, with each row turned towards its letters and as long as before.

    `words` label the rows of `svd`, and `blocks` are consecutive runs of all their places.
    """
    run.plan(LETTERS_WORK, *letter_needs(words))
    edges = range(_SLAB_COMPONENTS, len(svd.values), _SLAB_COMPONENTS)

    def cut(places: Numbers) -> tuple[list[ScratchArray], Dense]:
        units, lengths = _unit_vectors(svd, svd.u(places), places)
        pieces = np.hsplit(units.astype(np.float32, copy=False), edges)
        return list(map(run.scratch.put, pieces)), lengths

    def save(places: Numbers) -> ScratchArray:
        u = svd.u(places)
        units, lengths = _unit_vectors(svd, u, places)
        spelled = np.hstack([slab.read(places[0], places[-1] + 1) for slab in sums])
        units += spelled * (weight / _lengths(spelled))[:, None]
        units *= (lengths / _lengths(units))[:, None]
        np.divide(units, _scales(svd, u), out=u, where=lengths[:, None] > 0)
        return run.checkpoint.put(u)

    pieces, lengths = zip(*run.map(cut, blocks, name="unit"), strict=True)
    present = np.flatnonzero(np.concatenate(lengths))
    summing = partial(_slab_sums, _index(words, present), len(present), run)
    sums = run.map(summing, zip(*pieces, strict=True), name="letters")
    saved = run.map(save, blocks, name="save")
    for slab in sums:
        slab.free()
    return saved


def _scales(svd: Decomposition, u: Dense) -> Dense:
    return ((svd.values / svd.values[0]) ** POWER).astype(u.dtype)


def _lengths(vectors: Dense) -> Dense:
    """Never 0, so that they can divide."""
    return np.sqrt(np.vecdot(vectors, vectors)).clip(min=np.finfo(np.float32).tiny ** 0.5)


def _unit_vectors(svd: Decomposition, u: Dense, places: Numbers) -> tuple[Dense, Dense]:
    """With their lengths before. Both are 0 for a row that is only rounding noise."""
    is_present = np.sqrt(np.square(u) @ np.square(svd.values)) >= LEAST_SHARE * svd.norms[places]
    vectors = u * _scales(svd, u)
    lengths = _lengths(vectors)
    vectors *= (is_present / lengths)[:, None]
    return vectors, lengths * is_present


def _index(words: Sequence[str], present: Numbers) -> tuple[Dense, Dense, Dense]:
    """Where each n-gram's words start, those words, and the n-gram's weight.

    An n-gram that occurs only once would give a word its own vector back, so it is left out.
    """
    hashes, holders = letter_ngrams([words[place] for place in present.tolist()])
    order = np.argsort(hashes)
    hashes = hashes[order]
    is_first = np.concatenate([[True], hashes[1:] != hashes[:-1], [True]])
    del hashes
    is_shared = ~(is_first[:-1] & is_first[1:])
    indptr = np.flatnonzero(np.append(is_first[:-1][is_shared], True))
    holders = present.astype(np.uint32)[holders[order[is_shared]]]
    return indptr, holders, ngram_weights(np.diff(indptr), len(present))


def _slab_sums(
    index: tuple[Dense, Dense, Dense], words: int, run: Run, pieces: Sequence[ScratchArray]
) -> ScratchArray:
    units = np.vstack([piece.read() for piece in pieces])
    for piece in pieces:
        piece.free()
    units -= units.sum(axis=0) / max(words, 1)
    sums = np.zeros_like(units)
    _add_ngrams(*index, units, sums)
    run.advance(0)
    return run.scratch.put(sums)


@kernel
def _add_ngrams(
    indptr: Numbers, holders: NDArray[np.uint32], weights: Dense, units: Dense, sums: Dense
) -> None:
    width = units.shape[1]
    vector = np.empty(width, np.float32)
    for ngram in range(len(weights)):
        vector[:] = 0
        for cell in range(indptr[ngram], indptr[ngram + 1]):
            ahead = holders[min(cell + _LOOKAHEAD, len(holders) - 1)] * width
            for line in range(0, width, 16):
                prefetch(units, ahead + line)
                prefetch(sums, ahead + line)
            word = holders[cell]
            for i in range(width):
                vector[i] += units[word, i]
        for cell in range(indptr[ngram], indptr[ngram + 1]):
            word, weight = holders[cell], weights[ngram]
            for i in range(width):
                sums[word, i] += weight * vector[i]
