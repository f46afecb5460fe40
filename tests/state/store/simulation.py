"""Writers, compactors and readers on one store, interleaved by a seed.

Each runs the real code in a greenlet, which yields at every store operation. There it may be
paused, get an I/O error, or crash and be started afresh.
"""

import itertools
import random
from collections import Counter, defaultdict
from contextlib import suppress

from greenlet import greenlet

from tests.state.store.in_memory import MemoryBackend
from tests.state.store.support import Clock, counted, new_store
from urnstream.state.store.compactor import Compactor
from urnstream.state.store.errors import StoreUnavailableError
from urnstream.state.store.replica import Replica
from urnstream.state.store.store import LOCAL_SHARD, Store
from urnstream.state.store.verify import verify
from urnstream.state.store.window import is_live
from urnstream.state.store.writer import ShardWriter

PARTITIONS = ("0", "1")
EVENTS_A_PANE = 4


class Crash(BaseException):
    """Like kill -9, nothing in the product can catch it."""


class Simulation:
    writer_class = ShardWriter

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.windowed = seed % 3 == 2
        self.files, self.clock = {}, Clock()
        self.batches = itertools.count()
        self.acknowledged_offsets = dict.fromkeys(PARTITIONS, 0)
        self.acknowledged_batches = set()
        self.happened = Counter()
        self.calm = False
        new_store(MemoryBackend(self.files), window=12 if self.windowed else None)

    def run(self, turns=20_000):
        roles = [lambda shard=shard: self.consume(shard) for shard in PARTITIONS * 2]
        roles += [] if self.windowed else [self.post] * 3
        roles += [self.compact, self.compact, self.read, self.read]
        actors = [greenlet(lambda role=role: self.restarting(role)) for role in roles]
        actors += actors[-1:] * 8  # one reader keeps up, and the other is often overtaken
        wakes = defaultdict(int)
        for turn in range(turns):
            self.clock.now += 0.02
            if wakes[actor := self.random.choice(actors)] <= turn:
                wakes[actor] = turn + actor.switch()
        self.calm = True
        (replica := Replica(self.store())).refresh()
        self.check(replica, *self.acknowledged())
        assert not [finding for report in verify(self.store()) for finding in report.findings]
        return self.happened

    def store(self):
        return Store(MemoryBackend(self.files, self.step), clock=self.clock)

    def step(self, operation):
        if self.calm:
            return
        # Most operations are reads, and the worst moments are beside writes.
        luck = self.random.random() * (1 if operation in ("read", "delete") else 0.05)
        if luck < 0.0005:
            self.happened["crash"] += 1
            raise Crash
        if luck < 0.002:
            self.happened["error"] += 1
            raise StoreUnavailableError("simulated")
        if luck < 0.003:
            self.happened["pause"] += 1
            greenlet.getcurrent().parent.switch(self.random.choice([100, 1000, 2000]))
        elif luck < 0.15:
            greenlet.getcurrent().parent.switch(0)

    def restarting(self, role):
        while True:
            with suppress(Crash, StoreUnavailableError):
                role()

    def settled(self, writer, panes, position):
        with suppress(StoreUnavailableError):
            return self.noted(writer.commit(panes, position, {}))
        while True:
            with suppress(StoreUnavailableError):
                return self.noted(writer.settle())

    def noted(self, won):
        self.happened["won" if won else "fenced"] += 1
        return won

    def take_over(self, shard):
        store = self.store()
        return self.writer_class(store, shard, Compactor(store))

    def consume(self, shard):
        """A Kafka source: when fenced it drops its counts, and seeks."""
        writer = self.take_over(shard)
        while True:
            start = writer.head.offset or 0
            end = start + self.random.randrange(4)
            panes = {
                pane: counted(*(f"all {shard}:{offset}" for offset in offsets))
                for pane, offsets in itertools.groupby(range(start, end), self.pane_of)
            }
            if self.settled(writer, panes, {"offset": end}):
                self.acknowledged_offsets[shard] = max(self.acknowledged_offsets[shard], end)

    def post(self):
        """An HTTP source: when fenced it keeps its counts, and commits them next."""
        writer = self.take_over(LOCAL_SHARD)
        while True:
            batch = f"batch{next(self.batches)}"
            while not self.settled(writer, {0: counted(batch)}, {}):
                pass
            self.acknowledged_batches.add(batch)

    def compact(self):
        compactor = Compactor(self.store(), lambda shard: self.happened.update(["snapshot"]))
        while True:
            for shard in (*PARTITIONS, LOCAL_SHARD):
                compactor.adopt(shard)
            compactor.work(grace=self.random.choice([0, 0, 10]))

    def read(self):
        replica, had = Replica(self.store()), {}
        while True:
            sure = self.random.random() < 0.3
            owed = self.acknowledged() if sure else ({}, set())
            try:
                replica.refresh(sure=sure)
            except StoreUnavailableError:
                owed = {}, set()
            if replica.counts:
                self.check(replica, *owed)
            has = {shard: head.last for shard, head in replica.heads.items()}
            assert all(has.get(shard, 0) >= last for shard, last in had.items()), "it went back"
            had = has

    def acknowledged(self):
        return dict(self.acknowledged_offsets), set(self.acknowledged_batches)

    def pane_of(self, offset):
        return offset // EVENTS_A_PANE if self.windowed else 0

    def check(self, replica, owed_offsets, owed_batches):
        self.happened["check"] += 1
        offsets = {shard: head.offset or 0 for shard, head in replica.heads.items()}
        expected = Counter(
            token
            for shard in PARTITIONS
            for offset in range(offsets.get(shard, 0))
            if is_live(self.pane_of(offset), replica.newest_pane)
            for token in ("all", f"{shard}:{offset}")
        )
        counts = replica.counts.as_counter()
        batches = {token for token in counts if token.startswith("batch")}
        assert counts == expected + Counter(batches), "not the count of a prefix of each partition"
        lost = owed_batches - batches or any(offsets.get(s, 0) < o for s, o in owed_offsets.items())
        assert not lost, "an acknowledged commit was lost"
