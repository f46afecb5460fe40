"""Every option, declared once. A flag beats its URNSTREAM_* variable, which beats the default."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from urnstream.state.limits import MAX_ORDER
from urnstream.stream import logs
from urnstream.stream.cli.units import parse_duration, parse_size

DEFAULT_STORE = "./urnstream-store"
DEFAULT_COMMIT_INTERVAL = 1.0
DEFAULT_HOST = "127.0.0.1"


def option(name: str, help: str, metavar: str | None = None, **settings: Any) -> Any:
    variable = "URNSTREAM_" + name.upper().replace("-", "_")
    return typer.Option(
        f"--{name}", help=help, metavar=metavar, envvar=variable, show_envvar=False, **settings
    )


# The store
Store = Annotated[str, option("store", "Where the counts are kept.", "DIR|s3://...")]
CommitInterval = Annotated[
    float,
    option("commit-interval", "Time between commits.", "SECONDS", parser=parse_duration),
]
MaxMemory = Annotated[
    int | None,
    option(
        "max-memory",
        "Most memory to use, such as 4GiB.  [default: a safe share of what there is]",
        "SIZE",
        parser=parse_size,
    ),
]

# Fixed when a store is created, and read from it afterwards
Tokenizer = Annotated[
    Literal["words", "whitespace", "log"] | None,
    option("tokenizer", "How text becomes tokens.  [default: the store's, else words]"),
]
Keep = Annotated[str | None, option("keep", "What the log tokenizer must leave unmasked.", "REGEX")]
Order = Annotated[
    int | None,
    option(
        "order",
        "Longest n-gram.  [default: the store's, else 1, or 3 with log]",
        "N",
        min=1,
        max=MAX_ORDER,
    ),
]
Window = Annotated[
    float | None,
    option("window", "Forget older events, such as 24h.", "DURATION", parser=parse_duration),
]

# The prior, free at every read
Theta = Annotated[str, option("theta", "The concentration: how much to trust the base.", "auto|X")]
AskedTheta = Annotated[
    str | None, option("theta", "The concentration.  [default: the worker's, else auto]", "auto|X")
]
Base = Annotated[str, option("base", "The base distribution.", "spelling|uniform:V|FILE")]
Discount = Annotated[
    Literal["auto", "0"], option("discount", "In contexts; 0 gives the hierarchical DP.")
]

# Kafka
Kafka = Annotated[str | None, option("kafka", "Brokers, separated by commas.", "HOST:PORT")]
Topic = Annotated[str | None, option("topic", "The topic of events.", "NAME")]
Group = Annotated[
    str | None, option("group", "The consumer group.  [default: unique to the store]", "NAME")
]
KafkaOption = Annotated[
    list[str] | None, option("kafka-option", "A client setting; repeatable.", "KEY=VALUE")
]
Partitions = Annotated[
    int | None, option("partitions", "Create the topic, if missing, with this many.", "N", min=1)
]
AcceptGap = Annotated[bool, option("accept-gap", "Go on past lost offsets, and record it.")]
UntilEnd = Annotated[bool, option("until-end", "Exit once caught up.")]
ScoresTopic = Annotated[str | None, option("scores-topic", "Send each event's score here.", "NAME")]
RejectsTopic = Annotated[str | None, option("rejects-topic", "Send bad records here.", "NAME")]

# Events
Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE", help="One event a line; - is stdin.", show_default=False),
]
Format = Annotated[
    Literal["text", "json", "msgpack"] | None,
    option("format", "Of events.  [default: by extension, else text; in Kafka, msgpack]"),
]
Field = Annotated[str | None, option("field", "Where an event's text is.", "A.B")]
TimeField = Annotated[str | None, option("time-field", "Where an event's time is.", "A.B")]
Encoding = Annotated[str | None, option("encoding", "Of files.  [default: utf-8]", "NAME")]
SkipBad = Annotated[bool, option("skip-bad", "Count bad events and go on, however many.")]
Follow = Annotated[bool, option("follow", "Keep reading as files grow or rotate.")]

# Scoring
Learn = Annotated[bool, option("learn", "Learn each event after scoring it.")]
Explain = Annotated[bool, option("explain", "Show each token's surprise.")]
Flagged = Annotated[bool, option("flagged", "Print only the events flagged as novel.")]
FlagRate = Annotated[
    float | None, option("flag-rate", "The most that a steady stream may flag.", "SHARE")
]

# Listening, and asking
Host = Annotated[str, option("host", "The address to listen on.", "ADDRESS")]
Port = Annotated[
    int | None,
    option(
        "port",
        "0 picks a free one.  [default: 8470; for consume, 8471 or a free one]",
        "PORT",
        min=0,
        max=65535,
        show_default=False,
    ),
]
AuthToken = Annotated[
    str | None,
    option("auth-token", "The bearer token of queries. Prefer URNSTREAM_AUTH_TOKEN.", "SECRET"),
]
NoAuth = Annotated[bool, option("no-auth", "Listen beyond loopback with no bearer token.")]
Url = Annotated[str | None, option("url", "Ask this worker instead of the store.", "URL")]
Json = Annotated[bool, option("json", "Print JSON.")]

# Every command takes these, and they act as they are parsed
LogFormat = Annotated[
    Literal["text", "json"],
    option("log-format", "Of logs.", callback=logs.set_format, expose_value=False),
]
LogLevel = Annotated[
    Literal["debug", "info", "warning", "error"],
    option("log-level", "Of logs.", callback=logs.set_level, expose_value=False),
]
