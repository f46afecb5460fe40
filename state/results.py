"""What queries answer. `Model` and `Client` return the same types, and HTTP sends their fields."""

from typing import Any

import numpy as np
from msgspec import Struct

from urnstream.state.arrays import Flags, Floats, Ints


class Stats(Struct):
    n: int
    types: int
    events: int
    order: int
    theta: float
    novelty_mass: float
    novelty_mass_decay_exponent: float
    novelty_forecast: float
    unseen_probability: float


class Prediction(Struct):
    """Arrays in the order asked. `bits` is infinite where the base gives a token no mass."""

    counts: Ints
    probabilities: Floats
    bits: Floats
    theta: float
    novelty_mass: float


class NextTokens(Struct):
    """The likeliest tokens, and the probability of all others. The empty token ends the event."""

    tokens: list[str]
    probabilities: Floats
    rest: float


class Share(Struct):
    """A set's share of all tokens: its Dirichlet parameter, mean and credible interval."""

    alpha: float
    mean: float
    low: float
    high: float


class Posterior(Struct):
    cells: dict[str, Share]
    rest: Share
    log_evidence: float


class Forecast(Struct):
    """New types expected in the next `tokens` tokens."""

    tokens: int
    dirichlet: float
    pitman_yor: float


class Sample(Struct):
    """Future tokens or, with `weights` and `rest`, one draw of the whole distribution."""

    tokens: list[str]
    weights: Floats | None = None
    rest: float | None = None


class Commonest(Struct):
    tokens: list[str]
    counts: Ints
    probabilities: Floats
    low: Floats
    high: Floats


class NoveltyCurve(Struct):
    """The novelty mass, at today's θ, and the expected rate of new types, at each smaller `n`."""

    n: Floats
    mass: Floats
    forecast: Floats


class TokenScore(Struct):
    """One prediction: `context` tokens before it had been seen followed by it."""

    token: str
    bits: float
    count: int
    context: int
    expected: str | None


class Scores(Struct):
    """One entry an event. `flagged` is false wherever `warming_up` is true.

    `symbol_bits`, if asked for, has every event's symbols end to end.
    """

    bits: Floats
    symbols: Ints
    unseen: Ints
    novelty: Floats
    flagged: Flags
    warming_up: Flags
    explanations: list[list[TokenScore]] | None = None
    symbol_bits: Floats | None = None

    def columns(self) -> list[list[Any]]:
        """Bits, symbols, unseen, novelty and the verdict, which is None in warm-up."""
        verdicts = np.where(self.warming_up, np.array(None), self.flagged)
        arrays = self.bits, self.symbols, self.unseen, self.novelty, verdicts
        return [array.tolist() for array in arrays]

    def rows(self) -> list[dict[str, Any]]:
        """One object an event, as JSON carries it."""
        rows = [
            {
                "bits": bits,
                "symbols": symbols,
                "unseen": unseen,
                "novelty": novelty,
                "flagged": flag,
            }
            for bits, symbols, unseen, novelty, flag in zip(*self.columns(), strict=True)
        ]
        for row, tokens in zip(rows, self.explanations or (), strict=False):
            row["tokens"] = tokens
        return rows
