"""Seeded tests that draws have their stated laws."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats

from tests.state.posterior.test_dirichlet import worked

DRAWS = 1500


def has_law(values, alpha, beta):
    return stats.kstest(values, stats.beta(alpha, beta).cdf).pvalue > 0.001


def shares(model, cells):
    draws = (model.sample("measure", 60, seed) for seed in range(DRAWS))
    weights = [Counter(dict(zip(d.tokens, d.weights, strict=True))) for d in draws]
    return np.array([[sum(w[token] for token in cell) for cell in cells] for w in weights]).T


def test_cells_of_a_drawn_distribution_are_dirichlet(tmp_path):
    (path := tmp_path / "base").write_text(
        " 1\n".join([*"abc", "the", "cat", "dog", "man", "bit", ""])
    )
    a, b = shares(worked(theta=2, base=path), [["the", "cat"], ["dog", "man"]])
    assert has_law(a, 3.5, 4.5)
    assert has_law(b, 2.5, 5.5)
    assert has_law(a + b, 6, 2)  # merging cells adds their parameters
    assert has_law(a / (a + b), 3.5, 2.5)
    assert abs(np.corrcoef(a + b, a / (a + b))[0, 1]) < 0.08
    assert not has_law(a, 3, 5)


@pytest.mark.parametrize(("base", "alpha"), [("spelling", 2), ("uniform:8", 1)])
def test_the_share_of_new_tokens_is_beta(base, alpha):
    [new] = shares(worked(theta=2, base=base), [[f"<new {i}>" for i in range(1, 61)]])
    assert has_law(new, alpha, 8 - alpha)


def test_a_truncated_draw_reports_what_is_left():
    draw = worked(theta=1000).sample("measure", 5, seed=1)
    assert len(draw.tokens) == 5
    assert draw.weights.sum() + draw.rest == pytest.approx(1)
    assert draw.rest > 0.9


@pytest.mark.parametrize(("base", "alpha"), [("spelling", 3), ("uniform:8", 3.25)])
def test_the_urn_reinforces_its_own_draws(base, alpha):
    model = worked(theta=2, base=base)
    draws = [model.sample("urn", 10, seed).tokens for seed in range(DRAWS)]
    observed = np.bincount([min(tokens.count("the"), 9) for tokens in draws])
    law = stats.betabinom(10, alpha, 8 - alpha)
    expected = np.append(law.pmf(range(9)), law.sf(8)) * DRAWS
    assert stats.chisquare(observed, expected).pvalue > 0.001
    new_types = [len({token for token in tokens if "<" in token}) for tokens in draws]
    assert np.mean(new_types) == pytest.approx(model.forecast(10).dirichlet, abs=0.1)
    assert model.stats().n == 6
