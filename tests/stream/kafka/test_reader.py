"""The whole-batch path on a real broker. An upgrade that moves a private name fails here."""

import threading
from contextlib import closing
from pathlib import Path

import pytest
from kafka import KafkaProducer, errors

from tests.broker import java, run
from tests.stream.kafka.batches import unpacked
from tests.stream.kafka.topics import read_all, send
from tests.support import free_port, wait_until
from urnstream.stream.kafka.cluster import Cluster, KafkaOutageError
from urnstream.stream.kafka.config import client_config
from urnstream.stream.kafka.reader import OffsetsLostError, Reader

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
RECORDS = 600
VALUES = [None if i % 97 == 0 else f"café {i} ".encode() * (i % 40) for i in range(RECORDS)]


def by_kafka_python(broker, topic):
    for codec in [None, *CODECS[1:]]:
        config = {"compression_type": codec, "linger_ms": 50, "batch_size": 200_000}
        with KafkaProducer(bootstrap_servers=broker.address, **config) as producer:
            for value in VALUES:
                producer.send(topic, value, key=b"key", headers=[("trace", b"1")])


def by_librdkafka(broker, topic):
    for codec in CODECS:
        send(broker, topic, VALUES, config={"compression.type": codec}, headers={"trace": None})


def by_java(broker, topic):
    run(
        *java(
            Path(__file__).with_name("Produce.java"), broker.address, topic, str(RECORDS), *CODECS
        )
    )


def read_to_end(reader, position, end):
    found = []
    while position < end:
        for fetch in reader.poll(0.2):
            assert fetch.start == position
            found, position = found + unpacked(fetch), fetch.end
    return found


@pytest.mark.parametrize("produce", [by_kafka_python, by_librdkafka, by_java])
def test_every_producer_and_codec_reads_as_the_library_reads_it(broker, cluster, produce):
    topic = broker.create_topic()
    produce(broker, topic)
    expected = [(r.offset, r.value or b"", r.timestamp) for r in read_all(broker, topic)]
    assert len(expected) == RECORDS * len(CODECS)
    with closing(Reader(cluster, topic)) as reader:
        reader.assign([0])
        for position in (0, RECORDS + 7, 2 * RECORDS + 333):
            reader.seek(0, position)
            assert read_to_end(reader, position, len(expected)) == expected[position:]


def test_a_member_that_polls_rarely_gets_its_partitions(broker, cluster):
    topic = broker.create_topic(2)
    with closing(Reader(cluster, topic, group=topic)) as reader:
        assert reader.poll(0) == []
        assert reader.must_join
        assert reader.join(threading.Event()) == [0, 1]
        assert not reader.must_join
        with broker.admin() as admin:
            admin.create_partitions({topic: 3})
        wait_until(lambda: reader.must_join)
        assert reader.join(threading.Event()) == [0, 1, 2]


def test_a_reader_creates_no_topic(broker, cluster):
    reader = Reader(cluster, "never-made", group="never-made")
    with closing(reader), pytest.raises(errors.UnknownTopicOrPartitionError):
        reader.join(threading.Event())
    broker.create_topic(name="never-made")


def test_a_seek_keeps_its_epoch_so_that_a_rewritten_log_is_noticed(broker, cluster):
    topic = broker.create_topic()
    send(broker, topic, [b"a", b"b"])
    with closing(Reader(cluster, topic)) as reader:
        reader.assign([0])
        reader.seek(0, 5, leader_epoch=0)
        with pytest.raises(OffsetsLostError) as lost:
            wait_until(lambda: reader.poll(0.1), timeout=30)
    assert lost.value.diverged_at == {0: 2}


def test_a_failed_connection_names_the_address_and_leaves_no_thread():
    before, address = set(threading.enumerate()), f"127.0.0.1:{free_port()}"
    with pytest.raises(KafkaOutageError, match=f"cannot reach Kafka at {address}"):
        Cluster(client_config(address, ["bootstrap_timeout_ms=200"]))
    assert set(threading.enumerate()) <= before
