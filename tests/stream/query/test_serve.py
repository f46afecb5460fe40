"""`serve` and `run` as real processes, through what can happen to them."""

import json
import subprocess
import unicodedata

import pytest

from tests.support import Process, fetch, free_port, run_cli
from urnstream.state import UrnstreamError, UsageError
from urnstream.stream import Client

HOSTILE = [
    'say "hi"',
    "two\nlines",
    "\x1b[2Jwipe",
    "\x9b31m",
    "<script>alert(1)</script>",
    "[bold]x",
]


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def serve(store, *options):
    return Process("serve", "--store", store, "--port", 0, *options)


def learn(store, text, *options):
    run_cli("learn", "--store", store, "--tokenizer", "whitespace", *options, stdin=text)


def stats_when(worker, **wanted):
    def matching():
        stats = worker.ask("/v1/stats")
        return wanted.items() <= stats.items() and stats

    return worker.wait_for(matching)


def numbers(start, stop):
    return "".join(f"{number}\n" for number in range(start, stop))


def test_a_worker_may_start_before_the_store_exists(store):
    with serve(store) as worker:
        empty = worker.ready().ask("/v1/overview")
        assert (empty["n"], empty["novelty_mass"], empty["shards"]) == (0, 1, [])
        assert not store.exists()
        learn(store, "A b A", "--order", 2)
        assert stats_when(worker, n=3)["order"] == 2
        assert worker.ask("/v1/predict?token=A&context=b")["n"] == 3
        assert fetch(worker.url + "/v1/events", {"text": "x"}).status == 403
        assert worker.stop() == 0


def test_the_observed_rate_counts_only_what_came_after_the_first_load(store):
    learn(store, numbers(0, 20_000))
    with serve(store) as worker:
        assert worker.ready().ask("/v1/stats")["novelty_observed"] is None
        assert worker.metric("novelty_observed") is None
        learn(store, numbers(15_000, 24_000).replace("\n", " "))
        assert stats_when(worker, n=29_000)["novelty_observed"] is None
        learn(store, "0 " * 1000)
        assert stats_when(worker, n=30_000)["novelty_observed"] == 0.4
        worker.wait_for(lambda: worker.metric("novelty_observed") == 0.4)
        worker.wait_for(lambda: worker.ask("/v1/overview")["history"]["n"][-1] == 30_000)


def test_a_worker_that_loses_its_store_keeps_answering_as_stale(store):
    learn(store, "a b a")
    with serve(store) as worker:
        worker.ready()
        away = store.rename(store.with_name("away"))
        lost = stats_when(worker, stale=True)
        assert "store" in lost["stale_reason"]
        answer = worker.ask("/v1/predict?token=a")
        assert (answer["counts"], answer["stale"], answer["as_of"]) == ([2], True, lost["as_of"])
        worker.wait_for(lambda: worker.metric("stale") == 1)
        assert fetch(worker.url + "/healthz").status == fetch(worker.url + "/readyz").status == 200
        away.rename(store)
        learn(store, "a")
        assert stats_when(worker, stale=False, n=4)["as_of"] > lost["as_of"]


def test_order_1_reads_a_store_of_any_order(store):
    learn(store, "a b a", "--order", 3)
    with serve(store, "--order", 1) as worker:
        assert worker.ready().ask("/v1/predict?token=a")["counts"] == [2]
        assert fetch(worker.url + "/v1/next?context=a").status == 400
    assert "--order" in run_cli("serve", "--store", store, "--order", 2, status=2).stderr


def test_a_base_that_the_model_outgrows_is_named_and_does_not_stop_the_worker(store):
    learn(store, "a b")
    with serve(store, "--base", "uniform:2") as worker:
        worker.ready()
        learn(store, "c")
        worker.wait_for(lambda: fetch(worker.url + "/v1/predict?token=a").status != 200)
        assert "uniform" in fetch(worker.url + "/v1/stats").json()["error"]
        worker.wait_for(lambda: worker.metric("model_types") == 3)


def test_a_taken_port_is_named(store):
    with serve(store) as worker:
        port = worker.url.rpartition(":")[2]
        assert "--port" in run_cli("serve", "--store", store, "--port", port, status=1).stderr


def test_hostile_tokens_stay_text(store):
    with Process("run", "--store", store, "--port", 0) as worker:
        worker.ready().ask("/v1/events", {"tokens": HOSTILE})
        assert sorted(worker.ask("/v1/overview")["newest"]) == sorted(HOSTILE)
        worker.wait_for(lambda: worker.metric("model_types") == len(HOSTILE))
        table = run_cli("next", "--url", worker.url).stdout
        as_json = run_cli("next", "--url", worker.url, "--json").stdout
    assert {c for c in table + as_json if unicodedata.category(c) == "Cc"} == {"\n"}
    assert all(shown in table for shown in (r"two\nlines", r"\x1b[2Jwipe", "[bold]x"))
    assert sorted(json.loads(as_json)["tokens"]) == sorted(HOSTILE)


def test_an_answered_event_survives_kill_9_and_a_client_survives_the_restart(store):
    port = free_port()
    with Client(f"127.0.0.1:{port}") as client:
        with Process("run", "--store", store, "--port", port) as first:
            first.ready()
            client.learn(["disk ok"])
        with Process("run", "--store", store, "--port", port) as second:
            second.ready()
            assert client.predict("disk").counts == [1]
            with pytest.raises(UsageError, match="order"):
                client.next("disk")
        with pytest.raises(UrnstreamError, match="no answer"):
            client.stats()


def test_run_follows_a_file_beside_posted_events_and_resumes_it(store, tmp_path):
    file = tmp_path / "app.log"
    file.write_text("a b\n")
    command = ("run", file, "--follow", "--store", store, "--port", 0)
    with Process(*command) as worker:
        worker.ready().ask("/v1/events", {"text": "c"})
        with file.open("a") as log:
            log.write("d\n")
        stats_when(worker, n=4)
        assert worker.stop() == 0
    file.write_text("a b\nd\ne\n")
    with Process(*command) as worker:
        worker.ready().wait_for(lambda: worker.ask("/v1/predict?token=e")["counts"] == [1])
        assert worker.ask("/v1/stats")["n"] == 5


def test_run_learns_a_pipe_and_serves_on_after_its_end(store):
    with Process("run", "--store", store, "--port", 0, stdin=subprocess.PIPE) as worker:
        worker.stdin.write(b"a b c\n")
        worker.stdin.close()
        stats_when(worker.ready(), n=3)
        assert worker.ask("/v1/events", {"text": "d"})["n"] == 4
        assert worker.stop() == 0


def test_run_fails_with_its_source(store, tmp_path):
    done = run_cli("run", tmp_path / "missing", "--store", store, "--port", 0, status=None)
    assert done.returncode
    assert "missing" in done.stderr


def test_run_learns_a_topic_beside_posted_events(store, broker):
    kafka = ("--kafka", broker.address, "--topic", broker.create_topic(2))
    run_cli("produce", *kafka, stdin="the the dog\nbit the\n")
    with Process("run", *kafka, "--store", store, "--port", 0, "--theta", 2) as worker:
        stats_when(worker.ready(), n=5)
        worker.ask("/v1/events", {"text": "man"})
        stats = stats_when(worker, n=6, novelty_mass=0.25, stale=False)
        assert sum(shard["offset"] or 0 for shard in stats["shards"]) == 2
        assert worker.stop() == 0
