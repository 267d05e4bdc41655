"""Products with a panel of `LANES` columns, which keep its rows whole in vector registers.

Numba's own vectoriser keeps such a row in memory, so the inner loops are spelled out in
LLVM's portable vector instructions.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.kernels import address, fetch_ahead, kernel, prefetch, primitive

Dense = NDArray[Any]

# In float32 a row is one cache line. Wider blocks take more vectors to converge, and narrower ones
# spend more time on reading the matrix.
LANES = 16
_CACHE_LINE = 64
# How many rows of a panel the registers have room for.
_HELD = 8 if binding.get_host_cpu_features().get("avx512f") else 4
# So many cells go together: their places make one 64-bit word, and their sums are independent.
_ABREAST = 4
# A segment's row of the long panel is fetched so many segments ahead.
_AHEAD = 8


def panel(rows: int, dtype: DTypeLike, width: int = LANES) -> Dense:
    """Zeros whose rows start on cache lines."""
    size = rows * width * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(rows, width)


class _Emitter:
    """Emits operations on whole rows of panels."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any, dtype: Any) -> None:
        self._context, self._builder, self._kinds, self._args = context, builder, signature, args
        self._vector = ir.VectorType(context.get_value_type(dtype), LANES)
        self._align = dtype.bitwidth // 8

    def _address(self, argument: int, index: Any) -> Any:
        kind = self._kinds.args[argument]
        return address(self._context, self._builder, kind, self._args[argument], index)

    def element(self, argument: int, index: Any) -> Any:
        return self._builder.load(self._address(argument, index))

    def prefetch(self, argument: int, index: Any) -> None:
        fetch_ahead(self._builder, self._address(argument, index))

    def places(self, argument: int, index: Any) -> list[Any]:
        """`_ABREAST` 16-bit elements by one load, since loads are what a product waits for."""
        builder, word = self._builder, ir.IntType(64)
        first = builder.bitcast(self._address(argument, index), word.as_pointer())
        packed = builder.load(first, align=2)
        shifted = (builder.lshr(packed, word(16 * i)) for i in range(_ABREAST))
        return [builder.and_(each, word(0xFFFF)) for each in shifted]

    def row(self, argument: int, number: Any) -> Any:
        first = self._address(argument, self._builder.mul(number, number.type(LANES)))
        return self._builder.bitcast(first, self._vector.as_pointer())

    def hold(self, row: Any) -> Any:
        """A copy that the optimiser will keep in registers."""
        return cgutils.alloca_once_value(self._builder, self._builder.load(row, align=self._align))

    def zeros(self) -> Any:
        return cgutils.alloca_once_value(self._builder, self._vector(None))

    def put_sum(self, sources: list[Any], target: Any) -> None:
        total = reduce(self._builder.fadd, map(self._builder.load, sources))
        self._builder.store(total, target, align=self._align)

    def copy(self, source: Any, target: Any) -> None:
        self._builder.store(self._builder.load(source), target, align=self._align)

    def add(self, value: Any, source: Any, target: Any) -> None:
        """target += value · source"""
        builder, word = self._builder, ir.IntType(32)
        value = builder.insert_element(self._vector(ir.Undefined), value, word(0))
        value = builder.shuffle_vector(value, value, ir.VectorType(word, LANES)(None))
        product = builder.fmul(value, builder.load(source, align=self._align), flags=["contract"])
        total = builder.fadd(builder.load(target, align=self._align), product, flags=["contract"])
        builder.store(total, target, align=self._align)


def _sparse_step(gathering: bool) -> Any:
    """An operation between row `j` of `outer` and the rows of `inner` that some cells name."""

    def define(
        _: Any, outer: Any, j: Any, inner: Any, members: Any, values: Any, start: Any, stop: Any
    ) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            rows = _Emitter(context, builder, signature, args, values.dtype)
            held, whole = rows.hold(own := rows.row(0, args[1])), args[1].type
            sums = [held] + [rows.zeros() if gathering else held for _ in range(_ABREAST - 1)]

            def add(cell: Any, place: Any, each: Any) -> None:
                other = rows.row(2, place)
                rows.add(rows.element(4, cell), *((other, each) if gathering else (each, other)))

            odd = builder.and_(builder.sub(args[6], args[5]), whole(_ABREAST - 1))
            middle = builder.add(args[5], odd)
            with cgutils.for_range(builder, middle, args[5]) as loop:
                add(loop.index, builder.zext(rows.element(3, loop.index), whole), held)
            with cgutils.for_range_slice(builder, middle, args[6], whole(_ABREAST)) as (first, _):
                for i, place in enumerate(rows.places(3, first)):
                    add(builder.add(first, whole(i)), place, sums[i])
            if gathering:
                rows.put_sum(sums, own)

        return types.void(outer, types.intp, inner, members, values, types.intp, types.intp), emit

    return primitive(define)


def _dense_step(gathering: bool) -> Any:
    """An operation between `_HELD` rows of `outer`, from `j` on, and every row of `inner`."""

    def define(_: Any, outer: Any, j: Any, inner: Any, page: Any, length: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            rows = _Emitter(context, builder, signature, args, page.dtype)
            numbers = [builder.add(args[1], args[1].type(i)) for i in range(_HELD)]
            held = [rows.hold(rows.row(0, number)) for number in numbers]
            count = args[1].type(_HELD)
            following = builder.mul(builder.add(args[1], count), args[4])
            with cgutils.for_range(builder, args[4]) as loop:
                # The page's next rows come from memory while these are multiplied.
                rows.prefetch(3, builder.add(following, builder.mul(loop.index, count)))
                other = rows.hold(place := rows.row(2, loop.index))
                for number, each in zip(numbers, held, strict=True):
                    value = rows.element(3, builder.add(builder.mul(number, args[4]), loop.index))
                    rows.add(value, *((other, each) if gathering else (each, other)))
                if not gathering:
                    rows.copy(other, place)
            if gathering:
                for number, each in zip(numbers, held, strict=True):
                    rows.copy(each, rows.row(0, number))

        return types.void(outer, types.intp, inner, page, types.intp), emit

    return primitive(define)


_gather, _scatter = _sparse_step(True), _sparse_step(False)
_gather_dense, _scatter_dense = _dense_step(True), _dense_step(False)


@kernel
def add_product(
    columns: NDArray[np.uint32],
    indptr: NDArray[np.uint32],
    members: NDArray[np.uint16],
    values: Dense,
    by_column: Dense,
    by_row: Dense,
    transposed: bool,
) -> None:
    """For a tile T in segments: by_row += T · by_column, or by_column += Tᵀ · by_row."""
    for i in range(len(columns)):
        prefetch(by_column, np.intp(columns[min(i + _AHEAD, len(columns) - 1)]) * LANES)
        if transposed:
            _gather(by_column, columns[i], by_row, members, values, indptr[i], indptr[i + 1])
        else:
            _scatter(by_column, columns[i], by_row, members, values, indptr[i], indptr[i + 1])


def add_dense_product(page: Dense, by_column: Dense, by_row: Dense, transposed: bool) -> None:
    """by_row += page · by_column, or by_column += pageᵀ · by_row.

    With only `LANES` columns, BLAS would spend as long repacking the page as multiplying.
    """
    fits = by_column.shape[1] == LANES and by_column.flags.c_contiguous
    done = len(page) // _HELD * _HELD if fits else 0
    if done:
        _add_dense_product(page[:done], by_column, by_row, transposed)
    if done < len(page) and transposed:
        by_column += page[done:].T @ by_row[done:]
    elif done < len(page):
        by_row[done:] += page[done:] @ by_column


@kernel
def _add_dense_product(page: Dense, by_column: Dense, by_row: Dense, transposed: bool) -> None:
    for j in range(0, len(page), _HELD):
        if transposed:
            _scatter_dense(by_row, j, by_column, page, len(by_column))
        else:
            _gather_dense(by_row, j, by_column, page, len(by_column))
