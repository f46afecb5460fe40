"""What is done with the batches of a file between commits: count them, or score them too."""

import queue
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import numba

from urnstream.state.store.header import Header
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.live import LiveScorer
from urnstream.stream.ingest.local import LocalShard
from urnstream.stream.ingest.pending import Pending
from urnstream.stream.report.printer import Printer

MAX_THREADS = 8  # one reading thread cannot feed more


class Learner(Protocol):
    @property
    def nbytes(self) -> int:
        """The size of the pending counts."""

    def add(self, batch: Batch) -> None: ...

    def gather(self) -> Pending:
        """All that was added since the last commit."""

    def settled(self, commit: Header | None) -> None:
        """What was gathered became this commit or, with None, was dropped."""

    def look_around(self) -> None:
        """Called once a commit interval, when nothing is pending."""


class Counting:
    """A thread a core, each with counts of its own. The kernels release the GIL."""

    def __init__(self, shard: LocalShard) -> None:
        threads = min(MAX_THREADS, numba.config.NUMBA_NUM_THREADS)
        self._pool = ThreadPoolExecutor(threads, "count")
        self._lanes = [shard.new_pending() for _ in range(threads)]
        self._free = queue.LifoQueue[Pending]()  # so a slow stream stays in one lane
        self._work: list[Future[None]] = []
        for lane in self._lanes:
            self._free.put(lane)
        self.nbytes = 0

    def add(self, batch: Batch) -> None:
        lane = self._free.get()
        self.nbytes = lane.nbytes * len(self._lanes)  # the others are busy, and much the same
        self._work.append(self._pool.submit(self._count, lane, batch))

    def _count(self, lane: Pending, batch: Batch) -> None:
        try:
            lane.add(batch)
        finally:
            self._free.put(lane)

    def gather(self) -> Pending:
        for work in self._work:
            work.result()
        self._work.clear()
        first, *others = self._lanes
        for lane in others:
            first.absorb(lane)
        return first

    def settled(self, commit: Header | None) -> None:
        self.nbytes = 0

    def look_around(self) -> None:
        """Counting needs nothing from other writers."""


class Scoring:
    """In order, on one thread: each event is scored against all that came before it."""

    def __init__(self, shard: LocalShard, scorer: LiveScorer, printer: Printer) -> None:
        self._pending, self._scorer, self._printer = shard.new_pending(), scorer, printer
        self._tokenizer = shard.store.settings.make_tokenizer()
        scorer.refresh([], sure=True)

    @property
    def nbytes(self) -> int:
        return self._pending.nbytes

    def add(self, batch: Batch) -> None:
        if len(batch.events):
            scores = self._scorer.score(batch, self._pending, **self._printer.details)
            self._printer.print(batch.events, scores, self._tokenizer)
        else:
            self._pending.add(batch)

    def gather(self) -> Pending:
        return self._pending

    def settled(self, commit: Header | None) -> None:
        if commit:
            self._scorer.committed(commit)
        else:
            self._scorer.dropped()

    def look_around(self) -> None:
        self._scorer.refresh([])
