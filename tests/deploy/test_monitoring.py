"""The dashboard and the alerts, against a real broker, real workers and a real Prometheus."""

import itertools
import json
import math
import re
import subprocess
from types import SimpleNamespace

import pytest

from tests.deploy.prometheus import DEPLOY, RULES, scraping
from tests.support import Process, fetch, require, wait_until
from urnstream.stream.demo import script

DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/urnstream.json").read_text())
SLOWEST_TO_APPEAR = ("novelty_observed", "snapshot_last_success_timestamp_seconds")
PANEL_EXPRESSIONS = [
    target["expr"].replace("$job", "urnstream").replace("$__rate_interval", "5m")
    for panel in DASHBOARD["panels"]
    for target in panel["targets"]
]


def promtool(*arguments, stdin=b""):
    done = subprocess.run([require("promtool"), *arguments], input=stdin, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


@pytest.fixture(scope="module")
def system(broker, tmp_path_factory):
    """Two consumers and a query worker, fed the demo's text while Prometheus watches."""
    store = ("--store", tmp_path_factory.mktemp("store"), "--port", 0)
    kafka = ("--kafka", broker.address, "--topic", broker.create_topic(partitions=2))
    consume = ("consume", *store, *kafka, "--scores-topic", broker.create_topic())
    lines = itertools.cycle(script()[0].lines)
    with (
        Process(*consume, "--commit-interval", 0.05) as first,
        Process(*consume, "--commit-interval", 0.05) as second,
        Process("serve", *store) as query,
        Process("produce", *kafka, stdin=subprocess.PIPE) as feed,
        scraping(first.url, second.url, query.url) as prometheus,
    ):
        first.ready(), second.ready(), query.ready()
        prometheus.time_of("sum(up) == 3")

        def feed_more():
            feed.stdin.writelines(f"{line}\n".encode() for line in itertools.islice(lines, 100))
            feed.stdin.flush()
            return all(prometheus.query(f"urnstream_{name}") for name in SLOWEST_TO_APPEAR)

        feed.wait_for(feed_more)
        yield SimpleNamespace(consumers=[first, second], query=query, prometheus=prometheus)


def test_promtool_accepts_the_configuration_and_the_rules_pass_their_tests():
    promtool("check", "config", DEPLOY / "prometheus/prometheus.yml")
    promtool("test", "rules", DEPLOY / "prometheus/alerts.test.yml")


def test_every_alert_has_a_rule_test_and_a_runbook_entry():
    rule_tests = (DEPLOY / "prometheus/alerts.test.yml").read_text()
    for name, rule in RULES.items():
        page, anchor = rule["annotations"]["runbook"].split("#")
        assert f"alertname: {name}\n" in rule_tests
        assert anchor == name.lower()
        assert f"\n### {name}\n" in (DEPLOY.parent / page).read_text()


def test_promtool_accepts_the_metrics_of_each_kind_of_worker(system):
    for worker in (system.query, *system.consumers):
        promtool("check", "metrics", stdin=fetch(worker.url + "/metrics").body)


def test_every_panel_returns_data(system):
    for expression in PANEL_EXPRESSIONS:
        wait_until(
            lambda e=expression: any(map(math.isfinite, system.prometheus.query(e))),
            what=expression,
        )


def test_every_alert_is_valid_and_reads_only_metrics_that_exist(system):
    for rule in RULES.values():
        system.prometheus.query(rule["expr"])
        for metric in re.findall(r"urnstream_\w+", rule["expr"]):
            system.prometheus.time_of(metric)


def test_killing_every_consumer_trips_the_stale_answers_alert(system):
    """Last in the file, since it leaves no consumer. It waits out the worker's real patience."""
    alert = 'ALERTS{alertname="UrnstreamStaleAnswers"}'
    assert not system.prometheus.query(alert)
    for consumer in system.consumers:
        consumer.kill()

    system.prometheus.time_of(alert)
    answer = system.query.ask("/v1/predict?token=the")
    assert answer["stale"]
    assert answer["counts"][0] > 0
