"""Kernels for Kafka's v2 record format. They trust no length that came over the network.

https://kafka.apache.org/documentation/#recordbatch
"""

import numpy as np

from urnstream.state.arrays import Bytes, Floats, Ints, Records
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import copy_bytes

HEADER_BYTES = 61
UNCOUNTED_BYTES = 12  # the base offset and the length come before what the length counts
CHECKED_BYTES = 40  # the checksum covers this much of the header's end, and all the records
MIN_RECORD_BYTES = 7
MAX_RECORD_OVERHEAD = 20  # of a record that `write_records` makes

CODEC_BITS, LOG_APPEND_TIME, TRANSACTIONAL, CONTROL = 0x07, 0x08, 0x10, 0x20  # attributes

# A batch's header. `start` and `stop` are where its records lie in the buffer.
_FIELDS = "start stop first last epoch magic crc attributes first_time max_time producer count"
BATCH = np.dtype([(name, np.int64) for name in _FIELDS.split()])

_NEWLINE = ord("\n")


@inline
def _integer(source: Bytes, at: int, size: int) -> int:
    """Signed and big-endian."""
    value = np.int64(np.int8(source[at]))
    for index in range(at + 1, at + size):
        value = (value << 8) | np.int64(source[index])
    return int(value)


@inline
def _varint(source: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The value and the place after it, which is past `stop` if it does not fit."""
    bits = shift = 0
    while at < stop and shift < 64:
        byte = int(np.int64(source[at]))
        at += 1
        bits |= (byte & 0x7F) << shift
        if byte < 0x80:
            return (bits >> 1 & 0x7FFF_FFFF_FFFF_FFFF) ^ -(bits & 1), at
        shift += 7
    return 0, stop + 1


@kernel
def index_batches(source: Bytes, batches: Records) -> int:
    """Describes each whole batch, and returns how many. A fetch may end in a partial one."""
    at = found = 0
    while at + HEADER_BYTES <= len(source):
        stop = at + UNCOUNTED_BYTES + _integer(source, at + 8, 4)
        if not at + HEADER_BYTES <= stop <= len(source):
            break
        batch = batches[found]
        batch["start"] = at + HEADER_BYTES
        batch["stop"] = stop
        batch["first"] = _integer(source, at, 8)
        batch["epoch"] = _integer(source, at + 12, 4)
        batch["magic"] = source[at + 16]
        batch["crc"] = _integer(source, at + 17, 4) & 0xFFFF_FFFF
        batch["attributes"] = _integer(source, at + 21, 2)
        batch["last"] = batch["first"] + _integer(source, at + 23, 4)
        batch["first_time"] = _integer(source, at + 27, 8)
        batch["max_time"] = _integer(source, at + 35, 8)
        batch["producer"] = _integer(source, at + 43, 8)
        batch["count"] = _integer(source, at + 57, 4)
        at, found = stop, found + 1
    return found


@kernel
def read_records(
    source: Bytes,
    batches: Records,
    position: int,
    data: Bytes,
    ends: Ints,
    offsets: Ints,
    times: Floats,
) -> tuple[int, int]:
    """Packs as `Events` the values from `position` on, up to the first malformed batch.

    Returns the numbers of batches and of records read. The outputs need room for as many bytes,
    and as many records of the least size, as the batches can hold.
    """
    kept = used = 0
    for number in range(len(batches)):
        batch = batches[number]
        at, stop, kept_before = batch["start"], batch["stop"], kept
        first, span, previous = batch["first"], batch["last"] - batch["first"], -1
        broker_time = batch["attributes"] & LOG_APPEND_TIME
        for _ in range(batch["count"]):
            length, at = _varint(source, at, stop)
            if not 0 < length <= stop - at:
                return number, kept_before
            end = at + length
            time_delta, at = _varint(source, at + 1, end)
            delta, at = _varint(source, at, end)
            key_size, at = _varint(source, at, end)
            if not (previous < delta <= span and -1 <= key_size < end - at):
                return number, kept_before
            size, at = _varint(source, at + max(key_size, 0), end)
            if not (at < end and -1 <= size < end - at):
                return number, kept_before
            if first + delta >= position:  # the broker sends the whole batch that holds it
                size = max(size, 0)
                copy_bytes(data, used, source, at, size)
                data[used + size] = _NEWLINE
                ends[kept], offsets[kept] = used + size, first + delta
                time = batch["max_time"] if broker_time else batch["first_time"] + time_delta
                times[kept] = time / 1000
                used, kept = used + size + 1, kept + 1
            at, previous = end, delta
        if at != stop or batch["count"] < 0:
            return number, kept_before
    return len(batches), kept


@inline
def _varint_size(value: int) -> int:
    size = 1
    while value >= 1 << (7 * size - 1):
        size += 1
    return size


@inline
def _put_varint(target: Bytes, at: int, value: int) -> int:
    bits = value << 1  # no value here is negative
    while bits >= 0x80:
        target[at] = bits & 0x7F | 0x80
        at, bits = at + 1, bits >> 7
    target[at] = bits
    return at + 1


@kernel
def write_records(data: Bytes, ends: Ints, header_sizes: Ints, target: Bytes) -> int:
    """Writes events as one batch's keyless records, and returns the size.

    An event's last `header_sizes[i]` bytes, if any, are not its value but its encoded headers.
    """
    at = start = 0
    for delta in range(len(ends)):
        headers = header_sizes[delta]
        size = ends[delta] - start - headers
        length = 3 + _varint_size(delta) + _varint_size(size) + size + max(headers, 1)
        at = _put_varint(target, at, length)
        target[at] = target[at + 1] = 0  # attributes and time delta
        at = _put_varint(target, at + 2, delta)
        target[at] = 1  # a key of size -1
        at = _put_varint(target, at + 1, size)
        target[at + size] = 0  # the number of headers, unless they are copied over it
        copy_bytes(target, at, data, start, size + headers)
        at, start = at + size + max(headers, 1), ends[delta] + 1
    return at
