"""Orthonormal vectors, held in pages so that they can grow, spill and be shared out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.run import Run
from corpusstore.compute.scratch import ScratchArray
from corpusstore.storage.indexing import ranges_for_workers
from corpusstore.svd.lanes import Dense, add_dense_product, panel

PAGE_VECTORS = 1 << 9
SLAB_COORDINATES = 1 << 11
Span = tuple[int, int]


@dataclass
class _Slab:
    """Some coordinates of every vector. A page has a row for each, so appending is one write."""

    own: slice
    pages: list[ScratchArray] = field(default_factory=list)

    def read(self, *spans: Span) -> Iterator[tuple[slice, Dense]]:
        """The vectors in `spans` and their numbers, a page at a time."""
        for span in spans:
            for page, low, high in _by_page(*span):
                first = page * PAGE_VECTORS
                yield slice(low, high), self.pages[page].read(low - first, high - first)

    def free(self) -> None:
        while self.pages:
            self.pages.pop().free()


def _by_page(start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    for page in range(start // PAGE_VECTORS, -(-stop // PAGE_VECTORS)):
        yield page, max(start, page * PAGE_VECTORS), min(stop, (page + 1) * PAGE_VECTORS)


class Basis:
    """Vectors of `length` coordinates. Blocks of vectors come as columns."""

    def __init__(self, length: int, dtype: DTypeLike, run: Run) -> None:
        self.length, self.size, self.dtype, self._run = length, 0, np.dtype(dtype), run
        spans = ranges_for_workers(length, SLAB_COORDINATES, run.workers)
        self._slabs = [_Slab(slice(*span)) for span in spans]

    def _each(self, name: str, task: Callable[[_Slab], Any]) -> Any:
        """Run `task` on every slab, and add up what it returns, if anything."""

        def total(share: list[_Slab]) -> Any:
            return sum(part for slab in share if (part := task(slab)) is not None)

        workers = self._run.workers
        shares = (self._slabs[i::workers] for i in range(workers))
        return sum(self._run.map(total, shares, name=name))

    def remove_from(self, block: Dense, spans: Sequence[Span] = ()) -> tuple[Dense, Dense]:
        """Subtract from `block` its parts along the vectors in `spans`, by default all.

        Returns their coefficients, and the Gram matrix of what is left.
        """
        spans = spans or [(0, self.size)]

        def project(slab: _Slab) -> Dense:
            along = panel(self.size, self.dtype, block.shape[1])
            for numbers, page in slab.read(*spans):
                add_dense_product(page, block[slab.own], along[numbers], False)
            return along

        along = self._each("project", project)

        def subtract(slab: _Slab) -> Dense:
            own = block[slab.own]
            # The change is summed first, since each small term would be rounded to `own`'s scale.
            change = panel(len(own), self.dtype, own.shape[1])
            for numbers, page in slab.read(*spans):
                add_dense_product(page, change, along[numbers], True)
            own -= change
            return (own.T @ own).astype(np.float64)

        return along.astype(np.float64), self._each("subtract", subtract)

    def transform(self, block: Dense, matrix: Dense) -> None:
        """Replace `block` by `block @ matrix`."""
        matrix = matrix.astype(self.dtype)
        self._each("transform", lambda slab: np.copyto(block[slab.own], block[slab.own] @ matrix))

    def append(self, block: Dense) -> None:
        self._each("append", lambda slab: self._write(slab, self.size, block[slab.own].T))
        self.size += block.shape[1]

    def _write(self, slab: _Slab, start: int, rows: Dense) -> None:
        for page, low, high in _by_page(start, start + len(rows)):
            if page == len(slab.pages):
                shape = PAGE_VECTORS, rows.shape[1]
                slab.pages.append(self._run.scratch.allocate(shape, self.dtype))
            slab.pages[page].write(low % PAGE_VECTORS, rows[low - start : high - start])

    def rotate(self, mixtures: Dense) -> None:
        """Replace the vectors by the combinations of them that are the rows of `mixtures`."""
        firsts = [
            int(mixtures[:, low:high].any(axis=1).argmax())
            for _, low, high in _by_page(0, self.size)
        ]

        def mix(slab: _Slab) -> None:
            rows = np.zeros((len(mixtures), slab.own.stop - slab.own.start), self.dtype)
            for first, (numbers, page) in zip(firsts, slab.read((0, self.size)), strict=True):
                for _, low, high in _by_page(first, len(rows)):
                    rows[low:high] += mixtures[low:high, numbers] @ page
            slab.free()
            self._write(slab, 0, rows)
            self._run.advance(0)

        self._each("rotate", mix)
        self.size = len(mixtures)

    def signs(self) -> Dense:
        """For each vector, the sign that makes its largest coordinate positive."""

        def extremes(slab: _Slab) -> Dense:
            return np.hstack([(it.max(1), -it.min(1)) for _, it in slab.read((0, self.size))])

        highest, lowest = np.max(self._run.map(extremes, self._slabs, name="signs"), axis=0)
        return np.where(highest >= lowest, 1, -1).astype(self.dtype)

    def vectors(self, start: int, stop: int) -> Dense:
        """Vectors `start` to `stop`."""
        block = panel(self.length, self.dtype, stop - start)

        def fill(slab: _Slab) -> None:
            for numbers, page in slab.read((start, stop)):
                block[slab.own, numbers.start - start : numbers.stop - start] = page.T

        self._each("gather", fill)
        return block

    def coordinates(self, places: NDArray[np.intp]) -> Dense:
        """The coordinates at these ascending places, of every vector."""
        block = np.empty((len(places), self.size), self.dtype)
        for slab in self._slabs:
            low, high = np.searchsorted(places, [slab.own.start, slab.own.stop])
            if low < high:
                for numbers, page in slab.read((0, self.size)):
                    block[low:high, numbers] = page.take(places[low:high] - slab.own.start, 1).T
        return block

    def free(self) -> None:
        for slab in self._slabs:
            slab.free()
