"""The answers that only a worker can give. The model's own are in `state.results`."""

from msgspec import Struct

from urnstream.state.results import Commonest, NoveltyCurve, Stats, TokenScore


class Freshness(Struct):
    """Part of every answer: it counts `n` tokens, which is all that was committed by `as_of`."""

    n: int
    as_of: float | None
    stale: bool


class Shard(Struct):
    """`offset` is the next record to learn. It and `lag` are null for files, stdin and HTTP."""

    shard: str
    offset: int | None
    lag: int | None
    commit_time: float
    snapshot_time: float | None


class WorkerStats(Stats):
    """`novelty_observed` covers the latest `observed_tokens`; it is null until there are enough."""

    rejected: int
    novelty_observed: float | None
    observed_tokens: int
    tokenizer: str | None
    window: float | None
    shards: list[Shard]
    as_of: float | None
    stale: bool
    stale_reason: str | None


class Moment(Struct):
    """One point of a worker's history."""

    time: float
    n: int
    novelty_mass: float
    novelty_forecast: float
    novelty_observed: float | None
    tokens_per_second: float


class Overview(WorkerStats):
    """`history` has one list for each of its figures, oldest first."""

    curve: NoveltyCurve
    history: dict[str, list[float | None]]
    commonest: Commonest
    newest: list[str]


class Urn(Struct):
    n: int
    theta: float
    novelty_mass: float
    commonest: Commonest


class ScoreRow(Struct):
    """`flagged` is null in warm-up, and `tokens` comes only with `explain`."""

    bits: float
    symbols: int
    unseen: int
    novelty: float
    flagged: bool | None
    tokens: list[TokenScore] = []


class ScoreRows(Struct):
    results: list[ScoreRow]


class Learned(Struct):
    """`rejected` counts blank events and, if the worker runs with --skip-bad, bad ones."""

    accepted: int
    rejected: int
