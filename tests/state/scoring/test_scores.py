import random

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tests.state.reference import random_events
from urnstream.state import Model
from urnstream.state.scoring.verdict import WARM_UP_EVENTS

STEADY_LOG = [
    f"10:{i % 60} worker {i} {('started', 'stopped', 'is idle')[i % 3]}" for i in range(999)
]
NEW_LINE = "10:59 worker 7 lost its disk"


def test_order_one_scores_each_event_before_learning_it():
    scores = Model(theta=2, base="uniform:8").score(["a a", "a b"], learn=True)
    assert scores.bits == approx([6, -np.log2(2.25 / 4 * 0.25 / 4)])
    assert (scores.symbols.tolist(), scores.unseen.tolist()) == ([2, 2], [2, 1])


@pytest.mark.parametrize("order", [1, 3])
def test_junk_is_more_novel_than_a_long_familiar_line(order):
    line = "one two three four five six seven eight nine ten eleven twelve"
    model = Model(order=order)
    model.learn([line] * 100)
    familiar, junk = model.score([line, "qzx vbn"]).novelty
    assert junk > familiar


def test_masked_numbers_are_familiar_in_any_script():
    model = Model(tokenizer="log")
    model.learn("连接超时300ms")
    scores = model.score(["连接超时417ms", "磁盘损坏417ms"])
    assert scores.unseen.tolist() == [0, 4]
    assert scores.novelty[1] > 5 * scores.novelty[0]


@pytest.mark.parametrize("learn", [False, True])
def test_an_explanation_accounts_for_every_bit(learn):
    model = Model(order=3)
    model.learn(["the disk is ok"] * 5)
    scores = model.score(["the disk is full"] * 2, learn=learn, explain=True, symbol_bits=True)
    _, _, familiar, full, end = scores.explanations[0]
    assert (familiar.count, familiar.context, familiar.expected) == (5, 2, None)
    assert (full.token, full.count, full.context, full.expected) == ("full", 0, 0, "ok")
    assert end.token == ""
    assert scores.explanations[1][3].count == learn
    assert [t.bits for event in scores.explanations for t in event] == approx(scores.symbol_bits)
    assert scores.symbol_bits.reshape(2, -1).sum(1) == approx(scores.bits)


@pytest.mark.parametrize("order", [1, 3])
def test_an_event_too_unlikely_for_a_float_costs_the_sum_of_its_symbols(order):
    draw, model = random.Random(3), Model(order=order)
    model.learn(random_events(draw, 500, types=300))
    event = [token for tokens in random_events(draw, 2000, types=600) for token in tokens]
    scores = model.score([[*event, "x" * 1000]], symbol_bits=True)
    assert scores.bits[0] == approx(scores.symbol_bits.sum(), rel=1e-12)
    assert 10_000 < scores.bits[0] < np.inf


def test_a_familiar_stream_flags_only_its_new_line_even_after_a_restart(tmp_path):
    model = Model(tokenizer="log")
    scores = model.score(STEADY_LOG, learn=True)
    assert scores.warming_up.sum() == WARM_UP_EVENTS
    assert [row["flagged"] for row in scores.rows()[WARM_UP_EVENTS - 1 :][:2]] == [None, False]
    assert not scores.flagged.any()
    model.save(tmp_path / "model")
    again = Model.load(tmp_path / "model").score(
        [STEADY_LOG[0], NEW_LINE, NEW_LINE, ""], learn=True
    )
    assert again.flagged.tolist() == [False, True, False, False]


def test_repetitive_counts_give_verdicts_without_any_scores():
    logs, prose = Model(tokenizer="log"), Model(order=3)
    logs.learn(STEADY_LOG)
    prose.learn(random_events(random.Random(1), 999, types=5000))
    assert [row["flagged"] for row in logs.score([STEADY_LOG[5], NEW_LINE]).rows()] == [False, True]
    assert prose.score("w1 w2").warming_up.all()


@pytest.mark.parametrize("rate", [0.01, 0.05])
@pytest.mark.parametrize("order", [1, 3])
def test_a_steady_stream_flags_no_more_than_its_rate(order, rate):
    events = np.random.default_rng(1).zipf(1.2, (20_000, 8))
    flagged = Model(order=order).score(events, learn=True, flag_rate=rate).flagged
    assert rate / 4 < flagged.mean() <= rate


def test_verdicts_do_not_depend_on_batching():
    events = random_events(random.Random(1), 600, types=300)
    whole, model = Model(order=3).score(events, learn=True), Model(order=3)
    singly = [model.score([event], learn=True).rows()[0] for event in events]
    assert singly == whole.rows()
    assert whole.flagged.any()
