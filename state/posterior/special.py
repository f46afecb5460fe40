"""Differences of gamma functions, in forms that stay accurate when the arguments are huge."""

from typing import Any

import numpy as np

_ASYMPTOTIC = 1e4


def harmonic(start: Any, terms: Any) -> Any:
    """1/x + 1/(x+1) + … in `terms` terms: ψ(x + m) − ψ(x)."""
    from scipy.special import digamma  # on first use: learning never needs SciPy

    stop = start + terms
    series = np.log1p(terms / start) + terms / start / stop * (0.5 + (1 / start + 1 / stop) / 12)
    return np.where(start > _ASYMPTOTIC, series, digamma(stop) - digamma(start))


def log_rising(start: Any, terms: Any) -> Any:
    """The log of x·(x+1)·… in `terms` terms: log Γ(x + m) − log Γ(x)."""
    from scipy.special import gammaln

    stop = start + terms
    stirling = (start - 0.5) * np.log1p(terms / start) + terms * (np.log(stop) - 1)
    series = stirling - terms / start / stop / 12
    return np.where(start > _ASYMPTOTIC, series, gammaln(stop) - gammaln(start))


def log_rising_ratio(start: float, shift: float, terms: float) -> float:
    """log of (x + shift)ₘ / (x)ₘ, for a shift that is small beside m."""
    return float(log_rising(start + terms, shift) - log_rising(start, shift))
