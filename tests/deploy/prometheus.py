"""A real Prometheus with the shipped configuration and rules, scraping workers on loopback."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import yaml

from tests.support import fetch, free_port, require, wait_until

DEPLOY = Path(__file__).parents[2] / "deploy"
ALERTS = DEPLOY / "prometheus/alerts.yml"
RULES = {rule["alert"]: rule for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}
SURGE = RULES["UrnstreamNoveltySurge"]["expr"]


class Prometheus:
    def __init__(self, url):
        self.url = url

    def query(self, expression, at=None):
        """The values of the resulting series. An invalid expression fails the test."""
        parameters = urlencode({"query": expression, "time": at or time.time()})
        answer = fetch(f"{self.url}/api/v1/query?{parameters}").json()
        assert answer["status"] == "success", answer
        return [float(series["value"][1]) for series in answer["data"]["result"]]

    def time_of(self, expression):
        """Waits until the expression has a result, and returns a time at which it had."""
        return wait_until(
            lambda: self.query(expression, now := time.time()) and now, what=expression
        )


@contextmanager
def scraping(*urls):
    program = require("prometheus")
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "250ms", "evaluation_interval": "250ms"}
    config["rule_files"] = [str(ALERTS)]
    (job,) = config["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [url.removeprefix("http://") for url in urls]}]
    address = f"127.0.0.1:{free_port()}"

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "prometheus.yml").write_text(yaml.safe_dump(config))
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
        command = [program, *options, f"--web.listen-address={address}"]
        with subprocess.Popen(command, cwd=folder) as process:
            try:
                wait_until(lambda: fetch(f"http://{address}/-/ready").status == 200)
                yield Prometheus(f"http://{address}")
            finally:
                process.kill()
