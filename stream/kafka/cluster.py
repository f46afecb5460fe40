"""A connection to a Kafka cluster: its topics, and which of its failures may pass."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.protocol.consumer import OffsetSpec

from urnstream.state.errors import UrnstreamError, UsageError
from urnstream.stream.kafka import internals

Result = TypeVar("Result")

RETRY_SECONDS = 5  # enough to find another broker when one of several restarts
PASSING_ERRORS = (errors.RetriableError, errors.UnknownBrokerIdError, errors.KafkaProtocolError)


class KafkaOutageError(UrnstreamError):
    """Kafka is not answering, or not delivering. A fresh connection may do better."""


class Topic(NamedTuple):
    name: str
    id: str  # a topic that is deleted and created again has another
    leaders: dict[int, int]  # by partition


class _FirstFailure(logging.Handler):
    """The library tells why it cannot connect only in its log. Its last try is cut short."""

    cause: object = None

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("Bootstrap connection to") and isinstance(record.args, tuple):
            self.cause = self.cause or str(record.args[1])


# The library repeats each failure many times a second, and can quote whole responses.
_failure = _FirstFailure()
logging.getLogger("kafka").addHandler(_failure)
logging.getLogger("kafka").propagate = False


@contextmanager
def translating_errors() -> Iterator[None]:
    try:
        yield
    except errors.KafkaConfigurationError as error:
        raise UsageError(f"--kafka-option: {error}") from None
    except errors.SaslAuthenticationFailedError:
        raise UrnstreamError("Kafka refused the SASL user name or password") from None
    except PASSING_ERRORS as error:
        raise KafkaOutageError(f"Kafka is unavailable: {error}") from None
    except errors.KafkaError as error:
        raise UrnstreamError(f"Kafka refused a request: {error}") from None


def retrying(attempt: Callable[[], Result], seconds: float = RETRY_SECONDS) -> Result:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*PASSING_ERRORS):
            return attempt()
        time.sleep(0.1)
    return attempt()


class Cluster:
    """Its methods raise the library's errors: see `translating_errors`."""

    def __init__(self, config: dict[str, Any]) -> None:
        self._config = config
        self._admin = self.connect(KafkaAdminClient)

    def close(self) -> None:
        self._admin.close()

    def connect(self, client_class: Any, **settings: Any) -> Any:
        known = {k: v for k, v in self._config.items() if k in client_class.DEFAULT_CONFIG}
        _failure.cause = None
        try:
            return internals.construct(client_class, **known, **settings)
        except errors.KafkaTimeoutError:
            brokers = ",".join(self._config["bootstrap_servers"])
            cause = _failure.cause or "no answer"
            raise KafkaOutageError(
                f"cannot reach Kafka at {brokers} ({cause}): check --kafka, and "
                "the TLS and SASL settings of --kafka-option"
            ) from None

    def request(self, message: Any, broker: int | None = None) -> Any:
        return internals.request(self._admin, message, broker)

    def topic(self, name: str) -> Topic:
        """Asking a consumer or a producer instead could create the topic by accident."""
        try:
            return retrying(lambda: self.current_topic(name))
        except errors.UnknownTopicOrPartitionError:
            raise UrnstreamError(
                f"Kafka has no topic {name}: check the name, or create it with "
                f"`urnstream produce --topic {name} --partitions N`"
            ) from None

    def log_starts(self, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        return self._offsets(topic, partitions, OffsetSpec.EARLIEST)

    def log_ends(self, topic: str, partitions: Iterable[int]) -> dict[int, int]:
        """Short of any open transaction."""
        return self._offsets(topic, partitions, OffsetSpec.LATEST)

    def create_topic(self, name: str, partitions: int) -> None:
        """Unless it exists, with however many partitions."""
        with suppress(errors.UnknownTopicOrPartitionError):
            self.current_topic(name)
            return
        with suppress(errors.TopicAlreadyExistsError):
            self._admin.create_topics({name: {"num_partitions": partitions}})

    def current_topic(self, name: str) -> Topic:
        """One attempt."""
        [topic] = self._admin.describe_topics([name])
        if topic["error_code"]:
            raise errors.for_code(topic["error_code"])(name)
        leaders = {part["partition_index"]: part["leader_id"] for part in topic["partitions"]}
        return Topic(name, topic.get("topic_id") or "", dict(sorted(leaders.items())))

    def _offsets(self, topic: str, partitions: Iterable[int], which: int) -> dict[int, int]:
        """A consumer would ask on its own connection, behind a fetch that waits for records."""
        if not (asked := {TopicPartition(topic, partition): which for partition in partitions}):
            return {}
        ask = partial(self._admin.list_partition_offsets, asked, "read_committed", 1000)
        return {named.partition: found.offset for named, found in retrying(ask).items()}
