import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import msgpack
import pytest
from openapi_spec_validator import validate

from tests.support import fetch, require
from urnstream.state import LimitError, UsageError, limits
from urnstream.stream import Client

JSON = {"Content-Type": "application/json"}
MSGPACK = {"Content-Type": "application/msgpack"}
EXAMPLES = {
    "/v1/stats": {},
    "/v1/predict": {"tokens": ["ok", 5], "context": "disk"},
    "/v1/next": {"context": ["disk"]},
    "/v1/score": {"texts": ["disk ok", ""], "explain": True},
    "/v1/posterior": {"cells": {"state": ["ok", "full"]}},
    "/v1/forecast": {"tokens": 10},
    "/v1/sample": {"kind": "measure"},
    "/v1/overview": {},
    "/v1/urn": {"tokens": ["a"]},
    "/v1/events": {"texts": ["fan ok"]},
}


def test_every_route_does_as_openapi_says(worker):
    document = worker.ask("/openapi.json")
    validate(document)
    assert document["paths"].keys() == EXAMPLES.keys()
    for path, body in EXAMPLES.items():
        post = document["paths"][path]["post"]
        answer = worker.ask(path, body)
        assert answer.keys() >= {"n", "as_of", "stale"}
        for value, part in ((body, post["requestBody"]), (answer, post["responses"]["200"])):
            schema = part["content"]["application/json"]["schema"]
            jsonschema.validate(value, schema | {"components": document["components"]})


def test_the_next_tokens_equal_single_lookups(worker):
    top = worker.ask("/v1/next?context=Disk&k=2")
    assert top["tokens"] == ["ok", "full"]
    singly = worker.ask("/v1/predict?token=ok&token=full&context=disk")
    assert top["probabilities"] == pytest.approx(singly["probabilities"])


def test_accept_chooses_the_format(worker):
    reply = fetch(
        worker.url + "/v1/predict?token=DISK", headers={"Accept": "application/x-msgpack"}
    )
    assert msgpack.unpackb(reply.body)["counts"] == [4]


def test_queries_change_nothing(worker):
    before = worker.ask("/v1/stats")
    with Client(worker.url) as client:
        for number in range(1000):
            client.predict(f"unseen{number}")
        client.score(["never learned"])
        client.sample(size=100)
        after = client.stats()
    assert (after.n, after.types, after.events) == (before["n"], before["types"], before["events"])


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/nowhere", None, 404, "openapi"),
        ("/v1/score", None, 405, "POST"),
        ("/v1/predict", None, 400, "tokens"),
        ("/v1/predict?token=%ff", None, 400, "UTF-8"),
        ("/v1/predict?token=a&thetta=2", None, 400, "thetta"),
        ("/v1/predict?token=a&theta=0", None, 400, "theta"),
        ("/v1/predict?token=a&theta=nan", None, 400, "theta"),
        ("/v1/predict?token=a&theta=much", None, 400, "theta"),
        ("/v1/predict?token=two+words", None, 400, "two"),
        ("/v1/next?k=1001", None, 400, "1000"),
        ("/v1/sample?size=1000001", None, 400, "1000000"),
        ("/v1/sample?seed=-1", None, 400, "seed"),
        ("/v1/forecast?tokens=-1", None, 400, "tokens"),
        ("/v1/predict", b"{", 400, "body"),
        ("/v1/predict", b'{"tokens": ["\\ud83d"]}', 400, "body"),
        ("/v1/predict", b'{"tokens": ["\xff"]}', 400, "body"),
        ("/v1/events", b"[" * 10_000, 400, "body"),
        ("/v1/predict", {"tokens": ["a"] * 100_001}, 400, "100000"),
        ("/v1/posterior", {"cells": {"a": ["ok"], "b": ["ok"]}}, 400, "ok"),
        ("/v1/score", {"texts": ["a " * 10_001], "explain": True}, 413, "10,000"),
        ("/v1/score", {"texts": ["a"], "flag_rate": 7}, 400, "flag"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_gets_an_error_that_names_the_cause(worker, path, body, status, cause):
    reply = fetch(worker.url + path, body, JSON)
    assert reply.status == status
    assert cause in reply.json()["error"]


def test_a_request_past_the_limit_is_refused_unread(worker):
    promised = JSON | {"Content-Length": str(limits.MAX_REQUEST_BYTES + 1)}
    assert fetch(worker.url + "/v1/score", b"", promised).status == 413
    with Client(worker.url) as client:
        with pytest.raises(LimitError):
            client.score("x" * limits.MAX_REQUEST_BYTES)
        with pytest.raises(UsageError, match="k"):
            client.next(k=0)
        assert client.predict("disk").counts == [4]


def test_endless_headers_are_cut_off(worker):
    host, port = worker.url.removeprefix("http://").split(":")
    with socket.create_connection((host, port)) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nX: ".ljust(limits.MAX_HEAD_BYTES + 1, b"x"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize(
    ("word", "body", "headers"),
    [
        ("one", {"text": "one one"}, None),
        ("list", [{"text": "list"}, {"text": "list", "other": 1}], None),
        ("wrapped", {"events": [{"text": "wrapped wrapped"}]}, None),
        ("own", {"text": "own own", "events": []}, None),
        ("texts", {"texts": ["texts", "texts"]}, None),
        ("packed", msgpack.packb([{"text": "packed"}] * 2), MSGPACK),
        (
            "lines",
            b'{"text": "lines"}\r\n\n{"text": "lines"}',
            {"Content-Type": "application/x-ndjson"},
        ),
    ],
)
def test_posted_events_are_visible_once_answered(worker, word, body, headers):
    assert fetch(worker.url + "/v1/events", body, headers).status == 200
    assert worker.ask(f"/v1/predict?token={word}")["counts"] == [2]


def test_one_bad_event_refuses_the_whole_request(worker):
    reply = fetch(worker.url + "/v1/events", [{"text": "unlucky"}, {"txet": "typo"}])
    assert reply.status == 400
    assert "event 2 has no text" in reply.json()["error"]
    assert worker.ask("/v1/predict?token=unlucky")["counts"] == [0]


def test_concurrent_writers_each_see_their_own_events(worker):
    def write(name):
        with Client(worker.url) as client:
            for count in range(1, 6):
                assert client.learn(name).accepted == 1
                assert client.predict(name).counts == [count]

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, ["wa", "wb", "wc", "wd"]))


def test_promtool_accepts_the_metrics(worker):
    scrape = fetch(worker.url + "/metrics").body
    subprocess.run([require("promtool"), "check", "metrics"], input=scrape, check=True)
    assert worker.metric("http_request_duration_seconds_count", route="/v1/events") >= 1
    worker.wait_for(lambda: worker.metric("tokens_total") == worker.metric("model_tokens"))
