"""Scoring a stream while learning it. A lookup made after counting would find all familiar."""

from collections.abc import Iterable
from typing import Any

from urnstream.state.model import Model
from urnstream.state.posterior.prior import Prior
from urnstream.state.results import Scores
from urnstream.state.scoring.verdict import check_flag_rate
from urnstream.state.store.header import Header
from urnstream.state.store.replica import Replica
from urnstream.state.store.store import Store
from urnstream.stream import metrics
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.pending import Pending


class LiveScorer:
    """A whole model: the store as last read, plus this process's pending counts. One thread."""

    def __init__(self, store: Store, prior: Prior, flag_rate: float | None = None) -> None:
        self._store, self._prior = store, prior
        self._flag_rate = check_flag_rate(flag_rate)
        self._replica = Replica(store)
        self._model: Model | None = None

    @property
    def heads(self) -> dict[str, Header]:
        """Each shard's latest commit in the model."""
        return self._replica.heads

    def refresh(self, pendings: Iterable[Pending], sure: bool = False) -> None:
        """Take in other writers' commits. Needed, with `sure`, after taking over a shard."""
        uncommitted = [counts for pending in pendings for counts in pending.panes.values()]
        self._replica.refresh(uncommitted, sure)

    def score(self, batch: Batch, pending: Pending | None, **details: Any) -> Scores:
        """Score each event of an admitted batch, then learn it, here and into `pending`.

        Without `pending` the caller must add it to one.
        `details` are `explain` and `symbol_bits`, as in `Model.score`.
        """
        counts = self._replica.counts
        assert counts, "refresh first"
        if not self._model or self._model.counts is not counts:
            self._model = Model.over(counts, self._store.settings.make_tokenizer(), self._prior)
        # The largest table may be about to grow.
        self._store.memory.check(counts.nbytes // 2, "learning while scoring")
        batch.events = self._model.tokenizer.split_once(batch.events)
        scores = self._model.score(batch.events, True, flag_rate=self._flag_rate, **details)
        if pending:
            pending.add(batch, scores)
        metrics.EVENT_NOVELTY.observe_many(scores.novelty)
        metrics.EVENTS_FLAGGED.inc(int(scores.flagged.sum()))
        return scores

    def committed(self, head: Header) -> None:
        """A Pending that was scored here became this commit."""
        self._replica.mark_applied(head)

    def dropped(self) -> None:
        """A Pending that was scored here was thrown away. Refresh before scoring again."""
        self._replica.invalidate()
