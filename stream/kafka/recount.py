"""Counting a damaged file's records again. The store checks the result against the header."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import numpy as np

from urnstream.state.counts.counts import Counts
from urnstream.state.errors import UrnstreamError
from urnstream.state.store.header import Header
from urnstream.state.store.repair import Recount
from urnstream.state.store.store import Store
from urnstream.stream.ingest.decoder import Decoder
from urnstream.stream.ingest.format import EventFormat
from urnstream.stream.kafka.cluster import Cluster, translating_errors
from urnstream.stream.kafka.reader import read_range


@contextmanager
def recounting(store: Store, client: dict[str, Any], events: EventFormat) -> Iterator[Recount]:
    with translating_errors(), closing(Cluster(client)) as cluster:
        yield partial(_recount, store, cluster, Decoder(events))


def _recount(store: Store, cluster: Cluster, decoder: Decoder, file: Header) -> dict[int, Counts]:
    topic, end = store.topic(), file.offset
    if topic is None or end is None:
        raise UrnstreamError(f"shard {file.shard} did not come from Kafka")
    partition, window = int(file.shard), store.settings.panes
    tokenizer = store.settings.make_tokenizer()
    panes = {section.pane: Counts(store.settings.order) for section in file.sections}
    with translating_errors():
        earliest = cluster.log_starts(topic.name, [partition])[partition]
        start = file.start.get("offset", earliest)
        for chunk in read_range(cluster, topic.name, partition, start, end):
            batch = chunk.decode(decoder).before(int(chunk.offsets.searchsorted(end)))
            places = np.zeros(len(batch.check(tokenizer).events), np.int64)
            if window and batch.times is not None:
                places = window.pane_of(batch.times)
            for pane, counts in panes.items():
                counts.learn(batch.events.select(places == pane), tokenizer)
    return panes
