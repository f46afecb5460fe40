"""Record batches built by kafka-python, and a seeded mutator of them."""

import random
import struct

import cramjam
import google_crc32c
from kafka.record import MemoryRecords
from kafka.record.default_records import DefaultRecordBatchBuilder

from urnstream.state.errors import UrnstreamError
from urnstream.stream.kafka.fetch import Fetch

HEADER = 61
COMPRESSORS = {
    0: bytes,
    1: cramjam.gzip.compress,
    2: cramjam.snappy.compress_raw,
    3: cramjam.lz4.compress,
    4: cramjam.zstd.compress,
}
TRANSACTIONAL, CONTROL = 0x10, 0x20


def build(records, first=0, codec=0, flags=0, producer=-1, last=None):
    """`records` maps offsets to values."""
    builder = DefaultRecordBatchBuilder(2, 0, False, producer, 0, 0, 1 << 30)
    for offset, value in records.items():
        key, headers = (b"key", [("name", b"value")]) if offset % 2 else (None, [])
        builder.append(offset - first, 1_000_000 + offset, key, value, headers)
    batch = builder.build()
    struct.pack_into(">q", batch, 0, first)
    struct.pack_into(">hi", batch, 21, flags, (max(records) if last is None else last) - first)
    return compressed(batch, codec)


def compressed(batch, codec):
    header = bytearray(batch[:HEADER])
    header[22] |= codec
    return sealed(header + bytes(COMPRESSORS[codec](batch[HEADER:])))


def sealed(batch):
    """With its length and checksum made right."""
    batch = bytearray(batch)
    struct.pack_into(">i", batch, 8, len(batch) - 12)
    struct.pack_into(">I", batch, 17, google_crc32c.value(bytes(batch[21:])))
    return bytes(batch)


def unpacked(fetch):
    """Offset, value and time in milliseconds of each record; an unreadable one's value is None."""
    found = []
    for chunk in fetch.chunks():
        data, ends = chunk.values.data.tobytes(), chunk.values.ends.tolist()
        assert len(ends) == len(chunk.offsets) == len(chunk.times)
        assert len(data) == ends[-1] + 1
        start = 0
        for offset, end, time in zip(chunk.offsets.tolist(), ends, chunk.times, strict=True):
            assert data[end] == ord("\n")
            found.append((offset, None if chunk.unreadable else data[start:end], round(time * 1e3)))
            start = end + 1
    return found


def _damaged(rng, batch):
    batch = bytearray(batch)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(batch) + 1)
        extreme = rng.choice(
            [b"\0", b"\1", b"\x7f", b"\x80", b"\xff", b"\xfe" + b"\xff" * 8 + b"\1"]
        )
        patch = rng.choice([b"", rng.randbytes(1), extreme, extreme * 4])
        batch[at : at + rng.choice([len(patch), len(patch), 0, 1, 50])] = patch
    return sealed(batch.ljust(HEADER, b"\0"))


def _library_values(raw):
    try:
        return {r.offset: r.value or b"" for batch in MemoryRecords(raw) for r in batch}
    except Exception:  # it also reads the headers, which we only step over
        return None


def mutate_batches(seed, count):
    """Reads `count` damaged batches with right checksums, and returns how many were refused.

    Raises if one crashes the reader, or is read otherwise than kafka-python reads it.
    """
    rng, refused = random.Random(seed), 0
    values = [None, b"", b"a", b"two\nlines", b"x" * 70, bytes(range(200))]
    originals = [
        build({10 + 2 * i: rng.choice(values) for i in range(rng.randint(1, 6))}, first=10)
        for _ in range(50)
    ]
    for _ in range(count):
        plain, codec = _damaged(rng, rng.choice(originals)), rng.choice([0, 0, 0, 1, 2, 3, 4])
        raw = compressed(plain, codec)
        if rng.random() < 0.25:
            plain, raw = None, _damaged(rng, compressed(rng.choice(originals), codec))
        try:
            fetch = Fetch(0, rng.randrange(14), raw + raw[: rng.randrange(len(raw))], [(0, 0)])
        except UrnstreamError:
            refused += 1
            continue
        if any(chunk.unreadable for chunk in fetch.chunks()):
            refused += 1
            continue
        ours = {offset: value for offset, value, _ in unpacked(fetch)}
        assert all(fetch.start <= offset < fetch.end for offset in ours), raw.hex()
        if ours and plain and (theirs := _library_values(plain)) is not None:
            assert ours == {k: v for k, v in theirs.items() if k >= fetch.start}, raw.hex()
    return refused
