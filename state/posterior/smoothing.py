"""Probabilities in context. Each context is a Pitman-Yor process on the next shorter one:

    P(w | u) = [c(u,w) − D(c(u,w)) + (θ + Σ_v D(c(u,v)))·P(w | shorter u)] / (θ + Σ_v c(u,v))

Unrolled down to H, that is `seen + backoff·H(w)`, the form that `Mixture` holds.
"""

from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Bytes, Floats, Ids, Ints, Records
from urnstream.state.counts.level import add_in_place, fetch_ahead
from urnstream.state.counts.ngrams import Ngrams, Paths
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.posterior.base import BaseShares
from urnstream.state.posterior.census import Spectrum
from urnstream.state.posterior.fitting import fit_level_theta

LEVEL_THETA = 0.1

_NO_EVENTS = np.zeros(0, np.int64)


class Mixture(NamedTuple):
    """For each symbol. `matched` is the length of the longest known n-gram that ends in it."""

    seen: Floats
    backoff: Floats
    matched: Bytes

    @classmethod
    def of_base(cls, size: int) -> "Mixture":
        return cls(np.zeros(size), np.ones(size), np.zeros(size, np.uint8))

    @classmethod
    def without_context(cls, counts: Ints, theta: float, n: int | Ints) -> "Mixture":
        total = np.broadcast_to(theta + n, counts.shape)
        return cls(counts / total, theta / total, (counts > 0).view(np.uint8))

    def probabilities(self, base_masses: Floats) -> Floats:
        return self.seen + self.backoff * base_masses

    def bits(self, base: BaseShares) -> Floats:
        """Finite even where the probability underflows."""
        bits, unseen = self.probabilities(base.masses), np.flatnonzero(self.matched == 0)
        bits[unseen] = self.backoff[unseen]
        np.subtract(0, np.log2(bits, out=bits), out=bits)
        bits[unseen] += base.bits[unseen]
        return bits


class Smoothing(NamedTuple):
    thetas: Floats  # by n-gram length
    discounted: bool

    @classmethod
    def fitted(cls, ngrams: Ngrams, discounted: bool) -> "Smoothing":
        thetas = np.full(ngrams.order + 1, LEVEL_THETA)
        for length, shorter in enumerate(() if discounted else ngrams.levels[:-1], 1):
            followers = shorter.followers[: shorter.size]
            grams = sum(int(followers[kind].sum()) for kind in ("once", "twice", "more"))
            thetas[length] = fit_level_theta(Spectrum.of(followers["total"]), grams)
        return cls(thetas, discounted)

    def mix(self, ngrams: Ngrams, paths: Paths) -> Mixture:
        size = paths.grams.shape[1]
        return self.mix_and_learn(ngrams, paths, np.array([size]), _NO_EVENTS)

    def mix_and_learn(self, ngrams: Ngrams, paths: Paths, ends: Ints, amounts: Ints) -> Mixture:
        """Event by event: predict its symbols, then add its `amounts`, if there are any."""
        mixture = Mixture.of_base(paths.grams.shape[1])
        model = *ngrams.tables(), ngrams.rare, self.thetas, self.discounted
        _mix_events(*model, paths.contexts, paths.grams, ends, amounts, *mixture)
        return mixture


@kernel
def _mix_events(
    grams: tuple[Records, ...],
    followers: tuple[Records, ...],
    rare: Ints,
    thetas: Floats,
    discounted: bool,
    contexts: Ids,
    ids: Ids,
    ends: Ints,
    amounts: Ints,
    seen: Floats,
    backoff: Floats,
    matched: Bytes,
) -> None:
    first = 0
    for stop in ends:
        span = slice(first, stop)
        for k in range(1, len(ids)):
            discounts = _discounts(rare[k]) if discounted else (0.0, 0.0, 0.0)
            level = grams[k], followers[k - 1], contexts[k][span], ids[k][span]
            _interpolate(*level, thetas[k], discounts, seen[span], backoff[span], matched[span])
        for k in range(len(ids) - 1 if len(amounts) else 0, 0, -1):
            level = grams[k], followers[k - 1], contexts[k][span], ids[k][span]
            if not add_in_place(*level, rare[k], amounts[span]):
                break
        first = stop


@inline
def _discounts(rare: Ints) -> tuple[float, float, float]:
    """Modified Kneser-Ney, for counts 1, 2 and more. Imagined n-grams and bounds keep it valid
    on tiny or repetitive data, and keep a larger count likelier."""
    once, twice, thrice, four_times = rare[1] + 12.0, rare[2] + 4.0, rare[3] + 2.0, rare[4] + 1.2
    scale = once / (once + 2 * twice)
    first = min(max(scale, 0.1), 0.99)
    second = min(max(2 - 3 * scale * thrice / twice, 0.1), first + 0.9)
    return first, second, min(max(3 - 4 * scale * four_times / thrice, 0.1), second + 0.9)


@inline
def _interpolate(
    grams: Records,
    followers: Records,
    contexts: Ids,
    ids: Ids,
    theta: float,
    discounts: tuple[float, float, float],
    seen: Floats,
    backoff: Floats,
    matched: Bytes,
) -> None:
    """An ABSENT context has no followers, so it hands on the shorter one's answer unchanged."""
    once, twice, more = discounts
    # D(c) as a sum of ramps, so that choosing among the three takes no branch.
    to_1, to_2, to_3 = 2 * once - twice, 2 * twice - once - more, more - twice
    for item in range(len(ids)):
        fetch_ahead(grams, followers, contexts, ids, item)
        context, count = followers[contexts[item]], float(grams[ids[item]]["count"])
        spared = theta + once * context["once"] + twice * context["twice"] + more * context["more"]
        discount = to_1 * min(count, 1.0) + to_2 * min(count, 2.0) + to_3 * min(count, 3.0)
        share = 1 / (theta + context["total"])
        seen[item] = (count - discount + spared * seen[item]) * share
        backoff[item] *= spared * share
        matched[item] += count > 0
