"""Kafka as a source of events and a sink for scores: the wire format, then the worker."""
