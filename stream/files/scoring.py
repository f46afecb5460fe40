"""Scoring files and pipes against the store, with or without learning them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from urnstream.state.model import Model
from urnstream.state.posterior.prior import Prior
from urnstream.state.scoring.verdict import WARM_UP_EVENTS
from urnstream.state.store.replica import Replica
from urnstream.state.store.settings import Wanted
from urnstream.state.store.store import Store
from urnstream.stream.files.feed import read_batches
from urnstream.stream.files.learners import ScoringLearner
from urnstream.stream.files.learning import learn_files
from urnstream.stream.files.options import FileOptions
from urnstream.stream.ingest.live import LiveScorer
from urnstream.stream.ingest.local import LocalShard
from urnstream.stream.report.printer import Printer


@dataclass
class ScoreJob:
    store: Store
    wanted: Wanted
    prior: Prior
    flag_rate: float
    printer: Printer
    stop: threading.Event
    progress: Callable[[int], None]  # takes the bytes read

    def score(self, paths: list[Path], options: FileOptions) -> None:
        """Against the store as it is now. If that gives no verdicts, calibrate in memory."""
        self.store.settings.check(self.wanted)
        replica, tokenizer = Replica(self.store), self.store.settings.make_tokenizer()
        replica.refresh()
        assert replica.counts
        model = Model.over(replica.counts, tokenizer, self.prior)
        calibrates = model.score("any event", flag_rate=self.flag_rate).warming_up[0]
        for batch in read_batches(
            paths, options, self.stop, lambda batch: batch.check(tokenizer), self.progress
        ):
            events = batch.events
            while len(events):
                # The threshold moves only between calls, so the first ones are short.
                size = max(WARM_UP_EVENTS, self.printer.scored // 4) if calibrates else len(events)
                part, events = events[:size], events[size:]
                scores = model.score(part, flag_rate=self.flag_rate, **self.printer.details)
                if calibrates:
                    model.counts.add_scores(scores.novelty, scores.flagged)
                self.printer.print(part, scores, tokenizer)

    def score_and_learn(self, paths: list[Path], options: FileOptions, interval: float) -> None:
        def make_learner(shard: LocalShard) -> ScoringLearner:
            scorer = LiveScorer(self.store, self.prior, self.flag_rate)
            return ScoringLearner(shard, scorer, self.printer)

        with LocalShard(self.store, self.wanted) as shard:
            learn_files(
                shard,
                paths,
                options,
                interval,
                self.stop,
                lambda totals: self.progress(totals.bytes_read),
                make_learner,
            )
            if not self.stop.is_set():
                shard.compactor.finish()
