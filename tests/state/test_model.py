import doctest
import gc
import itertools
import math
import os
import random
import signal
import subprocess
import sys
import weakref
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tests.state.reference import random_events
from urnstream.state import LimitError, Model, UsageError
from urnstream.state import model as model_module
from urnstream.state.counts import token_table
from urnstream.state.kernels import threads
from urnstream.state.text import intake, tokenizer

DEGENERATE = {
    "nothing": [],
    "once": ["ok"],
    "repeated": ["ping ok"] * 10_000,
    "one type": ["ok"] * 10_000,
    "all distinct": [f"t{i}" for i in range(10_000)],
}


@pytest.mark.parametrize("module", [model_module, tokenizer])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("events", DEGENERATE.values(), ids=DEGENERATE)
@pytest.mark.parametrize(("order", "discount"), [(1, "auto"), (3, "auto"), (3, 0)])
@pytest.mark.parametrize("base", ["spelling", "uniform:20000"])
def test_degenerate_streams_give_valid_answers(events, order, discount, base):
    model = Model(order=order, discount=discount, base=base)
    model.learn(events)
    stats, seen = model.stats(), list(model.counts.as_counter())
    assert 0 < stats.theta < math.inf
    assert 0 < stats.novelty_forecast <= 1
    assert math.isfinite(stats.novelty_mass_decay_exponent)
    assert model.predict(seen).probabilities.sum() + stats.unseen_probability == approx(1)
    scores = model.score(["ping ok", "never seen", "", "x" * 20_000], explain=True)
    assert np.isfinite([scores.bits, scores.novelty]).all()
    forecast = model.forecast(100)
    assert 0 <= forecast.dirichlet <= 100.001
    assert 0 <= forecast.pitman_yor <= 100
    assert len(model.sample("urn", 5).tokens) == 5
    assert np.isfinite(model.sample("measure", 5).weights).all()
    assert np.isfinite([model.curve().forecast.sum(), model.commonest().high.sum()]).all()
    if order > 1 and base != "spelling":
        *known, other = model.predict([*seen, "", "unseen"], context="ping").probabilities
        assert sum(known) + other * (20_000 - len(known)) == approx(1)


def test_asking_changes_nothing():
    model = Model(order=3)
    model.learn("disk ok")
    before = model.stats(), model.counts.nbytes, model.counts.scores.sum()
    for i in range(1000):
        model.predict(f"w{i}", context=f"c{i}")
        model.score(f"w{i} x")
    assert (model.stats(), model.counts.nbytes, model.counts.scores.sum()) == before


def test_markers_are_ordinary_tokens():
    model = Model(order=2, tokenizer="whitespace")
    model.learn("<s> </s> <unk> <NUM> </s>")
    assert model.predict(["<s>", "</s>", "<NUM>", ""]).counts.tolist() == [1, 2, 1, 0]


def test_the_first_event_decides_the_tokenizer():
    ids, text = Model(), Model()
    ids.learn(np.array([[5, 6], [5, 7]]))
    text.learn(line for line in ["A b", "a"])
    assert (
        ids.predict([5, "5"]).counts.tolist() == text.predict(["a", "A"]).counts.tolist() == [2, 2]
    )
    with pytest.raises(UsageError, match="--tokenizer whitespace"):
        text.learn([["a"]])
    with pytest.raises(UsageError, match="must match"):
        text.merge(ids)


@pytest.mark.parametrize(
    ("bad", "error", "cause"),
    [
        ("\ud83d", UsageError, "surrogate"),
        (["a", ""], UsageError, "event 2 holds an empty token"),
        ([1.5], UsageError, "float"),
        (None, UsageError, "NoneType"),
        ("a" * 100_000, LimitError, "65,536"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_event_is_named_and_nothing_is_learned(bad, error, cause):
    model = Model(tokenizer="whitespace")
    with pytest.raises(error, match=cause):
        model.learn(["good", bad])
    assert model.stats().n == 0


def test_a_saved_model_answers_the_same(tmp_path):
    model = Model(tokenizer="log", keep=r"code \d+")
    model.learn(["code 200 in 5 ms", "code 500 in 9 ms"])
    model.save(tmp_path / "model.urn")
    loaded = Model.load(tmp_path / "model.urn")
    assert loaded.score("code 200 in 1 ms").rows() == model.score("code 200 in 1 ms").rows()
    with pytest.raises(UsageError, match="missing"):
        Model.load(tmp_path / "missing")


def test_a_model_sent_to_another_process_answers_the_same():
    model = Model(order=3)
    model.learn(["disk ok", "disk full"])
    with ProcessPoolExecutor(1, get_context("spawn")) as other:
        assert other.submit(model.score, "disk ok").result().rows() == model.score("disk ok").rows()


def test_what_next_suggests_can_be_asked_about():
    model = Model(tokenizer="log", keep=r"status \d+")
    model.learn(["status 200 in 5 ms", "status 200 in 6 ms", "status 500 in 7 ms"])
    assert model.predict(["200", "500", "404", "<*>"]).counts.tolist() == [2, 1, 0, 3]
    assert model.predict("200").counts.tolist() == [2]
    said = ["status"]
    for _ in range(4):
        said += model.next(" ".join(said), k=1).tokens
    assert said == ["status", "200", "in", "<*>", "ms"]


def test_a_dropped_model_frees_its_tables_without_the_garbage_collector():
    gc.disable()
    try:
        model = Model(order=2, discount=0)
        model.learn("a a b c c d")
        model.stats(), model.forecast(5), model.score("a", explain=True), model.sample()
        tables = weakref.ref(model.counts)
        del model
        assert tables() is None
    finally:
        gc.enable()


def same_counts(model, other):
    ours, theirs = model.counts.to_arrays(), other.counts.to_arrays()
    return all(np.array_equal(ours[name], theirs[name]) for name in ours.keys() - {"scores"})


@pytest.fixture(scope="module")
def many_lines():
    return [" ".join(event) for event in random_events(random.Random(1), 100_000, types=50_000)]


@pytest.mark.parametrize("verb", [Model.learn, partial(Model.score, learn=True)])
def test_ctrl_c_leaves_exactly_the_events_before_some_point(verb, many_lines, monkeypatch):
    model, expected = Model(order=3), Model(order=3)
    probe, calls = token_table.probe, itertools.count()

    def probe_then_press(*arguments):
        size = probe(*arguments)
        if next(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        return size

    monkeypatch.setattr(token_table, "probe", probe_then_press)
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        verb(model, many_lines)
    assert signal.signal(signal.SIGINT, inherited) is signal.default_int_handler
    assert 0 < model.stats().events < len(many_lines)
    expected.learn(many_lines[: model.stats().events])
    assert same_counts(model, expected)


def test_threads_change_no_count_or_score(many_lines, monkeypatch):
    def learned_and_scored(cores):
        monkeypatch.setattr(threads, "THREADS", cores)
        model = Model(order=4)
        model.learn("\n".join(many_lines[::2]).encode())
        model.merge(model)
        return model, model.score(many_lines, symbol_bits=True)

    (alone, its_scores), (threaded, scores) = learned_and_scored(1), learned_and_scored(4)
    assert same_counts(threaded, alone)
    assert scores.rows() == its_scores.rows()
    assert np.array_equal(scores.symbol_bits, its_scores.symbol_bits)


def test_a_thread_may_go_on_learning_after_the_main_one_has_ended():
    program = """
import threading
from urnstream.state import Model

def learn():
    threading.main_thread().join()
    model = Model(order=2)
    model.learn(b"disk ok\\n" * 500_000)
    print(model.stats().n)

threading.Thread(target=learn).start()
"""
    two_cores = os.environ | {"NUMBA_NUM_THREADS": "2"}
    output = subprocess.check_output([sys.executable, "-c", program], env=two_cores, text=True)
    assert output == "1000000\n"


def test_an_iterator_may_teach_the_model_that_is_scoring_it():
    model, batch = Model(order=2), ["disk ok"] * intake._PACKED_AT_ONCE

    def events():
        yield from batch
        model.learn("disk ok")
        yield from batch

    assert model.score(events()).unseen.tolist() == [2] * len(batch) + [0] * len(batch)
