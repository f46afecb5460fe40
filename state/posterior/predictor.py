"""The posterior predictive for one state of the counts, with or without a context."""

import math
from functools import cached_property

import numpy as np

from urnstream.state.arrays import Floats, Ids, Ints, pieces
from urnstream.state.counts.counts import Counts
from urnstream.state.counts.index import ABSENT
from urnstream.state.counts.vocabulary import BOUNDARY
from urnstream.state.errors import UsageError
from urnstream.state.limits import MAX_NEXT
from urnstream.state.posterior import fitting
from urnstream.state.posterior.base import Base, BaseShares
from urnstream.state.posterior.census import Census, largest
from urnstream.state.posterior.prior import Prior, Theta, parse_theta
from urnstream.state.posterior.smoothing import Mixture, Smoothing
from urnstream.state.results import Prediction
from urnstream.state.text.tokens import Tokens


class Predictor:
    """Valid until the counts change. A context is a column of `Paths.contexts`, or None."""

    def __init__(self, counts: Counts, prior: Prior, base: Base) -> None:
        self.counts, self.prior, self.base = counts, prior, base
        self.census = Census(counts, base)
        self._leaders: dict[float | None, Ints] = {}

    @cached_property
    def fitted_theta(self) -> fitting.FittedTheta:
        return fitting.fit_theta(self.census)

    @cached_property
    def pitman_yor(self) -> tuple[float, float]:
        return fitting.fit_pitman_yor(self.census, self.fitted_theta.value)

    @cached_property
    def smoothing(self) -> Smoothing:
        self.base.check_room(self.counts.types, predicts_ends=True)
        return Smoothing.fitted(self.counts.ngrams, self.prior.discounted)

    def given_theta(self, asked: Theta) -> float | None:
        return self.prior.theta if asked is None else parse_theta(asked)

    def theta(self, asked: Theta) -> float:
        return self.given_theta(asked) or self.fitted_theta.value

    def context_after(self, opening: Tokens) -> Ids:
        """The context once an event has opened with these tokens."""
        if self.counts.order == 1:
            raise UsageError("a context needs a store of --order 2 or more; this one has order 1")
        ids = self.counts.vocabulary.find(opening)[-self.counts.order :]
        paths = self.counts.ngrams.walk(np.append(ids, np.uint32(BOUNDARY)), insert=False)
        return paths.contexts[:, -1]

    def base_shares(self, tokens: Tokens, ids: Ids, predicts_ends: bool) -> BaseShares:
        """Once every outcome of a closed vocabulary has been seen, no other token is possible."""
        shares = self.base.shares(tokens)
        if self.counts.types + predicts_ends == self.base.outcomes:
            shares.bits[ids == ABSENT], shares.masses[ids == ABSENT] = np.inf, 0
        return shares

    def mix(self, ids: Ids, context: Ids | None, theta: float) -> Mixture:
        if context is None:
            return Mixture.without_context(self.counts.vocabulary.counts[ids], theta, self.counts.n)
        return self.smoothing.mix(self.counts.ngrams, self.counts.ngrams.branch(context, ids))

    def predict(self, tokens: Tokens, context: Ids | None, theta: float) -> Prediction:
        vocabulary = self.counts.vocabulary
        ids = vocabulary.find(tokens)
        base = self.base_shares(tokens, ids, predicts_ends=context is not None)
        mixture, mass = self.mix(ids, context, theta), theta / (theta + self.counts.n)
        answers = mixture.probabilities(base.masses), mixture.bits(base)
        return Prediction(vocabulary.counts[ids], *answers, theta, mass)

    def predict_one(self, spelling: bytes, theta: float) -> Prediction:
        """`predict` without a context, in scalars: arrays of one item cost ten times as much."""
        count, total = self.counts.vocabulary.count_of(spelling), theta + self.counts.n
        mass, base_bits = theta / total, self.base.unlisted_bits(len(spelling))
        if self.base.listed is not None or (not count and self.counts.types == self.base.outcomes):
            return self.predict(Tokens.of([spelling]), None, theta)
        counts, probabilities, bits = np.empty(1, np.int64), np.empty(1), np.empty(1)
        counts[0] = count
        probabilities[0] = probability = count / total + mass * math.exp2(-base_bits)
        bits[0] = -math.log2(probability) if count else base_bits - math.log2(mass)
        return Prediction(counts, probabilities, bits, theta, mass)

    def likeliest(self, context: Ids | None, theta: float, k: int) -> tuple[Ints, Floats]:
        """A symbol that never followed the last token ranks as it does with no token before, so
        only that token's successors and the overall leaders can be among the first k."""
        candidates = self._overall_leaders(theta if context is None else None)[:k]
        if context is not None:
            candidates = np.union1d(candidates, self.counts.ngrams.successors.of(context[2]))
        return self._rank(candidates, context, theta, k)

    def _overall_leaders(self, theta: float | None) -> Ints:
        """Under the Dirichlet process with this θ or, for None, after a token never seen."""
        if theta not in self._leaders:
            unknown = np.zeros(self.counts.order + 1, np.uint32) if theta is None else None
            symbols = np.arange(BOUNDARY + (unknown is None), self.counts.vocabulary.size)
            leaders, _ = self._rank(symbols, unknown, theta or 0, MAX_NEXT)
            self._leaders = {key: old for key, old in self._leaders.items() if key is None}
            self._leaders[theta] = leaders
        return self._leaders[theta]

    def _rank(self, ids: Ints, context: Ids | None, theta: float, k: int) -> tuple[Ints, Floats]:
        vocabulary = self.counts.vocabulary
        probabilities = self.base.bits_by_id(vocabulary, ids)  # overwritten piece by piece
        for piece in pieces(len(ids)):
            mixture = self.mix(ids[piece].astype(np.uint32), context, theta)
            probabilities[piece] = mixture.probabilities(np.exp2(-probabilities[piece]))
        places = largest(probabilities, ids, k, vocabulary)
        return ids[places], probabilities[places]
