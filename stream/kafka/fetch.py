"""What one fetch brought from one partition: whole record batches, unpacked on demand."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import google_crc32c
import numpy as np

from urnstream.state.arrays import Bytes, Floats, Ints, Records
from urnstream.state.errors import UrnstreamError
from urnstream.state.limits import MAX_BATCH_BYTES
from urnstream.state.text.events import Events
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.decoder import Decoder
from urnstream.stream.ingest.reasons import Reason
from urnstream.stream.kafka import record_format as v2
from urnstream.stream.kafka.compression import decompress_into

CHUNK_BYTES = 1 << 20  # small batches are read together, up to about this much
_MAX_UNREADABLE = 1 << 20  # of the records that an unreadable batch claims, how many we believe
_MAX_OFFSET = 1 << 62


@dataclass
class Chunk:
    """Consecutive records. A null value is an empty one, and so is each of an unreadable batch."""

    values: Events
    offsets: Ints
    times: Floats  # Unix seconds
    unreadable: bool = False

    def decode(self, decoder: Decoder) -> Batch:
        if self.unreadable:
            return Batch(np.full(len(self.offsets), Reason.BATCH, np.uint8), self.values[:0])
        return decoder.decode(self.values, self.times)


class Fetch:
    """Covers the offsets from `start` up to `end`, which has moved past markers and gaps."""

    def __init__(
        self, partition: int, start: int, raw: bytes, aborted: Iterable[tuple[int, int]] = ()
    ) -> None:
        """`aborted` gives the first offset and the producer of each aborted transaction."""
        self.partition, self.start, self._raw = partition, start, raw
        batches = np.empty(len(raw) // v2.HEADER_BYTES, v2.BATCH)
        batches = batches[: v2.index_batches(np.frombuffer(raw, np.uint8), batches)]
        self._verify(batches)
        self.end = max(start, int(batches["last"][-1]) + 1)
        self.leader_epoch = int(batches["epoch"][-1])
        wanted = (batches["last"] >= start) & (batches["count"] != 0)
        wanted &= batches["attributes"] & v2.CONTROL == 0
        wanted[_aborted_batches(batches, aborted)] = False
        self._batches = batches[wanted]

    def chunks(self) -> Iterator[Chunk]:
        """The committed records, in order. Memory is bounded whatever the batches expand to."""
        if (self._batches["attributes"] & v2.CODEC_BITS).any():
            groups = self._decompressed_groups()
        else:
            groups = self._plain_groups()
        for source, batches in groups:
            while len(batches):
                chunk, read = self._read(source, batches)
                if len(chunk.offsets):
                    yield chunk
                if read < len(batches):
                    yield self._unreadable(batches[read])
                batches = batches[read + 1 :]

    def _verify(self, batches: Records) -> None:
        spans = zip(batches["start"].tolist(), batches["stop"].tolist(), strict=True)
        crcs = [google_crc32c.value(self._raw[a - v2.CHECKED_BYTES : b]) for a, b in spans]
        first, last = batches["first"], batches["last"]
        sound = (batches["magic"] == 2) & (batches["crc"] == crcs)
        sound &= (first >= 0) & (first <= last) & (last < _MAX_OFFSET)
        sound[1:] &= first[1:] > last[:-1]
        if not (len(batches) and sound.all()):
            good = int(sound.argmin()) if len(batches) else 0
            raise UrnstreamError(
                f"partition {self.partition}: the record batch at offset "
                f"{last[good - 1] + 1 if good else self.start} is corrupt, or in the format of "
                "Kafka 0.10. Let another replica lead, or delete the partition's records up to "
                "its end and use --accept-gap"
            )

    def _plain_groups(self) -> Iterator[tuple[Bytes, Records]]:
        source = np.frombuffer(self._raw, np.uint8)
        cuts = np.flatnonzero(np.diff(self._batches["start"] // CHUNK_BYTES)) + 1
        for batches in np.split(self._batches, cuts):
            yield source, batches

    def _decompressed_groups(self) -> Iterator[tuple[Bytes, Records]]:
        """Each group's batches point into one buffer, which the next group overwrites."""
        raw, buffer = memoryview(self._raw), np.empty(CHUNK_BYTES + MAX_BATCH_BYTES, np.uint8).data
        source = np.frombuffer(buffer.toreadonly(), np.uint8)
        first, bounds = 0, [0]
        rows = self._batches[["start", "stop", "attributes"]].tolist()
        for done, (start, stop, attributes) in enumerate(rows, 1):
            room = buffer[bounds[-1] : bounds[-1] + MAX_BATCH_BYTES]
            size = decompress_into(attributes & v2.CODEC_BITS, raw[start:stop], room)
            bounds.append(bounds[-1] + (size or 0))
            if bounds[-1] >= CHUNK_BYTES or done == len(rows):
                group = self._batches[first:done].copy()
                group["start"], group["stop"] = bounds[:-1], bounds[1:]
                yield source, group  # a batch left with a count but no bytes reads as malformed
                first, bounds = done, [0]

    def _read(self, source: Bytes, batches: Records) -> tuple[Chunk, int]:
        size = int((batches["stop"] - batches["start"]).sum())
        room = min(size // v2.MIN_RECORD_BYTES, int(batches["count"].clip(0).sum()))
        data, times = np.empty(size, np.uint8), np.empty(room, np.float64)
        ends, offsets = np.empty(room, np.int64), np.empty(room, np.int64)
        read, kept = v2.read_records(source, batches, self.start, data, ends, offsets, times)
        times = times[:kept]
        times[times < 0] = time.time()  # the producer gave none
        values = Events(data[: ends[kept - 1] + 1 if kept else 0], ends[:kept])
        return Chunk(values, offsets[:kept], times), read

    def _unreadable(self, batch: np.void) -> Chunk:
        end = int(batch["last"]) + 1
        most = min(end - max(self.start, int(batch["first"])), _MAX_UNREADABLE)
        count = min(max(int(batch["count"]), 1), most)
        values = Events.from_lines(b"\n" * count)
        return Chunk(values, np.arange(end - count, end), np.zeros(count), unreadable=True)


def _aborted_batches(batches: Records, aborted: Iterable[tuple[int, int]]) -> list[int]:
    """A transaction runs from its first offset to its producer's next marker."""
    ahead = sorted(aborted, reverse=True)
    if not ahead:
        return []
    found, aborting = [], set()
    rows = batches[["last", "attributes", "producer"]].tolist()
    for index, (last, attributes, producer) in enumerate(rows):
        while ahead and ahead[-1][0] <= last:
            aborting.add(ahead.pop()[1])
        if attributes & v2.CONTROL:
            aborting.discard(producer)
        elif attributes & v2.TRANSACTIONAL and producer in aborting:
            found.append(index)
    return found
