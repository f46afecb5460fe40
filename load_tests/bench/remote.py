"""The query worker: bulk lookups beside Redis, single lookups by wrk, and following a store."""

import itertools
import random
import re
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import redis

from load_tests.bench.corpora import corpus
from load_tests.bench.harness import OURS, ROUNDS, Row, race
from tests.support import Process, free_port, run_cli, wait_until
from urnstream.state import Model
from urnstream.state.posterior.prior import Prior
from urnstream.state.store.compactor import Compactor
from urnstream.state.store.settings import Wanted
from urnstream.state.store.store import Store
from urnstream.state.store.writer import ShardWriter
from urnstream.stream import Client
from urnstream.stream.query.worker import QueryWorker

LOOKUP = "/v1/predict?token=the"
CONNECTIONS = 16
INGEST_RATE = 1_000_000  # tokens a second
MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000}


def rows(data: Path, quick: bool) -> Iterator[Row]:
    text = corpus(data, "gutenberg.txt")
    rounds, seconds = (1, 2) if quick else (ROUNDS, 5)
    with tempfile.TemporaryDirectory() as store:
        run_cli("learn", "--store", store, "--tokenizer", "whitespace", stdin=text)
        with Process("serve", "--store", store, "--port", 0) as worker:
            yield bulk_lookups(worker.ready().url, text, rounds)
            yield single_lookups(worker.url, rounds, seconds)
            yield lookups_under_ingest(worker, store, text, rounds, seconds)
    for order in (1, 3):
        yield following(corpus(data, "gcide.txt"), order, rounds)


def bulk_lookups(url: str, text: bytes, rounds: int) -> Row:
    tokens = [token.decode() for token in text.split()]
    draw = random.Random(0)
    requests = [draw.sample(tokens, 1000) for _ in range(300)]
    with Client(url) as client, redis_server() as peer:
        peer.hset("counts", mapping=Counter(tokens))
        for asked in requests:
            if client.predict(asked).counts.tolist() != list(map(int, peer.hmget("counts", asked))):
                raise AssertionError("Redis and urnstream disagree on a count")
        contenders = {
            OURS: lambda: [client.predict(asked) for asked in requests],
            "Redis HMGET": lambda: [peer.hmget("counts", asked) for asked in requests],
        }
        samples = race(contenders, 1000 * len(requests) / 1e6, rounds)
    note = "Redis returns counts as bytes; urnstream returns counts, probabilities and bits"
    return Row("Remote lookups, 1,000 a request", "M lookups/s", samples, target=2, note=note)


def single_lookups(url: str, rounds: int, seconds: int) -> Row:
    paths = {OURS: LOOKUP, "an empty route": "/healthz"}
    samples: dict[str, list[float]] = {name: [] for name in paths}
    for _, name in itertools.product(range(rounds), paths):
        samples[name].append(wrk(url + paths[name], seconds)[0])
    note = f"wrk, {CONNECTIONS} connections; the empty route is /healthz on the same server"
    return Row("Single HTTP lookups", "requests/s", samples, target=0.6, note=note)


def lookups_under_ingest(
    worker: Process, store: str, text: bytes, rounds: int, seconds: int
) -> Row:
    def n() -> int:
        return worker.ask("/v1/stats")["n"]

    at_rest = n()
    with feeding(store, text):
        worker.wait_for(lambda: n() > at_rest)
        time.sleep(2)  # the feed makes up for the time that `learn` took to start
        before, began = n(), time.monotonic()
        latencies = [wrk(worker.url + LOOKUP, seconds)[1] for _ in range(rounds)]
        arrived = (n() - before) / (time.monotonic() - began)
    return Row(
        "Single HTTP lookups, 99th percentile under ingest",
        "ms",
        {OURS: latencies},
        target=5,
        lower_is_better=True,
        note=f"wrk, {CONNECTIONS} connections, while {arrived / 1e6:.2f} M tokens/s arrived",
    )


def following(text: bytes, order: int, rounds: int) -> Row:
    """Tokens taken in for each second spent reading, adding and refitting; writing is not timed."""
    deltas = []
    for piece in pieces(text, tokens=INGEST_RATE):
        deltas.append(Model(order, "whitespace"))
        deltas[-1].learn(piece)
    tokens, rates = sum(delta.counts.n for delta in deltas), []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            store = Store(folder)
            store.open(Wanted("whitespace", order=order))
            writer, worker = ShardWriter(store, "0", Compactor(store)), QueryWorker(store, Prior())
            worker.refresh()
            worker.stats()
            spent = 0.0
            for delta in deltas:
                writer.commit({0: delta.counts}, {}, {})
                began = time.perf_counter()
                worker.refresh()
                followed = worker.stats().n
                spent += time.perf_counter() - began
        if followed != tokens:
            raise AssertionError(f"the worker holds {followed:,} tokens, not {tokens:,}")
        rates.append(tokens / spent / 1e6)
    note = "GCIDE, in commits of 1 M tokens, with no time left for queries"
    return Row(f"One query worker following, order {order}", "M tokens/s", {OURS: rates}, note=note)


def pieces(text: bytes, tokens: int) -> Iterator[bytes]:
    """Runs of whole lines, of about `tokens` tokens each."""
    lines = text.splitlines(keepends=True)
    step = max(1, len(lines) * tokens // len(text.split()))
    return (b"".join(lines[start : start + step]) for start in range(0, len(lines), step))


def wrk(url: str, seconds: int) -> tuple[float, float]:
    """Requests a second, and the 99th percentile in milliseconds."""
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--latency", url]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        raise AssertionError(f"some requests failed:\n{report}")
    latency, unit = re.search(r"99%\s+([\d.]+)(\w+)", report).groups()
    return float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1]), float(latency) * MILLISECONDS[
        unit
    ]


@contextmanager
def feeding(store: str, text: bytes) -> Iterator[None]:
    """`urnstream learn`, fed the text over and over at INGEST_RATE."""
    paced = [(piece, len(piece.split()) / INGEST_RATE) for piece in pieces(text, tokens=20_000)]
    done = threading.Event()

    def feed() -> None:
        due = time.monotonic()
        for piece, seconds in itertools.cycle(paced):
            learner.stdin.write(piece)
            due += seconds
            if done.wait(due - time.monotonic()):
                return

    with Process("learn", "--store", store, stdin=subprocess.PIPE) as learner:
        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            yield
        finally:
            done.set()
            feeder.join()
            learner.stdin.close()


@contextmanager
def redis_server() -> Iterator[redis.Redis]:
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
            yield redis.Redis("127.0.0.1", port)
        finally:
            server.terminate()
