"""Every use of kafka-python's private names. The version is pinned, and tests cover each one."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from kafka import TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.net.compat import KafkaNetClient
from kafka.structs import OffsetAndMetadata

from urnstream.stream.kafka.fetch import Fetch

RECEIVE_BYTES = 1 << 20

Received = tuple[bytes, Exception | None]


class _WholeBatches(Fetcher.PartitionRecords):  # type: ignore[misc]
    """Makes `poll` return one Fetch for a partition, in place of an object for each record."""

    def __init__(self, offset: int, partition: Any, records: Any, **settings: Any) -> None:
        super().__init__(offset, partition, records, **settings)
        self._raw = records._buffer
        if not records.has_next():
            self.drain()  # or the library would store the position again without its epoch

    def take(self, n: int | None = None) -> list[Fetch]:
        self.drain()
        aborted = [(txn.first_offset, txn.producer_id) for txn in self.aborted_transactions]
        fetch = Fetch(self.topic_partition.partition, self.fetch_offset, self._raw, aborted)
        self.next_fetch_offset, self.leader_epoch = fetch.end, fetch.leader_epoch
        return [fetch]


def construct(client_class: Callable[..., Any], **config: Any) -> Any:
    """A consumer or admin client. One that fails to connect would leave its thread running."""
    networks = []

    def make_network(**settings: Any) -> Any:
        networks.append(KafkaNetClient(**settings))
        _read_sockets_whole(networks[0])
        return networks[0]

    try:
        return client_class(kafka_client=make_network, **config)
    except BaseException:
        for network in networks:
            network.close()
        raise


def take_over(consumer: Any) -> None:
    """From now on `poll` returns whole batches, and leaves joining the group to `join`.

    A join that `poll` starts is thrown away if it ends between two polls.
    """
    consumer._fetcher.PartitionRecords = _WholeBatches
    consumer._coordinator.ensure_active_group = lambda timeout_ms=None: False
    consumer._cluster.config["allow_auto_create_topics"] = False  # the public setting is ignored


def _read_sockets_whole(network: Any) -> None:
    build = network._manager._build_transport

    async def build_transport(*arguments: Any, **settings: Any) -> Any:
        transport = await build(*arguments, **settings)
        transport._sock_recv = partial(_receive, transport._sock, transport._sock_recv)
        return transport

    network._manager._build_transport = build_transport


def _receive(sock: socket.socket, library_receive: Callable[[], Received]) -> Received:
    """The library reads 4 KiB a call, and drops what comes just before a disconnection, such as
    the reason why a password was refused. It is left only the errors."""
    parts = []
    with suppress(OSError):
        while part := sock.recv(RECEIVE_BYTES):
            parts.append(part)
    return (b"".join(parts), None) if parts else library_receive()


def must_join(consumer: Any) -> bool:
    return bool(consumer._coordinator.need_rejoin())


def join(consumer: Any, timeout: float, stop: threading.Event) -> bool:
    """Waits for the group's rebalance to end. After False the consumer can only be closed."""

    async def join_with_fresh_metadata() -> Any:
        """A leader that has yet to hear of the topic would share out no partitions."""
        await consumer._manager.wait_for(consumer._cluster.request_update(), timeout * 1000)
        return await consumer._coordinator.ensure_active_group_async(timeout * 1000)

    joining = consumer._manager.call_soon(join_with_fresh_metadata)
    while not joining.is_done:
        if stop.wait(0.005):
            return False
    if joining.failed():
        raise joining.exception
    return bool(joining.value)


def seek(consumer: Any, partition: TopicPartition, offset: int, leader_epoch: int) -> None:
    """The public `seek` drops the epoch, and with it the detection of a truncated log."""
    consumer._subscription.seek(partition, OffsetAndMetadata(offset, "", leader_epoch))


def prefetch(consumer: Any) -> None:
    """Lets the next fetch travel while this one is counted."""
    consumer._fetcher.send_fetches()


def request(admin: Any, message: Any, broker: int | None = None) -> Any:
    """Sends one request of Kafka's protocol, and returns the response."""
    return admin._manager.run(admin._manager.send, message, broker)
