"""Every query, declared once: the routes, /openapi.json and the commands all come from here."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta, Struct

from urnstream.state import limits, results
from urnstream.state.errors import UsageError
from urnstream.stream.query import answers

if TYPE_CHECKING:
    from urnstream.stream.query.worker import QueryWorker

Tokens = Annotated[list[str | int], Meta(max_length=limits.MAX_QUERY_ITEMS)]
Context = Annotated[str | Tokens | None, Meta(description="The event so far: text, or tokens.")]

_LISTED_TOKENS = 20
_QUICK_TOKENS = 2_000


class Query(Struct, kw_only=True, forbid_unknown_fields=True):
    answer: ClassVar[type]
    methods: ClassVar[tuple[str, ...]] = ("GET", "POST")

    theta: Annotated[float | str | None, Meta(description="A number, or auto.")] = None

    @property
    def has_context(self) -> bool:
        return getattr(self, "context", None) is not None

    @property
    def is_quick(self) -> bool:
        """Whether handing it to another thread would take longer than answering it."""
        return False

    def ask(self, worker: "QueryWorker") -> Struct:
        """The caller holds the worker's lock."""
        raise NotImplementedError


class StatsQuery(Query):
    """The model's size, its three novelty figures and the state of each shard."""

    answer = answers.WorkerStats

    def ask(self, worker: "QueryWorker") -> Struct:
        return worker.stats(self.theta)


class PredictQuery(Query):
    """Each token's probability of coming next: by the Dirichlet process, or after `context`."""

    answer = results.Prediction

    tokens: Tokens
    context: Context = None

    @property
    def is_quick(self) -> bool:
        return len(self.tokens) <= _QUICK_TOKENS and self.context is None and self.theta != "auto"

    def ask(self, worker: "QueryWorker") -> Struct:
        return worker.model.predict(self.tokens, context=self.context, theta=self.theta)


class NextQuery(Query):
    """The `k` likeliest next tokens. The empty token is the event's end."""

    answer = results.NextTokens

    context: Context = None
    k: Annotated[int, Meta(ge=1, le=limits.MAX_NEXT)] = 10

    def ask(self, worker: "QueryWorker") -> Struct:
        return worker.model.next(self.context, k=self.k, theta=self.theta)


class ScoreQuery(Query):
    """How surprising each event is. Never learns."""

    answer = answers.ScoreRows
    methods = ("POST",)

    texts: Annotated[list[str | Tokens], Meta(max_length=limits.MAX_QUERY_ITEMS)]
    explain: bool = False
    flag_rate: float | None = None

    def ask(self, worker: "QueryWorker") -> Struct:
        def score(explain: bool) -> results.Scores:
            return worker.model.score(
                self.texts, explain=explain, flag_rate=self.flag_rate, theta=self.theta
            )

        scores = score(explain=False)
        if not self.explain:
            return scores
        symbols = int(scores.symbols.sum())
        limits.check_limit("tokens to explain", symbols, limits.MAX_EXPLAINED_TOKENS)
        return score(explain=True)


class PosteriorQuery(Query):
    """The share of each disjoint set of tokens, and of the rest, with credible intervals."""

    answer = results.Posterior
    methods = ("POST",)

    cells: Annotated[dict[str, Tokens], Meta(max_length=limits.MAX_QUERY_ITEMS)]
    level: Annotated[float, Meta(gt=0, lt=1)] = 0.95

    def ask(self, worker: "QueryWorker") -> Struct:
        tokens = sum(map(len, self.cells.values()))
        limits.check_limit("tokens in all cells", tokens, limits.MAX_QUERY_ITEMS)
        return worker.model.posterior(self.cells, level=self.level, theta=self.theta)


class ForecastQuery(Query):
    """How many new types to expect in the next `tokens` tokens."""

    answer = results.Forecast

    tokens: Annotated[int, Meta(ge=0, le=limits.MAX_FORECAST)]

    def ask(self, worker: "QueryWorker") -> Struct:
        return worker.model.forecast(self.tokens, theta=self.theta)


class SampleQuery(Query):
    """Future tokens from the Pólya urn, or one draw of the whole distribution."""

    answer = results.Sample

    kind: Literal["urn", "measure"] = "urn"
    size: Annotated[int, Meta(ge=1, le=limits.MAX_SAMPLE)] = 10
    seed: Annotated[int, Meta(ge=0)] | None = None

    def ask(self, worker: "QueryWorker") -> Struct:
        return worker.model.sample(self.kind, size=self.size, seed=self.seed, theta=self.theta)


class OverviewQuery(Query):
    """All that the page shows."""

    answer = answers.Overview

    def ask(self, worker: "QueryWorker") -> Struct:
        return answers.Overview(
            **msgspec.structs.asdict(worker.stats(self.theta)),
            curve=worker.model.curve(theta=self.theta),
            history=worker.history.columns(),
            commonest=worker.model.commonest(_LISTED_TOKENS, theta=self.theta),
            newest=worker.model.newest(_LISTED_TOKENS),
        )


class UrnQuery(Query):
    """A scratch urn that holds only `tokens`. The worker's model plays no part."""

    answer = answers.Urn
    methods = ("POST",)

    tokens: Annotated[list[str | int], Meta(max_length=limits.MAX_URN_TOKENS)]

    def ask(self, worker: "QueryWorker") -> Struct:
        from urnstream.state.model import Model

        urn = Model(order=1, tokenizer="whitespace")
        urn.learn([[token] for token in self.tokens])
        stats = urn.stats(theta=self.theta)
        commonest = urn.commonest(_LISTED_TOKENS, theta=self.theta)
        return answers.Urn(stats.n, stats.theta, stats.novelty_mass, commonest)


QUERIES: dict[str, type[Query]] = {
    "stats": StatsQuery,
    "predict": PredictQuery,
    "next": NextQuery,
    "score": ScoreQuery,
    "posterior": PosteriorQuery,
    "forecast": ForecastQuery,
    "sample": SampleQuery,
    "overview": OverviewQuery,
    "urn": UrnQuery,
}


def make_query(kind: type[Query], fields: dict[str, Any]) -> Query:
    """From a URL or a command line, where numbers arrive as text."""
    try:
        return msgspec.convert(fields, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UsageError(f"bad query: {error}") from None
