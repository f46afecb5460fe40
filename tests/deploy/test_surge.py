import re
from pathlib import Path

import numpy as np

from tests.deploy.prometheus import SURGE, scraping
from tests.deploy.surges import in_batches, readings
from tests.support import Process, free_port


def zipf_lines(count, prefix):
    ranks = np.random.default_rng(0).zipf(1.5, (count, 10))
    return [" ".join(f"{prefix}{rank}" for rank in line) for line in ranks]


def test_a_steady_stream_trips_nothing_from_an_empty_store_or_across_a_restart(tmp_path):
    steady, new_subject = in_batches(zipf_lines(12_000, "a"), 600), zipf_lines(1000, "b")
    *calm, changed = readings(tmp_path, steady[:12], [*steady[12:], new_subject])

    assert [one.n for one in calm if one.surge] == []
    assert calm[12].observed is None  # just after the restart
    assert all(one.observed for one in [*calm[2:12], *calm[13:]])
    assert changed.surge


def test_a_backlog_learned_at_once_is_no_surge(tmp_path):
    # All of its 1,000 words are new, and none is seen only once: far over the forecast.
    backlog = [f"word{number % 1000}" for number in range(20_000)]
    _, after = readings(tmp_path, [["word0"], backlog])
    assert after.observed > 10 * after.forecast + 0.01
    assert not after.surge


def test_the_demo_trips_the_rule_when_it_changes_subject():
    port = free_port()
    with scraping(f"http://127.0.0.1:{port}") as prometheus:
        prometheus.time_of("up")  # it has begun to scrape
        with Process("demo", "--port", port, "--speed", 8) as demo:
            prometheus.time_of(SURGE)
            assert "A change of subject" in demo.output


def test_the_page_applies_the_alerts_thresholds():
    root = Path(__file__).parents[2]
    rule, page = (
        (root / file).read_text()
        for file in ("deploy/prometheus/alerts.yml", "stream/page/status.js")
    )
    for comparison in (
        r"novelty_observed > \S+ \* novelty_forecast \+ \S+",
        r"> \S+ \* observed_tokens",
    ):
        plain = rule.replace("urnstream_novelty_observed_t", "observed_t").replace("urnstream_", "")
        assert re.search(comparison, plain)[0] == re.search(comparison, page)[0]
