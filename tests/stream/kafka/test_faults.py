"""Real workers and a real broker under each fault. The counts must come out exact."""

import json
import signal
import threading
from collections import defaultdict
from contextlib import contextmanager

import confluent_kafka
import pytest
from kafka import TopicPartition

from tests.stream.kafka.pipeline import Pipeline
from tests.stream.kafka.topics import generated_lines, read_all, send
from tests.support import Process, fetch, wait_until


@pytest.fixture
def pipe(broker, tmp_path):
    return Pipeline(broker, tmp_path / "store")


@pytest.fixture
def wide(broker, tmp_path):
    return Pipeline(broker, tmp_path / "store", partitions=4)


@contextmanager
def under_load(send_round):
    """Calls `send_round` with 0, 1, 2... until the block ends."""
    done = threading.Event()

    def feed():
        for number in range(10_000):
            send_round(number)
            if done.wait(0.02):
                return

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        yield
    finally:
        done.set()
        feeder.join()


def wait_for_work(*workers):
    """Until each has committed something more."""
    for worker in workers:
        before = worker.metric("events_total")
        worker.wait_for(lambda: worker.metric("events_total") > before)  # noqa: B023


def test_one_worker_is_killed_and_another_joins(wide):
    server = Process("serve", "--store", wide.store, "--port", 0)
    with server, wide.worker() as first, wide.worker() as second:
        with under_load(lambda number: wide.send(generated_lines(500, number))):
            wait_for_work(first, second)
            first.kill()
            with wide.worker() as third:
                wait_for_work(second, third)
                assert third.stop() == 0
        server.wait_for(lambda: server.ask("/v1/stats")["n"] >= wide.expected.total())
        answer = server.ask("/v1/predict", {"tokens": list(wide.expected)})
    assert answer["counts"] == list(wide.expected.values())
    assert answer["n"] == wide.expected.total()


def test_a_worker_paused_past_its_session_counts_nothing_twice_and_rejoins(wide):
    with wide.worker() as sleeper, wide.worker() as other:
        with under_load(lambda number: wide.send(generated_lines(200, number))):
            wait_for_work(sleeper, other)
            sleeper.send_signal(signal.SIGSTOP)
            other.wait_for(lambda: other.metric("consumer_lag_records", partition="0") is not None)
            other.wait_for(lambda: other.metric("consumer_lag_records", partition="1") is not None)
            for _ in range(10):  # past a snapshot
                wait_for_work(other)
            sleeper.send_signal(signal.SIGCONT)
            wait_for_work(sleeper, other)
        other.wait_for(wide.is_exact)


def test_the_store_alone_fences_two_workers_on_one_partition(pipe):
    with pipe.worker("--group", pipe.topic) as one, pipe.worker("--group", "other") as two:
        with under_load(lambda number: pipe.send(generated_lines(200, number))):
            wait_until(lambda: (one.log + two.log).count("another worker committed") >= 10)
        one.wait_for(pipe.is_exact)
        assert one.stop() == two.stop() == 0
    assert pipe.is_exact()


def test_a_restart_in_the_middle_of_a_batch_repeats_nothing(broker, pipe):
    records = [b'{"a": "first", "b": "first"}'] * 10 + [b'{"b": "second"}'] * 10
    send(broker, pipe.topic, records, config={"linger.ms": 1000, "batch.num.messages": 20})
    pipe.consume("--format", "json", "--field", "a")  # leaves the last ten, as bad
    pipe.consume("--format", "json", "--field", "b")
    assert pipe.counts() == {"first": 10, "second": 10}


def test_partitions_are_added_and_the_broker_restarts(broker, pipe):
    with pipe.worker() as worker:
        pipe.send(generated_lines(500, 1))
        worker.wait_for(pipe.is_exact)
        with broker.admin() as admin:
            admin.create_partitions({pipe.topic: 3})
            wait_until(lambda: len(admin.describe_topics([pipe.topic])[0]["partitions"]) == 3)
        pipe.partitions = 3
        pipe.send(generated_lines(500, 2))
        worker.wait_for(pipe.is_exact)
        broker.stop()
        try:
            worker.wait_for(lambda: fetch(worker.url + "/healthz").status == 503)
        finally:
            broker.start()
        pipe.send(generated_lines(500, 3))
        worker.wait_for(pipe.is_exact)
        worker.wait_for(lambda: fetch(worker.url + "/healthz").status == 200)


def test_aborted_and_open_transactions_and_a_trailing_marker(broker, pipe):
    config = {"bootstrap.servers": broker.address, "transactional.id": pipe.topic}
    producer = confluent_kafka.Producer(config)
    producer.init_transactions()

    def write(word):
        producer.begin_transaction()
        producer.produce(pipe.topic, word)
        producer.flush()

    for word, finish in [("kept", "commit"), ("aborted", "abort"), ("kept", "commit")]:
        write(word)
        getattr(producer, f"{finish}_transaction")()
    write("open")
    pipe.consume()
    assert pipe.counts() == {"kept": 2}
    producer.abort_transaction()
    pipe.consume()
    assert pipe.counts() == {"kept": 2}


def test_compaction_gaps(broker, tmp_path):
    eager = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    pipe = Pipeline(broker, tmp_path / "store", configs=eager)
    send(broker, pipe.topic, ["replaced"] * 50 + ["latest"], key="k")
    send(broker, pipe.topic, ["last"], key="other")
    wait_until(lambda: len(read_all(broker, pipe.topic)) == 2)
    pipe.consume()
    assert pipe.counts() == {"latest": 1, "last": 1}


def delete_records(broker, topic, before):
    with broker.admin() as admin:
        admin.delete_records({TopicPartition(topic, 0): before})


def test_retention_passed_our_offset(broker, pipe):
    pipe.send(["expired", "seen"])
    delete_records(broker, pipe.topic, 1)
    pipe.consume()  # a new shard starts at the earliest offset
    pipe.send(["lost", "lost", "after"])
    delete_records(broker, pipe.topic, 4)
    log = pipe.consume(status=1)
    assert "retention" in log
    assert "--accept-gap" in log
    assert pipe.counts() == {"seen": 1}
    pipe.consume("--accept-gap")
    pipe.consume()  # the choice was recorded
    assert pipe.counts() == {"seen": 1, "after": 1}


def test_the_topic_is_recreated_under_a_running_worker(broker, pipe):
    with pipe.worker() as worker:
        pipe.send(["old"] * 3)
        worker.wait_for(pipe.is_exact)
        worker.send_signal(signal.SIGSTOP)
        with broker.admin() as admin:
            admin.delete_topics([pipe.topic])
        broker.create_topic(name=pipe.topic)
        pipe.send(["new"] * 10)
        worker.send_signal(signal.SIGCONT)
        assert worker.wait(120) == 1
        assert "recreated" in worker.log
    assert "recreated" in pipe.consume(status=1)
    assert pipe.counts() == {"old": 3}
    pipe.consume("--accept-gap")
    assert pipe.is_exact()


def test_the_store_goes_away_and_comes_back(pipe):
    with pipe.worker() as worker:
        pipe.send(generated_lines(100, 1))
        worker.wait_for(pipe.is_exact)
        away = pipe.store.rename(pipe.store.with_name("away"))
        pipe.send(generated_lines(100, 2))
        worker.wait_for(lambda: fetch(worker.url + "/healthz").status == 503)
        away.rename(pipe.store)
        worker.wait_for(pipe.is_exact)
        worker.wait_for(lambda: fetch(worker.url + "/healthz").status == 200)


def test_every_event_is_scored_before_it_is_learned_despite_a_kill(broker, wide):
    scores, first_uses = wide.topic + "-scores", set()

    def send_round(number):
        """Each partition gets a token of its own, twice."""
        wide.send([f"common p{partition}n{number}" for partition in range(4)] * 2)
        first_uses.update((partition, 2 * number) for partition in range(4))

    options = ("--scores-topic", scores, "--order", 2)
    with wide.worker(*options) as victim, wide.worker(*options) as survivor:
        with under_load(send_round):
            wait_for_work(victim, survivor, victim)
            victim.kill()
            wait_for_work(survivor)
        survivor.wait_for(wide.is_exact)
    unseen = defaultdict(list)
    for record in read_all(broker, scores):
        score = json.loads(record.value)
        unseen[score["partition"], score["offset"]].append(score["unseen"])
    assert set(unseen) == {(r.partition, r.offset) for r in read_all(broker, wide.topic)}
    for event, scorings in unseen.items():
        assert all(bool(count) == (event in first_uses) for count in scorings), event


def test_workers_that_share_only_kafka_and_a_bucket(broker, bucket):
    pipe, lines = Pipeline(broker, bucket.location, partitions=2), generated_lines(4000)
    with Process("serve", "--store", bucket.location, "--port", 0) as server:
        with pipe.worker() as killed:
            pipe.send(lines[:2000])
            killed.wait_for(lambda: killed.metric("tokens_total"))
        pipe.send(lines[2000:])
        pipe.consume()
        server.wait_for(lambda: server.ask("/v1/stats")["n"] >= pipe.expected.total())
        answer = server.ask("/v1/predict", {"tokens": list(pipe.expected)})
    assert answer["counts"] == list(pipe.expected.values())
