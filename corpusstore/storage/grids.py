"""How an array is cut into chunks, each of which is one range of its values in C order."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Self

import numpy as np

Shape = tuple[int, ...]
Span = tuple[int, int]


@dataclass(frozen=True)
class Grid:
    """One axis is cut. A chunk has one item of each earlier axis, and all of each later one."""

    shape: Shape
    chunk_shape: Shape

    @classmethod
    def of(cls, shape: Shape, chunk_size: int) -> Self:
        """Chunks of at most `chunk_size` values."""
        lengths = [max(length, 1) for length in shape]
        axis = next(axis for axis in range(len(shape)) if prod(lengths[axis + 1 :]) <= chunk_size)
        step = min(chunk_size // prod(lengths[axis + 1 :]), lengths[axis])
        if len(shape) > 1:
            # Zarr pads the last chunk of every split, so the chunks are made about equal.
            step = _divide_up(lengths[axis], _divide_up(lengths[axis], step))
        return cls(shape, (*[1] * axis, step, *lengths[axis + 1 :]))

    def __len__(self) -> int:
        return prod(self.shape[: self._axis]) * self._chunks_in_slab if all(self.shape) else 0

    @cached_property
    def chunk_size(self) -> int:
        return prod(self.chunk_shape)

    def span(self, number: int) -> Span:
        """The range of values in the chunk with this number."""
        slab, place = divmod(number, self._chunks_in_slab)
        start = slab * self._slab_size + place * self.chunk_size
        return start, min(start + self.chunk_size, (slab + 1) * self._slab_size)

    def holding(self, start: int, stop: int) -> range:
        """The numbers of the chunks that hold a range of values."""
        return range(self._number(start), self._number(stop - 1) + 1) if start < stop else range(0)

    def position(self, number: int) -> Shape:
        """A chunk's index along each axis."""
        counts = list(map(_divide_up, self.shape, self.chunk_shape))
        return tuple(map(int, np.unravel_index(number, counts)))

    def selection(self, number: int) -> tuple[slice, ...]:
        """The part of the array that a chunk holds."""
        axes = zip(self.position(number), self.chunk_shape, self.shape, strict=True)
        return tuple(slice(i * step, min((i + 1) * step, length)) for i, step, length in axes)

    def spans_along(self, axis: int) -> Iterator[Span]:
        """The ranges into which the chunks cut an axis."""
        length, step = self.shape[axis], self.chunk_shape[axis]
        return ((start, min(start + step, length)) for start in range(0, length, step))

    @cached_property
    def _axis(self) -> int:
        cut = (axis for axis, step in enumerate(self.chunk_shape) if step < self.shape[axis])
        return max(cut, default=0)

    @cached_property
    def _slab_size(self) -> int:
        """The number of values that share their indices before the axis that is cut."""
        return prod(self.shape[self._axis :])

    @cached_property
    def _chunks_in_slab(self) -> int:
        return _divide_up(self._slab_size, self.chunk_size)

    def _number(self, value: int) -> int:
        slab, offset = divmod(value, self._slab_size)
        return slab * self._chunks_in_slab + offset // self.chunk_size


def _divide_up(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)
