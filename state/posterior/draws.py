"""Random draws from the posterior. An outcome whose spelling nobody knows is shown as `<new 1>`."""

import numpy as np

from urnstream.state.arrays import Floats, Ints
from urnstream.state.posterior.base import ROUNDING
from urnstream.state.posterior.census import Census
from urnstream.state.results import Sample


class Urn:
    """The weights c(w) + θ·H(w) of the outcomes with names, and the weight of all the others.

    Outcomes are numbered: the types, then the tokens of a base file, then the nameless.
    """

    def __init__(self, census: Census, theta: float, seed: int | None) -> None:
        self._census, self._random = census, np.random.default_rng(seed)
        ids, (_, listed) = census.canonical_ids, census.listed_unseen
        seen = census.vocabulary.counts[ids] + theta * census.masses[ids]
        self._named: Floats = np.concatenate([seen, theta * listed])
        nameless = census.unseen_mass - listed.sum()
        self._nameless = theta * nameless if nameless > ROUNDING else 0.0
        outcomes = census.base.outcomes
        self._nameless_outcomes = None if outcomes is None else outcomes - census.types

    def future_tokens(self, size: int) -> Sample:
        """Pólya's urn: a draw comes from the urn as it began, or repeats an earlier draw."""
        steps = np.arange(size)
        edges = np.cumsum(np.append(self._named, self._nameless))
        picks = self._random.random(size) * (edges[-1] + steps)
        outcomes = edges[:-1].searchsorted(picks, side="right")
        is_nameless, choices = outcomes == len(self._named), self._nameless_outcomes
        which = self._random.integers(choices, size=size) if choices else steps
        outcomes += is_nameless * which
        repeated = np.minimum(picks - edges[-1], steps - 1).clip(0).astype(np.int64)
        source = np.where(picks < edges[-1], steps, repeated)
        while not np.array_equal(earlier := source[source], source):
            source = earlier
        return Sample(self._names(outcomes[source]))

    def distribution(self, size: int) -> Sample:
        """The `size` heaviest outcomes of a normalised gamma process.

        The nameless part is broken into at most `size` sticks; what is left joins `rest`.
        """
        log_weights = self._log_gammas(np.append(self._named, self._nameless))
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        weights = np.concatenate([weights[:-1], weights[-1] * self._sticks(size)])
        heaviest = np.argpartition(-weights, min(size, len(weights)) - 1)[:size]
        heaviest = heaviest[np.argsort(-weights[heaviest], kind="stable")]
        return Sample(
            self._names(heaviest), weights[heaviest], max(0.0, 1 - float(weights[heaviest].sum()))
        )

    def _log_gammas(self, shapes: Floats) -> Floats:
        """Gamma(a) is Gamma(a + 1)·U^(1/a). In logs a tiny shape does not underflow."""
        with np.errstate(divide="ignore", over="ignore"):
            shrink = self._random.exponential(size=len(shapes)) / shapes
        return np.asarray(np.log(self._random.gamma(shapes + 1)) - shrink)

    def _sticks(self, size: int) -> Floats:
        """Shares of the nameless weight, in size-biased order."""
        if not self._nameless:
            return np.zeros(0)
        choices = self._nameless_outcomes
        each = self._nameless / choices if choices else 0.0
        others = self._nameless - each * np.arange(1, min(size, choices or size) + 1)
        broken = self._random.beta(1 + each, np.maximum(others, np.finfo(float).tiny))
        return np.asarray(broken * np.cumprod(np.append(1, 1 - broken[:-1])))

    def _names(self, outcomes: Ints) -> list[str]:
        ids, (listed, _) = self._census.canonical_ids, self._census.listed_unseen
        names: dict[int, str] = {}
        nameless = 0
        for outcome in dict.fromkeys(outcomes.tolist()):
            if outcome < len(ids):
                [names[outcome]] = self._census.vocabulary.shown(ids[outcome : outcome + 1])
            elif outcome < len(self._named):
                names[outcome] = listed[outcome - len(ids)]
            else:
                nameless += 1
                names[outcome] = f"<new {nameless}>"
        return [names[outcome] for outcome in outcomes.tolist()]
