"""The worker in a thread of the test, where its clocks can be shortened and its parts broken."""

import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import msgspec
import pytest
from kafka import TopicPartition

from tests.stream.kafka.pipeline import Pipeline
from tests.stream.kafka.topics import generated_lines, send
from tests.support import run_cli, wait_until
from urnstream.state.errors import UrnstreamError
from urnstream.state.store.compactor import Compactor
from urnstream.state.store.errors import MemoryLimitError
from urnstream.state.store.settings import Wanted
from urnstream.state.store.store import Store
from urnstream.state.store.writer import ShardWriter
from urnstream.stream.kafka import fetch, session, shard
from urnstream.stream.kafka.consumer import Consumer
from urnstream.stream.kafka.job import Job
from urnstream.stream.kafka.position import Position
from urnstream.stream.kafka.reader import Reader


@pytest.fixture
def pipe(broker, tmp_path):
    return Pipeline(broker, tmp_path / "store")


def consumer_of(pipe, stop, order=None, max_memory=None, **options):
    options = {"commit_interval": 0.05} | options
    job = Job.of(pipe.broker.address, pipe.topic, format="text", **options)
    return Consumer(Store(pipe.store, max_memory), Wanted("whitespace", order=order), job, stop)


def consume(pipe, **options):
    consumer_of(pipe, threading.Event(), until_end=True, **options).run()


@contextmanager
def running(pipe, **options):
    stop = threading.Event()
    consumer = consumer_of(pipe, stop, **options)
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(consumer.run)
        try:
            yield consumer
        finally:
            stop.set()
            outcome.result()


def head(pipe):
    return Store(pipe.store).head("0")


def test_a_stop_commits_what_was_read(pipe, monkeypatch):
    pipe.send(["a b", "c"])
    folded, fold = threading.Event(), shard.Shard.fold
    monkeypatch.setattr(shard.Shard, "fold", lambda *call: (fold(*call), folded.set())[0])
    with running(pipe, commit_interval=3600):
        wait_until(folded.is_set)
        assert not pipe.counts()
    assert pipe.is_exact()


def test_an_idle_worker_commits_and_lag_tools_see_its_offset(broker, pipe, monkeypatch):
    monkeypatch.setattr(shard, "IDLE_COMMIT_SECONDS", 0.1)
    pipe.send(["a", "b"])
    with running(pipe, group=pipe.topic), broker.admin() as admin:
        wait_until(lambda: pipe.is_exact() and head(pipe).last > 5)
        offsets = admin.list_group_offsets(pipe.topic)[pipe.topic]
    assert (head(pipe).offset, head(pipe).lag) == (2, 0)
    assert offsets[TopicPartition(pipe.topic, 0)].offset == 2


def test_lag_without_progress_fails_health_and_rebuilds_the_consumer(pipe, monkeypatch):
    stuck, poll = [], Reader.poll

    def first_reader_gets_nothing(reader, seconds):
        stuck[:] = stuck or [reader]
        fetches = poll(reader, seconds)
        return [] if reader is stuck[0] else fetches

    monkeypatch.setattr(session, "STALL_SECONDS", 0.3)
    monkeypatch.setattr(Reader, "poll", first_reader_gets_nothing)
    pipe.send(["a"])
    with running(pipe) as consumer:
        assert "no progress" in wait_until(consumer.unhealthy)
        wait_until(lambda: pipe.is_exact() and not consumer.unready())


def test_a_full_disk_loses_nothing(pipe, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with running(pipe) as consumer:
        pipe.send(generated_lines(100, 1))
        wait_until(pipe.is_exact)
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", no_space)
            pipe.send(generated_lines(100, 2))
            assert "No space" in wait_until(consumer.unhealthy)
        wait_until(lambda: pipe.is_exact() and not consumer.unhealthy())


def test_our_offset_is_past_the_logs_end(pipe):
    pipe.send(["a", "b"])
    consume(pipe)
    store = Store(pipe.store)
    writer = ShardWriter(store, "0", Compactor(store))
    writer.commit({}, writer.head.position | {"offset": 9, "read": 9, "log_end": 9}, {})
    with pytest.raises(UrnstreamError, match=r"offset 9 is past the log's end.*--accept-gap"):
        consume(pipe)
    consume(pipe, accept_gap=True)
    pipe.send(["c"])
    consume(pipe)
    assert pipe.is_exact()
    [gap] = Position.stored(head(pipe)).gaps
    assert msgspec.structs.astuple(gap)[:2] == (9, 2)


def test_a_batch_past_the_limit_is_rejected_and_the_next_is_read(broker, pipe, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_BATCH_BYTES", 10_000)
    send(broker, pipe.topic, ["x " * 10_000], config={"compression.type": "zstd"})
    pipe.send(["after"])
    consume(pipe)
    assert (pipe.counts(), head(pipe).rejected) == ({"after": 1}, {"batch": 1})


def test_under_max_memory_a_counter_commits_early_and_a_scorer_names_the_ways_out(pipe):
    pipe.send([f"token{number}" for number in range(100_000)])
    with pytest.raises(MemoryLimitError, match="--max-memory"):
        consume(pipe, max_memory=1 << 20, scores_topic=pipe.topic + "-scores")
    consume(pipe, max_memory=1 << 20, commit_interval=3600)
    assert head(pipe).last > 1
    assert pipe.is_exact()


def test_a_damaged_file_is_recounted_only_if_the_result_matches(broker, pipe):
    for seed in range(9):
        pipe.send(generated_lines(300, seed))
        consume(pipe, order=3)
    files = list(pipe.store.rglob("*.urn"))
    assert len(files) == 2  # a snapshot and a delta
    for path in files:
        damaged = bytearray(path.read_bytes())
        damaged[len(damaged) // 2] ^= 1
        path.write_bytes(damaged)
    repair = ("verify", "--store", pipe.store, "--repair", "--kafka", broker.address)
    assert "does not match" in run_cli(*repair, "--format", "json", status=1).stdout
    run_cli(*repair, "--format", "text")
    assert pipe.is_exact()
