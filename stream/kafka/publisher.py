"""Sends events to a topic as whole record batches, with no Python object per record."""

import itertools
import random
import struct
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import google_crc32c
import numpy as np
from kafka import errors
from kafka.protocol.producer import InitProducerIdRequest, ProduceRequest
from kafka.record.util import encode_varint

from urnstream.state.arrays import Ints
from urnstream.state.errors import UrnstreamError
from urnstream.state.text.events import Events
from urnstream.stream.kafka import record_format as v2
from urnstream.stream.kafka.cluster import PASSING_ERRORS, RETRY_SECONDS, Cluster, retrying

BATCH_BYTES = 256 << 10  # well below the 1 MB that a broker takes by default

_UNCHECKED_HEADER = struct.Struct(">qiibI")  # offset, length, leader epoch, magic, checksum
_CHECKED_HEADER = struct.Struct(">hiqqqhii")  # attributes, last delta, times, producer, count
_ALL_REPLICAS = -1


class Publisher:
    """An idempotent producer: a batch that is sent again after a failure is stored once.

    It cannot be used again after an error.
    """

    def __init__(self, cluster: Cluster, topic: str, patience: float = RETRY_SECONDS) -> None:
        self._cluster, self._patience = cluster, patience
        self._topic = cluster.topic(topic)
        self._identity = retrying(self._register, patience)
        self._sequences: Counter[int] = Counter()
        self._turns = itertools.count(random.randrange(len(self._topic.leaders)))

    def spread(self, values: Events) -> None:
        """Sends an equal run of the values to each partition."""
        runs = min(len(values), len(self._topic.leaders))
        for run in range(runs):
            start, stop = (len(values) * edge // runs for edge in (run, run + 1))
            self.send(values[start:stop], next(self._turns))

    def send(self, values: Events, partition: int, header_sizes: Ints | None = None) -> None:
        """Returns once the records are durable. `partition` wraps around the topic's number.

        With `header_sizes`, each value ends in that many bytes from `encode_headers`.
        """
        partition %= len(self._topic.leaders)
        for part in _batch_slices(values):
            self._deliver(
                partition, values[part], None if header_sizes is None else header_sizes[part]
            )

    def _register(self) -> Any:
        request = InitProducerIdRequest(transactional_id=None, transaction_timeout_ms=60_000)
        return _checked(self._cluster.request(request))

    def _deliver(self, partition: int, values: Events, header_sizes: Ints | None) -> None:
        producer = self._identity.producer_id, self._identity.producer_epoch
        batch = encode_batch(values, header_sizes, (*producer, self._sequences[partition]))
        try:
            retrying(lambda: self._produce(partition, batch), self._patience)
        except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
            raise UrnstreamError(
                f"{len(batch):,} bytes are more than topic {self._topic.name} takes at once: "
                "raise its max.message.bytes"
            ) from None
        self._sequences[partition] = (self._sequences[partition] + len(values)) % (1 << 31)

    def _produce(self, partition: int, batch: bytes) -> None:
        topic = ProduceRequest.TopicProduceData
        data = [topic.PartitionProduceData(index=partition, records=batch)]
        request = ProduceRequest(
            transactional_id=None,
            acks=_ALL_REPLICAS,
            timeout_ms=10_000,
            topic_data=[topic(name=self._topic.name, partition_data=data)],
            max_version=9,  # the library's own limit
        )
        try:
            response = self._cluster.request(request, self._topic.leaders[partition])
            _checked(response.responses[0].partition_responses[0])
        except PASSING_ERRORS:
            self._topic = self._cluster.current_topic(self._topic.name)  # leaders may have moved
            raise


def encode_headers(headers: Mapping[str, object]) -> bytes:
    encoded = bytearray()
    encode_varint(len(headers), encoded.append)
    for field in (str(part).encode() for pair in headers.items() for part in pair):
        encode_varint(len(field), encoded.append)
        encoded += field
    return bytes(encoded)


def encode_batch(
    values: Events, header_sizes: Ints | None = None, producer: tuple[int, int, int] = (-1, -1, -1)
) -> bytes:
    """`producer` is its id, its epoch and the first record's sequence number."""
    count, now = len(values), int(time.time() * 1000)
    records = np.empty(len(values.data) + count * v2.MAX_RECORD_OVERHEAD, np.uint8)
    sizes = np.zeros(count, np.int64) if header_sizes is None else header_sizes
    size = v2.write_records(values.data, values.ends, sizes, records)
    checked = _CHECKED_HEADER.pack(0, count - 1, now, now, *producer, count) + records[:size].data
    length = v2.HEADER_BYTES + size - v2.UNCOUNTED_BYTES
    return _UNCHECKED_HEADER.pack(0, length, -1, 2, google_crc32c.value(checked)) + checked


def _batch_slices(values: Events) -> Iterator[slice]:
    """A value larger than a batch goes alone."""
    reach = values.ends + v2.MAX_RECORD_OVERHEAD * np.arange(1, len(values) + 1)
    start = 0
    while start < len(values):
        limit = (reach[start - 1] if start else 0) + BATCH_BYTES
        stop = max(start + 1, int(reach.searchsorted(limit)))
        yield slice(start, stop)
        start = stop


def _checked(response: Any) -> Any:
    if response.error_code:
        raise errors.for_code(response.error_code)
    return response
