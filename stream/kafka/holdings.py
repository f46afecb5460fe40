"""The shards that a worker holds: taking them over, committing them, and losing them."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future

from urnstream.state.errors import UrnstreamError
from urnstream.stream import metrics
from urnstream.stream.kafka.cluster import Cluster, Topic
from urnstream.stream.kafka.reader import Reader
from urnstream.stream.kafka.shard import Shard, Tools

log = logging.getLogger(__name__)


class Holdings:
    """The group only spreads the work. An expelled member can still fetch, so the store fences."""

    def __init__(
        self, tools: Tools, cluster: Cluster, topic: Topic, reader: Reader, pool: Executor
    ) -> None:
        self._tools, self._cluster, self._topic = tools, cluster, topic
        self._reader, self._pool = reader, pool
        self._shards: dict[int, Shard] = {}
        self._commits: dict[int, Future[bool]] = {}
        self._has_committed = False

    def __iter__(self) -> Iterator[Shard]:
        return iter(self._shards.values())

    def __getitem__(self, partition: int) -> Shard:
        return self._shards[partition]

    @property
    def has_progressed(self) -> bool:
        """Whether records have gone all the way to the store, or there are none to go."""
        return self._has_committed or not any(shard.is_behind or shard.is_due for shard in self)

    def reassign(self, partitions: list[int]) -> None:
        """After a rebalance, before which everything was committed."""
        for partition in self._shards.keys() - partitions:
            del self._shards[partition]
            metrics.CONSUMER_LAG.remove(partition)
        for shard in self:
            self.seek(shard)
        self._take_over(partitions - self._shards.keys())
        self.survey()
        self._update_scorer(sure=True)

    def survey(self) -> None:
        """Learns how far each log reaches. Offsets mean nothing once the topic is another one."""
        if self._cluster.topic(self._topic.name).id != self._topic.id:
            raise UrnstreamError(
                f"topic {self._topic.name} was recreated: go on with --accept-gap, or choose "
                "another --store"
            )
        for partition, end in self._cluster.log_ends(self._topic.name, self._shards).items():
            self[partition].position.log_end = end
            self._show_lag(self[partition])

    def start_commits(self) -> None:
        """Counting goes on while they run. Each shard has one in flight at most."""
        self.finish_commits()
        self._tools.outlets.flush()
        self.survey()
        self._commits = {s.partition: self._pool.submit(s.hand_over()) for s in self if s.is_due}

    @property
    def commits_have_ended(self) -> bool:
        return all(commit.done() for commit in self._commits.values())

    def finish_commits(self) -> None:
        commits, self._commits = self._commits, {}
        won = [self[partition] for partition, commit in commits.items() if commit.result()]
        fenced = commits.keys() - {shard.partition for shard in won}
        for partition in fenced:
            log.warning("partition %d: another worker committed first; going on from it", partition)
        self._take_over(fenced)
        if won:
            self._reader.report({shard.partition: shard.writer.head.offset or 0 for shard in won})
        for shard in won:
            head = shard.writer.head
            self._has_committed |= head.offset != head.start.get("offset", head.offset)
            self._show_lag(shard)
        if scorer := self._tools.scorer:
            for shard in won:
                scorer.committed(shard.writer.head)
            if fenced:
                scorer.dropped()

    def commit(self) -> None:
        self.start_commits()
        self.finish_commits()
        self._update_scorer()

    def recover(self, partition: int, diverged_at: int | None) -> None:
        """The log no longer holds the shard's position. Everything was committed first."""
        shard = self[partition]
        if self._tools.store.head(str(partition)).last != shard.writer.head.last:
            self._take_over([partition])  # we were only behind another worker
            self._update_scorer(sure=True)
            return
        offset, end = shard.position.read, shard.position.log_end
        start = self._cluster.log_starts(self._topic.name, [partition])[partition]
        if offset < start:
            resume_at = start
            loss = f"retention deleted offsets {offset} to {start - 1} before they were counted"
        elif diverged_at is not None or offset > end:
            resume_at = end if diverged_at is None else diverged_at
            loss = f"our offset {offset} is past the log's end: it was truncated to {resume_at}"
        else:
            self.seek(shard)
            return
        if not self._tools.job.accept_gap:
            raise UrnstreamError(
                f"partition {partition}: {loss}. Go on with --accept-gap, or choose another --store"
            )
        log.warning("partition %d: %s; going on, by --accept-gap", partition, loss)
        shard.skip_to(resume_at)
        self.seek(shard)

    def seek(self, shard: Shard) -> None:
        self._reader.seek(shard.partition, shard.position.read, shard.position.leader_epoch)
        self._reader.set_paused(shard.partition, shard.bad_run.is_too_long)

    def _take_over(self, partitions: Iterable[int]) -> None:
        def open_shard(partition: int, log_start: int) -> Shard:
            return Shard(self._tools, partition, self._topic.id, log_start)

        starts = self._cluster.log_starts(self._topic.name, partitions)
        for shard in self._pool.map(open_shard, starts.keys(), starts.values()):
            self._shards[shard.partition] = shard
            self.seek(shard)

    def _update_scorer(self, sure: bool = False) -> None:
        """Its model must stand exactly where we do in our shards, or first sights would look old.

        Nothing is pending now, so a shard that another worker has moved is simply taken again.
        """
        while scorer := self._tools.scorer:
            scorer.refresh([], sure)
            reached = {shard: head.last for shard, head in scorer.heads.items()}
            apart = [s for s in self if reached.get(s.writer.shard, 0) != s.writer.head.last]
            if not apart:
                return
            self._take_over(shard.partition for shard in apart)
            sure = True

    def _show_lag(self, shard: Shard) -> None:
        committed = shard.writer.head.offset
        offset = shard.position.offset if committed is None else committed
        metrics.CONSUMER_LAG.labels(shard.partition).set(max(0, shard.position.log_end - offset))
