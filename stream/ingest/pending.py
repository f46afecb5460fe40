"""What a writer has learned since its last commit."""

from collections import Counter

import numpy as np

from urnstream.state.counts.counts import Counts
from urnstream.state.results import Scores
from urnstream.state.store.compactor import Compactor
from urnstream.state.store.errors import StoreUnavailableError
from urnstream.state.store.header import Position
from urnstream.state.store.store import Store
from urnstream.state.store.writer import ShardWriter
from urnstream.stream import metrics
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.reasons import Reason

MAX_PENDING_BYTES = 256 << 20

for _reason in list(Reason)[1:]:
    metrics.EVENTS_REJECTED.labels(_reason.label)  # from zero, or a rate would miss the first


class Pending:
    """One thread at a time."""

    def __init__(self, store: Store, writer: ShardWriter) -> None:
        self.panes: dict[int, Counts] = {}
        self.rejects: Counter[str] = Counter()
        self.writer = writer
        self._store = store
        self._tokenizer = store.settings.make_tokenizer()
        self._window = store.settings.panes

    @property
    def events(self) -> int:
        return sum(counts.events for counts in self.panes.values())

    @property
    def tokens(self) -> int:
        return sum(counts.n for counts in self.panes.values())

    @property
    def nbytes(self) -> int:
        return sum(counts.nbytes for counts in self.panes.values())

    def admit(self, batch: Batch) -> None:
        """Reject what the store cannot take. Nothing is counted until `add`."""
        batch.check(self._tokenizer)
        if self._window and len(batch.events):
            if batch.times is None:
                batch.times = np.full(len(batch.events), self._store.clock())
            _, late, future = self.writer.place(batch.times)
            batch.reject(np.select([future, late], [Reason.FUTURE, Reason.LATE]).astype(np.uint8))

    def add(self, batch: Batch, scores: Scores | None = None) -> None:
        """Count an admitted batch, its rejects, and its scores if it has been scored."""
        self.rejects += batch.rejects()
        if not len(batch.events):
            return
        if self._window and batch.times is not None:
            panes = self._window.pane_of(batch.times)
            shares = {pane: panes == pane for pane in np.unique(panes).tolist()}
        else:
            shares = {0: np.ones(len(batch.events), np.bool_)}
        for pane, share in shares.items():
            counts = self._counts_of(pane)
            events = batch.events if len(shares) == 1 else batch.events.select(share)
            counts.learn(events, self._tokenizer)
            if scores:
                counts.add_scores(scores.novelty[share], scores.flagged[share])

    def absorb(self, other: "Pending") -> None:
        """Move all of `other` here."""
        for pane, counts in other.panes.items():
            if pane in self.panes:
                self.panes[pane].add_arrays(counts.to_arrays())
            else:
                self.panes[pane] = counts
        self.rejects += other.rejects
        other.clear()

    def commit(self, position: Position) -> bool:
        """True once durable, and then empty. False if fenced, with the counts kept.

        After StoreUnavailableError, add nothing and call this again: it finishes the same commit.
        """
        try:
            with metrics.COMMIT_DURATION.time():
                if self.writer.in_doubt:
                    won = self.writer.settle()
                else:
                    won = self.writer.commit(self.panes, position, self.rejects)
        except StoreUnavailableError:
            metrics.COMMIT_FAILURES.inc()
            raise
        if won:
            metrics.EVENTS.inc(self.events)
            metrics.TOKENS.inc(self.tokens)
            for label, count in self.rejects.items():
                metrics.EVENTS_REJECTED.labels(label).inc(count)
            self.clear()
        return won

    def clear(self) -> None:
        self.panes, self.rejects = {}, Counter()

    def _counts_of(self, pane: int) -> Counts:
        if pane not in self.panes:
            self.panes[pane] = Counts(self._store.settings.order)
        return self.panes[pane]


def pending_limit(store: Store) -> int:
    """Commit early once a process's pending counts are this large, in bytes."""
    return min(MAX_PENDING_BYTES, store.memory.limit // 16)


def metered_compactor(store: Store) -> Compactor:
    return Compactor(
        store,
        on_snapshot=lambda shard: metrics.SNAPSHOT_LAST_SUCCESS.labels(shard).set_to_current_time(),
        on_failure=lambda shard: metrics.SNAPSHOT_FAILURES.inc(),
    )
