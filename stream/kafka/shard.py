"""One partition that this worker reads, and the shard of the store that it becomes."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import msgspec

from urnstream.state.errors import UrnstreamError
from urnstream.state.store.compactor import Compactor
from urnstream.state.store.store import Store
from urnstream.state.store.writer import ShardWriter
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.decoder import Decoder
from urnstream.stream.ingest.live import LiveScorer
from urnstream.stream.ingest.pending import Pending
from urnstream.stream.ingest.reasons import Reason
from urnstream.stream.kafka.bad_run import BadRun
from urnstream.stream.kafka.fetch import Chunk
from urnstream.stream.kafka.job import Job
from urnstream.stream.kafka.outlets import Outlets
from urnstream.stream.kafka.position import Position

IDLE_COMMIT_SECONDS = 30  # tells readers a quiet topic from a dead consumer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tools:
    """What a worker's shards share."""

    job: Job
    store: Store
    compactor: Compactor
    decoder: Decoder
    outlets: Outlets
    scorer: LiveScorer | None


class Shard:
    """Starts from the store's latest commit. To drop its uncommitted counts, make another."""

    def __init__(self, tools: Tools, partition: int, topic_id: str, log_start: int) -> None:
        self.partition = partition
        self.writer = ShardWriter(tools.store, str(partition), tools.compactor)
        self.pending = Pending(tools.store, self.writer)
        self.position = Position.resumed(self.writer.head, topic_id, log_start)
        self.bad_run = BadRun()
        self.starved = 0.0  # seconds spent waiting for records that the log is known to hold
        self._tools = tools
        self._warned: set[int] = set()

    @property
    def is_behind(self) -> bool:
        return self.position.read < self.position.log_end and not self.bad_run.is_too_long

    @property
    def is_due(self) -> bool:
        """Whether there is anything to commit, if only that this worker is alive."""
        head, position = self.writer.head, self.position
        stored = Position.stored(head)
        moved = not stored or stored != msgspec.structs.replace(position, log_end=stored.log_end)
        return moved or abs(time.time() - head.commit_time) >= IDLE_COMMIT_SECONDS

    def fold(self, chunk: Chunk) -> int:
        """Counts the chunk, short of bad records at its end or a long run of them.

        Returns the number of events accepted.
        """
        batch, held = chunk.decode(self._tools.decoder), len(self.bad_run)
        self.pending.admit(batch)
        settled = len(batch.reasons)
        if not self._tools.job.skip_bad and (held or batch.reasons.any()):
            released, settled = self.bad_run.extend(batch.reasons)
            self.pending.add(Batch(released, batch.events[:0]))
        read = settled + len(self.bad_run) - (0 if settled else held)

        self._report_rejects(chunk, batch, read)
        batch = batch.before(settled)
        self._learn(chunk, batch)
        if settled:
            self.position.offset = int(chunk.offsets[settled - 1]) + 1
        self.advance(int(chunk.offsets[read - 1]) + 1)
        return len(batch.events)

    def advance(self, offset: int) -> None:
        """Every record below `offset` has been folded."""
        self.position.read = offset
        self.position.log_end = max(self.position.log_end, offset)
        if not self.bad_run:
            self.position.offset = offset
        self.starved = 0.0

    def skip_to(self, offset: int) -> None:
        """Goes on past lost records, and records the gap."""
        self.position.record_gap(offset)
        self.bad_run = BadRun()

    def error(self) -> UrnstreamError:
        return self.bad_run.error(self.partition, self.position.offset)

    def hand_over(self) -> Callable[[], bool]:
        """The commit of all that was folded so far. It may run in another thread."""
        pending, self.pending = self.pending, Pending(self._tools.store, self.writer)
        return partial(pending.commit, msgspec.to_builtins(self.position))

    def _learn(self, chunk: Chunk, batch: Batch) -> None:
        if self._tools.scorer and len(batch.events):
            scores = self._tools.scorer.score(batch, self.pending)
            self._tools.outlets.send_scores(self.partition, chunk.offsets[batch.accepted], scores)
        else:
            self.pending.add(batch)

    def _report_rejects(self, chunk: Chunk, batch: Batch, read: int) -> None:
        reasons = batch.reasons[:read]
        self._tools.outlets.send_rejects(self.partition, chunk, reasons)
        for code in set(reasons[reasons != 0].tolist()) - self._warned:
            self._warned.add(code)
            offset = chunk.offsets[(reasons == code).argmax()]
            place = f"partition {self.partition}, offset {offset}"
            log.warning(
                "%s: the event %s (each reason is logged once)", place, Reason(code).explanation
            )
