"""Sparse × dense kernels that keep a whole dense row in vector registers.

Numba's own vectoriser keeps such a row in memory, so the two inner loops are spelled out in
LLVM's portable vector instructions.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.kernels import address, kernel, primitive

Dense = NDArray[Any]

LANES = 32
_CACHE_LINE = 64


def panel(rows: int, dtype: DTypeLike, width: int = LANES) -> Dense:
    """Zeros whose rows start on cache lines."""
    size = rows * width * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % _CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(rows, width)


def _multiply_add(gathering: bool) -> Any:
    """An operation between row `j` of `outer` and the rows of `inner` that some cells name."""

    def define(
        _: Any, outer: Any, j: Any, inner: Any, members: Any, values: Any, start: Any, stop: Any
    ) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            vector = ir.VectorType(context.get_value_type(values.dtype), LANES)
            align, index = values.dtype.bitwidth // 8, args[1].type

            def row(kind: Any, array: Any, number: Any) -> Any:
                first = address(context, builder, kind, array, builder.mul(number, index(LANES)))
                return builder.bitcast(first, vector.as_pointer())

            own = row(outer, args[0], args[1])
            held = cgutils.alloca_once_value(builder, builder.load(own, align=align))
            with cgutils.for_range(builder, args[6], args[5]) as loop:
                member = builder.load(address(context, builder, members, args[3], loop.index))
                value = builder.load(address(context, builder, values, args[4], loop.index))
                value = builder.insert_element(vector(ir.Undefined), value, index(0))
                value = builder.shuffle_vector(
                    value, value, ir.VectorType(ir.IntType(32), LANES)(None)
                )
                other = row(inner, args[2], builder.zext(member, index))
                source, target = (other, held) if gathering else (held, other)
                product = builder.fmul(value, builder.load(source, align=align), flags=["contract"])
                total = builder.fadd(builder.load(target, align=align), product, flags=["contract"])
                builder.store(total, target, align=align)
            if gathering:
                builder.store(builder.load(held), own, align=align)

        return types.void(outer, types.intp, inner, members, values, types.intp, types.intp), emit

    return primitive(define)


_gather, _scatter = _multiply_add(True), _multiply_add(False)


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
    """For a tile T stored by column: by_row += T · by_column, or by_column += Tᵀ · by_row."""
    for i in range(len(columns)):
        if transposed:
            _gather(by_column, columns[i], by_row, members, values, indptr[i], indptr[i + 1])
        else:
            _scatter(by_column, columns[i], by_row, members, values, indptr[i], indptr[i + 1])
