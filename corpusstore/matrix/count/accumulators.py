"""Reading back a dense row in which cells were summed, inside kernels."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numpy.typing import DTypeLike, NDArray

from corpusstore.compute.kernels import address, kernel, lowest_bit, primitive

# Entries are tested this many at a time, which is one for each bit of an integer.
_GROUP = 64


def accumulator(width: int, dtype: DTypeLike) -> NDArray[Any]:
    """A row of zeros with at least so many columns, in whole groups."""
    return np.zeros(-(-width // _GROUP) * _GROUP, dtype)


@primitive
def filled_bits(_: Any, row: Any, start: Any) -> Any:
    """A bit for each entry of the group from `start` on, which is set unless the entry is zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(row.dtype.bitwidth), _GROUP)
        pointer = builder.bitcast(address(context, builder, row, *args), vector.as_pointer())
        is_filled = builder.icmp_unsigned("!=", builder.load(pointer, align=1), vector(None))
        return builder.bitcast(is_filled, ir.IntType(_GROUP))

    return types.uint64(row, types.uint64), emit


@kernel
def sweep(row: NDArray[Any], columns: NDArray[Any], values: NDArray[Any], filled: Any) -> Any:
    """Move the row's cells, in order, behind those that are `filled`. Returns their new number."""
    one = np.uint64(1)
    for start in range(np.uint64(0), np.uint64(len(row)), np.uint64(_GROUP)):
        bits = filled_bits(row, start)
        while bits:
            column = start + np.uint64(lowest_bit(bits))
            bits &= bits - one
            columns[filled], values[filled] = column, row[column]
            row[column] = 0
            filled += one
    return filled
