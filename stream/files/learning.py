"""Learning files and pipes into the local shard, exactly once."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from urnstream.state.store.errors import MemoryLimitError
from urnstream.state.store.header import Position
from urnstream.stream.files.feed import Feed, checked_paths, report_skipped
from urnstream.stream.files.learners import Learner
from urnstream.stream.files.marks import marks_in, position_of
from urnstream.stream.files.options import FileOptions
from urnstream.stream.files.source import InputError, is_file
from urnstream.stream.ingest.local import LocalShard
from urnstream.stream.ingest.pending import pending_limit

log = logging.getLogger(__name__)


@dataclass
class Totals:
    """What has been committed, and how far reading has got."""

    events: int = 0
    tokens: int = 0
    rejects: Counter[str] = field(default_factory=Counter)
    bytes_read: int = 0


def learn_files(
    shard: LocalShard,
    paths: Sequence[Path] | None,
    options: FileOptions,
    commit_interval: float,
    stop: threading.Event,
    progress: Callable[[Totals], None] = lambda totals: None,
    make_learner: Callable[[LocalShard], Learner] = Learner,
) -> Totals:
    """Until the input ends or `stop` is set. What came before a bad event is committed."""
    learning = _Learning(shard, commit_interval, stop, progress, make_learner)
    # A lost commit of files is dropped and read again, and a pipe's cannot be: so never mix them.
    for are_files, group in groupby(checked_paths(paths, options), is_file):
        with closing(Feed(group, options, marks_in(shard.position))) as feed:
            learning.run(feed, can_be_rerun=are_files and not options.follow)
    report_skipped(learning.totals.rejects)
    return learning.totals


@dataclass
class _Learning:
    shard: LocalShard
    commit_interval: float
    stop: threading.Event
    progress: Callable[[Totals], None]
    make_learner: Callable[[LocalShard], Learner]
    totals: Totals = field(default_factory=Totals)
    _learner: Learner | None = None  # None until the store exists
    _early_rejects: Counter[str] = field(default_factory=Counter)

    def run(self, feed: Feed, can_be_rerun: bool) -> None:
        # A command that can simply be run again need not wait for a store that is full or away.
        retry_until = None if can_be_rerun else self.stop
        while not feed.ended and not self.stop.is_set():
            try:
                self._read_until_due(feed)
            except InputError as error:
                if self._commit(feed, retry_until):
                    advice = "a rerun goes on from there" if feed.reading else "do not resend it"
                    kept = f". What came before is learned: {advice}" if self.totals.events else ""
                    raise InputError(f"{error}{kept}") from None
            except MemoryLimitError:
                if not feed.reading:  # a pipe's events cannot be read again
                    self._commit(feed, retry_until)
                raise
            else:
                self._commit(feed, retry_until)
            if self._learner and not feed.ended:
                self._learner.look_around()

    def _read_until_due(self, feed: Feed) -> None:
        limit, due = pending_limit(self.shard.store), time.monotonic() + self.commit_interval
        while not (feed.ended or feed.needs_commit or self.stop.is_set()):
            batch = feed.read(self.shard.admit, self.stop)
            if batch and self.shard.is_open:
                self._opened_learner().add(batch)
            elif batch:
                self._early_rejects += batch.rejects()
            self.totals.bytes_read = feed.bytes_read
            self.progress(self.totals)
            if time.monotonic() >= due or (self._learner and self._learner.nbytes > limit):
                return

    def _opened_learner(self) -> Learner:
        self._learner = self._learner or self.make_learner(self.shard)
        return self._learner

    def _commit(self, feed: Feed, retry_until: threading.Event | None) -> bool:
        """False if another process learned the same file meanwhile: then go on from its mark."""
        if not self.shard.is_open and not (feed.ended and self._early_rejects):
            feed.go_on(())  # nothing but blank or bad lines so far: the first event is to come
            return True
        learner = self._opened_learner()
        pending = learner.gather()
        pending.rejects += self._early_rejects
        self._early_rejects.clear()
        events, tokens, rejects = pending.events, pending.tokens, pending.rejects
        if not (events or rejects or feed.marks.changed):
            return True

        def advance(latest: Position) -> Position | None:
            marks = feed.marks.onto(marks_in(latest), feed.reading)
            return None if marks is None else position_of(marks)

        commit = self.shard.commit(pending, advance, retry_until)
        learner.settled(commit)
        if not commit:
            log.info("another process is learning the same file; going on from where it is")
            pending.clear()
            feed.go_back(marks_in(self.shard.position))
            return False
        feed.go_on(marks_in(commit.position))
        self.totals.events += events
        self.totals.tokens += tokens
        self.totals.rejects += rejects
        return True
