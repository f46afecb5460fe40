"""The scores and rejects topics. Each record is durable before the commit that covers it."""

import itertools
from concurrent.futures import Executor, Future

import msgspec
import numpy as np

from urnstream.state.arrays import Bytes, Ints
from urnstream.state.results import Scores
from urnstream.state.text.events import Events
from urnstream.stream.ingest.reasons import Reason
from urnstream.stream.kafka.cluster import Cluster, Topic
from urnstream.stream.kafka.fetch import Chunk
from urnstream.stream.kafka.job import Job
from urnstream.stream.kafka.publisher import Publisher, encode_headers

MAX_REJECT_BYTES = 900_000  # a longer value is cut, so that a topic with default limits takes it


class _Score(msgspec.Struct, gc=False):
    partition: int
    offset: int
    bits: float
    symbols: int
    unseen: int
    novelty: float
    flagged: bool | None


class Outlets:
    """A topic that was not asked for gets nothing. One that is missing is created."""

    def __init__(self, cluster: Cluster, job: Job, source: Topic, pool: Executor) -> None:
        def open_topic(name: str | None) -> Publisher | None:
            if name is None:
                return None
            cluster.create_topic(name, len(source.leaders))
            return Publisher(cluster, name)

        self._scores, self._rejects = open_topic(job.scores_topic), open_topic(job.rejects_topic)
        self._as_msgpack = job.events.format == "msgpack"
        self._pool = pool
        self._sending: Future[None] | None = None

    def flush(self) -> None:
        """Returns once everything sent is durable."""
        if self._sending:
            self._sending.result()

    def send_scores(self, partition: int, offsets: Ints, scores: Scores) -> None:
        assert self._scores
        rows = map(_Score, itertools.repeat(partition), offsets.tolist(), *scores.columns())
        if self._as_msgpack:
            values = Events.from_items(list(map(msgspec.msgpack.Encoder().encode, rows)))
        else:
            values = Events.from_lines(msgspec.json.Encoder().encode_lines(rows))
        self._send(self._scores, values, partition)

    def send_rejects(self, partition: int, chunk: Chunk, reasons: Bytes) -> None:
        """The values as they came, with headers. `reasons` covers the chunk's first records."""
        if not (self._rejects and reasons.any()):
            return
        items, header_sizes = [], []
        for index in np.flatnonzero(reasons).tolist():
            reason, offset = Reason(reasons[index]).label, chunk.offsets[index]
            headers = encode_headers({"reason": reason, "partition": partition, "offset": offset})
            items.append(chunk.values.item(index)[:MAX_REJECT_BYTES] + headers)
            header_sizes.append(len(headers))
        self._send(self._rejects, Events.from_items(items), partition, np.array(header_sizes))

    def _send(
        self, topic: Publisher, values: Events, partition: int, header_sizes: Ints | None = None
    ) -> None:
        """One chunk's records travel while the next chunk is scored."""
        self.flush()
        self._sending = self._pool.submit(topic.send, values, partition, header_sizes)
