"""Partial counts in scratch space, and their addition."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.kernels import kernel, lowest_bit
from corpusstore.compute.scratch import Scratch, ScratchArray
from corpusstore.matrix.count.accumulators import accumulator, filled_bits, sweep
from corpusstore.matrix.rows import SparseRows, narrowed
from corpusstore.matrix.vector_sums import VectorSum

# An addition loads pieces until it holds this many cells, then sums them and goes on.
CELLS_AT_ONCE = 1 << 21
_BYTE = 255


class Readable(Protocol):
    """Rows `start` to `stop` of a matrix, some of which can be read."""

    @property
    def start(self) -> int: ...

    @property
    def stop(self) -> int: ...

    def read(self, start: int, stop: int) -> SparseRows: ...


@dataclass(frozen=True, slots=True)
class Piece:
    """Some rows of a partial matrix."""

    start: int
    indptr: ScratchArray
    columns: ScratchArray
    values: ScratchArray

    @classmethod
    def put(cls, rows: SparseRows, width: int, scratch: Scratch) -> list[Self]:
        """Pieces that add up to `rows`. Scratch space is what large counts wait for, so the lowest
        bytes of the values make a piece of their own, if that leaves few cells for another."""
        columns = rows.columns.astype(np.uint16 if width <= 1 << 16 else np.uint32, copy=False)
        terms = [rows := replace(rows, columns=columns)]
        if rows.values.dtype.kind != "f":
            is_large = rows.values > _BYTE
            if np.count_nonzero(is_large) < len(columns) // 8:
                large = rows.where(is_large)
                terms = [replace(rows, values=rows.values.astype(np.uint8))]
                if len(large.values):
                    terms.append(replace(large, values=large.values - (large.values & _BYTE)))

        def put(array: NDArray[Any]) -> ScratchArray:
            return scratch.put(narrowed(array, np.uint8, np.uint16, np.uint32))

        return [
            cls(rows.start, put(each.indptr), scratch.put(each.columns), put(each.values))
            for each in terms
        ]

    @property
    def stop(self) -> int:
        return self.start + len(self.indptr) - 1

    def read(self, start: int, stop: int) -> SparseRows:
        """Those of rows `start` to `stop` that lie in this piece."""
        start, stop = max(start, self.start), min(stop, self.stop)
        indptr = self.indptr.read(start - self.start, stop - self.start + 1).astype(np.int64)
        cells = int(indptr[0]), int(indptr[-1])
        return SparseRows(
            start, indptr - cells[0], self.columns.read(*cells), self.values.read(*cells)
        )

    @property
    def arrays(self) -> list[ScratchArray]:
        return [self.indptr, self.columns, self.values]


@dataclass(slots=True)
class Partial:
    """What some chunks add to one split."""

    tokens: int = 0
    frequencies: VectorSum = field(default_factory=VectorSum)
    context_margins: VectorSum = field(default_factory=VectorSum)
    pieces: list[Piece] = field(default_factory=list)

    @property
    def size(self) -> int:
        """How many entries its arrays have."""
        cells = sum(len(piece.columns) + len(piece.indptr) for piece in self.pieces)
        return cells + sum(len(where) for where, _ in self.context_margins.terms)

    @classmethod
    def total(cls, parts: Iterable["Partial"]) -> Self:
        """The sum of `parts`, which refers to their arrays and leaves them unchanged."""
        total = cls()
        for part in parts:
            total.absorb(part)
        return total

    def absorb(self, other: "Partial") -> None:
        self.tokens += other.tokens
        self.frequencies.terms += other.frequencies.terms
        self.context_margins.terms += other.context_margins.terms
        self.pieces += other.pieces

    def free(self) -> None:
        self.frequencies.free()
        self.context_margins.free()
        for array in (array for piece in self.pieces for array in piece.arrays):
            array.free()


def add_pieces(
    pieces: Sequence[Readable], start: int, stop: int, width: int, dtype: DTypeLike
) -> SparseRows:
    """Rows `start` to `stop` of the sum of `pieces`, with sorted columns."""
    terms: list[SparseRows] = []
    loaded = 0
    for piece in pieces:
        if piece.start < stop and start < piece.stop:
            if loaded > CELLS_AT_ONCE:
                terms, loaded = [_add(terms, start, stop, width, dtype)], 0
            terms.append(piece.read(start, stop))
            loaded += len(terms[-1].columns) + stop - start
    return _add(terms, start, stop, width, dtype)


def _add(
    terms: Sequence[SparseRows], start: int, stop: int, width: int, dtype: DTypeLike
) -> SparseRows:
    pointers = np.empty((stop - start + 1, len(terms)), np.int64)
    cells = 0
    for i, term in enumerate(terms):
        rows = np.clip(np.arange(start, stop + 1) - term.start, 0, len(term.indptr) - 1)
        pointers[:, i] = cells + term.indptr[rows]
        cells += len(term.columns)
    columns = np.concatenate([np.empty(0, np.uint16), *(term.columns for term in terms)])
    values = np.concatenate([np.empty(0, np.uint32), *(term.values for term in terms)])
    indptr = np.zeros(stop - start + 1, np.int64)
    total = SparseRows(start, indptr, np.empty_like(columns), np.empty(cells, dtype))
    row = accumulator(width, dtype)
    _add_rows(pointers, columns, values, row, indptr, total.columns, total.values)
    return total.between(start, stop)


@kernel
def _add_rows(
    pointers: NDArray[np.int64],
    columns: NDArray[Any],
    values: NDArray[Any],
    row: NDArray[Any],
    indptr: NDArray[np.int64],
    summed_columns: NDArray[Any],
    summed_values: NDArray[Any],
) -> None:
    """Touched columns are marked in a bitmap, and reading it back sorts them. A byte for each
    of its words says which to read. A well-filled row is sooner swept."""
    one, six, low = np.uint64(1), np.uint64(6), np.uint64(63)
    touched = np.zeros(len(row) // 64, np.uint64)
    summary = np.zeros((len(touched) // 64 + 1) * 64, np.uint8)
    filled = np.uint64(0)
    for target in range(len(indptr) - 1):
        cells = 0
        for term in range(pointers.shape[1]):
            cells += pointers[target + 1, term] - pointers[target, term]
        is_swept = 8 * cells > len(row)
        for term in range(pointers.shape[1]):
            for cell in range(
                np.uint64(pointers[target, term]), np.uint64(pointers[target + 1, term])
            ):
                column = np.uint64(columns[cell])
                row[column] += values[cell]
                if not is_swept:
                    touched[column >> six] |= one << (column & low)
                    summary[column >> six] = 1
        if is_swept:
            filled = sweep(row, summed_columns, summed_values, filled)
        elif cells:
            for group in range(np.uint64(0), np.uint64(len(summary)), np.uint64(64)):
                words = filled_bits(summary, group)
                while words:
                    word = group + np.uint64(lowest_bit(words))
                    words &= words - one
                    bits, touched[word], summary[word] = touched[word], 0, 0
                    while bits:
                        column = (word << six) + np.uint64(lowest_bit(bits))
                        bits &= bits - one
                        summed_columns[filled], summed_values[filled] = column, row[column]
                        row[column] = 0
                        filled += one
        indptr[target + 1] = filled
