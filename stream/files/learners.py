"""What is done with the batches of a file between commits: count them, or score them too."""

import logging
import queue
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from urnstream.state.kernels.threads import THREADS
from urnstream.state.store.errors import MemoryLimitError, StoreUnavailableError
from urnstream.state.store.header import Header
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.live import LiveScorer
from urnstream.stream.ingest.local import LocalShard
from urnstream.stream.ingest.pending import Pending
from urnstream.stream.report.printer import Printer

log = logging.getLogger(__name__)


class Learner:
    """Counts on a thread a core, each in a lane of its own."""

    def __init__(self, shard: LocalShard, threads: int = THREADS) -> None:
        shard.open()
        if shard.store.settings.order > 1:
            threads = 1  # most n-grams are new, so merging lanes would cost as much as counting
        self.nbytes = 0  # of the pending counts, roughly
        self._pool = ThreadPoolExecutor(threads, "count")
        self._lanes = [shard.new_pending() for _ in range(threads)]
        self._free = queue.LifoQueue[Pending]()  # so a slow stream stays in one lane
        self._work: list[Future[None]] = []
        for lane in self._lanes:
            self._free.put(lane)

    def add(self, batch: Batch) -> None:
        self._hand_over(lambda lane: lane.add(batch))

    def gather(self) -> Pending:
        """All that was added since the last commit."""
        for work in self._work:
            work.result()
        self._work.clear()
        self.nbytes = 0
        first, *others = self._lanes
        for lane in others:
            first.absorb(lane)
        return first

    def settled(self, commit: Header | None) -> None:
        """What was gathered became this commit or, with None, was dropped."""

    def look_around(self) -> None:
        """Called once a commit interval, when nothing is pending."""

    def _hand_over(self, task: Callable[[Pending], None]) -> None:
        lane = self._free.get()
        self.nbytes = lane.nbytes * len(self._lanes)  # the others are busy, and much the same
        self._work.append(work := self._pool.submit(task, lane))
        work.add_done_callback(lambda _: self._free.put(lane))


class ScoringLearner(Learner):
    """Scores each batch while one lane, which keeps the order, prints and counts the last."""

    def __init__(self, shard: LocalShard, scorer: LiveScorer, printer: Printer) -> None:
        super().__init__(shard, threads=1)
        self._scorer, self._printer = scorer, printer
        self._tokenizer = shard.store.settings.make_tokenizer()
        scorer.refresh([], sure=True)

    def add(self, batch: Batch) -> None:
        if not len(batch.events):
            super().add(batch)
            return
        try:
            scores = self._scorer.score(batch, None, **self._printer.details)
        except MemoryLimitError:
            super().add(batch)  # it has been read, so it is counted even though it gets no score
            raise

        def print_and_count(lane: Pending) -> None:
            self._printer.print(batch.events, scores, self._tokenizer)
            lane.add(batch, scores)

        self._hand_over(print_and_count)

    def settled(self, commit: Header | None) -> None:
        if commit:
            self._scorer.committed(commit)
        else:
            self._scorer.dropped()

    def look_around(self) -> None:
        try:
            self._scorer.refresh([])
        except StoreUnavailableError as error:
            log.warning("scoring without other writers' latest events: %s", error)
