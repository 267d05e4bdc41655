"""The chunk of each array that was last read in part, since the next read often needs the rest."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from numpy.typing import NDArray

# Enough for a chunk of each variable of counts, which thousands of small splits may share.
MAX_BYTES = 1 << 26
MAX_ARRAYS = 12
_BYTES_PER_STRING = 64
_lock = threading.Lock()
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


def _bytes_of(entry: tuple[Hashable, NDArray[Any]]) -> int:
    values = entry[1]
    return _BYTES_PER_STRING * values.size if values.dtype == object else values.nbytes
