"""What a consumer worker is asked to do: the options of `consume`, checked."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Self

from urnstream.state.errors import UsageError
from urnstream.state.posterior.prior import Prior
from urnstream.state.scoring.verdict import check_flag_rate
from urnstream.stream.ingest.format import EventFormat, Format
from urnstream.stream.kafka.config import DEFAULT_FORMAT, check_topic_name, client_config


@dataclasses.dataclass(frozen=True)
class Job:
    client: dict[str, Any] = dataclasses.field(repr=False)  # may hold passwords
    topic: str
    events: EventFormat
    group: str | None = None
    commit_interval: float = 1.0
    until_end: bool = False
    accept_gap: bool = False
    skip_bad: bool = False
    scores_topic: str | None = None
    rejects_topic: str | None = None
    prior: Prior = dataclasses.field(default_factory=Prior)
    flag_rate: float | None = None

    @classmethod
    def of(
        cls,
        kafka: str | None,
        topic: str | None,
        kafka_options: Iterable[str] | None = None,
        format: Format | None = None,
        field: str | None = None,
        time_field: str | None = None,
        encoding: str | None = None,
        **rest: Any,
    ) -> Self:
        if not (kafka and topic):
            raise UsageError("reading from Kafka needs both --kafka and --topic")
        events = EventFormat(format or DEFAULT_FORMAT, field, time_field, encoding)
        return cls(client_config(kafka, kafka_options or ()), topic, events, **rest)

    def __post_init__(self) -> None:
        check_flag_rate(self.flag_rate)
        check_topic_name("--topic", self.topic)
        for kind, name in (("scores", self.scores_topic), ("rejects", self.rejects_topic)):
            if name == self.topic:
                raise UsageError(f"--{kind}-topic must differ from --topic, or it would be learned")
            if name is not None:
                check_topic_name(f"--{kind}-topic", name)
