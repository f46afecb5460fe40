import random
from collections import Counter

import numpy as np
import pytest

from tests.state.reference import random_events
from urnstream.state import Model, UrnstreamError
from urnstream.state.counts import level, token_table
from urnstream.state.counts.counts import Counts


def learned(events, order=1):
    model = Model(order=order, tokenizer="whitespace")
    model.learn(events)
    return model


def test_counts_equal_counters_as_the_table_grows():
    draw, model, expected = random.Random(1), Model(tokenizer="whitespace"), Counter()
    for size in (1, 10, 1_000, 100_000):
        tokens = ["".join(draw.choices("ab\0", k=draw.randint(1, 12))) for _ in range(size)]
        tokens += [f"same-head{draw.randrange(size):>20}same-tail" for _ in range(size)]
        model.learn([tokens[at : at + 100] for at in range(0, len(tokens), 100)])
        expected.update(tokens)
    assert model.counts.as_counter() == expected


def test_keys_stay_apart_when_every_hash_collides(monkeypatch):
    events = [*random_events(random.Random(2), 100), ["a", "a\0"]]
    for size in (8, 31, 32, 33, 64, 65, 100):  # around the spans that are compared at once
        events += [["x" * size, "x" * at + "y" + "x" * (size - at - 1)] for at in range(size)]
    expected = learned(events, order=3).score(events).bits
    monkeypatch.setattr(token_table, "hash_all", lambda *arguments: arguments[-1].fill(7))
    monkeypatch.setattr(level, "_hash", lambda *arguments: arguments[-1].fill(7))
    model = learned(events, order=3)
    assert model.counts.as_counter() == Counter(token for event in events for token in event)
    assert np.array_equal(model.score(events).bits, expected)


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_any_batching_order_or_sharding_gives_the_same_answers(order):
    draw = random.Random(order)
    events, asked = random_events(draw, 500, types=200), random_events(draw, 50, types=220)
    whole, merged = learned(events, order), Model(order=order)
    draw.shuffle(events)
    for shard in range(7):
        merged.merge(learned(events[shard::7], order))
    context = ["w1"] if order > 1 else None
    assert merged.stats() == whole.stats()
    assert np.array_equal(merged.score(asked).bits, whole.score(asked).bits)
    assert merged.next(context, 50).tokens == whole.next(context, 50).tokens
    assert merged.sample(size=99, seed=1).tokens == whole.sample(size=99, seed=1).tokens


def test_counts_past_32_bits_are_exact():
    model = learned(["disk ok"] * 3 + ["disk full"], order=3)
    for _ in range(33):
        model.merge(model)
    model.learn("disk ok")
    assert model.predict(["ok", "full"]).counts.tolist() == [3 * 2**33 + 1, 2**33]
    assert sorted(model.counts.to_arrays()["counts3"]) == [2**33] * 2 + [3 * 2**33 + 1] * 2
    assert model.predict("ok", context="disk").probabilities[0] == pytest.approx(0.75)


def test_order_one_reads_any_order():
    arrays = learned(["a b a"], order=4).counts.to_arrays()
    counts = Counts(1)
    counts.add_arrays({name: arrays[name] for name in Counts.ORDER_1_ARRAYS})
    assert counts.as_counter() == {"a": 2, "b": 1}


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("counts", [0, 1]),
        ("lengths", [1, 9]),
        ("contexts2", [1, 2, 9]),
        ("suffixes3", [0, 1]),
        ("counts3", [2**62, 1]),
        ("events", []),
    ],
)
def test_bad_arrays_are_refused_and_change_nothing(name, array):
    model = learned(["a b"], order=3)
    with pytest.raises(UrnstreamError, match="the array"):
        model.counts.add_arrays(model.counts.to_arrays() | {name: np.array(array, np.uint64)})
    assert model.counts.as_counter() == {"a": 1, "b": 1}
