"""Answers without context, starting with the worked values of docs/model.md."""

import math
import random

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy.special import gammaln

from urnstream.state import Model, UsageError

WORKED = "the the dog bit the man"


def worked(**prior):
    model = Model(**prior)
    model.learn(WORKED)
    return model


def close(expected):
    return approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("theta", "the", "mass"), [(2, 3 / 8, 1 / 4), (0.5, 6 / 13, 1 / 13), (20, 3 / 26, 10 / 13)]
)
def test_the_next_token_and_the_novelty_mass(theta, the, mass):
    for answer in worked(theta=theta).predict("the"), worked().predict("The", theta=theta):
        assert (answer.probabilities[0], answer.novelty_mass) == close((the, mass))


def test_intervals_and_forecasts_under_a_diffuse_base():
    model = worked(theta=2)
    share, top = model.posterior({"the": ["the"]}).cells["the"], model.commonest(2)
    assert (share.low, share.high) == close((0.098988, 0.709579))
    assert (top.tokens, top.low[0]) == (["the", "bit"], close(0.098988))
    assert model.forecast(10).dirichlet == close(1.693391)
    assert model.stats().novelty_mass_decay_exponent == close(6 / 8)
    assert model.stats("auto").theta == close(4.062698)


def test_a_uniform_base():
    model = worked(theta=2, base="uniform:8")
    assert model.predict(["the", "cat"]).probabilities == close([13 / 32, 1 / 32])
    assert model.stats().unseen_probability == close(1 / 8)
    answer = model.posterior({"a": ["the", "cat", "the"], "b": ["dog", "man"]})
    a, b = answer.cells.values()
    assert (a.mean, a.low, a.high) == close((7 / 16, 0.138864, 0.765499))
    assert (a.alpha, b.alpha, answer.rest.alpha) == close((3.5, 2.5, 2))
    assert model.posterior({"ab": ["the", "cat", "dog", "man"]}).cells["ab"].alpha == close(6)
    evidence = model.posterior({word: [word] for word in WORKED.split()}).log_evidence
    assert math.exp(-evidence) == approx(458752)
    assert model.forecast(1).dirichlet == close(1 / 8)
    assert model.forecast(10**15).dirichlet == approx(4, rel=1e-3)


def test_a_fixed_theta_decays_with_n_alone():
    model = Model(theta=2)
    model.learn(np.arange(1000) % 37)
    assert model.stats().novelty_mass == approx(2 / 1002)


def test_a_closed_vocabulary_has_no_room_for_more():
    assert worked(base="uniform:4").predict("cat").probabilities[0] == 0
    with pytest.raises(UsageError, match="uniform:3 is too few for 4 types"):
        worked(base="uniform:3").stats()


def test_a_base_file_leaves_its_leftover_to_spelling(tmp_path):
    (path := tmp_path / "base.tsv").write_bytes(b"\xef\xbb\xbfThe\t0.5\r\n\r\ncat 0.25")
    model = worked(theta=2, base=path)
    assert model.predict(["the", "cat"]).probabilities == close([4 / 8, 0.5 / 8])
    assert model.predict("emu").bits[0] == approx(4 * math.log2(257) + 4)
    assert model.stats().unseen_probability == close(1 / 8)
    assert model.forecast(1).dirichlet == close(1 / 8)


def test_cells_of_no_base_mass(tmp_path):
    (path := tmp_path / "base.tsv").write_text("the 3\ncat 1")
    model = worked(theta=2, base=path)
    answer = model.posterior({"never": ["emu"], "impossible": ["dog"]})
    never = answer.cells["never"]
    assert (never.alpha, never.mean, never.low, never.high) == (0, 0, 0, 0)
    assert answer.log_evidence == -math.inf
    assert model.predict("emu").bits[0] == math.inf
    everything = model.posterior({"all": [*WORKED.split(), "cat"]})
    assert (everything.cells["all"].low, everything.rest.high) == (1, 0)


def test_overlapping_cells_are_an_error():
    with pytest.raises(UsageError, match="'dog' is in 'a' and 'b'"):
        worked().posterior({"a": ["dog"], "b": ["DOG"]})


def test_auto_maximises_the_evidence_under_a_finite_base(tmp_path):
    draw = np.random.default_rng(1)
    ids = draw.choice(1000, 50_000, p=draw.dirichlet(np.ones(1000)))
    (path := tmp_path / "base").write_text("".join(f"{i} 1\n" for i in range(1000)))
    counts, thetas = np.bincount(ids), np.arange(500, 2000.0)[:, None]
    by_type = (gammaln(thetas / 1000 + counts) - gammaln(thetas / 1000)).sum(1, keepdims=True)
    best = thetas.flat[np.argmax(by_type + gammaln(thetas) - gammaln(thetas + len(ids)))]
    for base in "uniform:1000", path:
        model = Model(base=base)
        model.learn(ids)
        assert model.stats().theta == approx(best, abs=1)
    assert best == approx(1000, rel=0.15)


def test_forecasts_and_the_decay_exponent_predict_a_power_law_stream():
    ids = np.random.default_rng(1).zipf(1.5, 220_000).reshape(-1, 100)
    model = Model()
    model.learn(ids[:2000])
    before, forecast, curve = model.stats(), model.forecast(20_000), model.curve()
    model.learn(ids[2000:])
    after = model.stats()
    new = after.types - before.types
    assert forecast.pitman_yor == approx(new, rel=0.1)
    assert before.novelty_forecast * 20_000 == approx(new, rel=0.1)
    assert forecast.dirichlet < new / 2
    decay = math.log(before.novelty_mass / after.novelty_mass) / math.log(1.1)
    assert before.novelty_mass_decay_exponent == approx(decay, abs=0.08)
    early = np.count_nonzero(np.unique(ids[:200], return_counts=True)[1] == 1) / 20_000
    assert np.interp(20_000, curve.n, curve.forecast) == approx(early, rel=0.1)
    assert curve.forecast[-1] == approx(before.novelty_forecast)


def test_ties_go_by_spelling():
    tokens = [f"a-shared-opening-{i}" for i in range(300)]
    model = Model()
    model.learn([random.Random(1).sample(tokens, 300)])
    assert model.commonest(20).tokens == sorted(tokens)[:20]


@pytest.mark.parametrize(
    "prior",
    [{"theta": 0}, {"theta": "nan"}, {"base": "uniform:0"}, {"base": "no-file"}, {"discount": 1}],
)
def test_a_bad_prior_is_named(prior):
    with pytest.raises(UsageError, match=next(iter(prior))):
        Model(**prior)


@pytest.mark.parametrize("base", ["spelling", "uniform:4", "uniform:9"])
def test_one_token_gets_the_answer_that_it_gets_in_a_list(base):
    model, tokens = worked(base=base), ["The", "cat", "É", "", 5, "x" * 200]
    together = model.predict(tokens)
    for field in "counts", "probabilities", "bits":
        alone = [getattr(model.predict(token), field)[0] for token in tokens]
        assert alone == approx(getattr(together, field), rel=1e-14, abs=0)
