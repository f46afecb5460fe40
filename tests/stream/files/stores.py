"""Looking into a store, and text whose counts show any line that is lost or repeated."""

from collections import Counter

from urnstream.state.store.replica import Replica
from urnstream.state.store.store import Store


def counts_in(location):
    replica = Replica(Store(location))
    replica.refresh()
    return replica.counts


def tokens_in(location):
    counts = counts_in(location)
    return counts.as_counter() if counts else Counter()


def numbered(name, lines):
    return "".join(f"{name}{line} of {name}\n" for line in range(lines))


def count(*texts):
    return Counter(token for text in texts for token in text.split())
