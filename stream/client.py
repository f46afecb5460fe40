"""A worker's model, from Python. It needs no Numba, so it starts at once."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Literal, Self, TypeVar

import msgspec
from numpy.typing import NDArray

from urnstream.state.errors import LimitError, UrnstreamError, UsageError
from urnstream.state.results import Forecast, NextTokens, Posterior, Prediction, Sample, Scores
from urnstream.stream.http import wire
from urnstream.stream.http.connection import Connection
from urnstream.stream.query.answers import Learned, WorkerStats

Answer = TypeVar("Answer")
Tokens = Sequence[str | int] | NDArray[Any]
Texts = Sequence[str | Tokens] | NDArray[Any]
Theta = float | str | None

_encode = msgspec.msgpack.Encoder(enc_hook=wire.as_builtin).encode
_ERRORS = {400: UsageError, 401: UsageError, 413: LimitError}


class Client:
    """The queries of `Model`, with the same results, asked of `urnstream serve` or `run`.

    with Client("http://127.0.0.1:8470") as client:
        client.predict(["the", "dog"]).probabilities
    """

    def __init__(
        self, url: str = "http://127.0.0.1:8470", auth_token: str | None = None, timeout: float = 60
    ) -> None:
        headers = {"Content-Type": wire.MSGPACK.decode(), "Accept": wire.ARRAYS.decode()}
        if auth_token:
            headers["Authorization"] = f"Bearer {auth_token.strip()}"
        self._connection = Connection(url, headers, timeout)

    def stats(self, theta: Theta = None) -> WorkerStats:
        return self.ask("stats", WorkerStats, theta=theta)

    def predict(
        self, tokens: Tokens | str, context: Tokens | str | None = None, theta: Theta = None
    ) -> Prediction:
        return self.ask("predict", Prediction, tokens=_many(tokens), context=context, theta=theta)

    def next(
        self, context: Tokens | str | None = None, k: int = 10, theta: Theta = None
    ) -> NextTokens:
        return self.ask("next", NextTokens, context=context, k=k, theta=theta)

    def score(
        self,
        texts: Texts | str,
        *,
        explain: bool = False,
        flag_rate: float | None = None,
        theta: Theta = None,
    ) -> Scores:
        return self.ask(
            "score", Scores, texts=_many(texts), explain=explain, flag_rate=flag_rate, theta=theta
        )

    def posterior(
        self, cells: Mapping[str, Tokens], level: float = 0.95, theta: Theta = None
    ) -> Posterior:
        return self.ask("posterior", Posterior, cells=cells, level=level, theta=theta)

    def forecast(self, tokens: int, theta: Theta = None) -> Forecast:
        return self.ask("forecast", Forecast, tokens=tokens, theta=theta)

    def sample(
        self,
        kind: Literal["urn", "measure"] = "urn",
        size: int = 10,
        seed: int | None = None,
        theta: Theta = None,
    ) -> Sample:
        return self.ask("sample", Sample, kind=kind, size=size, seed=seed, theta=theta)

    def learn(self, texts: Texts | str) -> Learned:
        """Needs `urnstream run`. Returns once the events are durable and queries see them."""
        return self.ask("events", Learned, texts=_many(texts))

    def ask(self, route: str, answer: type[Answer], **fields: Any) -> Answer:
        """Any route under /v1/. With `dict` as the answer, all of it: `as_of` and `stale` too."""
        try:
            request = _encode(fields)
        except (UnicodeError, OverflowError) as error:
            raise UsageError(f"bad query: {error}") from None
        status, body = self._connection.post(f"/v1/{route}", request, repeatable=route != "events")
        try:
            if status != 200:
                raise _ERRORS.get(status, UrnstreamError)(msgspec.json.decode(body)["error"])
            decoded: Answer = _decoder(answer).decode(body)  # type: ignore[arg-type]
        except (msgspec.DecodeError, KeyError, TypeError):
            url = self._connection.url
            raise UrnstreamError(f"{url} answered {status}, but not as a worker does") from None
        return decoded

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@cache
def _decoder(answer: type) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(answer, ext_hook=wire.unpack_array)


def _many(items: Any) -> Any:
    return [items] if isinstance(items, str | int) else items
