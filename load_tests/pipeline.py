"""The main job on a real broker: exactness through a kill, takeover time, delay and memory.

python -m load_tests.pipeline TEXT_FILE
"""

import argparse
import contextlib
import functools
import io
import re
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

import confluent_kafka
import psutil

from tests.broker import Broker
from tests.support import Process, run_cli


class Pipeline(contextlib.ExitStack):
    """Four partitions, a store and a query worker. Workers run at their defaults."""

    def __init__(self, broker):
        super().__init__()
        self.broker, self.topic = broker, broker.create_topic(4)
        self.kafka = ("--kafka", broker.address, "--topic", self.topic, "--format", "text")
        self.common = ("--store", self.enter_context(tempfile.TemporaryDirectory()), "--port", 0)
        self.enter_context(contextlib.redirect_stderr(io.StringIO()))  # each Process's whole log

    @functools.cached_property
    def server(self):
        return self.enter_context(Process("serve", *self.common)).ready()

    def worker(self):
        command = ("consume", *self.kafka, *self.common, "--tokenizer", "whitespace")
        return self.enter_context(Process(*command)).ready()

    def produce(self, lines):
        run_cli("produce", *self.kafka, stdin=b"\n".join(lines))

    def n(self):
        return self.server.ask("/v1/stats")["n"]

    def wait_for_tokens(self, n):
        self.server.wait_for(lambda: self.n() >= n, timeout=600)


def exactness(pipeline, lines):
    first, second = pipeline.worker(), pipeline.worker()
    half = len(lines) // 2
    pipeline.produce(lines[:half])
    first.kill()  # with counts in hand that it has not committed
    pipeline.worker()
    pipeline.produce(lines[half:])
    expected = Counter(token.decode() for line in lines for token in line.split())
    pipeline.wait_for_tokens(expected.total())
    assert second.stop() == 0
    tokens, wrong = list(expected), 0
    for start in range(0, len(tokens), 50_000):
        asked = tokens[start : start + 50_000]
        counts = pipeline.server.ask("/v1/predict", {"tokens": asked})["counts"]
        wrong += sum(expected[token] != count for token, count in zip(asked, counts, strict=True))
    print(f"Through kill -9: {pipeline.n():,} tokens, {wrong} of {len(tokens):,} counts wrong")
    return not wrong and pipeline.n() == expected.total()


def delay(pipeline, events):
    """One token an event, 50 a second, so that n tells how many are visible."""
    pipeline.worker()
    producer = confluent_kafka.Producer({"bootstrap.servers": pipeline.broker.address})
    producer.produce(pipeline.topic, "first")
    producer.flush()
    pipeline.wait_for_tokens(1)
    sent, delays = [], []

    def send():
        for number in range(events):
            sent.append(time.monotonic())
            producer.produce(pipeline.topic, f"event{number}", partition=0)
            time.sleep(0.02)
        producer.flush()

    def all_visible():
        visible = pipeline.n() - 1
        delays.extend([time.monotonic() - moment for moment in sent[len(delays) : visible]])
        return visible == events

    threading.Thread(target=send).start()
    pipeline.server.wait_for(all_visible, timeout=60 + events / 10)
    median, p99 = statistics.median(delays), statistics.quantiles(delays, n=100)[-1]
    print(f"Visible to queries after {median:.2f} s (median), {p99:.2f} s (99th percentile)")
    return p99 < 2


def memory(pipeline, types):
    """Every token is new, so any state that the consumer kept would grow with the stream."""
    worker, rounds, resident = pipeline.worker(), 10, []
    for number in range(rounds):
        pipeline.produce([b"%d-%d" % (number, i) for i in range(types // rounds)])
        worker.wait_for(
            lambda n=(number + 1) * (types // rounds): worker.metric("tokens_total") >= n
        )
        resident.append(psutil.Process(worker.pid).memory_info().rss >> 20)
    print(f"Consumer's MiB after each {types // rounds:,} new types: {resident}")
    return min(resident[-3:]) < 1.25 * max(resident[:3])  # the minimum leaves out snapshot merges


def takeover(pipeline, types):
    """From the survivor's own log: assigned the shards, then fetching from the store's offsets."""
    victim = pipeline.worker()
    pipeline.produce([b"%d" % i for i in range(4 * types)])
    victim.wait_for(lambda: victim.metric("tokens_total") >= 4 * types, timeout=600)
    survivor = pipeline.worker()
    victim.kill()
    pattern = r"(\S+) info: assigned partitions \[0, 1, 2, 3\]\n(\S+) info: resumed"
    assigned, resumed = survivor.wait_for(lambda: re.search(pattern, survivor.log)).groups()
    seconds = (datetime.fromisoformat(resumed) - datetime.fromisoformat(assigned)).total_seconds()
    pipeline.produce([b"after"] * 4)
    survivor.wait_for(lambda: survivor.metric("tokens_total") == 4)
    print(f"With {types:,} types a shard, a survivor resumed {seconds:.3f} s after assignment")
    return seconds < 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="UTF-8, one event a line")
    parser.add_argument("--events", type=int, default=1500, help="to time")
    parser.add_argument("--types", type=int, default=10**7, help="for memory, and in each shard")
    given = parser.parse_args()
    lines = given.text.read_bytes().split(b"\n")
    checks = {exactness: lines, delay: given.events, memory: given.types, takeover: given.types}
    failed = []
    with Broker() as broker:
        for check, size in checks.items():
            with Pipeline(broker) as pipeline:
                if not check(pipeline, size):
                    failed.append(check.__name__)
    sys.exit(f"FAILED: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
