"""The sum of all shards, kept up to date. It only reads the store."""

import threading
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

from urnstream.state.counts.counts import Counts
from urnstream.state.errors import UrnstreamError, UsageError
from urnstream.state.store.blocks import last_of
from urnstream.state.store.chain import OvertakenError, files_after, parts_of
from urnstream.state.store.errors import DamageError, MemoryLimitError, MovedError, despite_moves
from urnstream.state.store.file import File
from urnstream.state.store.format import Arrays
from urnstream.state.store.header import Header
from urnstream.state.store.settings import Settings
from urnstream.state.store.store import Store
from urnstream.state.store.window import latest

LARGE_FILE_BYTES = 16 << 20  # adding more than this would hold up queries
BACK_OFF = 5  # a refresh that is likely to fail again rests this many times as long as it took


class Added(NamedTuple):
    """What one followed file brought."""

    tokens: int
    new_types: int


@dataclass
class _Sum:
    """Counts that are exactly the live panes of each shard's commits up to its head."""

    counts: Counts
    newest_pane: int | None
    heads: dict[str, Header] = field(default_factory=dict)


class Replica:
    """One thread refreshes. Any thread may read `counts` and `heads` while it holds `lock`."""

    def __init__(self, store: Store, order: int | None = None) -> None:
        self.lock = threading.RLock()
        self.settings: Settings | None = None
        self.looked_at: float | None = None  # when it was last known to be up to date
        self._store = store
        self._order = order
        self._sum: _Sum | None = None
        self._applied: set[tuple[str, int]] = set()
        self._invalid = False
        self._setback: UrnstreamError | None = None
        self._retry_at = 0.0

    @property
    def counts(self) -> Counts | None:
        """None until the store exists. A reload puts another object here."""
        return self._sum.counts if self._sum else None

    @property
    def heads(self) -> dict[str, Header]:
        return self._sum.heads if self._sum else {}

    @property
    def newest_pane(self) -> int | None:
        return self._sum.newest_pane if self._sum else None

    def mark_applied(self, commit: Header) -> None:
        """This commit's events were learned straight into `counts`: do not add them again."""
        self._applied.add((commit.shard, commit.last))

    def invalidate(self) -> None:
        """Events learned straight into `counts` were dropped: reload at the next refresh."""
        self._invalid = True

    def refresh(self, uncommitted: Collection[Counts] = (), sure: bool = False) -> list[Added]:
        """Apply what can be applied, then raise the reason if anything could not be.

        `uncommitted` were learned straight into `counts`, so a reload adds them again.
        `sure` finds each shard's head by look-ups, where a listing might lag a moment.
        """
        started = self._store.clock()
        settings = self._store.read_settings()
        added: list[Added] = []
        if self._setback and started < self._retry_at and not sure:
            raise self._setback.with_traceback(None)
        try:
            if settings:
                despite_moves(lambda: self._catch_up(uncommitted, sure or not self._sum, added))
        except (DamageError, MemoryLimitError) as error:
            now = self._store.clock()
            self._setback, self._retry_at = error, now + BACK_OFF * (now - started)
            raise
        self.looked_at = started
        return added

    def _catch_up(self, uncommitted: Collection[Counts], sure: bool, added: list[Added]) -> None:
        problems: list[UrnstreamError] = []
        known = self._known_commits(sure, problems)
        try:
            if not self._sum or self._invalid:
                raise OvertakenError
            self._follow(self._sum, known, added, problems)
        except OvertakenError:
            self._reload(known, uncommitted, problems)
        if problems:
            raise problems[0]

    def _known_commits(self, sure: bool, problems: list[UrnstreamError]) -> dict[str, int]:
        """An idle refresh costs this one listing, however many shards there are."""
        store, listing = self._store, self._store.list_blocks()
        known = {shard: last_of(blocks) for shard, blocks in listing.items()}
        for shard in known.keys() | self.heads.keys():
            ours = self.heads[shard].last if shard in self.heads else 0
            try:
                if known.get(shard, 0) < ours:
                    store.held(shard, ours)  # was it only missed, or is it lost?
                ours = max(ours, store.head(shard).last) if sure else ours
            except DamageError as damage:
                problems.append(damage)
            known[shard] = max(known.get(shard, 0), ours)
        for shard, commit in self._applied:
            known[shard] = max(known.get(shard, 0), commit)
        return known

    def _follow(
        self, total: _Sum, known: dict[str, int], added: list[Added], problems: list[UrnstreamError]
    ) -> None:
        for files in self._plan(total.heads, known, problems):
            try:
                for file in self._finest(files):
                    if self._calls_for_reload(total, file):
                        raise OvertakenError
                    if (commit := (file.header.shard, file.header.last)) in self._applied:
                        with self.lock:
                            total.heads = total.heads | {file.header.shard: file.header}
                        self._applied.remove(commit)
                    elif (gain := self._add(total, file, self.lock)).tokens:
                        added.append(gain)
            except UrnstreamError as problem:
                problems.append(problem)

    def _finest(self, files: list[File]) -> Iterator[File]:
        """Small files keep the lock free, and tell what each commit added."""
        for file in files:
            yield from parts_of(self._store, file.header) or [file]

    def _calls_for_reload(self, total: _Sum, file: File) -> bool:
        header, held = file.header, total.counts.nbytes
        cutoff_moved = latest([total.newest_pane, header.newest_pane]) != total.newest_pane
        hides_our_own = header.first < header.last and any(
            shard == header.shard and header.first <= commit <= header.last
            for shard, commit in self._applied
        )
        is_large = file.nbytes > max(LARGE_FILE_BYTES, held // 4) and not self._applied
        has_room = is_large and self._store.memory.has_room(2 * held + 8 * file.nbytes)
        return cutoff_moved or hides_our_own or has_room

    def _reload(
        self, known: dict[str, int], uncommitted: Collection[Counts], problems: list[UrnstreamError]
    ) -> None:
        """Add everything up aside, while queries go on, and swap it in unless it is older."""
        settings = self._store.settings
        if self._order not in (None, 1, settings.order):
            raise UsageError(
                f"a store of order {settings.order} is read with --order {settings.order} or 1"
            )
        plan = self._plan({}, known, problems)
        newest = latest(file.header.newest_pane for files in plan for file in files)
        if self._sum:
            newest = latest([newest, self._sum.newest_pane])
        fresh = _Sum(Counts(self._order or settings.order), newest)
        for files in plan:
            try:
                for file in files:
                    self._add_or_recover(fresh, file)
            except MovedError:
                raise
            except UrnstreamError as problem:
                problems.append(problem)

        ours = [*((shard, head.last) for shard, head in self.heads.items()), *self._applied]
        if all(shard in fresh.heads and fresh.heads[shard].last >= last for shard, last in ours):
            for counts in uncommitted:
                fresh.counts.add_arrays(counts.to_arrays())
            with self.lock:
                self._sum, self.settings = fresh, settings
            self._applied.clear()
            self._invalid = False

    def _plan(
        self, heads: dict[str, Header], known: dict[str, int], problems: list[UrnstreamError]
    ) -> list[list[File]]:
        """Each shard's next files, as far as they can be found. One's damage stops no other."""
        plan: list[list[File]] = []
        for shard, commit in sorted(known.items()):
            plan.append(files := [])
            try:
                head = heads.get(shard) or self._store.origin(shard)
                for file in files_after(self._store, head, commit):
                    files.append(file)
            except DamageError as damage:
                problems.append(damage)
            except OvertakenError:
                if heads:
                    raise
                raise MovedError(shard) from None
        return plan

    def _add_or_recover(self, total: _Sum, file: File) -> None:
        try:
            self._add(total, file, nullcontext())
        except DamageError:
            parts = parts_of(self._store, file.header)
            newest = latest([total.newest_pane, *(part.header.newest_pane for part in parts)])
            if not parts or newest != total.newest_pane:
                raise
            for part in parts:
                self._add(total, part, nullcontext())

    def _add(self, total: _Sum, file: File, lock: AbstractContextManager[object]) -> Added:
        """The whole file or none of it. The lock covers the adding alone, not the reading."""
        counts, arrays = total.counts, self._read_whole(total, file)
        with lock:
            n, types = counts.n, counts.types
            if arrays:
                file.add_to(counts, arrays)
            total.heads = total.heads | {file.header.shard: file.header}
            return Added(counts.n - n, counts.types - types)

    def _read_whole(self, total: _Sum, file: File) -> Arrays | None:
        order = total.counts.order
        sections = file.read_live(total.newest_pane, order_1=order == 1)
        if len(file.live_sections(total.newest_pane)) < 2:
            return next(sections, None)
        together = Counts(order)
        for arrays in sections:
            file.add_to(together, arrays)
        return together.to_arrays()
