"""Kafka's codecs, each decompressing into a buffer that bounds what a batch can expand to."""

from collections.abc import Callable

import cramjam

_XERIAL_MAGIC = b"\x82SNAPPY\x00"
_XERIAL_HEADER_BYTES = 16


def _copy(source: memoryview, target: memoryview) -> int:
    target[: len(source)] = source
    return len(source)


def _snappy(source: memoryview, target: memoryview) -> int:
    """librdkafka sends one raw block; Java frames several, each after its length."""
    if source[: len(_XERIAL_MAGIC)] != _XERIAL_MAGIC:
        return cramjam.snappy.decompress_raw_into(source, target)
    at, used = _XERIAL_HEADER_BYTES, 0
    while at < len(source):
        start = at + 4
        at = start + int.from_bytes(source[at:start])
        used += cramjam.snappy.decompress_raw_into(source[start:at], target[used:])
    return used


_CODECS: dict[int, Callable[[memoryview, memoryview], int]] = {
    0: _copy,
    1: cramjam.gzip.decompress_into,
    2: _snappy,
    3: cramjam.lz4.decompress_into,
    4: cramjam.zstd.decompress_into,
}


def decompress_into(codec: int, source: memoryview, target: memoryview) -> int | None:
    """The size written; None if the codec is unknown, or the data malformed or too large."""
    try:
        return _CODECS[codec](source, target)
    except (KeyError, ValueError, cramjam.DecompressionError):
        return None
