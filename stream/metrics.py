"""Every metric. A token is never a label."""

import bisect
import itertools
import platform
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import prometheus_client
from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from urnstream.state.arrays import Floats
from urnstream.stream.version import version

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]


class LeanHistogram(Collector):
    """A histogram that takes a whole array at once, or one value in a tenth of the usual time.

    It has no lock: each series must have one writing thread.
    """

    def __init__(self, name: str, help: str, bounds: list[float], label: str = "") -> None:
        self._name, self._help, self._label = name, help, label
        self._bounds = bounds
        self._series: dict[str, list[Any]] = {}  # a count for each bucket, then the sum
        if not label:
            self._start("")
        REGISTRY.register(self)

    def _start(self, label_value: str) -> list[Any]:
        return self._series.setdefault(label_value, [0] * (len(self._bounds) + 2))

    def observe(self, value: float, label_value: str) -> None:
        series = self._series.get(label_value) or self._start(label_value)
        series[bisect.bisect_left(self._bounds, value)] += 1
        series[-1] += value

    def observe_many(self, values: Floats) -> None:
        series = self._series[""]
        for bucket, count in enumerate(np.bincount(np.searchsorted(self._bounds, values))):
            series[bucket] += int(count)
        series[-1] += float(values[np.isfinite(values)].sum())

    def collect(self) -> Iterator[HistogramMetricFamily]:
        labels = [self._label] if self._label else []
        family = HistogramMetricFamily(self._name, self._help, labels=labels)
        names = [*map(floatToGoString, self._bounds), "+Inf"]
        for label_value, (*counts, total) in list(self._series.items()):
            buckets = list(zip(names, itertools.accumulate(counts), strict=True))
            family.add_metric([label_value], buckets, total)
        yield family


# What this process learns
EVENTS = Counter("urnstream_events", "Events that this process has committed.")
TOKENS = Counter("urnstream_tokens", "Tokens that this process has committed.")
EVENTS_REJECTED = Counter("urnstream_events_rejected", "Bad events skipped.", ["reason"])
EVENTS_FLAGGED = Counter("urnstream_events_flagged", "Events flagged as novel.")
EVENT_NOVELTY = LeanHistogram(
    "urnstream_event_novelty",
    "Novelty scores of the events scored before being learned.",
    [0.125, 0.25, 0.5, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32],
)
CONSUMER_LAG = Gauge(
    "urnstream_consumer_lag_records", "Records not yet committed to the store.", ["partition"]
)
CONSUMER_REBUILDS = Counter("urnstream_consumer_rebuilds", "Stalled consumers rebuilt.")
COMMIT_DURATION = Histogram("urnstream_commit_duration_seconds", "Time taken by a commit.")
COMMIT_FAILURES = Counter("urnstream_commit_failures", "Commits that failed and were tried again.")
SNAPSHOT_LAST_SUCCESS = Gauge(
    "urnstream_snapshot_last_success_timestamp_seconds", "When a snapshot was made.", ["shard"]
)
SNAPSHOT_FAILURES = Counter("urnstream_snapshot_failures", "Snapshots that failed.")

# The process itself
HTTP_REQUEST_DURATION = LeanHistogram(
    "urnstream_http_request_duration_seconds",
    "Time taken to answer a request.",
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10],
    label="route",
)
HTTP_ERRORS = Counter("urnstream_http_errors", "Requests refused or failed.", ["route", "code"])
Gauge("urnstream_build_info", "Versions, as labels.", ["version", "python"]).labels(
    version(), platform.python_version()
).set(1)

_MODEL_GAUGES = {
    "novelty_mass": "theta / (theta + n): the posterior's weight on the base distribution.",
    "novelty_mass_decay_exponent": "-d log(novelty mass) / d log n.",
    "novelty_forecast": "New types expected per token (Good-Turing).",
    "novelty_observed": "New types per token, over the latest 10,000 tokens or more.",
    "novelty_observed_tokens": "The tokens that the observed rate covers.",
    "theta": "The concentration of the Dirichlet process.",
    "model_tokens": "Tokens in the model: n.",
    "model_types": "Distinct tokens in the model.",
    "model_bytes": "Size of the model's tables.",
    "model_as_of_timestamp_seconds": "The model holds all that was committed by this time.",
    "stale": "1 while answers are stale.",
    "model_lag_records": "Records not in the model, by each shard's latest commit.",
    "memory_used_bytes": "Memory counted against --max-memory.",
    "memory_limit_bytes": "The value of --max-memory.",
}


class ModelGauges(Collector):
    """The figures of a worker that holds a model, read at each scrape.

    One that is unknown is left out, since a zero would trip or hide an alert.
    """

    def __init__(self, read: Callable[[], Mapping[str, float | None]]) -> None:
        self._read = read

    def describe(self) -> list[GaugeMetricFamily]:
        return []

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, value in self._read().items():
            if value is not None:
                yield GaugeMetricFamily(f"urnstream_{name}", _MODEL_GAUGES[name], value)
