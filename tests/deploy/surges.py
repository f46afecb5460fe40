"""Feeds a real worker a batch at a time, and has Prometheus judge the surge rule after each."""

from typing import NamedTuple

from tests.deploy.prometheus import SURGE, scraping
from tests.support import Process, free_port


class Reading(NamedTuple):
    n: int
    forecast: float
    observed: float | None
    surge: bool


def readings(store, *lives):
    """Each life is a list of batches of lines. The worker is killed and restarted between lives."""
    port, sent = free_port(), 0
    with scraping(f"http://127.0.0.1:{port}") as prometheus:
        for batches in lives:
            with Process("run", "--store", store, "--port", port) as worker:
                worker.ready()
                for lines in batches:
                    worker.ask("/v1/events", {"texts": lines})
                    sent += len(lines)
                    yield _reading(worker, prometheus, sent)


def _reading(worker, prometheus, events):
    worker.wait_for(lambda: worker.ask("/v1/stats")["events"] == events)
    stats = worker.ask("/v1/stats")
    scraped = prometheus.time_of(f"urnstream_model_tokens == {stats['n']}")
    surge = bool(prometheus.query(SURGE, scraped))
    return Reading(stats["n"], stats["novelty_forecast"], stats["novelty_observed"], surge)


def in_batches(lines, size):
    return [lines[start : start + size] for start in range(0, len(lines), size)]
