"""How inner loops are compiled, and the processor hints that Numba does not expose."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a serial loop that lets other Dask threads run, and cache it on disk."""
    return numba.njit(function, nogil=True, cache=True, error_model="numpy")


def primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    """An operation for use inside kernels, defined by the LLVM instructions that it emits."""
    return intrinsic(definition)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Emit the address of a contiguous array's element, counting as if the array were flat."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def repeated(builder: Any, vector: Any, value: Any) -> Any:
    """Emit a vector of this type with `value` in every place."""
    first = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def fetch_ahead(builder: Any, pointer: Any) -> None:
    """Emit a hint to start loading this address into the cache. Any address is harmless."""
    word = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), word(0), word(3), word(1)])


@primitive
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]` into the cache. Any index is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        fetch_ahead(builder, address(context, builder, array, *args))

    return types.void(array, types.intp), emit


@primitive
def eight_bytes(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes from `array[index]` on, as one integer."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = address(context, builder, array, *args)
        return builder.load(builder.bitcast(pointer, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(array, types.intp), emit


@primitive
def put_eight_bytes(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Store an integer as the eight bytes from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = address(context, builder, array, *args[:2])
        builder.store(args[2], builder.bitcast(pointer, ir.IntType(64).as_pointer()), align=1)

    return types.void(array, types.intp, types.uint64), emit


@primitive
def bytes_between(_: Any, array: Any, index: Any, low: Any, high: Any) -> Any:
    """A bit for each of the 64 bytes from `array[index]` on, set if it is from `low` to `high`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        pointer = address(context, builder, array, *args[:2])
        found = builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1)
        above = builder.sub(found, repeated(builder, vector, args[2]))
        width = repeated(builder, vector, builder.sub(args[3], args[2]))
        return builder.bitcast(builder.icmp_unsigned("<=", above, width), ir.IntType(64))

    return types.uint64(array, types.intp, types.uint8, types.uint8), emit


@primitive
def put_eight_sums(_: Any, array: Any, index: Any, terms: Any, first: Any, shared: Any) -> Any:
    """`array[index:][:8] = terms.flat[first:][:8] + shared`, for arrays of 32-bit integers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(ir.IntType(32), 8)
        source = builder.bitcast(address(context, builder, terms, *args[2:4]), vector.as_pointer())
        target = builder.bitcast(address(context, builder, array, *args[:2]), vector.as_pointer())
        sums = builder.add(builder.load(source, align=4), repeated(builder, vector, args[4]))
        builder.store(sums, target, align=4)

    return types.void(array, types.intp, terms, types.intp, types.uint32), emit


@primitive
def count_bits(_: Any, bits: Any) -> Any:
    """How many bits are set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.uint64(types.uint64), emit


@primitive
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.intp(types.uint64), emit
