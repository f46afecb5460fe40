"""Writing and reading topics with other clients than ours."""

import random
from contextlib import closing

import confluent_kafka
from kafka import KafkaConsumer, TopicPartition


def send(broker, topic, values, partition=0, config=None, **fields):
    """Through librdkafka. `partition` may be a function of the record's number."""
    producer = confluent_kafka.Producer({"bootstrap.servers": broker.address} | (config or {}))
    for number, value in enumerate(values):
        place = partition(number) if callable(partition) else partition
        producer.produce(topic, value, partition=place, **fields)
    assert producer.flush(60) == 0


def read_all(broker, topic):
    """Every record, by kafka-python's own decoder."""
    with closing(KafkaConsumer(bootstrap_servers=broker.address)) as consumer:
        partitions = [TopicPartition(topic, p) for p in consumer.partitions_for_topic(topic)]
        consumer.assign(partitions)
        consumer.seek_to_beginning()
        ends, records = consumer.end_offsets(partitions), []
        while any(consumer.position(p) < ends[p] for p in partitions):
            for polled in consumer.poll(200, max_records=100_000).values():
                records += polled
    return sorted(records, key=lambda record: (record.partition, record.offset))


def generated_lines(count, seed=0):
    """Text with a heavy-tailed vocabulary, as real text has."""
    rng = random.Random(seed)
    return [
        " ".join(f"w{int(rng.paretovariate(0.4))}" for _ in range(rng.randint(1, 15)))
        for _ in range(count)
    ]
