"""When upkeep runs: one thread a process, so that commits never wait and merges never overlap."""

import logging
import math
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from urnstream.state.errors import UrnstreamError
from urnstream.state.store import snapshots
from urnstream.state.store.blocks import FAN_OUT, Block, folder_of, last_of
from urnstream.state.store.errors import DamageError, MovedError
from urnstream.state.store.header import Header
from urnstream.state.store.repair import restore
from urnstream.state.store.store import Store
from urnstream.state.store.window import latest

GRACE_SECONDS = 30.0  # superseded files spare readers a reload, and can rebuild their snapshot
GRACE_COMMITS = 512  # ends the grace sooner, or rapid commits would pile up files
RETRY_SECONDS = 30.0
ABANDONED_SECONDS = 300.0  # a shard so quiet has no writer, so anyone may expire its panes
TICK_SECONDS = 0.25
EXIT_SECONDS = 5.0

log = logging.getLogger(__name__)


class Compactor:
    """Looks after the shards that this process writes. `with` runs it in the background."""

    def __init__(
        self,
        store: Store,
        on_snapshot: Callable[[str], None] = lambda shard: None,
        on_failure: Callable[[str], None] = lambda shard: None,
    ) -> None:
        self.newest_pane: int | None = None  # of the whole store, as last seen
        self.snapshot_times: dict[str, float] = {}
        self._store = store
        self._on_snapshot, self._on_failure = on_snapshot, on_failure
        self._due: dict[str, float] = {}
        self._failed: dict[Block, float] = {}
        self._next_survey = 0.0
        self._working = threading.Lock()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="compactor", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """A long merge is not waited for: dying in one is safe."""
        self._stop.set()
        self._thread.join(EXIT_SECONDS)

    def adopt(self, shard: str) -> None:
        if self._store.settings.window and self.newest_pane is None:
            self.newest_pane = self._store.newest_pane()
        self._due[shard] = 0.0

    def committed(self, head: Header) -> None:
        if head.last % FAN_OUT == 0:
            self._due[head.shard] = 0.0

    def finish(self) -> None:
        """Leave the shards compact and clean now, for a process that will not be here later."""
        self._next_survey = 0.0
        self._due.update(dict.fromkeys(list(self._due), 0.0))
        self.work(grace=0.0)

    def work(self, grace: float = GRACE_SECONDS) -> None:
        """Do what is due. A failure is reported and tried again later."""
        with self._working:
            now = self._store.clock()
            if self._due and now >= self._next_survey:
                with suppress(UrnstreamError):  # the shard's own upkeep reports the cause
                    self._survey(now)
            for shard, due in list(self._due.items()):
                if due <= now and not self._stop.is_set():
                    self._due[shard] = math.inf
                    try:
                        self._tend(shard, grace)
                    except UrnstreamError as error:
                        self._report(shard, error)

    def _run(self) -> None:
        while not self._stop.wait(TICK_SECONDS):
            try:
                self.work()
            except Exception:
                log.exception("upkeep failed")
                self._stop.wait(RETRY_SECONDS)

    def _survey(self, now: float) -> None:
        """Any shard can move the cutoff, and then idle ones must give back their disk too."""
        window = self._store.settings.panes
        self._next_survey = now + min(window.pane_seconds, RETRY_SECONDS) if window else math.inf
        heads = self._store.listed_heads() if window else []
        newest = latest([self.newest_pane, *(head.newest_pane for head in heads)])
        if newest != self.newest_pane:
            self.newest_pane = newest
            for head in heads:
                if head.shard in self._due or now - head.commit_time > ABANDONED_SECONDS:
                    self._due[head.shard] = 0.0

    def _tend(self, shard: str, grace: float) -> None:
        store = self._store
        store.backend.sweep(folder_of(shard))
        listed = store.list_blocks(shard)[shard]
        while merged := {block for block in snapshots.ready_to_merge(listed) if self._merge(block)}:
            listed |= merged
        newest = last_of(listed)
        if window := store.settings.window:
            grace = min(grace, window / 4)  # superseded files keep their expired panes
        for block, superseded in snapshots.outermost(listed).items():
            try:
                self._shrink(block, superseded, grace * (newest - block.last < GRACE_COMMITS))
            except UrnstreamError as error:
                self._report(shard, error)

    def _merge(self, block: Block) -> bool:
        if self._stop.is_set() or self._store.clock() < self._failed.get(block, 0.0):
            self._again(block.shard, RETRY_SECONDS)
            return False
        try:
            snapshots.merge(self._store, block, self.newest_pane)
        except UrnstreamError as error:
            self._report(block.shard, error)
            if not isinstance(error, MovedError):
                self._failed[block] = self._store.clock() + RETRY_SECONDS
            return False
        self._failed.pop(block, None)
        self.snapshot_times[block.shard] = self._store.clock()
        self._on_snapshot(block.shard)
        return True

    def _shrink(self, block: Block, superseded: list[Block], grace: float) -> None:
        store = self._store
        if not superseded and self.newest_pane is None:
            return
        try:
            file = store.held(block.shard, block.last)
            if superseded:
                age = store.clock() - (file.header.snapshot_time or 0.0)
                if 0 <= age < grace:
                    self._again(block.shard, grace - age)
                else:
                    snapshots.clean_up(store, file, superseded)
            snapshots.expire(store, file, self.newest_pane)
        except DamageError as damage:
            restore(store, block, damage)
            log.warning("%s; rebuilt it from the files that it replaced", damage)
            self._again(block.shard, 0.0)

    def _report(self, shard: str, error: UrnstreamError) -> None:
        if isinstance(error, MovedError):  # another process is doing the same work
            self._again(shard, 0.0)
            return
        log.warning("upkeep of shard %s failed, and nothing is lost: %s", shard, error)
        self._on_failure(shard)
        self._again(shard, RETRY_SECONDS)

    def _again(self, shard: str, seconds: float) -> None:
        self._due[shard] = min(self._due[shard], self._store.clock() + seconds)
