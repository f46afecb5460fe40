"""The query worker: a replica of the store, a prior, and how fresh their answers are."""

import threading
import time
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from urnstream.state.counts.counts import Counts
from urnstream.state.errors import UrnstreamError
from urnstream.state.model import Model
from urnstream.state.posterior.prior import Prior, Theta
from urnstream.state.results import Scores
from urnstream.state.store.replica import Replica
from urnstream.state.store.settings import Settings, Wanted
from urnstream.state.store.store import Store
from urnstream.stream.query.answers import Shard, WorkerStats
from urnstream.stream.query.novelty import History, ObservedNovelty
from urnstream.stream.query.queries import Query

STALE_SECONDS = 70  # an idle consumer commits every 30 s, so this is two commits missed

Answer = dict[str, Any]


class QueryWorker:
    """Until the store exists, it answers as an empty one made as `wanted` would.

    Any thread may refresh or answer. `model`, `stats` and `history` are for holders of `lock`.
    """

    def __init__(
        self, store: Store, prior: Prior, order: int | None = None, wanted: Wanted | None = None
    ) -> None:
        self.store = store
        self.history = History()
        self.as_of: float | None = None
        self.problem: UrnstreamError | None = None  # what the latest refresh ran into
        self._replica = Replica(store, order)
        self.lock = self._replica.lock
        self._refreshing = threading.Lock()
        self._observed = ObservedNovelty()
        blank = Settings.new(wanted or Wanted(order=order), default_tokenizer="words")
        self._model = Model.over(Counts(blank.order), blank.make_tokenizer(), prior)

    @property
    def model(self) -> Model:
        counts = self._replica.counts
        if counts is not None and counts is not self._model.counts:
            tokenizer = self.store.settings.make_tokenizer()
            self._model = Model.over(counts, tokenizer, self._model.prior)
        return self._model

    @property
    def is_loaded(self) -> bool:
        """A store that could not be read is not an empty one."""
        return self._replica.counts is not None or self.as_of is not None

    @property
    def followed_tokens(self) -> int:
        return self._observed.all_tokens

    def refresh(self) -> None:
        """Catches up as far as it can. What stops it becomes `problem`, and answers go stale."""
        with self._refreshing:
            try:
                added, self.problem = self._replica.refresh(), None
            except UrnstreamError as error:
                added, self.problem = [], error.with_traceback(None)  # its frames hold tables
            with self.lock:
                for tokens, new_types in added:
                    self._observed.add(tokens, new_types)
            heads = self._replica.heads.values()
            kafka_commits = (head.commit_time for head in heads if head.offset is not None)
            self.as_of = min(kafka_commits, default=self._replica.looked_at)

    def stale_reason(self) -> str | None:
        if self.problem:
            return str(self.problem)
        if self.as_of is None or (age := time.time() - self.as_of) <= STALE_SECONDS:
            return None
        for shard, head in self._replica.heads.items():
            if head.commit_time == self.as_of:
                return f"shard {shard} has had no commit for {age:,.0f} s: is a consumer running?"
        return f"the store was last read {age:,.0f} s ago"

    def answer(self, query: Query, columns: bool = False) -> Answer:
        """The one path of every query. Scores come one object an event, or as `columns`."""
        with self.lock:
            result = query.ask(self)
            freshness = self._freshness()
        if isinstance(result, Scores) and not columns:
            return {"results": result.rows(), **freshness}
        return freshness | asdict(result)

    def answer_if_free(self, query: Query) -> Answer | None:
        if not self.lock.acquire(blocking=False):
            return None
        try:
            return self.answer(query)
        finally:
            self.lock.release()

    def with_freshness(self, result: Struct) -> Answer:
        with self.lock:
            return self._freshness() | asdict(result)

    def _freshness(self) -> Answer:
        stale = self.stale_reason() is not None
        return {"n": self.model.counts.n, "as_of": self.as_of, "stale": stale}

    def stats(self, theta: Theta = None) -> WorkerStats:
        settings, reason = self._replica.settings, self.stale_reason()
        heads = sorted(self._replica.heads.values(), key=lambda h: (len(h.shard), h.shard))
        return WorkerStats(
            **asdict(self.model.stats(theta)),
            rejected=sum(sum(head.rejected.values()) for head in heads),
            novelty_observed=self._observed.rate,
            observed_tokens=self._observed.tokens,
            tokenizer=settings.tokenizer if settings else None,
            window=settings.window if settings else None,
            shards=[Shard(h.shard, h.offset, h.lag, h.commit_time, h.snapshot_time) for h in heads],
            as_of=self.as_of,
            stale=reason is not None,
            stale_reason=reason,
        )


def ask_store(store: Store, prior: Prior, query: Query) -> Answer:
    """For a command: one answer from all of the store, or an error."""
    store_order = store.settings.order
    worker = QueryWorker(store, prior, order=store_order if query.has_context else 1)
    worker.refresh()
    if worker.problem:
        raise worker.problem
    answer = worker.answer(query)
    return answer | {"order": store_order} if "order" in answer else answer
