import random

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tests.state.reference import KneserNey, random_events
from urnstream.state import Model, UsageError


def learned(events, order, **prior):
    model = Model(order=order, tokenizer="whitespace", **prior)
    model.learn(events)
    return model


def bits(reference, event):
    return -np.log2(reference.probabilities(event)).sum()


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_scores_match_the_reference(order):
    draw = random.Random(order)
    events, asked = random_events(draw, 200), [[], *random_events(draw, 20, types=40)]
    model, reference = learned(events, order), KneserNey(events, order)
    assert model.score(asked).bits == approx([bits(reference, event) for event in asked])
    for event in asked:
        stepwise = [
            model.predict(t, event[:i]).probabilities[0] for i, t in enumerate([*event, ""])
        ]
        assert stepwise == approx(reference.probabilities(event))


@pytest.mark.parametrize("order", [2, 3, 5])
def test_each_event_is_scored_before_it_is_learned(order):
    events = random_events(random.Random(order), 60)
    events[5:5] = [[]]
    expected = [bits(KneserNey(events[:i], order), event) for i, event in enumerate(events)]
    assert Model(order=order).score(events, learn=True).bits == approx(expected)


def test_no_discount_is_the_hierarchical_dirichlet_process():
    events = random_events(random.Random(1), 300)
    model = learned(events, 3, discount=0)
    thetas = model._predictor().smoothing.thetas
    reference = KneserNey(events, 3, thetas=thetas)
    assert model.score(events[:20]).bits == approx([bits(reference, e) for e in events[:20]])
    rows = [counts for context, counts in reference.followers.items() if len(context) == 2]
    expected_types = sum(thetas[3] / (thetas[3] + i) for row in rows for i in range(sum(row)))
    assert expected_types == approx(sum(map(len, rows)))


def test_without_context_any_order_is_the_dirichlet_process():
    events = random_events(random.Random(1), 100)
    plain, deep = (learned(events, order).predict(["w1", "w2", "new"]) for order in (1, 4))
    assert np.array_equal(plain.probabilities, deep.probabilities)


@pytest.mark.parametrize("context", [[], ["w1"], ["w2", "w1"], ["unseen"], ["w40", "unseen", "w9"]])
def test_next_is_the_top_of_single_lookups(context):
    events = random_events(random.Random(1), 400, types=150)
    model = learned([[], *events[:100]], 3)
    model.next(context)  # so that its index has to catch up
    model.learn(events[100:])
    symbols = ["", *model.counts.as_counter()]
    probabilities = model.predict(symbols, context).probabilities
    expected = sorted(zip(-probabilities, symbols, strict=True))[:15]
    answer = model.next(context, 15)
    assert list(zip(-answer.probabilities, answer.tokens, strict=True)) == expected
    assert answer.rest == approx(1 - answer.probabilities.sum())


@pytest.mark.parametrize("order", [2, 3, 5])
def test_the_commoner_successor_comes_first(order):
    assert learned(["disk ok"] * 3 + ["disk full"], order).next("disk", 2).tokens == ["ok", "full"]


def test_a_context_needs_an_order():
    with pytest.raises(UsageError, match="--order"):
        Model().next("disk")
