"""Parameters fitted by maximum evidence. Each is a function of the counts alone."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Floats, Records
from urnstream.state.posterior.census import Census, Spectrum
from urnstream.state.posterior.special import harmonic, log_rising

_LOWEST_THETA = 0.01  # below the estimate for two types, however long the stream
_STEP = 1e-4  # relative, for a numerical derivative


class FittedTheta(NamedTuple):
    value: float
    at_bound: bool  # the evidence has no maximum, as with one type or no repeats


def fit_theta(census: Census) -> FittedTheta:
    """With a diffuse base this is Ewens's estimate."""
    return _maximum(_evidence_slope(census), census.n)


def theta_drift(census: Census, fit: FittedTheta) -> float:
    """The expected d log θ / d log n, when new types come at the forecast rate."""
    if fit.at_bound:
        return 0.0
    theta, n, slope = fit.value, census.n, _evidence_slope(census)
    seen = 0 if census.base.is_diffuse else 1 - census.unseen_mass
    from_old_type = (1 - census.forecast) * seen / (theta * seen + n)
    push = census.forecast / theta + from_old_type - 1 / (theta + n)
    stiffness = (slope(theta * (1 - _STEP)) - slope(theta * (1 + _STEP))) / (2 * _STEP)
    return n * push / stiffness if stiffness > 0 else 0.0


def fit_level_theta(totals: Spectrum, grams: int) -> float:
    """Ewens's estimate for contexts that share a θ, from their totals and their n-grams' number."""

    def slope(theta: float) -> float:
        return grams / theta - float(totals.types @ harmonic(theta, totals.counts))

    return _maximum(slope, int(totals.counts @ totals.types)).value


def _evidence_slope(census: Census) -> Callable[[float], float]:
    """d log evidence / dθ. A type's first token gives 1/θ; its repeats need H not to be tiny."""
    masses: Records = np.zeros(0)
    repeats = types = masses
    if census.base.outcomes is not None:
        counts, types = census.spectrum
        masses, repeats = np.full(len(counts), 1 / census.base.outcomes), counts - 1.0
    elif census.base.listed is not None:
        ids = census.vocabulary.find(census.base.listed)
        masses, repeats = census.masses[ids], np.maximum(census.vocabulary.counts[ids] - 1.0, 0)
        types = np.ones(len(ids))

    distinct, n = census.types, census.n  # SciPy keeps `slope` in a cycle: it must hold no tables

    def slope(theta: float) -> float:
        repeated = types @ (masses * harmonic(theta * masses + 1, repeats)) if len(types) else 0
        return float(distinct / theta + repeated - harmonic(theta, n))

    return slope


def _maximum(slope: Callable[[float], float], n: int) -> FittedTheta:
    from scipy.optimize import brentq

    highest = float(n) ** 2  # above the estimate for one repeat
    if n < 2:
        return FittedTheta(1.0, True)
    if slope(_LOWEST_THETA) <= 0:
        return FittedTheta(_LOWEST_THETA, True)
    if slope(highest) >= 0:
        return FittedTheta(highest, True)
    root = brentq(lambda x: slope(math.exp(x)), math.log(_LOWEST_THETA), math.log(highest))
    return FittedTheta(math.exp(root), False)


def fit_pitman_yor(census: Census, start: float) -> tuple[float, float]:
    """θ and the discount d, searched from the Dirichlet process's θ."""
    from scipy.optimize import minimize

    n, types, spectrum = census.n, census.types, census.spectrum

    def surprise(point: Floats) -> float:
        theta, discount = math.exp(point[0]), point[1]
        first_tokens = (types - 1) * math.log(discount) + log_rising(
            theta / discount + 1, types - 1
        )
        repeats = spectrum.types @ log_rising(1 - discount, spectrum.counts - 1)
        return float(log_rising(theta + 1, n - 1) - first_tokens - repeats)

    if n < 2:
        return start, 1e-6
    bounds = [(math.log(_LOWEST_THETA), 2 * math.log(n)), (1e-6, 1 - 1e-6)]
    guess = [math.log(max(start / 2, _LOWEST_THETA)), 0.3]
    best = minimize(surprise, guess, method="Nelder-Mead", bounds=bounds, options={"xatol": 1e-6})
    return math.exp(best.x[0]), float(best.x[1])
