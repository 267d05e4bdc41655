"""Arrays that are read a range at a time, wherever their values lie.

A result's variables are such arrays. A stage gives ones that lie in memory or in scratch space, or
that are computed as they are read, and gets stored ones back when it commits.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.storage.grids import Grid, Shape
from corpusstore.storage.indexing import by_range, ranges_holding, read_ahead

if TYPE_CHECKING:
    from corpusstore.compute.scratch import ScratchArray

CHUNK_BYTES = 1 << 23
STRINGS_IN_CHUNK = 1 << 16
_FEW_CHUNKS = 8
BLOSC, ZSTANDARD = "blosc", "zstd"
# Zstandard decodes so many bytes in a fraction of the time that importing Blosc takes.
_SMALL_BYTES = 1 << 22
# Told of each number of bytes that has been dealt with.
Advance = Callable[[float], None]


class Array(ABC):
    """Indexed like a NumPy array, by numbers and perhaps one last slice. Strings are objects."""

    # What an array that is yet to be stored asks for. By default, its type decides.
    chunk_size: int | None = None
    is_compressed = True
    stored_bytes = 0

    def __init__(self, shape: Sequence[int], dtype: DTypeLike) -> None:
        self.shape: Shape = tuple(map(int, shape))
        self.dtype = np.dtype(dtype)

    @abstractmethod
    def flat(self, start: int, stop: int) -> NDArray[Any]:
        """A range of the values, in C order. They may be a view, so do not change them."""

    def take(self, places: NDArray[np.integer]) -> NDArray[Any]:
        """The values at these places in C order. Each chunk is read at most once."""
        values = np.empty(len(places), self.dtype)

        def read(chunk: tuple[int, Any]) -> None:
            own = places[chunk[1]]
            first = int(own.min())
            values[chunk[1]] = self.flat(first, int(own.max()) + 1)[own - first]

        chunks = list(by_range(places, np.arange(0, self.size, self.grid.chunk_size)))
        list((read_ahead if len(chunks) > _FEW_CHUNKS else map)(read, chunks))
        return values

    def utf8(self, start: int, stop: int) -> list[bytes]:
        """A range of strings, encoded. An array that has them as bytes need not decode them."""
        return list(map(str.encode, self.flat(start, stop).tolist()))

    def lines(self, chunk: int) -> bytes:
        """The strings of a chunk in UTF-8, with newlines between them."""
        return "\n".join(self.flat(*self.grid.span(chunk)).tolist()).encode()

    def inputs(self, start: int, stop: int) -> list["ScratchArray"]:
        """The scratch arrays that `flat` reads for this range, and that may be freed afterwards."""
        return []

    def verify(self, advance: Advance) -> None:
        """Read all that is stored of it, and raise `DamagedError` if any of that is wrong."""
        return

    @cached_property
    def grid(self) -> Grid:
        default = STRINGS_IN_CHUNK if self.dtype == object else CHUNK_BYTES // self.dtype.itemsize
        return Grid.of(self.shape, self.chunk_size or default)

    @cached_property
    def compressor(self) -> str:
        """The codec of its chunks in Zarr, if it `is_compressed`."""
        is_small = self.size * self.dtype.itemsize <= _SMALL_BYTES
        return ZSTANDARD if is_small or self.dtype == object else BLOSC

    @property
    def is_shuffled(self) -> bool:
        """Tables of floats are compressed for their runs of NaN, which shuffling only slows."""
        return self.dtype.kind != "f" or len(self.shape) == 1

    @property
    def size(self) -> int:
        return prod(self.shape)

    def equals(self, other: "Array") -> bool:
        """Their checksums cannot tell, since the two may be cut into chunks at different places."""
        spans = map(self.grid.span, range(len(self.grid)))
        return self.shape == other.shape and all(
            np.array_equal(self.flat(*span), other.flat(*span)) for span in spans
        )

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int | slice | tuple[int | slice, ...]) -> Any:
        offset, shape = 0, self.shape
        for each in index if isinstance(index, tuple) else (index,):
            chosen, shape = range(shape[0])[each], shape[1:]
            if isinstance(chosen, range):
                offset, shape = offset + chosen.start * prod(shape), (len(chosen), *shape)
            else:
                offset += chosen * prod(shape)
        size = prod(shape)
        values = self.flat(offset, offset + size) if size else np.empty(0, self.dtype)
        return values.reshape(shape)[()]

    def __iter__(self) -> Iterator[Any]:
        for start, stop in self.grid.spans_along(0):
            yield from self[start:stop]


class InMemory(Array):
    """Numbers in a NumPy array, or any sequence of strings."""

    def __init__(self, values: NDArray[Any] | Sequence[str]) -> None:
        is_numeric = isinstance(values, np.ndarray) and values.dtype.kind not in "OUT"
        self._values = np.ascontiguousarray(values, None if is_numeric else object)
        super().__init__(self._values.shape, self._values.dtype)

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        return self._values.reshape(-1)[start:stop]


class InScratch(Array):
    """A stage's scratch array, which is freed once it has been stored."""

    def __init__(self, array: "ScratchArray") -> None:
        super().__init__(array.shape, array.dtype)
        self._array = array

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        return _from_rows(self._array.read, prod(self.shape[1:]), start, stop)

    def inputs(self, start: int, stop: int) -> list["ScratchArray"]:
        return [self._array]


class Computed(Array):
    """`rows` gives a range of the first axis, each time that it is read."""

    def __init__(
        self, shape: Sequence[int], dtype: DTypeLike, rows: Callable[[int, int], Any]
    ) -> None:
        super().__init__(shape, dtype)
        self._rows = rows

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        values = _from_rows(self._rows, prod(self.shape[1:]), start, stop)
        return values.astype(self.dtype, copy=False)


class Stacked(Computed):
    """`row` gives one item of the first axis, such as a split's margins."""

    def __init__(self, shape: Sequence[int], dtype: DTypeLike, row: Callable[[int], Any]) -> None:
        # A method of its own would make a cycle of references, which keeps an HDF5 file open.
        super().__init__(shape, dtype, partial(_stack, shape[1:], dtype, row))


class Joined(Array):
    """The values of `parts`, end to end, in any `shape` and `dtype` that hold them all."""

    def __init__(
        self,
        parts: Sequence[Array],
        shape: Sequence[int] | None = None,
        dtype: DTypeLike | None = None,
        chunk_size: int | None = None,
        is_compressed: bool = True,
    ) -> None:
        self._parts = [part for part in parts if part.size]
        self._offsets = [0, *accumulate(part.size for part in self._parts)]
        dtype = np.result_type(*{part.dtype for part in parts}) if dtype is None else dtype
        super().__init__(shape or self._offsets[-1:], dtype)
        assert self.size == self._offsets[-1]
        self.chunk_size, self.is_compressed = chunk_size, is_compressed

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        ranges = list(self._ranges(start, stop))
        if len(ranges) == 1:
            part, low, high = ranges[0]
            return part.flat(low, high).astype(self.dtype, copy=False)
        values, filled = np.empty(stop - start, self.dtype), 0
        for part, low, high in ranges:
            values[filled : filled + high - low] = part.flat(low, high)
            filled += high - low
        return values

    def utf8(self, start: int, stop: int) -> list[bytes]:
        ranges = self._ranges(start, stop)
        return [string for part, low, high in ranges for string in part.utf8(low, high)]

    def inputs(self, start: int, stop: int) -> list["ScratchArray"]:
        ranges = self._ranges(start, stop)
        return [array for part, low, high in ranges for array in part.inputs(low, high)]

    def _ranges(self, start: int, stop: int) -> Iterator[tuple[Array, int, int]]:
        for i in ranges_holding(self._offsets, start, stop):
            offset, end = self._offsets[i : i + 2]
            yield self._parts[i], max(start, offset) - offset, min(stop, end) - offset


class Spread(Array):
    """A matrix of NaN, apart from the first columns of some rows, which hold `values`.

    `row_numbers` rises, and has an entry for each row of `values`.
    """

    def __init__(self, shape: Sequence[int], values: Array, row_numbers: Array) -> None:
        super().__init__(shape, values.dtype)
        self._values, self._row_numbers = values, row_numbers

    def flat(self, start: int, stop: int) -> NDArray[Any]:
        return _from_rows(self._spread, self.shape[1], start, stop)

    def inputs(self, start: int, stop: int) -> list["ScratchArray"]:
        return self._values.inputs(0, self._values.size)

    def _spread(self, start: int, stop: int) -> NDArray[Any]:
        # No row lies further from its place in `values` than the number of rows that are absent.
        first = max(start - (len(self) - len(self._values)), 0)
        numbers = self._row_numbers[first:stop]
        low, high = np.searchsorted(numbers, [start, stop]).tolist()
        values = self._values[first + low : first + high]
        if values.shape == (stop - start, self.shape[1]):
            return values
        rows = np.full((stop - start, self.shape[1]), np.nan, self.dtype)
        rows[numbers[low:high] - start, : values.shape[1]] = values
        return rows


def _stack(
    shape: Sequence[int], dtype: DTypeLike, row: Callable[[int], Any], start: int, stop: int
) -> NDArray[Any]:
    rows = np.empty((stop - start, *shape), dtype)
    for number in range(start, stop):
        rows[number - start] = row(number)
    return rows


def _from_rows(rows: Callable[[int, int], Any], width: int, start: int, stop: int) -> NDArray[Any]:
    first = start // width
    values = rows(first, -(-stop // width))
    values = values if isinstance(values, np.ndarray) else np.array(values, object)
    return values.reshape(-1)[start - first * width : stop - first * width]
