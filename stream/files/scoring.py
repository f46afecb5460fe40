"""Scoring files and pipes against the store, with or without learning them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from urnstream.state.model import Model
from urnstream.state.posterior.prior import Prior
from urnstream.state.results import Scores
from urnstream.state.scoring.verdict import WARM_UP_EVENTS, judge
from urnstream.state.store.replica import Replica
from urnstream.state.store.settings import Wanted
from urnstream.state.store.store import Store
from urnstream.stream.files.feed import read_batches
from urnstream.stream.files.learners import Scoring
from urnstream.stream.files.learning import learn_files
from urnstream.stream.files.options import FileOptions
from urnstream.stream.ingest.batch import Batch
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
        """Against the store as it is now. Without a calibration there, one is kept in memory."""
        self.store.settings.check(self.wanted)
        replica, tokenizer = Replica(self.store), self.store.settings.make_tokenizer()
        replica.refresh()
        assert replica.counts
        model, histogram = Model.over(replica.counts, tokenizer, self.prior), replica.counts.scores
        calibrates = histogram.sum() < WARM_UP_EVENTS
        explain = self.printer.needs_explanations
        for batch in read_batches(
            paths, options, self.stop, lambda batch: batch.check(tokenizer), self.progress
        ):
            scores = model.score(batch.events, explain=explain, flag_rate=self.flag_rate)
            if calibrates:
                verdicts = judge(scores.novelty, histogram, self.flag_rate, calibrate=True)
                scores.flagged, scores.warming_up = verdicts
            self.printer.print(batch.events, scores, tokenizer)

    def score_and_learn(self, paths: list[Path], options: FileOptions, interval: float) -> None:
        def make_learner(shard: LocalShard) -> Scoring:
            def report(batch: Batch, scores: Scores) -> None:
                self.printer.print(batch.events, scores, self.store.settings.make_tokenizer())

            scorer = LiveScorer(self.store, self.prior, self.flag_rate)
            return Scoring(shard, scorer, self.printer.needs_explanations, report)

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
