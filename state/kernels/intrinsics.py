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
WORD_LANES = 16  # uint32s that one comparison covers: a cache line
SPAN = 32  # bytes of a token that are hashed, or compared, at once

_I8, _I32, _I64, _I128 = (ir.IntType(bits) for bits in (8, 32, 64, 128))


def _operation(typer: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(typer)  # type: ignore[no-any-return]


def _address(
    context: Any, builder: Any, array_type: Any, array: Any, at: Any, target: Any, span: int
) -> Any:
    """The address of `array[at]`, with `span` items checked when NUMBA_BOUNDSCHECK is on."""
    array = context.make_array(array_type)(context, builder, array)
    if span and context.enable_boundscheck:
        for index in (at, builder.add(at, _I64(span - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), target.as_pointer())


def _splat(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, lanes)(None))


def _load(context: Any, builder: Any, array_type: Any, array: Any, at: Any, lanes: int) -> Any:
    vector = ir.VectorType(context.get_data_type(array_type.dtype), lanes)
    return builder.load(_address(context, builder, array_type, array, at, vector, lanes), align=1)


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), _I64)


def _reduce(builder: Any, operation: str, vector: Any) -> Any:
    item, lanes = vector.type.element, vector.type.count
    name = f"llvm.vector.reduce.{operation}.v{lanes}{item}"
    shape = ir.FunctionType(item, [vector.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), [vector])


@_operation
def load_word(typing: Any, data: Any, at: Any) -> Any:
    """`data[at:at + 8]` as a little-endian uint64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(_load(context, builder, data, args[0], args[1], 8), _I64)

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
        low, high = args[2:]
        above_low = builder.sub(
            _load(context, builder, data, args[0], args[1], LANES), _splat(builder, low, LANES)
        )
        width = _splat(builder, builder.sub(high, low), LANES)
        return _as_bits(builder, builder.icmp_unsigned("<=", above_low, width))

    return types.uint64(data, types.int64, types.uint8, types.uint8), build


@_operation
def bytes_differ(typing: Any, left: Any, left_at: Any, right: Any, right_at: Any) -> Any:
    """Bit i says whether `left[left_at + i] != right[right_at + i]`, for i below SPAN."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ours = _load(context, builder, left, args[0], args[1], SPAN)
        theirs = _load(context, builder, right, args[2], args[3], SPAN)
        return _as_bits(builder, builder.icmp_unsigned("!=", ours, theirs))

    return types.uint64(left, types.int64, right, types.int64), build


@_operation
def digest(typing: Any, data: Any, at: Any, size: Any, key: Any) -> Any:
    """The NH universal hash of `size` bytes, SPAN at most: add the key to them as uint32s,
    multiply those in pairs, and sum the products."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        text = _load(context, builder, data, args[0], args[1], SPAN)
        limit = _splat(builder, builder.trunc(args[2], _I8), SPAN)
        is_own = builder.icmp_signed("<", text.type(list(range(SPAN))), limit)
        keys = _load(context, builder, key, args[3], _I64(0), SPAN // 4)
        words = builder.bitcast(builder.select(is_own, text, text.type(None)), keys.type)
        pairs = builder.bitcast(builder.add(words, keys), ir.VectorType(_I64, SPAN // 8))
        low, high = builder.and_(pairs, pairs.type(2**32 - 1)), builder.lshr(pairs, pairs.type(32))
        return _reduce(builder, "add", builder.mul(low, high))

    return types.uint64(data, types.int64, types.int64, key), build


def _matches(context: Any, builder: Any, words_type: Any, args: Any) -> tuple[Any, Any]:
    """WORD_LANES words, and which of them agree with a value in the bits of a mask."""
    words, at, value, mask = args
    line = _load(context, builder, words_type, words, at, WORD_LANES)
    masked = builder.and_(line, _splat(builder, mask, WORD_LANES))
    wanted = _splat(builder, builder.and_(value, mask), WORD_LANES)
    return line, builder.icmp_unsigned("==", masked, wanted)


@_operation
def matching_or_zero(typing: Any, words: Any, at: Any, value: Any, mask: Any) -> Any:
    """Bit i says whether `words[at + i]` is 0, or agrees with `value` in the bits of `mask`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        line, agrees = _matches(context, builder, words, args)
        is_zero = builder.icmp_unsigned("==", line, line.type(None))
        return _as_bits(builder, builder.or_(agrees, is_zero))

    return types.uint64(words, types.int64, types.uint32, types.uint32), build


@_operation
def largest_matching(typing: Any, words: Any, at: Any, value: Any, mask: Any) -> Any:
    """The largest `words[at + i]` that agrees with `value` in the bits of `mask`, or 0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        line, agrees = _matches(context, builder, words, args)
        return _reduce(builder, "umax", builder.select(agrees, line, line.type(None)))

    return types.uint32(words, types.int64, types.uint32, types.uint32), build


@_operation
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache. Any index is safe."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], _I8, 0)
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
