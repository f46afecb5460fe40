"""Answers without context: the posterior DP(θ + n, (θH + Σ c(w)·δ_w) / (θ + n))."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from urnstream.state.arrays import Floats
from urnstream.state.counts.index import ABSENT
from urnstream.state.counts.vocabulary import TYPES
from urnstream.state.errors import UsageError
from urnstream.state.posterior.base import ROUNDING
from urnstream.state.posterior.census import Census, largest
from urnstream.state.posterior.special import log_rising
from urnstream.state.results import Commonest, Posterior, Share
from urnstream.state.text.tokens import Tokens, show


def commonest(census: Census, theta: float, k: int, level: float) -> Commonest:
    """The likeliest types, each with its share's credible interval."""
    vocabulary = census.vocabulary
    ids = np.arange(vocabulary.size)[TYPES]
    alphas = (vocabulary.counts + theta * census.masses)[TYPES]
    places = largest(alphas, ids, k, vocabulary)
    ids, alphas, total = ids[places], alphas[places], theta + census.n
    low, high = _interval(alphas, total - alphas, level)
    return Commonest(vocabulary.shown(ids), vocabulary.counts[ids], alphas / total, low, high)


def partition(census: Census, theta: float, cells: Mapping[str, Tokens], level: float) -> Posterior:
    """The cells' shares and the rest's are Dirichlet, with parameters a(A) = θ·H(A) + c(A)."""
    counts, log_masses = _cell_totals(census, cells)
    rest_mass = 1 - np.exp(log_masses).sum()
    counts = np.append(counts, census.n - counts.sum())
    log_masses = np.append(log_masses, math.log(rest_mass) if rest_mass > ROUNDING else -math.inf)
    priors = theta * np.exp(log_masses)
    alphas = priors + counts
    total = alphas.sum()
    columns = alphas, alphas / total, *_interval(alphas, total - alphas, level)
    *shares, rest = (Share(*row) for row in np.column_stack(columns).tolist())
    # A cell's first token is taken apart from its repeats, since its mass may underflow.
    seen = counts > 0
    by_cell = math.log(theta) + log_masses[seen] + log_rising(priors[seen] + 1, counts[seen] - 1)
    log_evidence = float(by_cell.sum() - log_rising(theta, census.n))
    return Posterior(dict(zip(cells, shares, strict=True)), rest, log_evidence)


def _cell_totals(census: Census, cells: Mapping[str, Tokens]) -> tuple[Any, Floats]:
    """Each cell's count, and the natural log of its base mass."""
    cell_of: dict[bytes, int] = {}
    names = list(cells)
    for cell, members in enumerate(cells.values()):
        for spelling in members.spellings():
            if (other := cell_of.setdefault(spelling, cell)) != cell:
                both = f"{names[other]!r} and {names[cell]!r}"
                raise UsageError(f"cells must not overlap, but {show(spelling)!r} is in {both}")
    tokens = Tokens.of(list(cell_of))
    ids, cell_ids = census.vocabulary.find(tokens), np.fromiter(cell_of.values(), np.int64)
    census.base.check_room(census.types + int(np.count_nonzero(ids == ABSENT)), predicts_ends=False)
    counts, log_masses = np.zeros(len(cells), np.int64), np.full(len(cells), -np.inf)
    np.add.at(counts, cell_ids, census.vocabulary.counts[ids])
    np.logaddexp.at(log_masses, cell_ids, -math.log(2) * census.base.shares(tokens).bits)
    return counts, log_masses


def _interval(alpha: Floats, beta: Floats, level: float) -> tuple[Floats, Floats]:
    """The equal-tailed interval of Beta(alpha, beta): a point where either parameter is 0."""
    from scipy.special import betaincinv

    if not 0 < level < 1:
        raise UsageError(f"level is between 0 and 1, such as 0.95, not {level!r}")
    low, high = (betaincinv(alpha, beta, tail) for tail in ((1 - level) / 2, (1 + level) / 2))
    mean = alpha / (alpha + beta)
    return np.where(np.isnan(low), mean, low), np.where(np.isnan(high), mean, high)
