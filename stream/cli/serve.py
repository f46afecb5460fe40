"""`serve` and `run`: the commands that hold a query worker."""

import os
from typing import Annotated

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
    with stop_on_signals() as stop:
        from urnstream.state.posterior.prior import Prior
        from urnstream.state.store.settings import Wanted
        from urnstream.state.store.store import Store
        from urnstream.stream.files.learning import learn_files
        from urnstream.stream.files.options import FileOptions
        from urnstream.stream.http.events import Intake
        from urnstream.stream.http.guard import Guard
        from urnstream.stream.ingest.local import LocalShard
        from urnstream.stream.query.worker import QueryWorker
        from urnstream.stream.service import serving_queries

        guard = Guard(host, auth_token, no_auth)
        wanted = Wanted(tokenizer, keep, order, window)
        options = FileOptions(format, field, time_field, encoding, skip_bad, follow)
        worker = QueryWorker(Store(store, max_memory), Prior(theta, base, discount), wanted=wanted)
        with (
            LocalShard(worker.store, wanted) as shard,
            serving_queries(worker, guard, port, stop, Intake(shard, options)),
        ):
            if files or not os.isatty(0):
                learn_files(shard, files, options, commit_interval, stop)
            stop.wait()
