"""From a real broker to counts. Each contender is a process, timed from the moment it has its
partitions to the moment it has caught up, so that neither a JVM's start nor Numba's counts."""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import platformdirs

from load_tests.bench.corpora import corpus, first_lines
from load_tests.bench.harness import OURS, Row, one_core
from load_tests.bench.kafka_peers import fingerprint
from tests.broker import Broker, java, run
from tests.support import URNSTREAM
from urnstream.state import Model
from urnstream.state.text.events import Events
from urnstream.stream.kafka.cluster import Cluster
from urnstream.stream.kafka.config import client_config
from urnstream.stream.kafka.lines import encode_lines
from urnstream.stream.kafka.publisher import Publisher

QUIX = "quixstreams==3.28.1"
CONFLUENT = "confluent-kafka + Counter"
UNIT = "M tokens/s"


class Load:
    """A topic that holds some lines several times over, and the contenders that read it."""

    def __init__(self, broker, lines, copies, format="text", partitions=4):
        self.broker, self.format = broker, format
        self.topic, self.records = broker.create_topic(partitions), len(lines) * copies
        tokens = Counter(b" ".join(lines).split())
        self.counts = Counter({token.decode(): n * copies for token, n in tokens.items()})
        values = encode_lines(Events.from_items(lines), "text", format)
        with closing(Cluster(client_config(broker.address))) as cluster:
            publisher = Publisher(cluster, self.topic)
            for _ in range(copies):
                publisher.spread(values)

    def ours(self, *options, workers=1):
        """The seconds taken, and the model."""
        with tempfile.TemporaryDirectory() as store:
            source = (
                "--kafka",
                self.broker.address,
                "--topic",
                self.topic,
                "--format",
                self.format,
            )
            command = [*URNSTREAM, "consume", *source, "--store", store, "--until-end", *options]
            with ThreadPoolExecutor() as pool:
                starts, ends, _ = zip(*pool.map(timed, [command] * workers), strict=True)
            return max(ends) - min(starts), Model.load(store)

    def count(self, workers=1):
        seconds, model = self.ours("--tokenizer", "whitespace", workers=workers)
        assert model.counts.as_counter() == self.counts
        return self.counts.total() / seconds / 1e6

    def peer(self, command, *more):
        """The seconds taken, and the answer."""
        start, end, answer = timed([*command, self.broker.address, self.topic, self.records, *more])
        return end - start, answer

    def peer_count(self, command, *more):
        seconds, answer = self.peer(command, *more)
        assert answer == fingerprint(self.counts), command
        return self.counts.total() / seconds / 1e6

    def kafka_streams(self):
        with tempfile.TemporaryDirectory() as state:
            return self.peer_count(
                java(Path(__file__).with_name("WordCount.java"), heap="3g"), state
            )


def timed(command):
    """When the process had its partitions, when it had caught up, and what it printed."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), text=True, **pipes) as process:
        log = [(time.perf_counter(), line) for line in process.stderr]
        answer = process.stdout.read().strip()
    assert not process.returncode, "".join(line for _, line in log)
    start, end = (
        next(moment for moment, line in log if words in line)
        for words in ("assigned partitions", "caught up")
    )
    return start, end, answer


def python_peer(name, python=sys.executable):
    return [python, "-m", "load_tests.bench.kafka_peers", name]


def quix_python():
    """Quix Streams and Drain3 need different versions of one library, so it lives apart."""
    home = platformdirs.user_cache_path("urnstream") / QUIX.replace("==", "-")
    if not (home / "installed").exists():
        run(sys.executable, "-m", "venv", home)
        run(home / "bin/python", "-m", "pip", "install", QUIX)
        (home / "installed").touch()
    return home / "bin/python"


def in_turns(contenders, rounds):
    samples = {name: [] for name in contenders}
    with one_core():
        for _ in range(rounds):
            for name, measure in contenders.items():
                samples[name].append(measure())
    return samples


def against_confluent(load, peer, rounds):
    return in_turns(
        {OURS: load.count, CONFLUENT: partial(load.peer_count, python_peer(peer))}, rounds
    )


def against_all(load, peer, rounds):
    slow = {
        "Kafka Streams": load.kafka_streams,
        "Quix Streams": partial(load.peer_count, python_peer("quix", quix_python())),
    }
    return against_confluent(load, peer, rounds) | in_turns(slow, 1)


def scored_logs(load, rounds):
    def ours():
        scores = load.broker.create_topic(4)
        seconds, model = load.ours("--tokenizer", "log", "--scores-topic", scores)
        with closing(Cluster(client_config(load.broker.address))) as cluster:
            assert sum(cluster.log_ends(scores, range(4)).values()) == load.records
        assert model.counts.events == load.records
        return load.records / seconds / 1e3

    def drain():
        seconds, answer = load.peer(python_peer("drain"))
        assert int(answer) == load.records
        return load.records / seconds / 1e3

    load.broker.create_topic(4, f"{load.topic}-scores")
    return in_turns({OURS: ours, "Drain3": drain}, rounds)


def rows(data: Path, quick: bool) -> Iterator[Row]:
    def lines_of(name):
        text = first_lines(corpus(data, name), 100_000 if quick else 1 << 30)
        return [line for line in text.split(b"\n") if line.strip()]

    lines, rounds = lines_of("gutenberg.txt"), 1 if quick else 3
    with Broker() as broker:
        by_line, wide = Load(broker, lines, 10), Load(broker, lines, 10, partitions=64)
        yield Row("Kafka, a line a record", UNIT, against_all(by_line, "lines", rounds), 3)
        by_token = Load(broker, b" ".join(lines).split(), 2)
        yield Row("Kafka, a token a record", UNIT, against_all(by_token, "tokens", rounds), 5)
        for format in ("msgpack", "json"):
            samples = against_confluent(Load(broker, lines, 5, format), format, rounds)
            yield Row(f"Kafka, {format} events", UNIT, samples, 2)
        samples = scored_logs(Load(broker, lines_of("hdfs.log"), 3), rounds)
        yield Row("Score and learn HDFS, through Kafka", "k lines/s", samples, 5)
        yield Row("Kafka, 64 partitions", UNIT, against_confluent(wide, "lines", rounds))
        long = Load(broker, lines, 5 if quick else 150)
        for name, workers in ("one worker", 1), ("two workers", 2):
            samples = {OURS: [long.count(workers) for _ in range(rounds)]}
            yield Row(f"Kafka, {name}", UNIT, samples, note="on all cores, shared with the broker")
