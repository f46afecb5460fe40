"""Commits to one shard. Any number of writers may try: the store lets one win each commit."""

import secrets
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from urnstream.state.arrays import Floats
from urnstream.state.counts.counts import Counts
from urnstream.state.errors import UrnstreamError
from urnstream.state.store import format
from urnstream.state.store.blocks import marker_of
from urnstream.state.store.compactor import Compactor
from urnstream.state.store.errors import StoreUnavailableError
from urnstream.state.store.header import Header, Position, Section
from urnstream.state.store.store import Store
from urnstream.state.store.window import Placement, is_live, latest

RECENT_WRITERS = 128


class Delta(NamedTuple):
    header: Header
    data: bytes


class ShardWriter:
    """One thread at a time. It holds no counts, so taking over a shard costs a few headers."""

    def __init__(self, store: Store, shard: str, compactor: Compactor) -> None:
        self.shard = shard
        self.head = store.head(shard)
        self._store = store
        self._compactor = compactor
        self._window = store.settings.panes
        self._id = secrets.token_hex(8)
        self._in_flight: Delta | None = None
        self._newest_placed: int | None = None
        compactor.adopt(shard)

    @property
    def in_doubt(self) -> bool:
        """A commit failed midway, and only `settle` can tell whether it counted."""
        return self._in_flight is not None

    def place(self, times: Floats) -> Placement:
        """Each event's pane, and which events to reject. Only for a store with a window."""
        assert self._window
        now, newest = self._store.clock(), self._newest_pane()
        placement = self._window.place(times, newest, now)
        if len(accepted := placement.panes[~(placement.late | placement.future)]):
            self._newest_placed = self._window.advance(newest, [int(accepted.max())], now)
        return placement

    def commit(
        self, panes: Mapping[int, Counts], position: Position, rejected: Mapping[str, int]
    ) -> bool:
        """True once durable. False if another writer got there first: go on from `head`."""
        if self.in_doubt:
            raise RuntimeError("the last commit must be settled first")
        self._in_flight = self._delta(panes, position, rejected)
        return self.settle()

    def settle(self) -> bool:
        """Finish the commit in flight. After `StoreUnavailableError`, call this again."""
        assert self._in_flight
        header, data = self._in_flight
        self._store.read_settings()  # never write into a store that was emptied or replaced
        if header.last == 1:
            self._store.backend.create(marker_of(self.shard), [b""])
        self._store.backend.create(header.block.name, [data])

        # Creating proves nothing, as clean-up frees names. The look-up is the fence.
        found = self._store.look_up(self.shard, header.last)
        if found is None:
            raise StoreUnavailableError(f"{header.block.name} was written, but cannot be read")
        won = self._is_in(found.header, header.last)
        self.head = found.header if won else self._store.head(self.shard)
        self._in_flight = self._newest_placed = None
        self._compactor.committed(self.head)
        return won

    def _is_in(self, found: Header, commit: int) -> bool:
        writers = found.writers
        may_be_forgotten = len(writers) == RECENT_WRITERS and min(writers.values()) > commit
        if may_be_forgotten:
            raise UrnstreamError(
                f"{RECENT_WRITERS} other writers used shard {self.shard} while this one was "
                "paused, so it cannot tell whether its last commit counted"
            )
        return writers.get(self._id) == commit

    def _delta(
        self, panes: Mapping[int, Counts], position: Position, rejected: Mapping[str, int]
    ) -> Delta:
        head, now = self.head, self._store.clock()
        counted = {pane: counts for pane, counts in sorted(panes.items()) if counts.events}
        newest = None
        if self._window:
            known = latest([head.newest_pane, self._compactor.newest_pane])
            newest = self._window.advance(known, counted, now)
        body = {pane: c.to_arrays() for pane, c in counted.items() if is_live(pane, newest)}
        others = [entry for entry in head.writers.items() if entry[0] != self._id]
        header = Header(
            store=head.store,
            shard=self.shard,
            first=head.last + 1,
            last=head.last + 1,
            parent=head.checksum,
            start=head.position,
            position=position,
            commit_time=now,
            snapshot_time=self._compactor.snapshot_times.get(self.shard, head.snapshot_time),
            newest_pane=newest,
            sections=[Section(pane, format.describe(arrays)) for pane, arrays in body.items()],
            events=head.events + sum(counts.events for counts in counted.values()),
            rejected=dict(Counter(head.rejected) + Counter(rejected)),
            writers=dict([*others, (self._id, head.last + 1)][-RECENT_WRITERS:]),
        ).sealed()
        return Delta(header, b"".join(format.encode(header, body.values())))

    def _newest_pane(self) -> int | None:
        return latest([self.head.newest_pane, self._compactor.newest_pane, self._newest_placed])
