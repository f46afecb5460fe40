"""The worker in this process, where a test can set its clock, its memory and its lock."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager

import pytest

from tests.support import fetch, wait_until
from urnstream.state import Model, UrnstreamError
from urnstream.state.posterior.prior import Prior
from urnstream.state.store.compactor import Compactor
from urnstream.state.store.settings import Wanted
from urnstream.state.store.store import Store
from urnstream.state.store.writer import ShardWriter
from urnstream.stream.http import api
from urnstream.stream.http.guard import Guard
from urnstream.stream.query.queries import StatsQuery
from urnstream.stream.query.worker import STALE_SECONDS, QueryWorker, ask_store
from urnstream.stream.service import serving_queries


def commit(folder, shard, text, age=0, lag=0):
    """As a consumer did, `age` seconds ago."""
    store, model = Store(folder, clock=lambda: time.time() - age), Model(tokenizer="whitespace")
    store.open(Wanted("whitespace"))
    model.learn(text)
    writer = ShardWriter(store, shard, Compactor(store))
    offset = (writer.head.offset or 0) + 1
    assert writer.commit(
        {0: model.counts}, {"offset": offset, "log_end": offset + lag}, {"empty": 1}
    )
    return writer.head


@contextmanager
def served(worker):
    with serving_queries(worker, Guard("127.0.0.1"), 0, threading.Event()) as url:
        wait_until(lambda: "loading" not in fetch(url + "/readyz").body.decode())
        yield url


def test_answers_are_as_old_as_the_shard_whose_consumer_died(tmp_path):
    commit(tmp_path, "10", "a b", lag=7)
    dead = commit(tmp_path, "2", "a", age=STALE_SECONDS + 1)
    worker = QueryWorker(Store(tmp_path), Prior())
    worker.refresh()
    stats = worker.stats()
    assert (stats.n, stats.rejected, stats.as_of, stats.stale) == (3, 2, dead.commit_time, True)
    assert [(s.shard, s.offset, s.lag) for s in stats.shards] == [("2", 1, 0), ("10", 1, 7)]
    assert "shard 2" in stats.stale_reason

    commit(tmp_path, "2", "a")
    worker.refresh()
    assert not worker.stats().stale


def test_at_the_memory_limit_it_answers_from_what_it_has_and_names_the_ways_out(tmp_path):
    commit(tmp_path, "0", "a b a")
    worker = QueryWorker(Store(tmp_path), Prior())
    with served(worker) as url:
        roomy, worker.store.memory.limit = worker.store.memory.limit, 1
        commit(tmp_path, "0", "a c")
        wait_until(lambda: fetch(url + "/v1/stats").json()["stale"])
        assert "--max-memory" in fetch(url + "/v1/stats").json()["stale_reason"]
        assert fetch(url + "/v1/predict?token=a&token=c").json()["counts"] == [2, 0]
        worker.store.memory.limit = roomy
        wait_until(lambda: fetch(url + "/v1/predict?token=a&token=c").json()["counts"] == [3, 1])


def test_a_store_that_cannot_be_read_is_never_taken_as_empty(tmp_path):
    commit(tmp_path, "0", "a")
    (tmp_path / "settings.json").write_text("{")
    with served(QueryWorker(Store(tmp_path), Prior())) as url:
        assert fetch(url + "/readyz").status == 503
        refused = fetch(url + "/v1/predict?token=a")
        assert (refused.status, "settings.json" in refused.json()["error"]) == (503, True)
        assert b"urnstream_stale 1.0" in fetch(url + "/metrics").body


def test_a_command_fails_rather_than_answer_from_part_of_the_store(tmp_path):
    commit(tmp_path, "0", "a")
    with pytest.raises(UrnstreamError, match="--max-memory"):
        ask_store(Store(tmp_path, max_memory=1), Prior(), StatsQuery())


def test_while_the_model_is_busy_probes_answer_and_a_long_queue_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(api, "MAX_WAITING_BYTES", 2 * 64 * 1024)
    commit(tmp_path, "0", "a")
    worker = QueryWorker(Store(tmp_path), Prior())
    with served(worker) as url, ThreadPoolExecutor(3) as threads:
        with worker.lock:
            paths = ("/v1/sample", "/v1/predict?token=a", "/v1/stats")
            asked = [threads.submit(fetch, url + path) for path in paths]
            refused = next(as_completed(asked)).result()
            assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
            assert {fetch(url + path).status for path in ("/healthz", "/readyz", "/metrics")} == {
                200
            }
        assert sorted(reply.result().status for reply in asked) == [200, 200, 503]
