"""How the vocabulary grew, and how it will."""

import math

import numpy as np

from urnstream.state.posterior.census import Census
from urnstream.state.posterior.special import harmonic, log_rising_ratio
from urnstream.state.results import NoveltyCurve


def dirichlet_forecast(census: Census, theta: float, tokens: int) -> float:
    """New types in the next `tokens` tokens. An unseen outcome counts once, if it is ever drawn."""
    total, outcomes = theta + census.n, census.base.outcomes
    if outcomes is not None:
        return (outcomes - census.types) * _ever_drawn(theta / outcomes, total, tokens)
    _, masses = census.listed_unseen
    diffuse = max(census.unseen_mass - masses.sum(), 0) if len(masses) else census.unseen_mass
    listed = sum(_ever_drawn(theta * mass, total, tokens) for mass in masses.tolist())
    return float(
        listed + theta * (1 if census.base.is_diffuse else diffuse) * harmonic(total, tokens)
    )


def _ever_drawn(weight: float, total: float, tokens: int) -> float:
    if weight >= total:
        return float(tokens > 0)
    return -math.expm1(-log_rising_ratio(total - weight, weight, tokens))


def pitman_yor_forecast(census: Census, theta: float, discount: float, tokens: int) -> float:
    growth = math.expm1(log_rising_ratio(theta + census.n, discount, tokens))
    room = math.inf if census.base.outcomes is None else census.base.outcomes - census.types
    return float(min((census.types + theta / discount) * growth, room, tokens))


def novelty_curve(census: Census, theta: float, points: int) -> NoveltyCurve:
    """The expected forecast after a random m of the n tokens: a type is then a singleton if just
    one of its tokens is among them."""
    if not census.n:
        return NoveltyCurve(*np.zeros((3, 0)))
    sizes = np.unique(np.geomspace(1, census.n, points).round())
    counts, types = census.spectrum
    others_left_out = (1 - sizes[:, None] / census.n) ** (counts - 1)
    singletons = sizes / census.n * (others_left_out @ (counts * types))
    return NoveltyCurve(sizes, theta / (theta + sizes), (singletons + 1) / (sizes + 1))
