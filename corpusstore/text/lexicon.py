"""A compiled hash table that numbers byte strings in order of first appearance."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from corpusstore.compute.kernels import (
    bytes_between,
    count_bits,
    eight_bytes,
    kernel,
    prefetch,
    put_eight_bytes,
    put_eight_sums,
)

Bytes = NDArray[np.uint8]
StringIds = NDArray[np.uint32]
Index = np.int64

# Kernels read many bytes at once, so every text and the arena end in this many spare bytes.
PADDING = 64
# For each byte, the positions of its bits, with those that are set first.
_SET_BITS = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, stable=True).astype(np.uint32)
_EMPTY = np.uint32(0xFFFFFFFF)
_BATCH = 256
# By a string's length, which bits of its first two words belong to it.
_MASKS = np.array([divmod((1 << 8 * size) - 1, 1 << 64)[::-1] for size in range(16)], np.uint64)
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LONG = np.uint64(0xFF << 56)
_NEWLINE = ord("\n")


def padded(text: bytes) -> Bytes:
    """`text` as the kernels take it. It ends in newlines, at which every tokeniser cuts."""
    array = np.empty(len(text) + PADDING, np.uint8)
    array[: len(text)] = np.frombuffer(text, np.uint8)
    array[len(text) :] = _NEWLINE
    return array


def find_strings(text: Bytes, cuts: bytes) -> StringIds:
    """The start and stop of each run of bytes that are not in `cuts`, as rows."""
    edges = np.empty(len(text), np.uint32)
    return edges[: _find_edges(text, _ranges(cuts), edges)].reshape(-1, 2)


@cache
def _ranges(members: bytes) -> Bytes:
    """The first and last byte of each run of consecutive bytes, as rows."""
    firsts = sorted(byte for byte in set(members) if byte - 1 not in set(members))
    lasts = sorted(byte for byte in set(members) if byte + 1 not in set(members))
    return np.column_stack([firsts, lasts]).astype(np.uint8)


@kernel
def _find_edges(text: Bytes, cuts: Bytes, edges: StringIds) -> int:
    """Takes 64 bytes at a time, with a bit for each. `cuts` are ranges of bytes."""
    one = np.uint64(1)
    found, last_is_cut = np.uint64(0), one
    for block in range(0, len(text) - 63, 64):
        is_cut = np.uint64(0)
        for i in range(len(cuts)):
            is_cut |= bytes_between(text, block, cuts[i, 0], cuts[i, 1])
        changes, last_is_cut = is_cut ^ (is_cut << one | last_is_cut), is_cut >> np.uint64(63)
        # Store eight and overwrite the surplus: a branch would be mispredicted at every word.
        for at in range(0, 64, 8):
            bits = changes >> np.uint64(at) & np.uint64(0xFF)
            put_eight_sums(edges, found, _SET_BITS, 8 * np.int64(bits), block + at)
            found += count_bits(bits)
    return int(found)


class Lexicon:
    """Distinct strings. They lie in `arena` in order of number, each followed by a newline."""

    def __init__(self) -> None:
        self.size = 0
        self._slots = np.full(1 << 11, _EMPTY)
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
        self._slots = np.full(2 * capacity, _EMPTY)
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
    mixed = low + high * _MIX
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
    # Numba checks every signed index for being negative, which would take a third of the time.
    mask, eight = np.uint64(len(slots) - 1), np.uint64(8)
    batch = np.empty((_BATCH, 3), np.uint64)
    first = np.uint64(0)
    while first < len(spans) and size + _BATCH <= len(keys):
        count = min(np.uint64(_BATCH), np.uint64(len(spans)) - first)
        for i in range(count):
            start = np.uint64(spans[first + i, 0])
            length = spans[first + i, 1] - start
            if length < np.uint64(len(_MASKS)):
                low = eight_bytes(text, start) & _MASKS[length, 0]
                high = eight_bytes(text, start + eight) & _MASKS[length, 1]
                high |= length << np.uint64(56)
            else:
                low, high = eight_bytes(text, start + length - eight), _LONG | length
                for at in range(start, start + length - eight, eight):
                    low = (low ^ (low >> np.uint64(29))) * _MIX + eight_bytes(text, at)
            batch[i, 0], batch[i, 1], batch[i, 2] = low, high, _slot(low, high, mask)
            prefetch(slots, batch[i, 2])
        for i in range(count):
            numbers[first + i] = slots[batch[i, 2]]
            prefetch(keys, 2 * np.int64(numbers[first + i]))
        for i in range(count):
            low, high, number = batch[i, 0], batch[i, 1], numbers[first + i]
            # Nearly every string is short and known, and lies in the first slot that is tried.
            is_likely = (number != _EMPTY) & (high < _LONG)
            if is_likely and (keys[number, 0] ^ low) | (keys[number, 1] ^ high) == 0:
                continue
            slot, source = batch[i, 2], np.int64(spans[first + i, 0])
            letters = np.int64(spans[first + i, 1]) - source
            while slots[slot] != _EMPTY:
                number = slots[slot]
                if (keys[number, 0] == low and keys[number, 1] == high) and (
                    high < _LONG or _are_equal(text, source, arena, offsets[number], letters)
                ):
                    break
                slot = (slot + np.uint64(1)) & mask
            if slots[slot] == _EMPTY:
                slots[slot], keys[size, 0], keys[size, 1] = size, low, high
                _copy(text, source, arena, offsets[size], letters)
                arena[offsets[size] + letters] = _NEWLINE
                offsets[size + 1] = offsets[size] + letters + 1
                size += 1
            numbers[first + i] = slots[slot]
        first += count
    return int(first), size


@kernel
def _are_equal(text: Bytes, start: Index, other: Bytes, other_start: Index, length: Index) -> bool:
    """For strings of at least eight bytes."""
    differences = np.uint64(0)
    for at in range(0, length, 8):
        within = min(at, int(length) - 8)
        differences |= eight_bytes(text, start + within) ^ eight_bytes(other, other_start + within)
    return not differences


@kernel
def _copy(source: Bytes, start: Index, target: Bytes, target_start: Index, length: Index) -> None:
    """It copies up to 16 bytes more, so both arrays must be padded."""
    for at in range(0, length, 16):
        put_eight_bytes(target, target_start + at, eight_bytes(source, start + at))
        put_eight_bytes(target, target_start + at + 8, eight_bytes(source, start + at + 8))
