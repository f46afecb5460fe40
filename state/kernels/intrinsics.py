"""Machine operations that Numba has no name for, as portable LLVM. Only kernels may call them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from urnstream.state.arrays import Integer, Records
from urnstream.state.kernels.compiler import inline

LANES = 64  # bytes that one comparison covers: one bit of a uint64 each
WORD_LANES = 16

_I8, _I32, _I64, _I128 = (ir.IntType(bits) for bits in (8, 32, 64, 128))


def _operation(typer: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(typer)  # type: ignore[no-any-return]


def _address(context: Any, builder: Any, signature: Any, args: Any, target: Any, span: int) -> Any:
    """The address of `array[index]`, with `span` items checked when NUMBA_BOUNDSCHECK is on."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    if span and context.enable_boundscheck:
        for index in (args[1], builder.add(args[1], _I64(span - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [args[1]]), target.as_pointer())


def _splat(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, lanes)(None))


def _between(context: Any, builder: Any, signature: Any, args: Any, lanes: int) -> Any:
    low, high = args[2:]
    address = _address(context, builder, signature, args, ir.VectorType(low.type, lanes), lanes)
    above_low = builder.sub(builder.load(address, align=1), _splat(builder, low, lanes))
    inside = builder.icmp_unsigned("<=", above_low, _splat(builder, builder.sub(high, low), lanes))
    return builder.zext(builder.bitcast(inside, ir.IntType(lanes)), _I64)


@_operation
def load_word(typing: Any, data: Any, at: Any) -> Any:
    """`data[at:at + 8]` as a little-endian uint64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, _I64, 8), align=1)

    return types.uint64(data, types.int64), build


@_operation
def copy_bytes(typing: Any, target: Any, to: Any, source: Any, start: Any, size: Any) -> Any:
    """`target[to:to + size] = source[start:start + size]`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = []
        for place in (0, 2):
            array = context.make_array(signature.args[place])(context, builder, args[place])
            if context.enable_boundscheck:
                for index in (args[place + 1], args[4], builder.add(args[place + 1], args[4])):
                    cgutils.do_boundscheck(
                        context, builder, index, builder.add(array.nitems, _I64(1))
                    )
            pointers.append(builder.gep(array.data, [args[place + 1]]))
        cgutils.raw_memmove(builder, *pointers, args[4], 1)

    return types.void(target, types.int64, source, types.int64, types.int64), build


@_operation
def bytes_between(typing: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """Bit i says whether `low <= data[at + i] <= high`, for i below LANES."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _between(context, builder, signature, args, LANES)

    return types.uint64(data, types.int64, types.uint8, types.uint8), build


@_operation
def words_between(typing: Any, words: Any, at: Any, low: Any, high: Any) -> Any:
    """`bytes_between` for WORD_LANES uint32s."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _between(context, builder, signature, args, WORD_LANES)

    return types.uint64(words, types.int64, types.uint32, types.uint32), build


@_operation
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache. Any index is safe."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, _I8, 0)
        shape = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(hint, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), build


@_operation
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit; 64 if there is none."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.uint64), build


@_operation
def count_bits(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.uint64), build


@_operation
def mix(typing: Any, left: Any, right: Any) -> Any:
    """The two halves of the 128-bit product, xor-ed: one round of hashing."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.mul(builder.zext(args[0], _I128), builder.zext(args[1], _I128))
        high = builder.lshr(product, _I128(64))
        return builder.xor(builder.trunc(product, _I64), builder.trunc(high, _I64))

    return types.uint64(types.uint64, types.uint64), build


@inline
def append_positions(positions: Records, used: int, at: int, bits: Integer, stride: int) -> int:
    """Appends `at + i` for each set bit i, and returns the new length. It writes `stride` items at
    a time, even past the last, which spares a mispredicted branch."""
    stop: int = used + count_bits(bits)
    while True:
        for lane in range(stride):
            positions[np.uint64(used + lane)] = at + lowest_bit(bits)
            bits &= bits - np.uint64(1)
        used += stride
        if used >= stop:
            return stop
