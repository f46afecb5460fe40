"""The library's front door."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from urnstream.state import limits
from urnstream.state.arrays import Ids
from urnstream.state.counts.counts import Counts
from urnstream.state.counts.vocabulary import FIRST_TYPE
from urnstream.state.errors import UsageError
from urnstream.state.interrupts import uninterrupted
from urnstream.state.posterior import dirichlet, fitting, growth
from urnstream.state.posterior.base import Base
from urnstream.state.posterior.draws import Urn
from urnstream.state.posterior.predictor import Predictor
from urnstream.state.posterior.prior import Prior, Theta
from urnstream.state.results import (
    Commonest,
    Forecast,
    NextTokens,
    NoveltyCurve,
    Posterior,
    Prediction,
    Sample,
    Scores,
    Stats,
)
from urnstream.state.scoring import scorer
from urnstream.state.text.events import Events, Token, spell
from urnstream.state.text.intake import Texts, batches_of, check, first_tokenizer
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.state.text.tokens import Tokens

Context = str | Iterable[Token] | None

_BYTES_BETWEEN_INTERRUPTS = 4 << 20


class Model:
    """Exact counts, and the Dirichlet-process posterior over them. Not thread-safe.

    >>> model = Model(theta=2)
    >>> model.learn("the the dog bit the man")
    >>> model.predict(["the", "dog"]).probabilities.round(6)
    array([0.375, 0.125])
    >>> model.stats().novelty_mass
    0.25

    Without `tokenizer` the first event decides: `words` for text, `whitespace` for tokens.
    Any query may be given a `theta` of its own.
    """

    def __init__(
        self,
        order: int | None = None,
        tokenizer: str | None = None,
        keep: str | None = None,
        theta: Theta = "auto",
        base: str | Path = "spelling",
        discount: str | float = "auto",
    ) -> None:
        chosen = Tokenizer(tokenizer or "words", keep)
        counts = Counts(chosen.default_order if order is None else order)
        self._bind(counts, chosen, Prior(theta, base, discount))
        self._undecided = tokenizer is None

    @classmethod
    def over(cls, counts: Counts, tokenizer: Tokenizer, prior: Prior) -> Self:
        """A view of counts that someone else may go on changing."""
        model = cls.__new__(cls)
        model._bind(counts, tokenizer, prior)
        return model

    def _bind(self, counts: Counts, tokenizer: Tokenizer, prior: Prior) -> None:
        self.counts, self.tokenizer, self.prior = counts, tokenizer, prior
        self._base = Base(prior, tokenizer)
        self._latest: Predictor | None = None
        self._undecided = False

    def _predictor(self) -> Predictor:
        if self._latest is None or self._latest.census.n != self.counts.n:
            self._latest = Predictor(self.counts, self.prior, self._base)
        return self._latest

    def _batches(self, texts: Texts, learning: bool) -> Iterable[Events]:
        """A list is checked whole, so that one bad event means none is learned."""

        def checked() -> Iterator[Events]:
            earlier = 0
            for events in batches_of(texts):
                if self._undecided and learning and len(events):
                    self._bind(self.counts, first_tokenizer(events), self.prior)
                check(events, self.tokenizer, earlier)
                earlier += len(events)
                yield events

        return checked() if isinstance(texts, Iterator) else list(checked())

    def learn(self, texts: Texts) -> None:
        """Count one text, or many events: each a text, or a list or array of tokens or ids.

        `bytes` are UTF-8 lines, an event each: the fastest way in.
        """
        for events in self._batches(texts, learning=True):
            for chunk in events.chunks(_BYTES_BETWEEN_INTERRUPTS):
                with uninterrupted():
                    self.counts.learn(chunk, self.tokenizer)

    def score(
        self,
        texts: Texts,
        learn: bool = False,
        explain: bool = False,
        flag_rate: float | None = None,
        theta: Theta = None,
        symbol_bits: bool = False,
    ) -> Scores:
        """Each event's code length, novelty and verdict. With `learn`, each is learned next."""
        scoring = scorer.Scorer(self._predictor, learn, explain, symbol_bits, flag_rate, theta)
        for events in self._batches(texts, learn):
            scoring.add(self.tokenizer.in_pieces(events))
        return scoring.scores()

    def stats(self, theta: Theta = None) -> Stats:
        predictor = self._predictor()
        census, value = predictor.census, predictor.theta(theta)
        mass, drift = value / (value + census.n), 0.0
        if predictor.given_theta(theta) is None:
            drift = fitting.theta_drift(census, predictor.fitted_theta)
        return Stats(
            n=census.n,
            types=census.types,
            events=self.counts.events,
            order=self.counts.order,
            theta=value,
            novelty_mass=mass,
            novelty_mass_decay_exponent=(1 - mass) * (1 - drift),
            novelty_forecast=census.forecast,
            unseen_probability=mass * census.unseen_mass,
        )

    def predict(
        self, tokens: Token | Iterable[Token], context: Context = None, theta: Theta = None
    ) -> Prediction:
        """(c(w) + θ·H(w)) / (θ + n) or, given the event so far as `context`, P(w | context)."""
        predictor, asked = self._predictor(), _as_list(tokens)
        value = predictor.theta(theta)
        if len(asked) == 1 and context is None:
            return predictor.predict_one(self.tokenizer.normalise_one(spell(asked[0])), value)
        return predictor.predict(self.tokenizer.normalise(asked), self._context(context), value)

    def next(self, context: Context = None, k: int = 10, theta: Theta = None) -> NextTokens:
        """The k likeliest of the tokens seen so far."""
        _check_size("k", k, limits.MAX_NEXT)
        predictor = self._predictor()
        ids, probabilities = predictor.likeliest(self._context(context), predictor.theta(theta), k)
        rest = max(0.0, 1 - float(probabilities.sum()))
        return NextTokens(self.counts.vocabulary.shown(ids), probabilities, rest)

    def posterior(
        self, cells: Mapping[str, Iterable[Token]], level: float = 0.95, theta: Theta = None
    ) -> Posterior:
        """The shares of disjoint sets of tokens, with credible intervals, and the evidence."""
        predictor = self._predictor()
        members = {name: self._normalise(tokens) for name, tokens in cells.items()}
        return dirichlet.partition(predictor.census, predictor.theta(theta), members, level)

    def commonest(self, k: int = 10, level: float = 0.95, theta: Theta = None) -> Commonest:
        _check_size("k", k, limits.MAX_NEXT)
        predictor = self._predictor()
        return dirichlet.commonest(predictor.census, predictor.theta(theta), k, level)

    def newest(self, k: int = 10) -> list[str]:
        """The types that reached this model last, the latest first."""
        vocabulary = self.counts.vocabulary
        return vocabulary.shown(
            np.arange(max(vocabulary.size - k, FIRST_TYPE), vocabulary.size)[::-1]
        )

    def forecast(self, tokens: int, theta: Theta = None) -> Forecast:
        """How many new types to expect in the next `tokens` tokens."""
        _check_size("tokens", tokens, limits.MAX_FORECAST, least=0)
        predictor = self._predictor()
        return Forecast(
            tokens,
            growth.dirichlet_forecast(predictor.census, predictor.theta(theta), tokens),
            growth.pitman_yor_forecast(predictor.census, *predictor.pitman_yor, tokens),
        )

    def curve(self, points: int = 60, theta: Theta = None) -> NoveltyCurve:
        predictor = self._predictor()
        return growth.novelty_curve(predictor.census, predictor.theta(theta), points)

    def sample(
        self, kind: str = "urn", size: int = 10, seed: int | None = None, theta: Theta = None
    ) -> Sample:
        """`urn` draws future tokens; `measure` draws a distribution and names its heaviest."""
        _check_size("size", size, limits.MAX_SAMPLE)
        if kind not in ("urn", "measure"):
            raise UsageError(f"kind is urn or measure, not {kind!r}")
        if seed is not None and seed < 0:
            raise UsageError(f"seed is 0 or more, not {seed}")
        predictor = self._predictor()
        urn = Urn(predictor.census, predictor.theta(theta), seed)
        return urn.future_tokens(size) if kind == "urn" else urn.distribution(size)

    def merge(self, other: "Model") -> None:
        """Add another model's counts to this one's."""
        if self._undecided and not other._undecided:
            self._bind(self.counts, other.tokenizer, self.prior)
        ours, theirs = ((m.counts.order, m.tokenizer.name, m.tokenizer.keep) for m in (self, other))
        if ours != theirs and not other._undecided:
            raise UsageError(f"to merge, order, tokenizer and keep must match: {ours} and {theirs}")
        if other.counts.events:
            with uninterrupted():
                self.counts.add_arrays(other.counts.to_arrays())

    def save(self, path: str | Path) -> None:
        """Write the counts and the tokenizer's name to one file. The prior is not state."""
        from urnstream.state.store.models import save_model

        save_model(path, self.counts, self.tokenizer)

    @classmethod
    def load(
        cls,
        path: str | Path,
        theta: Theta = "auto",
        base: str | Path = "spelling",
        discount: str | float = "auto",
    ) -> Self:
        """From a file that `save` wrote, or from a store."""
        from urnstream.state.store.models import load_model

        prior = Prior(theta, base, discount)
        return cls.over(*load_model(path), prior)

    def _normalise(self, tokens: Token | Iterable[Token]) -> Tokens:
        return self.tokenizer.normalise(_as_list(tokens))

    def _context(self, context: Context) -> Ids | None:
        if context is None:
            return None
        if isinstance(context, str):
            return self._predictor().context_after(self.tokenizer.split_context(context))
        return self._predictor().context_after(self._normalise(context))


def _as_list(tokens: Any) -> list[Token]:
    if isinstance(tokens, str):
        return [tokens]
    if isinstance(tokens, np.ndarray):
        tokens = tokens.ravel().tolist()
    is_many = isinstance(tokens, Iterable) and not isinstance(tokens, bytes)
    return list(tokens) if is_many else [tokens]


def _check_size(name: str, size: int, limit: int, least: int = 1) -> None:
    if not isinstance(size, int | np.integer) or size < least:
        raise UsageError(f"{name} is a whole number, {least} or more, not {size!r}")
    limits.check_limit(name, size, limit)
