import numpy as np
from prometheus_client import REGISTRY, Histogram

from urnstream.stream.metrics import LeanHistogram


def test_a_lean_histogram_equals_the_librarys():
    bounds, values = [1, 2.5, 4], np.random.default_rng(0).integers(0, 12, 500) / 2
    reference = Histogram("h", "", buckets=bounds, registry=None)
    in_bulk, singly = LeanHistogram("bulk", "", bounds), LeanHistogram("one", "", bounds, "route")
    in_bulk.observe_many(values)
    in_bulk.observe_many(values[:0])
    for value in values:
        reference.observe(value)
        singly.observe(value, "/")

    def samples(histogram):
        return [(s.labels.get("le"), s.value) for f in histogram.collect() for s in f.samples]

    assert samples(in_bulk) == samples(singly) == samples(reference)
    REGISTRY.unregister(in_bulk)
    REGISTRY.unregister(singly)
