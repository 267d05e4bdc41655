"""The chunk of each array that was last read in part, since the next read often needs the rest."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from numpy.typing import NDArray

from corpusstore.storage.grids import Grid

# Enough for a chunk of each variable of counts, which thousands of small splits may share.
MAX_BYTES = 1 << 26
MAX_ARRAYS = 12
# Larger chunks would drive each other out, so only a piece of each is kept.
MAX_KEPT_BYTES = MAX_BYTES // 4
_BYTES_PER_STRING = 64
_lock = threading.Lock()
_large_lock = threading.Lock()
# For each array, the least recently used first, what tells its chunks apart, and one's values.
_chunks: dict[str, tuple[Hashable, NDArray[Any]]] = {}


def whole_chunk(array: str, chunk: Hashable, load: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """The chunk that `load` reads. If it was being kept, the caller takes it over."""
    with _lock:
        if array in _chunks and _chunks[array][0] == chunk:
            return _chunks.pop(array)[1]
    return load()


def part_of_chunk(
    array: str, chunk: Hashable, load: Callable[[], NDArray[Any]], start: int, stop: int
) -> NDArray[Any]:
    """A copy of some values of the chunk that `load` reads. `array` is a unique name."""
    with _lock:
        entry = _chunks.get(array)
    if entry is None or entry[0] != chunk:
        entry = chunk, load()
    with _lock:
        _chunks.pop(array, None)
        _chunks[array] = entry
        while len(_chunks) > MAX_ARRAYS or sum(map(_bytes_of, _chunks.values())) > MAX_BYTES:
            del _chunks[next(iter(_chunks))]
    return entry[1][start:stop].copy()


def part_of_large_chunk(
    array: str, chunk: int, load: Callable[[], NDArray[Any]], pieces: Grid, start: int, stop: int
) -> NDArray[Any]:
    """As `part_of_chunk`, but it keeps only one of the `pieces` into which the chunk is cut."""
    first, last = pieces.span(pieces.holding(start, stop)[0])
    # Threads take turns, so that a process holds one whole chunk however many workers it has.
    with _large_lock:
        if stop > last:
            return load()[start:stop].copy()
        return part_of_chunk(
            array, (chunk, first), lambda: load()[first:last].copy(), start - first, stop - first
        )


def _bytes_of(entry: tuple[Hashable, NDArray[Any]]) -> int:
    values = entry[1]
    return _BYTES_PER_STRING * values.size if values.dtype == object else values.nbytes
