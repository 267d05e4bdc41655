"""The n-grams of some text as integers, which are counted by sorting them.

With `base` words, the *key* of an n-gram is `beginning * base + last word`. The beginning of a
bigram is `split * base + first word`. That of a longer n-gram is the place of all but its last
word among the frequent keys of the order before. So a key fits 64 bits whatever the order, and an
n-gram whose beginning is rare gets none.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import kernel
from corpusstore.matrix.count.splits import Positions, SplitRanges
from corpusstore.matrix.count.window import Ids

Keys = NDArray[np.uint64]
_NO_KEY = np.uint64(2**64 - 1)
# With so many slots the first that is tried nearly always decides, as the processor then predicts.
_SLOTS_PER_KEY = 4


@dataclass(frozen=True)
class KeyTable:
    """A hash table, whose `slots` hold places in `keys`. An empty one leads to `_NO_KEY`."""

    keys: Keys
    slots: Ids

    @classmethod
    def of(cls, keys: Keys) -> "KeyTable":
        slots = np.full(1 << (_SLOTS_PER_KEY * len(keys)).bit_length(), len(keys), np.uint32)
        table = cls(np.append(keys, _NO_KEY), slots)
        _fill(table.keys, slots)
        return table


def write_keys(
    followers: Ids,
    words: Ids,
    ranges: SplitRanges,
    base: int,
    beginnings: Sequence[KeyTable],
    keys: Keys,
) -> int:
    """Write the keys of the n-grams that start within `ranges`, and return how many there are.

    `followers` are the `words` with `NO_WORD` wherever an n-gram may not go on, and reach far
    enough beyond them. `beginnings` has the frequent keys of each lower order from two on.
    """
    places = np.empty(len(words) + 1, np.uint32)
    count = _bigrams(followers, words, ranges.edges, ranges.splits, np.uint64(base), keys, places)
    for depth, table in enumerate(beginnings, 2):
        own = keys[:count]
        count = _extend(followers[depth:], table.keys, table.slots, np.uint64(base), own, places)
    return count


@kernel
def _bigrams(
    followers: Ids,
    words: Ids,
    edges: Positions,
    splits: Positions,
    base: np.uint64,
    keys: Keys,
    places: Ids,
) -> int:
    filled = np.uint64(0)
    for i in range(len(splits)):
        if splits[i] < 0:
            continue
        root = np.uint64(splits[i]) * base
        for at in range(np.uint64(edges[i]), np.uint64(edges[i + 1])):
            first, second = np.uint64(words[at]), np.uint64(followers[at + np.uint64(1)])
            # Always store and sometimes advance: a branch here would often be mispredicted.
            keys[filled], places[filled] = (root + first) * base + second, at
            filled += np.uint64((first < base) & (second < base))
    return int(filled)


@kernel
def _extend(
    followers: Ids, known: Keys, slots: Ids, base: np.uint64, keys: Keys, places: Ids
) -> int:
    """Replace the keys that are `known` by those of one more word, and drop the others."""
    filled, absent = np.uint64(0), np.uint64(len(known) - 1)
    for i in range(len(keys)):
        beginning = np.uint64(slots[_slot(known, slots, keys[i])])
        word = np.uint64(followers[places[i]])
        keys[filled], places[filled] = beginning * base + word, places[i]
        filled += np.uint64((beginning != absent) & (word < base))
    return int(filled)


@kernel
def _fill(keys: Keys, slots: Ids) -> None:
    for place in range(len(keys) - 1):
        slots[_slot(keys, slots, keys[place])] = place


@kernel
def _slot(keys: Keys, slots: Ids, key: np.uint64) -> np.uint64:
    """The slot that leads to `key`, or else the empty one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32) & mask
    # One comparison tests for both, since two branches would each be taken half of the time.
    while min(keys[slots[slot]] ^ key, keys[slots[slot]] ^ _NO_KEY):
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def count_runs(keys: Keys, counts: Ids) -> int:
    """Move the distinct ones of sorted keys to the front, count each, and return their number."""
    if not len(keys):
        return 0
    last, previous, run = np.uint64(0), keys[0], np.uint32(0)
    for i in range(len(keys)):
        key = keys[i]
        last += np.uint64(key != previous)
        run = np.uint32(run * np.uint32(key == previous) + np.uint32(1))
        keys[last], counts[last], previous = key, run, key
    return int(last) + 1
