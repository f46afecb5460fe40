"""A topic and a store, and the commands that join them."""

from collections import Counter

from tests.stream.kafka.topics import send
from tests.support import Process, run_cli
from urnstream.state import Model
from urnstream.state.errors import UrnstreamError

QUICK_TAKEOVER = ("--kafka-option", "session_timeout_ms=2000")


class Pipeline:
    def __init__(self, broker, store, partitions=1, configs=None):
        self.broker, self.store, self.partitions = broker, store, partitions
        self.topic = broker.create_topic(partitions, configs=configs)
        self.kafka = ("--kafka", broker.address, "--topic", self.topic)
        self.expected = Counter()

    def send(self, lines):
        """Text records, in turn to each partition, whose tokens are then expected in the store."""
        send(self.broker, self.topic, lines, lambda number: number % self.partitions)
        self.expected.update(token for line in lines for token in line.split())

    def worker(self, *options):
        return Process(*self._consume(*options), "--commit-interval", 0.1, *QUICK_TAKEOVER)

    def consume(self, *options, status=0):
        """Until the end. Returns the log."""
        return run_cli(*self._consume(*options), "--until-end", status=status).stderr

    def _consume(self, *options):
        common = ("--store", self.store, "--port", 0, "--tokenizer", "whitespace")
        return "consume", *self.kafka, *common, "--format", "text", *options

    def counts(self):
        try:
            return Model.load(self.store).counts.as_counter()
        except UrnstreamError:
            if any(self.store.rglob("*.urn")):
                raise
            return Counter()

    def is_exact(self):
        return self.counts() == self.expected
