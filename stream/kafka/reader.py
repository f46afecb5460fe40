"""Fetches whole batches of one topic, alone or as a member of a consumer group."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import closing

from kafka import KafkaConsumer, TopicPartition, errors
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from kafka.structs import OffsetAndMetadata

from urnstream.stream.kafka import internals
from urnstream.stream.kafka.cluster import Cluster, KafkaOutageError
from urnstream.stream.kafka.fetch import Chunk, Fetch
from urnstream.stream.kafka.position import NO_EPOCH

JOIN_SECONDS = 60
SILENCE_SECONDS = 30


class OffsetsLostError(KafkaOutageError):
    """The log no longer holds what these partitions were at."""

    def __init__(self, diverged_at: dict[int, int | None]) -> None:
        super().__init__(f"the log of partition {min(diverged_at)} no longer holds our offset")
        self.diverged_at = diverged_at  # where a truncated log parts from ours, if that is known


class Reader:
    """For one thread. After `join` or `assign`, each partition needs a `seek` before a `poll`."""

    def __init__(self, cluster: Cluster, topic: str, group: str | None = None) -> None:
        self._topic = topic
        self._consumer = cluster.connect(
            KafkaConsumer,
            group_id=group,
            enable_auto_commit=False,
            auto_offset_reset="none",  # the other policies skip or repeat records silently
            isolation_level="read_committed",
            metrics_enabled=False,
            max_poll_records=1 << 20,
            # A shard moves for the price of a header, and the library fetches nothing during any
            # join, so a cooperative assignor would only add a second round.
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
        )
        internals.take_over(self._consumer)
        if group:
            self._consumer.subscribe([topic])

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=2000)

    @property
    def must_join(self) -> bool:
        return internals.must_join(self._consumer)

    def join(self, stop: threading.Event) -> list[int] | None:
        """Waits for the group to share out the partitions, and returns ours. None on `stop`."""
        if internals.join(self._consumer, JOIN_SECONDS, stop):
            return sorted(assigned.partition for assigned in self._consumer.assignment())
        if stop.is_set():
            return None
        raise KafkaOutageError(f"the consumer group did not settle in {JOIN_SECONDS} s")

    def assign(self, partitions: Iterable[int]) -> None:
        self._consumer.assign(list(map(self._named, partitions)))

    def seek(self, partition: int, offset: int, leader_epoch: int = NO_EPOCH) -> None:
        internals.seek(self._consumer, self._named(partition), offset, leader_epoch)

    def set_paused(self, partition: int, paused: bool) -> None:
        (self._consumer.pause if paused else self._consumer.resume)(self._named(partition))

    def poll(self, seconds: float) -> list[Fetch]:
        try:
            fetched = self._consumer.poll(seconds * 1000)
        except errors.OffsetOutOfRangeError as error:
            raise OffsetsLostError({lost.partition: None for lost in error.args[0]}) from None
        except errors.LogTruncationError as error:
            diverged = error.divergent_offsets.items()
            raise OffsetsLostError({p.partition: at and at.offset for p, at in diverged}) from None
        if fetched:
            internals.prefetch(self._consumer)
        return [fetch for fetches in fetched.values() for fetch in fetches]

    def report(self, offsets: dict[int, int]) -> None:
        """For lag tools only: nothing here reads the group's offsets, so a failure is ignored."""
        self._consumer.commit_async(
            {self._named(p): OffsetAndMetadata(at, "", NO_EPOCH) for p, at in offsets.items()}
        )

    def _named(self, partition: int) -> TopicPartition:
        return TopicPartition(self._topic, partition)


def read_range(
    cluster: Cluster, topic: str, partition: int, start: int, end: int
) -> Iterator[Chunk]:
    """The records from `start` up to `end`, and perhaps some beyond, outside any group."""
    if start >= end:
        return
    with closing(Reader(cluster, topic)) as reader:
        reader.assign([partition])
        reader.seek(partition, start)
        while start < end:
            if not (fetches := reader.poll(SILENCE_SECONDS)):
                raise KafkaOutageError(f"partition {partition} sent nothing from offset {start}")
            for fetch in fetches:
                yield from fetch.chunks()
                start = fetch.end
