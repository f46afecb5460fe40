"""`the the dog bit the man`, through the command line, HTTP and `Client`, on real processes."""

import json
import math

import msgpack
import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from tests.support import Process, fetch, run_cli
from urnstream.state import Model
from urnstream.stream import Client

TEXT = "the the dog bit the man"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = tmp_path_factory.mktemp("worked") / "store"
    run_cli("learn", "--store", store, "--tokenizer", "whitespace", "--order", 2, stdin=TEXT)
    return store


@pytest.fixture(scope="module")
def diffuse(store):
    with Process("serve", "--store", store, "--port", 0) as worker:
        yield worker.ready()


@pytest.fixture(scope="module")
def uniform(store):
    with Process(
        "serve", "--store", store, "--port", 0, "--theta", 2, "--base", "uniform:8"
    ) as worker:
        yield worker.ready()


def printed(*arguments):
    return json.loads(run_cli(*arguments, "--json").stdout)


@pytest.mark.parametrize(
    ("theta", "the", "dog", "mass"),
    [(2, 3 / 8, 1 / 8, 1 / 4), (0.5, 6 / 13, 2 / 13, 1 / 13), (20, 3 / 26, 1 / 26, 10 / 13)],
)
def test_predictions(diffuse, theta, the, dog, mass):
    for answer in (
        diffuse.ask(f"/v1/predict?token=the&token=dog&theta={theta}"),
        diffuse.ask("/v1/predict", {"tokens": ["the", "dog"], "theta": theta}),
        diffuse.ask(f"/v1/predict?theta={theta}", {"tokens": ["the", "dog"]}),
        printed("predict", "the", "dog", "--theta", theta, "--url", diffuse.url),
    ):
        assert answer["counts"] == [3, 1]
        assert answer["probabilities"] == approx([the, dog])
        assert answer["bits"] == approx([-math.log2(the), -math.log2(dog)])
        assert answer["novelty_mass"] == approx(mass)
        assert (answer["n"], answer["stale"]) == (6, False)


def test_interval_forecast_and_fitted_theta(diffuse):
    the = diffuse.ask("/v1/posterior", {"cells": {"the": ["the"]}, "theta": 2})["cells"]["the"]
    assert [the["low"], the["high"]] == approx([0.098988, 0.709579], abs=1e-6)
    assert diffuse.ask("/v1/forecast?tokens=10&theta=2")["dirichlet"] == approx(1.693391)
    assert diffuse.ask("/v1/stats")["theta"] == approx(4.062698)
    assert diffuse.metric("theta") == approx(4.062698)
    assert diffuse.metric("novelty_mass") == approx(4.062698 / 10.062698)


def test_a_uniform_base(uniform):
    with Client(uniform.url) as client:
        assert client.predict(["the", "cat"]).probabilities == approx([13 / 32, 1 / 32])
        assert client.stats().unseen_probability == approx(1 / 8)
        split = client.posterior({"a": ["the", "cat"], "b": ["dog", "man"]})
        a = split.cells["a"]
        assert [a.alpha, split.cells["b"].alpha, split.rest.alpha] == approx([3.5, 2.5, 2])
        assert [a.mean, a.low, a.high] == approx([7 / 16, 0.138864, 0.765499], abs=1e-6)
        singly = client.posterior({token: [token] for token in TEXT.split()})
        assert math.exp(singly.log_evidence) == approx(1 / 458752)


def test_the_scratch_urn_is_apart_from_the_model(diffuse):
    urn = diffuse.ask("/v1/urn", {"tokens": TEXT.split(), "theta": 2})
    assert urn["commonest"]["probabilities"][0] == approx(3 / 8)
    assert urn["novelty_mass"] == 1 / 4
    thousand = diffuse.ask("/v1/urn", {"tokens": [i % 37 for i in range(1000)], "theta": 2})
    assert (thousand["n"], thousand["novelty_mass"]) == (1000, approx(2 / 1002))
    assert diffuse.ask("/v1/urn", {"tokens": [], "theta": 2})["novelty_mass"] == 1
    assert diffuse.ask("/v1/stats")["n"] == 6


@pytest.mark.parametrize(
    ("command", "path", "body", "shown"),
    [
        ("stats", "/v1/stats", None, "0.125"),
        ("predict the cat", "/v1/predict?token=the&token=cat", None, "0.40625"),
        ("next the -k 9", "/v1/next?context=the&k=9", None, "(end of event)"),
        (
            "posterior --cell a=the,cat",
            "/v1/posterior",
            {"cells": {"a": ["the", "cat"]}},
            "0.765499",
        ),
        ("forecast --tokens 10", "/v1/forecast?tokens=10", None, "Pitman-Yor"),
        ("sample --kind measure --seed 1", "/v1/sample?kind=measure&seed=1", None, "weight"),
    ],
)
def test_a_command_gives_the_http_answer(uniform, store, command, path, body, shown):
    local = printed(*command.split(), "--store", store, "--theta", 2, "--base", "uniform:8")
    assert local | {"as_of": 0} == uniform.ask(path, body) | {"as_of": 0}
    assert shown in run_cli(*command.split(), "--url", uniform.url).stdout


@pytest.mark.parametrize(
    "query",
    [
        lambda m: m.predict(np.array(["the", "cat"]), theta=2),
        lambda m: m.predict(np.arange(3)),
        lambda m: m.predict("dog", context="the"),
        lambda m: m.next(["the"], k=3),
        lambda m: m.score(["the dog", "qzx vbn", ""], explain=True),
        lambda m: m.posterior({"a": ["the"]}, level=0.5),
        lambda m: m.forecast(100),
        lambda m: m.sample("urn", size=20, seed=3),
        lambda m: m.sample("measure", size=5, seed=3),
    ],
)
def test_the_client_answers_as_a_model_does(diffuse, query):
    model = Model(order=2, tokenizer="whitespace")
    model.learn([TEXT])
    with Client(diffuse.url) as client:
        remote, local = query(client), query(model)
    assert type(remote) is type(local)
    for name in local.__struct_fields__:
        assert isinstance(getattr(local, name), type(getattr(remote, name)))
        np.testing.assert_equal(getattr(remote, name), getattr(local, name))


def test_what_is_infinite_is_null_in_json_and_msgpack_alike(store, tmp_path):
    (tmp_path / "base").write_text("the 0.25\ndog 0.25\nbit 0.25\nman 0.25\n")
    with Process("serve", "--store", store, "--port", 0, "--base", tmp_path / "base") as worker:
        asked = {"tokens": ["cat"]}
        answer = worker.ready().ask("/v1/predict", asked)
        packed = fetch(
            worker.url + "/v1/predict",
            msgpack.packb(asked),
            {"Content-Type": "application/msgpack"},
        )
        assert answer["bits"] == [None]
        assert packed.headers["Content-Type"] == "application/msgpack"
        assert msgpack.unpackb(packed.body) | {"as_of": 0} == answer | {"as_of": 0}
        assert worker.ask("/v1/score", {"texts": ["cat"]})["results"][0]["bits"] is None
        with Client(worker.url) as client:
            assert client.predict("cat").bits[0] == math.inf
