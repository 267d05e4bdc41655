"""A compiled hash table that numbers byte strings in order of first appearance."""

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import eight_bytes, kernel, prefetch

Bytes = NDArray[np.uint8]
StringIds = NDArray[np.uint32]

# Kernels read whole words, so every text and the arena end in this many spare bytes.
PADDING = 16
_EMPTY = np.uint32(0xFFFFFFFF)
_BATCH = 256
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(9)], np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LONG = np.uint64(0xFF << 56)


def padded(text: bytes) -> Bytes:
    """`text` as the kernels take it. It ends in newlines, at which every tokeniser cuts."""
    array = np.empty(len(text) + PADDING, np.uint8)
    array[: len(text)] = np.frombuffer(text, np.uint8)
    array[len(text) :] = ord("\n")
    return array


def find_strings(text: Bytes, cuts: bytes) -> StringIds:
    """The start and stop of each run of bytes that are not in `cuts`, as rows."""
    inside = np.ones(256, np.uint8)
    inside[list(cuts)] = 0
    edges = np.empty(len(text) + 1, np.uint32)
    return edges[: _find_edges(text, inside, edges)].reshape(-1, 2)


@kernel
def _find_edges(text: Bytes, inside: Bytes, edges: StringIds) -> int:
    # Always store and sometimes advance: a branch here would be mispredicted at every word.
    found, before = np.uint64(0), np.uint8(0)
    for at in range(len(text)):
        now = inside[text[at]]
        edges[found] = at
        found += np.uint64(now ^ before)
        before = now
    return int(found)


class Lexicon:
    """Distinct strings. They lie in `arena` in order of number, each followed by a newline."""

    def __init__(self) -> None:
        self.size = 0
        self._slots = np.full(1 << 12, _EMPTY)
        self._keys = np.empty((1 << 10, 2), np.uint64)
        self._offsets = np.zeros((1 << 10) + 1, np.int64)
        self._arena = np.empty(PADDING, np.uint8)

    @property
    def offsets(self) -> NDArray[np.int64]:
        return self._offsets[: self.size + 1]

    @property
    def arena(self) -> Bytes:
        return self._arena[: self._offsets[self.size] + PADDING]

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes + self._keys.nbytes + self._offsets.nbytes + len(self.arena)

    def lines(self, first: int) -> bytes:
        """The strings from number `first` on, a line each."""
        return self._arena[self._offsets[first] : self._offsets[self.size]].tobytes()

    def number(self, text: Bytes, spans: StringIds) -> StringIds:
        """The number of each string of `text`, adding those that are new."""
        self._arena = grown(self._arena, len(self.arena) + len(text), len(self.arena))
        numbers = np.empty(len(spans), np.uint32)
        done = 0
        while done < len(spans):
            if self.size + _BATCH > len(self._keys):
                self._double()
            tables = self._slots, self._keys, self._offsets, self._arena
            added, self.size = _number(text, spans[done:], numbers[done:], *tables, self.size)
            done += added
        return numbers

    def _double(self) -> None:
        capacity = 2 * len(self._keys)
        self._keys = grown(self._keys, capacity, self.size)
        self._offsets = grown(self._offsets, capacity + 1, self.size + 1)
        # A sparse table saves probes; a large one misses the cache anyway, and memory matters.
        self._slots = np.full(capacity * (4 if capacity < 1 << 21 else 2), _EMPTY)
        _place(self._keys[: self.size], self._slots)


def grown[Value: np.generic](array: NDArray[Value], length: int, used: int) -> NDArray[Value]:
    """`array`, or a longer one with the same first `used` rows. Unused rows cost no memory."""
    if length <= len(array):
        return array
    longer = np.empty((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[:used] = array[:used]
    return longer


@kernel
def _slot(low: np.uint64, high: np.uint64, mask: np.uint64) -> np.uint64:
    mixed = (low ^ (high * _MIX) ^ (high >> np.uint64(29))) * _MIX
    return (((mixed ^ (mixed >> np.uint64(32))) * _MIX) >> np.uint64(32)) & mask


@kernel
def _place(keys: NDArray[np.uint64], slots: StringIds) -> None:
    mask = np.uint64(len(slots) - 1)
    for number in range(len(keys)):
        slot = _slot(keys[number, 0], keys[number, 1], mask)
        while slots[slot] != _EMPTY:
            slot = (slot + np.uint64(1)) & mask
        slots[slot] = number


@kernel
def _number(
    text: Bytes,
    spans: StringIds,
    numbers: StringIds,
    slots: StringIds,
    keys: NDArray[np.uint64],
    offsets: NDArray[np.int64],
    arena: Bytes,
    size: int,
) -> tuple[int, int]:
    """Number strings until the table is full. Returns how many were done, and the new size.

    A string of up to 15 bytes is its own two-word key; a longer one is hashed, then compared.
    Batches pass through three loops so that their cache misses overlap.
    """
    mask = np.uint64(len(slots) - 1)
    batch = np.empty((_BATCH, 3), np.uint64)
    first = 0
    while first < len(spans) and size + _BATCH <= len(keys):
        count = min(_BATCH, len(spans) - first)
        for i in range(count):
            start = np.int64(spans[first + i, 0])
            length = np.int64(spans[first + i, 1]) - start
            if length < 16:
                head = np.uint64(length if length < 8 else 8)
                low = eight_bytes(text, start) & _MASKS[head]
                high = eight_bytes(text, start + 8) & _MASKS[np.uint64(length) - head]
                high |= np.uint64(length) << np.uint64(56)
            else:
                low, high = eight_bytes(text, start + length - 8), _LONG | np.uint64(length)
                for at in range(start, start + length - 8, 8):
                    low = (low ^ (low >> np.uint64(29))) * _MIX + eight_bytes(text, at)
            batch[i, 0], batch[i, 1], batch[i, 2] = low, high, _slot(low, high, mask)
            prefetch(slots, batch[i, 2])
        for i in range(count):
            prefetch(keys, 2 * np.int64(slots[batch[i, 2]]))
        for i in range(count):
            low, high, slot = batch[i, 0], batch[i, 1], batch[i, 2]
            start, stop = np.int64(spans[first + i, 0]), np.int64(spans[first + i, 1])
            while True:
                number = np.uint64(slots[slot])
                if number == _EMPTY:
                    number = np.uint64(size)
                    slots[slot], keys[size, 0], keys[size, 1] = size, low, high
                    for at in range(start, stop):
                        arena[offsets[size] + at - start] = text[at]
                    offsets[size + 1] = offsets[size] + stop - start + 1
                    arena[offsets[size + 1] - 1] = 10
                    size += 1
                    break
                if keys[number, 0] == low and keys[number, 1] == high:
                    same = stop if high < _LONG else start
                    while same < stop and text[same] == arena[offsets[number] + same - start]:
                        same += 1
                    if same == stop:
                        break
                slot = (slot + np.uint64(1)) & mask
            numbers[first + i] = number
        first += count
    return first, size
