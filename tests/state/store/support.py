"""Small ways to fill a store and to read it back."""

from collections import Counter

from urnstream.state.counts.counts import Counts
from urnstream.state.store.compactor import Compactor
from urnstream.state.store.replica import Replica
from urnstream.state.store.settings import Wanted
from urnstream.state.store.store import Store
from urnstream.state.store.writer import ShardWriter
from urnstream.state.text.events import Events
from urnstream.state.text.tokenizer import Tokenizer

WHITESPACE = Tokenizer("whitespace")


class Clock:
    def __init__(self, now=1_000_000.0):
        self.now = now

    def __call__(self):
        return self.now


def counted(*texts, order=1):
    counts = Counts(order)
    counts.learn(Events.of(list(texts)), WHITESPACE)
    return counts


def new_store(location, order=1, window=None, **options):
    store = Store(location, **options)
    store.open(Wanted("whitespace", order=order, window=window))
    return store


def line(offset):
    return f"every event{offset} of{offset % 3}"


def first_lines(count):
    return Counter(token for offset in range(count) for token in line(offset).split())


class Feed:
    """A writer whose source is `line(0)`, `line(1)` and so on. Upkeep runs only when asked."""

    def __init__(self, store, shard="0"):
        self.store = store
        self.compactor = Compactor(store)
        self.writer = ShardWriter(store, shard, self.compactor)

    def commit(self, text=None, pane=0):
        offset = self.writer.head.offset or 0
        counts = counted(text or line(offset), order=self.store.settings.order)
        return self.writer.commit({pane: counts}, {"offset": offset + 1}, {})

    def commit_many(self, commits):
        for _ in range(commits):
            assert self.commit()
        return self


def read_all(store):
    replica = Replica(store)
    replica.refresh()
    return replica.counts.as_counter()


def spans(store, shard="0"):
    return sorted((block.first, block.last) for block in store.list_blocks(shard)[shard])


def flip_bit(path, index):
    data = bytearray(path.read_bytes())
    data[index] ^= 1
    path.write_bytes(data)
