"""Real workers and a real broker under random faults, then an exact comparison.

python -m load_tests.chaos [--faults 200] [--seed 0] [TEXT_FILE]
"""

import argparse
import itertools
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import confluent_kafka
import psutil

from tests.broker import Broker
from tests.stream.kafka.topics import generated_lines
from tests.support import URNSTREAM, fetch, free_port, run_cli, wait_until

SESSION_SECONDS = 1.5
STALL_SECONDS = 120
MAX_WORKERS = 4
LINES_PER_BURST = 200


class Feeder(threading.Thread):
    """Sends the lines round and round, and counts what the broker acknowledges."""

    def __init__(self, broker, topic, lines):
        super().__init__(daemon=True)
        self.tokens, self.bad, self.failures = Counter(), 0, []
        self.done = threading.Event()
        self._topic, self._lines = topic, itertools.cycle(lines)
        self._producer = confluent_kafka.Producer(
            {
                "bootstrap.servers": broker.address,
                "enable.idempotence": True,
                "compression.type": "lz4",
                "reconnect.backoff.max.ms": 500,
                "topic.metadata.refresh.interval.ms": 2000,
                "queue.buffering.max.messages": 0,
                "log_level": 0,
            }
        )

    def run(self):
        while not self.done.wait(0.05):
            # A trailing bad record is not committed, so workers resume in the middle of batches.
            for value in [*itertools.islice(self._lines, LINES_PER_BURST), b"\xff"]:
                self._producer.produce(self._topic, value, on_delivery=self._delivered)
            self._producer.poll(0)

    def finish(self, partitions):
        self.done.set()
        self.join()
        self._producer.flush()
        for partition in range(partitions):
            self._producer.produce(
                self._topic, b"end", partition=partition, on_delivery=self._delivered
            )
        self._producer.flush()

    def _delivered(self, error, message):
        if error:
            self.failures.append(error)
        elif message.value() == b"\xff":
            self.bad += 1
        else:
            self.tokens.update(message.value().split())


class Deployment:
    """The processes, with one method for each fault."""

    def __init__(self, broker, folder, rng):
        self.broker, self.rng, self.partitions = broker, rng, 4
        self.topic = broker.create_topic(self.partitions)
        self.folder, self.store, self.port = folder, folder / "store", free_port()
        self.workers, self.timers = [], []
        self.logs = {}  # of every process ever started
        self.server = self._start("serve", "--port", self.port)
        self.add_worker()
        self.add_worker()

    def close(self):
        for timer in self.timers:
            timer.cancel()
        for process in self.logs:
            process.kill()
            process.wait()

    def ask(self, path, body=None):
        return fetch(f"http://127.0.0.1:{self.port}{path}", body).json()

    def wait_for(self, condition):
        def while_all_run():
            for process in (self.server, *self.workers):
                if process.poll() is not None:
                    sys.exit(f"FAILED: a process ended by itself\n{self.logs[process].read_text()}")
            return condition()

        try:
            return wait_until(while_all_run, STALL_SECONDS)
        except TimeoutError:
            logs = "\n".join(self.logs[worker].read_text()[-2000:] for worker in self.workers)
            sys.exit(f"FAILED: stalled for {STALL_SECONDS} s\n{logs}")

    def wait_for_progress(self):
        before = self.wait_for(lambda: [self.ask("/v1/stats").get("n")])[0] or 0
        self.wait_for(lambda: self.ask("/v1/stats").get("n", 0) > before)

    def kill_worker(self):
        self._take_worker().kill()
        self._start_worker()

    def pause_worker(self):
        """For less than its session, or for long enough to lose its partitions."""
        worker = self._choose_worker()
        worker.send_signal(signal.SIGSTOP)
        seconds = self.rng.uniform(0.2, 3) * SESSION_SECONDS
        self.timers.append(threading.Timer(seconds, worker.send_signal, [signal.SIGCONT]))
        self.timers[-1].start()

    def add_worker(self):
        if len(self.workers) == MAX_WORKERS:
            self._take_worker().terminate()
        self._start_worker()

    def remove_worker(self):
        self._take_worker().terminate()
        if not self.workers:
            self._start_worker()

    def kill_server(self):
        self.server.kill()
        self.server.wait()
        self.server = self._start("serve", "--port", self.port)

    def add_partition(self):
        self.partitions += 1
        with self.broker.admin() as admin:
            admin.create_partitions({self.topic: self.partitions})

    def restart_broker(self):
        self.broker.stop(self.rng.choice([signal.SIGTERM, signal.SIGKILL]))
        self.broker.start()

    def _choose_worker(self):
        """One that is at work. A fault in one that is starting, or paused, would prove little."""

        def is_at_work(worker):
            awake = psutil.Process(worker.pid).status() != psutil.STATUS_STOPPED
            return awake and "resumed at offsets" in self.logs[worker].read_text()

        return self.rng.choice(self.wait_for(lambda: list(filter(is_at_work, self.workers))))

    def _take_worker(self):
        self.workers.remove(worker := self._choose_worker())
        return worker

    def _start_worker(self):
        settings = {
            "session_timeout_ms": int(SESSION_SECONDS * 1000),
            "heartbeat_interval_ms": 200,
            "bootstrap_timeout_ms": STALL_SECONDS * 1000,
        }
        self.workers.append(
            self._start(
                *("consume", "--kafka", self.broker.address, "--topic", self.topic, "--port", 0),
                *("--format", "text", "--tokenizer", "whitespace"),
                *("--commit-interval", self.rng.choice([0.05, 0.3])),
                *(f"--kafka-option={key}={value}" for key, value in settings.items()),
            )
        )

    def _start(self, *arguments):
        path = self.folder / f"{len(self.logs)}.log"
        with path.open("w") as log:
            command = [*URNSTREAM, *map(str, arguments), "--store", self.store]
            self.logs[process := subprocess.Popen(command, stderr=log)] = path
        return process


def plan(count, rng):
    """Fixed shares, in a random order. The costly kinds are rare, but none is left out."""
    shares = {"restart_broker": 0.03, "add_partition": 0.02, "kill_server": 0.03}
    shares |= {"kill_worker": 0.3, "add_worker": 0.12, "remove_worker": 0.1}
    faults = [name for name, share in shares.items() for _ in range(max(1, round(share * count)))]
    faults += ["pause_worker"] * max(1, count - len(faults))
    rng.shuffle(faults)
    return faults


def compare(deployment, feeder):
    expected = {token.decode(): count for token, count in feeder.tokens.items()}
    deployment.wait_for(lambda: deployment.ask("/v1/stats").get("n", 0) >= feeder.tokens.total())
    time.sleep(3 * SESSION_SECONDS)  # for every paused worker to wake and try to commit
    tokens, lost, twice = list(expected), 0, 0
    for start in range(0, len(tokens), 50_000):
        asked = tokens[start : start + 50_000]
        counts = deployment.ask("/v1/predict", {"tokens": asked})["counts"]
        for token, count in zip(asked, counts, strict=True):
            lost += max(0, expected[token] - count)
            twice += max(0, count - expected[token])
    stats = deployment.ask("/v1/stats")
    fenced = sum(log.read_text().count("another worker") for log in deployment.logs.values())
    print(f"{stats['n']:,} tokens of {stats['types']:,} types: {lost} lost, {twice} counted twice")
    print(f"{stats['rejected']:,} of {feeder.bad:,} bad records counted; {fenced} commits fenced")
    totals = (stats["n"], stats["types"], stats["rejected"])
    return not (lost or twice) and totals == (feeder.tokens.total(), len(expected), feeder.bad)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", type=Path, help="UTF-8; by default, generated text")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    rng, started = random.Random(given.seed), time.monotonic()
    text = given.text.read_text() if given.text else "\n".join(generated_lines(200_000))
    lines = [line for line in text.encode().split(b"\n") if line.strip()]
    faults = plan(given.faults, rng)

    with Broker() as broker, tempfile.TemporaryDirectory() as folder:
        deployment = Deployment(broker, Path(folder), rng)
        feeder = Feeder(broker, deployment.topic, lines)
        try:
            feeder.start()
            deployment.wait_for_progress()
            for number, fault in enumerate(faults, 1):
                print(f"{time.monotonic() - started:4.0f} s  {number:3} {fault}", file=sys.stderr)
                getattr(deployment, fault)()
                time.sleep(rng.uniform(0, 0.3))
                if fault == "restart_broker" or rng.random() < 0.5:  # else faults overlap
                    deployment.wait_for_progress()
            feeder.finish(deployment.partitions)
            print(f"{len(faults)} faults: {dict(Counter(faults))}")
            exact = compare(deployment, feeder)
        finally:
            deployment.close()
        run_cli("verify", "--store", deployment.store)
    if feeder.failures or not exact:
        sys.exit(f"FAILED{''.join(f': the feed met {error}' for error in feeder.failures[:1])}")
    print(f"Exact, and the store verifies, after {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
