"""Keeps a query worker up to date, and its figures at hand for metrics and probes."""

import logging
import threading
import time
from collections import deque

from urnstream.state.errors import UrnstreamError, UsageError
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.state.warm_up import warm_up
from urnstream.stream.query.answers import Moment, WorkerStats
from urnstream.stream.query.worker import QueryWorker

log = logging.getLogger(__name__)

REFRESH_SECONDS = 0.25
_RATE_MOMENTS = 4  # commits and moments both come each second, so one interval would jitter


class Follower:
    """Scrapes and probes read only what it has put by, so no slow query can hold them up."""

    def __init__(self, worker: QueryWorker) -> None:
        self.has_looked = False
        self._worker = worker
        self._warm_for: Tokenizer | None = None
        self._figures: dict[str, float | None] = {}
        self._followed: deque[tuple[float, int]] = deque(maxlen=_RATE_MOMENTS)
        self._was_stale = False

    def run(self, stop: threading.Event) -> None:
        """A wrong option ends it. A store that fails only makes the answers stale."""
        while not stop.is_set():
            self._step()
            self.has_looked = True
            stop.wait(REFRESH_SECONDS)

    def unready(self) -> str | None:
        """A stale worker stays ready: an old answer beats none."""
        if not self.has_looked:
            return "loading the store"
        return None if self._worker.is_loaded else "the store cannot be read: see the log"

    def gauges(self) -> dict[str, float | None]:
        worker = self._worker
        return self._figures | {
            "model_as_of_timestamp_seconds": worker.as_of,
            "stale": worker.stale_reason() is not None,
            "memory_used_bytes": worker.store.memory.used(),
            "memory_limit_bytes": worker.store.memory.limit,
        }

    def _step(self) -> None:
        worker = self._worker
        worker.refresh()
        if isinstance(worker.problem, UsageError):
            raise worker.problem
        if worker.is_loaded:
            with worker.lock:
                self._warm_up()
                self._take_figures()
        self._log_changes()

    def _log_changes(self) -> None:
        worker = self._worker
        if not self.has_looked and worker.is_loaded:
            log.info(
                "ready, with %s tokens from %s",
                f"{self._figures['model_tokens']:,}",
                worker.store.location,
            )
        reason = worker.stale_reason()
        if reason and not self._was_stale:
            log.warning("answers are stale: %s", reason)
        elif self._was_stale and not reason:
            log.info("answers are fresh again")
        self._was_stale = reason is not None

    def _warm_up(self) -> None:
        """Under the lock, or a lookup would compile on the event loop."""
        model = self._worker.model
        if model.tokenizer is not self._warm_for:
            warm_up(model.counts.order, model.tokenizer, queries=True)
            self._warm_for = model.tokenizer

    def _take_figures(self) -> None:
        counts = self._worker.model.counts
        sizes = {
            "model_tokens": counts.n,
            "model_types": counts.types,
            "model_bytes": counts.nbytes,
        }
        try:
            stats = self._worker.stats()
        except UrnstreamError:  # the model has outgrown --base, as each query will say
            self._figures = {**sizes}
            return
        self._figures = {
            **sizes,
            "theta": stats.theta,
            "novelty_mass": stats.novelty_mass,
            "novelty_mass_decay_exponent": stats.novelty_mass_decay_exponent,
            "novelty_forecast": stats.novelty_forecast,
            "novelty_observed": stats.novelty_observed,
            "novelty_observed_tokens": stats.observed_tokens,
            "model_lag_records": sum(shard.lag or 0 for shard in stats.shards),
        }
        if not self._followed or time.monotonic() >= self._followed[-1][0] + 1:
            self._add_moment(stats)

    def _add_moment(self, stats: WorkerStats) -> None:
        self._followed.append((time.monotonic(), self._worker.followed_tokens))
        (began, before), (now, tokens) = self._followed[0], self._followed[-1]
        rate = (tokens - before) / (now - began) if now > began else 0.0
        novelty = (stats.novelty_mass, stats.novelty_forecast, stats.novelty_observed)
        self._worker.history.add(Moment(time.time(), stats.n, *novelty, rate))
