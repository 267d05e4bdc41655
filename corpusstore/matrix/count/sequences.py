"""Finding many sequences of words in a text at once. Queries use this, so it needs no Numba."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from corpusstore.matrix.count.splits import Positions
from corpusstore.matrix.count.window import Ids
from corpusstore.text.corpus import NO_WORD, StoredCorpus

_FILTER_BITS = 21
_WORD_BITS = np.uint64(32)


class WordSequences:
    """Rows of two or more word numbers, of which shorter ones are filled up with `NO_WORD`.

    They form a tree, in which a *key* is the number of a beginning followed by one more word.
    """

    def __init__(self, rows: Ids) -> None:
        self.lengths = np.count_nonzero(rows != NO_WORD, axis=1)
        self.longest = rows.shape[1]
        self._may_start = np.zeros(1 << _FILTER_BITS, bool)
        self._may_start[_pair_hashes(rows[:, 0], rows[:, 1])] = True
        # For each length, the rising keys, and the row that ends at each or else -1.
        self._levels: list[tuple[NDArray[np.uint64], Positions]] = []
        own, beginnings = np.arange(len(rows)), rows[:, 0].astype(np.int64)
        for depth in range(1, self.longest):
            keys, beginnings = np.unique(_keys(beginnings, rows[own, depth]), return_inverse=True)
            ends = self.lengths[own] == depth + 1
            ending = np.full(len(keys), -1)
            ending[beginnings[ends]] = own[ends]
            self._levels.append((keys, ending))
            own, beginnings = own[~ends], beginnings[~ends]

    def find(self, words: Ids, barriers: NDArray[np.bool_]) -> Iterator[tuple[Positions, ...]]:
        """For each length from two on, the rising places where a row starts, and those rows.

        No match runs on into a place that is one of the `barriers`.
        """
        # Few places pass this filter, which spares the others a binary search.
        starts = np.flatnonzero(self._may_start.take(_pair_hashes(words[:-1], words[1:])))
        beginnings = words[starts].astype(np.int64)
        is_closed = np.append(barriers, True)
        for depth, (keys, ending) in enumerate(self._levels, 1):
            goes_on = ~is_closed[starts + depth] & bool(len(keys))
            starts = starts[goes_on]
            sought = _keys(beginnings[goes_on], words[starts + depth])
            places = np.searchsorted(keys, sought).clip(max=len(keys) - 1)
            is_known = keys[places] == sought
            starts, beginnings = starts[is_known], places[is_known]
            rows = ending[beginnings]
            yield starts[rows >= 0], rows[rows >= 0]


def segment_barriers(corpus: StoredCorpus, start: int, stop: int) -> NDArray[np.bool_]:
    """Whether a segment starts at each of these positions, after the first."""
    barriers = np.zeros(stop - start, bool)
    barriers[corpus.segments(start, stop)[1:] - start] = True
    return barriers


def _keys(beginnings: Positions, words: Ids) -> NDArray[np.uint64]:
    return beginnings.astype(np.uint64) << _WORD_BITS | words


def _pair_hashes(firsts: Ids, seconds: Ids) -> Ids:
    mixed = firsts * np.uint32(0x9E3779B1)
    mixed += seconds * np.uint32(0x85EBCA77)
    mixed >>= np.uint32(32 - _FILTER_BITS)
    return mixed
