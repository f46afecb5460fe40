"""The Python peers of the Kafka rows. Arguments: peer, broker, topic, number of records.

Each says on stderr when it starts and when it has caught up, in urnstream's words, and then
prints its answer. None of them makes its counts durable.
"""

import sys
import tempfile
import uuid
from collections import Counter
from functools import partial

import confluent_kafka

CONSUMER = {"fetch.queue.backoff.ms": 10, "max.partition.fetch.bytes": 4 << 20}
say = partial(print, file=sys.stderr, flush=True)


def fingerprint(counts):
    return f"{len(counts)} {sum(count * count for count in counts.values())}"


def message_lists(broker, topic, records):
    group = {"group.id": uuid.uuid4().hex, "auto.offset.reset": "earliest"}
    consumer = confluent_kafka.Consumer({"bootstrap.servers": broker} | group | CONSUMER)
    consumer.subscribe([topic])
    messages = [consumer.poll()]
    say("assigned partitions")
    while True:
        yield messages
        if not (records := records - len(messages)):
            return
        messages = consumer.consume(min(records, 10_000), 1)


def count(*source, split):
    counts = Counter()
    for messages in message_lists(*source):
        counts.update(split([message.value() for message in messages]))
    say("caught up")
    return fingerprint(counts)


def count_objects(*source, format):
    import msgspec

    event = msgspec.defstruct("Event", [("text", str)], gc=False)
    decode = getattr(msgspec, format).Decoder(event).decode

    def split(values):
        return " ".join([decode(value).text for value in values]).encode().split()

    return count(*source, split=split)


def quix(broker, topic, records):
    from quixstreams import Application

    counts, seen = Counter(), 0

    def fold(value):
        nonlocal seen
        if not seen:
            say("assigned partitions")
        counts.update(value.split())
        if (seen := seen + 1) == records:
            say("caught up")
            app.stop()

    with tempfile.TemporaryDirectory() as state:
        app = Application(
            broker,
            consumer_group=uuid.uuid4().hex,
            auto_offset_reset="earliest",
            consumer_extra_config=CONSUMER,
            state_dir=state,
            loglevel="ERROR",
        )
        app.dataframe(app.topic(topic, value_deserializer="bytes")).update(fold)
        app.run()
    return fingerprint(counts)


def drain(broker, topic, records):
    import msgspec

    from load_tests.bench.logs import digit_masking_miner

    miner, sent = digit_masking_miner(), 0
    config = {"bootstrap.servers": broker, "linger.ms": 50, "queue.buffering.max.messages": 0}
    producer = confluent_kafka.Producer(config)
    for messages in message_lists(broker, topic, records):
        for message in messages:
            novel = miner.add_log_message(message.value().decode())["change_type"] != "none"
            score = {"partition": message.partition(), "offset": message.offset(), "flagged": novel}
            producer.produce(f"{topic}-scores", msgspec.json.encode(score))
        sent += len(messages)
    producer.flush()
    say("caught up")
    return sent


PEERS = {
    "lines": partial(count, split=lambda values: b" ".join(values).split()),
    "tokens": partial(count, split=iter),
    "msgpack": partial(count_objects, format="msgpack"),
    "json": partial(count_objects, format="json"),
    "quix": quix,
    "drain": drain,
}

if __name__ == "__main__":
    peer, broker, topic, records = sys.argv[1:]
    print(PEERS[peer](broker, topic, int(records)))
