"""One membership of the consumer group: fetch, fold, commit, until told to stop or it fails."""

import logging
import threading
import time

from urnstream.stream import metrics
from urnstream.stream.ingest.pending import pending_limit
from urnstream.stream.kafka.cluster import KafkaOutageError
from urnstream.stream.kafka.fetch import Fetch
from urnstream.stream.kafka.health import Health
from urnstream.stream.kafka.holdings import Holdings
from urnstream.stream.kafka.position import Position
from urnstream.stream.kafka.reader import OffsetsLostError, Reader
from urnstream.stream.kafka.shard import Shard, Tools

POLL_SECONDS = 0.1
SURVEY_SECONDS = 5.0
PROGRESS_SECONDS = 5.0
STALL_SECONDS = 30.0
OVERDUE_SECONDS = 0.25  # how long a commit waits for the rest of a fetch to be folded

log = logging.getLogger(__name__)


class Session:
    def __init__(
        self,
        tools: Tools,
        reader: Reader,
        holdings: Holdings,
        health: Health,
        stop: threading.Event,
        finish_line: dict[int, int] | None,
    ) -> None:
        """It ends by itself once each partition is read up to its offset in `finish_line`."""
        self._tools, self._reader, self._holdings = tools, reader, holdings
        self._health, self._stop, self._finish_line = health, stop, finish_line
        self._memory = pending_limit(tools.store)
        self._started = time.time()
        self._commit_at = self._survey_at = 0.0
        self._progress_at = time.monotonic() + PROGRESS_SECONDS
        self._waited, self._accepted = 0.0, 0
        self._halted: Shard | None = None

    def run(self) -> None:
        while not self._stop.is_set():
            self._health.beat()
            if self._reader.must_join:
                self._rebalance()
            elif self._is_finished():
                break
            else:
                self._fold_some()
                self._keep_time()
        self._holdings.commit()
        if self._halted:
            raise self._halted.error()
        if not self._stop.is_set():
            self._report_bad_ends()
            log.info("caught up, after %s events", f"{self._accepted:,}")

    def _rebalance(self) -> None:
        self._holdings.commit()  # so that the next owner starts where we stop
        partitions = self._reader.join(self._stop)
        if partitions is not None:
            log.info("assigned partitions %s", partitions)
            self._holdings.reassign(partitions)
            offsets = {shard.partition: shard.position.read for shard in self._holdings}
            log.info("resumed at offsets %s", offsets)
            self._commit_at = time.monotonic() + self._tools.job.commit_interval
            self._health.ready = True

    def _fold_some(self) -> None:
        started = time.monotonic()
        try:
            fetches = self._reader.poll(min(POLL_SECONDS, max(0.0, self._commit_at - started)))
        except OffsetsLostError as lost:
            self._holdings.commit()
            for partition, diverged_at in lost.diverged_at.items():
                self._holdings.recover(partition, diverged_at)
            return
        self._waited += time.monotonic() - started
        for fetch in fetches:
            self._fold(self._holdings[fetch.partition], fetch)

    def _fold(self, shard: Shard, fetch: Fetch) -> None:
        shard.position.leader_epoch = fetch.leader_epoch
        for chunk in fetch.chunks():
            self._accepted += shard.fold(chunk)
            if shard.bad_run.is_too_long:
                self._halt(shard)
            if shard.bad_run.is_too_long or self._must_break_off(shard):
                self._holdings.seek(shard)
                return
        shard.advance(fetch.end)

    def _must_break_off(self, shard: Shard) -> bool:
        """A compressed fetch can hold far more than one commit should."""
        overdue = time.monotonic() > self._commit_at + OVERDUE_SECONDS
        return overdue or shard.pending.nbytes > self._memory or self._stop.is_set()

    def _halt(self, shard: Shard) -> None:
        """A producer changes on all partitions at once. Reading each up to the change before
        stopping leaves nothing of the old kind for the restarted worker to refuse."""
        if not self._halted:
            log.error("partition %d has %s; stopping", shard.partition, shard.bad_run.describe())
            self._holdings.survey()
            self._halted = shard
            self._finish_line = {s.partition: s.position.log_end for s in self._holdings}

    def _keep_time(self) -> None:
        now, holdings = time.monotonic(), self._holdings
        if holdings.commits_have_ended:
            holdings.finish_commits()
        if self._health.failures and holdings.has_progressed:
            self._health.recovered()
        if now >= self._commit_at or sum(s.pending.nbytes for s in holdings) > self._memory:
            if self._tools.scorer:
                holdings.commit()  # it may read the store only while no commit is in flight
            else:
                holdings.start_commits()
            self._commit_at = time.monotonic() + self._tools.job.commit_interval
        elif now >= self._survey_at:
            holdings.survey()
        else:
            return
        self._survey_at = now + SURVEY_SECONDS
        self._watch()
        if self._finish_line and now >= self._progress_at:
            self._progress_at = now + PROGRESS_SECONDS
            left = sum(max(0, s.position.log_end - s.position.read) for s in holdings)
            log.info("%s events counted, %s records to go", f"{self._accepted:,}", f"{left:,}")

    def _watch(self) -> None:
        """Only time spent waiting counts, so a partition that waits its turn is not stalled."""
        waited, self._waited = self._waited, 0.0
        for shard in self._holdings:
            shard.starved = shard.starved + waited if shard.is_behind else 0.0
            if shard.starved > STALL_SECONDS:
                metrics.CONSUMER_REBUILDS.inc()
                raise KafkaOutageError(f"partition {shard.partition} has lag but makes no progress")

    def _is_finished(self) -> bool:
        if self._finish_line is None:
            return False
        others = dict(self._finish_line)
        for shard in self._holdings:
            goal, position = others.pop(shard.partition, 0), shard.position
            # An offset past the log's end is not the finish: the next fetch will report it.
            if not (goal <= position.read <= position.log_end or shard.bad_run.is_too_long):
                return False
        return bool(self._halted) or all(self._is_read_by_another(*item) for item in others.items())

    def _is_read_by_another(self, partition: int, end: int) -> bool:
        """Until it is, that member may die and leave it to us."""
        head = self._tools.store.head(str(partition))
        if not (position := Position.stored(head)):
            return False
        # Bad records that an earlier run held back may be good under today's options.
        return (position.read if head.commit_time >= self._started else position.offset) >= end

    def _report_bad_ends(self) -> None:
        for shard in self._holdings:
            if shard.bad_run and not self._accepted:
                raise shard.error()
            if shard.bad_run:
                log.warning("%s", shard.error())
