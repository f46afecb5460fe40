from collections import Counter

import numpy as np
import pytest
from kafka import errors

from tests.stream.kafka.topics import read_all
from urnstream.state.errors import UrnstreamError
from urnstream.state.text.events import Events
from urnstream.stream.kafka.publisher import BATCH_BYTES, Publisher, encode_headers


def test_values_of_every_size_arrive_in_order(broker, cluster):
    topic = broker.create_topic(2)
    sizes = [0, 1, 56, 57, 63, 64, 8185, 8191, 8192, BATCH_BYTES + 1, *[3] * 20_000]
    values = [bytes([i % 256]) * size for i, size in enumerate(sizes)]
    Publisher(cluster, topic).send(Events.from_items(values), partition=3)
    records = read_all(broker, topic)
    assert [(r.partition, r.key, r.value) for r in records] == [(1, None, v) for v in values]


def test_headers(broker, cluster):
    topic, headers = broker.create_topic(), encode_headers({"reason": "empty", "offset": 12})
    values = Events.from_items([b"value" + headers, b"bare"])
    Publisher(cluster, topic).send(values, 0, np.array([len(headers), 0]))
    assert [(r.value, r.headers) for r in read_all(broker, topic)] == [
        (b"value", [("reason", b"empty"), ("offset", b"12")]),
        (b"bare", []),
    ]


def test_a_batch_whose_answer_was_lost_is_stored_once(broker, cluster, monkeypatch):
    topic, sent = broker.create_topic(), Counter()
    publisher, request = Publisher(cluster, topic), cluster.request

    def lose_every_other_answer(*arguments):
        response = request(*arguments)
        sent["requests"] += 1
        if sent["requests"] % 2:
            raise errors.KafkaConnectionError
        return response

    monkeypatch.setattr(cluster, "request", lose_every_other_answer)
    publisher.send(Events.from_items([b"a", b"b"]), 0)
    publisher.send(Events.from_items([b"c"]), 0)
    assert sent["requests"] >= 4
    assert [record.value for record in read_all(broker, topic)] == [b"a", b"b", b"c"]


def test_a_value_too_large_for_the_topic_names_the_setting(broker, cluster):
    publisher = Publisher(cluster, broker.create_topic())
    with pytest.raises(UrnstreamError, match=r"max\.message\.bytes"):
        publisher.send(Events.from_items([bytes(2 << 20)]), 0)
