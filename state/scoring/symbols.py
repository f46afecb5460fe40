"""Predicts every symbol of some events, each event before it is learned."""

from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Floats, Ids, Ints, Records
from urnstream.state.counts.counts import amounts_of
from urnstream.state.counts.ngrams import Paths
from urnstream.state.kernels.compiler import kernel
from urnstream.state.posterior.base import BaseShares
from urnstream.state.posterior.predictor import Predictor
from urnstream.state.posterior.prior import Theta
from urnstream.state.posterior.smoothing import Mixture
from urnstream.state.text.tokens import Tokens


class Symbols(NamedTuple):
    """The tokens and, from order 2, each event's end. Event e's stop before `ends[e]`."""

    ids: Ids
    ends: Ints
    mixture: Mixture
    base: BaseShares
    paths: Paths | None

    @property
    def bits(self) -> Floats:
        return self.mixture.bits(self.base)


def predict_symbols(predictor: Predictor, tokens: Tokens, theta: Theta, learn: bool) -> Symbols:
    """Discounts follow each event that is learned. A fitted θ stays as it was before them all."""
    counts = predictor.counts
    if counts.order == 1:
        return _without_context(predictor, tokens, predictor.theta(theta), learn)
    smoothing, symbols = predictor.smoothing, tokens.with_ends()
    ids = counts.admit(symbols, amount=1) if learn else counts.vocabulary.find(symbols)
    paths, ends = counts.ngrams.walk(ids, insert=learn), symbols.event_ends
    if learn:
        mixture = smoothing.mix_and_learn(counts.ngrams, paths, ends, amounts_of(symbols))
    else:
        mixture = smoothing.mix(counts.ngrams, paths)
    base = predictor.base_shares(symbols, ids, predicts_ends=True)
    return Symbols(ids, ends, mixture, base, paths)


def _without_context(predictor: Predictor, tokens: Tokens, theta: float, learn: bool) -> Symbols:
    counts, ends = predictor.counts, tokens.event_ends
    if learn:
        firsts = np.append(0, ends[:-1])
        n_before = counts.n + np.repeat(firsts, ends - firsts)
        ids = counts.admit(tokens, amount=0)
        _count_events(counts.vocabulary.entries, ids, ends, before := np.empty_like(n_before))
        mixture = Mixture.without_context(before, theta, n_before)
    else:
        ids = counts.vocabulary.find(tokens)
        mixture = predictor.mix(ids, None, theta)
    base = predictor.base_shares(tokens, ids, predicts_ends=False)
    return Symbols(ids, ends, mixture, base, None)


@kernel
def _count_events(entries: Records, ids: Ids, ends: Ints, before: Ints) -> None:
    """Counts the tokens, noting each one's count from before its event."""
    first = 0
    for stop in ends:
        for token in range(first, stop):
            before[token] = entries[ids[token]]["count"]
        for token in range(first, stop):
            entry = entries[ids[token]]
            entry["count"] += 1
        first = stop
