"""The one kind of file: a fixed preamble, a msgpack header and raw arrays, each checksummed."""

import struct
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Annotated, Literal, TypeVar

import msgspec
import numpy as np
import xxhash
from msgspec import Meta, Struct

from urnstream.state.arrays import Bytes, Records
from urnstream.state.store.backend import Backend
from urnstream.state.store.errors import DamageError, MovedError

MAGIC = b"urnstrm\n"
VERSION = 1
PREAMBLE = struct.Struct("<8sIIQ")  # magic, version, the header's length and its checksum
ALIGNMENT = 8
FIRST_READ = 16 << 10  # holds all but the largest headers

Natural = Annotated[int, Meta(ge=0, le=1 << 56)]
Arrays = Mapping[str, Records]
H = TypeVar("H", bound=Struct)


class ArrayEntry(Struct, frozen=True, array_like=True):
    name: str
    dtype: Literal["|u1", "<u2", "<u4", "<u8", "<i4", "<i8"]
    nbytes: Natural
    checksum: int

    @property
    def stored_bytes(self) -> int:
        return _aligned(self.nbytes)


def checksum(data: bytes | memoryview) -> int:
    digest = xxhash.xxh3_64()
    digest.update(data)  # unlike the one-shot call, this releases the GIL
    return digest.intdigest()


def describe(arrays: Arrays) -> list[ArrayEntry]:
    return [
        ArrayEntry(name, array.dtype.str, array.nbytes, checksum(_raw(array)))  # type: ignore[arg-type]
        for name, array in arrays.items()
    ]


def encode(header: Struct, body: Iterable[Arrays]) -> Iterator[bytes | memoryview]:
    """A file's bytes, in pieces. The header must `describe` the body's arrays, in their order."""
    packed = msgspec.msgpack.encode(header)
    yield PREAMBLE.pack(MAGIC, VERSION, len(packed), checksum(packed)) + packed
    yield _padding(len(packed))
    for arrays in body:
        for array in arrays.values():
            yield _raw(array)
            yield _padding(array.nbytes)


def read_header(backend: Backend, name: str, kind: type[H]) -> tuple[H, int] | None:
    """The header and where the arrays start, or None if there is no such file."""
    data = backend.read(name, 0, FIRST_READ)
    if data is None:
        return None
    if len(data) < PREAMBLE.size:
        raise DamageError(name, "it is cut short before its header")
    magic, version, length, expected = PREAMBLE.unpack_from(data.data)
    if magic != MAGIC:
        raise DamageError(name, "it does not begin as a urnstream file does")
    if version != VERSION:
        raise DamageError(name, f"it claims format {version}, and this release reads {VERSION}")
    end = PREAMBLE.size + length
    if end > len(data) == FIRST_READ:
        preamble, data = data[: PREAMBLE.size], backend.read(name, 0, end)
        if data is None or not np.array_equal(preamble, data[: PREAMBLE.size]):
            raise MovedError(name)
    if end > len(data):
        raise DamageError(name, "it is cut short within its header")
    packed = data[PREAMBLE.size : end].data
    if checksum(packed) != expected:
        raise DamageError(name, "its header fails its checksum")
    try:
        return msgspec.msgpack.decode(packed, type=kind), _aligned(end)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise DamageError(name, f"its header is not valid ({error})") from None


def read_arrays(backend: Backend, name: str, start: int, entries: list[ArrayEntry]) -> Arrays:
    """Checked views of one read."""
    data = backend.read(name, start, stored_bytes(entries))
    if data is None:
        raise MovedError(name)
    arrays = {}
    for entry in entries:
        arrays[entry.name] = _checked(name, entry, data)
        data = data[entry.stored_bytes :]
    return arrays


def needed(entries: list[ArrayEntry], wanted: Collection[str] | None) -> list[ArrayEntry]:
    """The entries up to the last that is `wanted`. Order 1's come first, so the rest is skipped."""
    ends = [i + 1 for i, entry in enumerate(entries) if wanted is None or entry.name in wanted]
    return entries[: max(ends, default=0)]


def stored_bytes(entries: Iterable[ArrayEntry]) -> int:
    return sum(entry.stored_bytes for entry in entries)


def _checked(name: str, entry: ArrayEntry, data: Bytes) -> Records:
    if len(data) < entry.stored_bytes:
        raise DamageError(name, "it is cut short")
    raw, dtype = data[: entry.nbytes], np.dtype(entry.dtype)
    if checksum(raw.data) != entry.checksum or entry.nbytes % dtype.itemsize:
        raise DamageError(name, f"its array {entry.name!r} fails its checksum")
    return raw.view(dtype)


def _raw(array: Records) -> memoryview:
    return np.ascontiguousarray(array).view(np.uint8).data


def _aligned(size: int) -> int:
    return size + -size % ALIGNMENT


def _padding(size: int) -> bytes:
    return bytes(-size % ALIGNMENT)
