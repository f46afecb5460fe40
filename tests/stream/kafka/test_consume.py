"""`produce` and `consume` on a real broker: formats, bad records, side topics and security."""

import json
import time
from collections import Counter

import msgpack
import pytest

from tests.broker import PASSWORD, USER
from tests.stream.kafka.pipeline import Pipeline
from tests.stream.kafka.topics import generated_lines, read_all, send
from tests.support import Process, fetch, free_port, run_cli


@pytest.fixture
def pipe(broker, tmp_path):
    return Pipeline(broker, tmp_path / "store")


def stats(store):
    return json.loads(run_cli("stats", "--store", store, "--json").stdout)


def test_the_worked_example_with_every_default(broker, pipe):
    kafka = ("--kafka", broker.address, "--topic", pipe.topic + "-new")
    run_cli("produce", *kafka, "--partitions", 3, stdin="The the\n\nthe dog\nbit man")
    run_cli("consume", *kafka, "--store", pipe.store, "--until-end")
    assert pipe.counts() == {"the": 3, "dog": 1, "bit": 1, "man": 1}
    shards = stats(pipe.store)["shards"]
    assert [(shard["offset"], shard["lag"]) for shard in shards] == [(1, 0)] * 3


def test_produce_wraps_text_and_keeps_json_objects_whole(broker, pipe, tmp_path):
    (events := tmp_path / "events.jsonl").write_text('{"log": {"m": "a"}, "at": 1}\n')
    run_cli("produce", *pipe.kafka, events)
    run_cli("produce", *pipe.kafka, "--format", "json", stdin='{"token": 5}\n{ "quoted"\n')
    first, *rest = (record.value for record in read_all(broker, pipe.topic))
    assert msgpack.unpackb(first) == {"log": {"m": "a"}, "at": 1}
    assert list(map(json.loads, rest)) == [{"token": 5}, {"text": '{ "quoted"'}]


def test_the_first_good_event_decides_the_tokenizer(broker, pipe):
    send(
        broker, pipe.topic, [b"junk", *map(msgpack.packb, [{"tokens": [5, "A b"]}, {"text": "C."}])]
    )
    run_cli("consume", *pipe.kafka, "--store", pipe.store, "--until-end")
    assert pipe.counts() == {"5": 1, "A b": 1, "C.": 1}


def test_bad_records_are_counted_by_reason_and_sent_aside(broker, pipe):
    bad = [None, b"", b"\xff", b'{"text":"\\ud83d"}', b"[" * 10_000 + b"]" * 10_000]
    send(broker, pipe.topic, [b'{"text": "good"}', *bad, b'{"text": "good"}'])
    with pipe.worker("--format", "json", "--rejects-topic", pipe.topic + "-bad") as worker:
        worker.wait_for(lambda: worker.metric("events_total") == 2)
        assert worker.metric("events_rejected_total") == 5
        assert worker.metric("events_rejected_total", reason="empty") == 2
        assert worker.metric("consumer_lag_records", partition="0") == 0
        assert fetch(worker.url + "/healthz").status == fetch(worker.url + "/readyz").status == 200
        assert worker.stop() == 0
    assert pipe.counts() == {"good": 2}
    assert stats(pipe.store)["rejected"] == 5
    rejects = read_all(broker, pipe.topic + "-bad")
    assert [record.value for record in rejects] == [value or b"" for value in bad]
    assert rejects[0].headers == [("reason", b"empty"), ("partition", b"0"), ("offset", b"1")]


@pytest.mark.parametrize(
    ("wrong", "named"),
    [(("--format", "msgpack"), "--format"), (("--format", "json", "--field", "a.b"), "--field")],
)
def test_a_wrong_option_stops_and_loses_nothing(broker, pipe, wrong, named):
    for total in (5, 10):  # from the start, then from midway
        send(broker, pipe.topic, [b'{"text": "ok"}'] * 5)
        assert named in pipe.consume(*wrong, status=1)
        pipe.consume("--format", "json")
        assert pipe.counts() == {"ok": total}


def test_a_changed_producer_stops_every_partition_at_the_change(broker, tmp_path):
    pipe = Pipeline(broker, tmp_path / "store", partitions=2)
    records = [msgpack.packb({"text": "old"})] * 30 + [b'{"text": "new"}'] * 2000
    send(broker, pipe.topic, records, lambda number: number % 2)
    with pipe.worker("--format", "msgpack") as worker:
        assert worker.wait(120) == 1
        assert "--format" in worker.log
    assert pipe.counts() == {"old": 30}
    pipe.consume("--format", "json")
    assert pipe.counts() == {"old": 30, "new": 2000}


def test_skip_bad_goes_past_any_number(broker, pipe):
    send(broker, pipe.topic, [b"ok", *[b"\xff"] * 1000, b"ok", b"\xff"])
    assert "--skip-bad" in pipe.consume(status=1)
    assert pipe.counts() == {"ok": 1}
    pipe.consume("--skip-bad")
    assert (pipe.counts(), stats(pipe.store)["rejected"]) == ({"ok": 2}, 1001)


def test_a_window_goes_by_kafkas_timestamps_and_old_events_are_not_bad(broker, pipe):
    now = int(time.time() * 1000)
    send(broker, pipe.topic, [b"fresh"], timestamp=now)
    send(broker, pipe.topic, [b"stale"] * 1500, timestamp=now - 7_200_000)
    pipe.consume("--window", "1h")
    assert pipe.counts() == {"fresh": 1}
    assert stats(pipe.store)["shards"][0]["offset"] == 1501


def test_two_stores_never_split_a_topic(broker, tmp_path):
    pipe = Pipeline(broker, tmp_path / "store", partitions=2)
    pipe.send(generated_lines(100))
    with pipe.worker() as first, pipe.worker("--store", tmp_path / "other") as second:
        for worker in (first, second):
            worker.wait_for(lambda: worker.metric("events_total") == 100)  # noqa: B023


def test_a_store_refuses_another_topic(broker, pipe):
    pipe.send(["a"])
    pipe.consume()
    assert "--topic" in pipe.consume("--topic", broker.create_topic(), status=2)


def test_a_missing_topic_is_named_and_not_created(broker, pipe):
    assert "no topic misspelt" in pipe.consume("--topic", "misspelt", status=1)
    with broker.admin() as admin:
        assert "misspelt" not in admin.list_topics()


def test_a_missing_broker_is_named(pipe):
    address = f"127.0.0.1:{free_port()}"
    options = ("--kafka", address, "--kafka-option", "bootstrap_timeout_ms=300")
    assert f"cannot reach Kafka at {address}" in pipe.consume(*options, status=1)


def kafka_options(**settings):
    return [word for item in settings.items() for word in ("--kafka-option", "{}={}".format(*item))]


def sasl(broker, mechanism, password=PASSWORD):
    return (
        "--kafka",
        broker.sasl_address,
        *kafka_options(
            security_protocol="SASL_SSL",
            ssl_cafile=broker.certificate,
            sasl_mechanism=mechanism,
            sasl_plain_username=USER,
            sasl_plain_password=password,
        ),
    )


def test_tls_and_sasl(broker, pipe):
    tls = kafka_options(security_protocol="SSL", ssl_cafile=broker.certificate)
    lines = generated_lines(20_000)
    source = {"stdin": "\n".join(lines)}
    run_cli("produce", *pipe.kafka, "--format", "text", *sasl(broker, "PLAIN"), **source)
    log = pipe.consume(*sasl(broker, "SCRAM-SHA-256"), "--log-level", "debug")
    pipe.send(["more"])
    pipe.consume("--kafka", broker.tls_address, *tls)
    assert pipe.counts() == Counter(" ".join([*lines, "more"]).split())
    assert PASSWORD not in log


def test_a_wrong_password_and_an_untrusted_certificate_are_named(broker, pipe):
    impatient = kafka_options(bootstrap_timeout_ms=2000)
    log = pipe.consume(*sasl(broker, "PLAIN", "hunter2"), *impatient, status=1)
    assert "Authentication failed" in log
    assert "hunter2" not in log
    untrusting = [*kafka_options(security_protocol="SSL"), *impatient]
    assert "certificate" in pipe.consume("--kafka", broker.tls_address, *untrusting, status=1)


def test_run_learns_from_kafka_and_serves(pipe):
    pipe.send(["the the the dog bit man"])
    with Process("run", *pipe.kafka, "--format", "text", "--store", pipe.store, "--port", 0) as run:
        run.ready().wait_for(lambda: run.ask("/v1/stats")["n"] == 6)
        assert run.ask("/v1/predict?token=the&theta=2")["counts"] == [3]
        assert run.stop() == 0


def test_produce_names_a_bad_line_or_skips_it(broker, pipe, tmp_path):
    (events := tmp_path / "events.jsonl").write_text('{"text": "a"}\n{"text": \n{"text": "b"}\n')
    log = run_cli("produce", *pipe.kafka, events, status=1).stderr
    assert "line 2" in log
    assert "sent 1 events" in log
    run_cli("produce", *pipe.kafka, events, "--skip-bad")
    texts = [msgpack.unpackb(record.value)["text"] for record in read_all(broker, pipe.topic)]
    assert texts == ["a", "a", "b"]
