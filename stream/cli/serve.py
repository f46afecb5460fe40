"""`serve` and `run`: the commands that hold a query worker."""

import os
import stat
import sys
from typing import Annotated

from urnstream.state.errors import UsageError
from urnstream.stream.cli import options as o
from urnstream.stream.lifecycle import stop_on_signals


def serve(
    store: o.Store = o.DEFAULT_STORE,
    order: Annotated[
        int | None, o.option("order", "1 reads any store in the memory of order 1.", "N", min=1)
    ] = None,
    max_memory: o.MaxMemory = None,
    theta: o.Theta = "auto",
    base: o.Base = "spelling",
    discount: o.Discount = "auto",
    host: o.Host = o.DEFAULT_HOST,
    port: o.Port = None,
    auth_token: o.AuthToken = None,
    no_auth: o.NoAuth = False,
) -> None:
    """Answer queries over HTTP, following the store."""
    with stop_on_signals() as stop:
        from urnstream.state.posterior.prior import Prior
        from urnstream.state.store.store import Store
        from urnstream.stream.http.guard import Guard
        from urnstream.stream.query.worker import QueryWorker
        from urnstream.stream.service import serving_queries

        guard = Guard(host, auth_token, no_auth)
        worker = QueryWorker(Store(store, max_memory), Prior(theta, base, discount), order)
        with serving_queries(worker, guard, port, stop):
            stop.wait()


def run(
    files: o.Files = None,
    store: o.Store = o.DEFAULT_STORE,
    tokenizer: o.Tokenizer = None,
    keep: o.Keep = None,
    order: o.Order = None,
    window: o.Window = None,
    format: o.Format = None,
    field: o.Field = None,
    time_field: o.TimeField = None,
    encoding: o.Encoding = None,
    skip_bad: o.SkipBad = False,
    follow: o.Follow = False,
    kafka: o.Kafka = None,
    topic: o.Topic = None,
    group: o.Group = None,
    kafka_option: o.KafkaOption = None,
    until_end: o.UntilEnd = False,
    accept_gap: o.AcceptGap = False,
    scores_topic: o.ScoresTopic = None,
    rejects_topic: o.RejectsTopic = None,
    flag_rate: o.FlagRate = None,
    commit_interval: o.CommitInterval = o.DEFAULT_COMMIT_INTERVAL,
    max_memory: o.MaxMemory = None,
    theta: o.Theta = "auto",
    base: o.Base = "spelling",
    discount: o.Discount = "auto",
    host: o.Host = o.DEFAULT_HOST,
    port: o.Port = None,
    auth_token: o.AuthToken = None,
    no_auth: o.NoAuth = False,
) -> None:
    """Learn and serve in one process.

    Learns files, a pipe or a Kafka topic, and whatever is sent to POST /v1/events.
    """
    from_kafka = any((kafka, topic, scores_topic, rejects_topic, until_end))
    if from_kafka and (files or follow):
        raise UsageError("run reads files or Kafka, not both: `learn` can add files to the store")
    with stop_on_signals() as stop:
        from urnstream.state.posterior.prior import Prior
        from urnstream.state.store.settings import Wanted
        from urnstream.state.store.store import Store
        from urnstream.stream.files.feed import checked_paths
        from urnstream.stream.files.learning import learn_files
        from urnstream.stream.files.options import FileOptions
        from urnstream.stream.http.events import Intake
        from urnstream.stream.http.guard import Guard
        from urnstream.stream.ingest.local import LocalShard
        from urnstream.stream.query.worker import QueryWorker
        from urnstream.stream.service import serving_queries

        guard, prior = Guard(host, auth_token, no_auth), Prior(theta, base, discount)
        wanted = Wanted(tokenizer, keep, order, window)
        options = FileOptions(format, field, time_field, encoding, skip_bad, follow)
        worker = QueryWorker(Store(store, max_memory), prior, wanted=wanted)
        consumer = None
        if from_kafka:
            from urnstream.stream.kafka.consumer import Consumer
            from urnstream.stream.kafka.job import Job

            job = Job.of(
                *(kafka, topic, kafka_option, format, field, time_field, encoding),
                group=group,
                commit_interval=commit_interval,
                until_end=until_end,
                accept_gap=accept_gap,
                skip_bad=skip_bad,
                scores_topic=scores_topic,
                rejects_topic=rejects_topic,
                prior=prior,
                flag_rate=flag_rate,
            )
            consumer = Consumer(worker.store, wanted, job, stop)
        paths = (
            checked_paths(files, options) if files or (not consumer and _stdin_is_data()) else []
        )
        unhealthy = consumer.unhealthy if consumer else lambda: None
        with (
            LocalShard(worker.store, wanted) as shard,
            serving_queries(worker, guard, port, stop, Intake(shard, options), unhealthy),
        ):
            if consumer:
                consumer.run()
                return
            if paths:
                learn_files(shard, paths, options, commit_interval, stop)
            stop.wait()


def _stdin_is_data() -> bool:
    """A terminal and /dev/null are devices; a pipe and a redirected file are not."""
    return sys.stdin is not None and not stat.S_ISCHR(os.fstat(0).st_mode)
