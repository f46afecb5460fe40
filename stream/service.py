"""A query worker put together: the follower, the metrics and the server, in the background."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import REGISTRY

from urnstream.stream.http.api import Api
from urnstream.stream.http.events import Intake
from urnstream.stream.http.guard import Guard
from urnstream.stream.http.probes import Check, probe_routes
from urnstream.stream.http.server import App, listen, serving
from urnstream.stream.metrics import ModelGauges
from urnstream.stream.query.follower import Follower
from urnstream.stream.query.worker import QueryWorker

DEFAULT_PORT = 8470
_JOIN_SECONDS = 2  # the follower only reads, so a long load need not be waited for


@contextmanager
def serving_queries(
    worker: QueryWorker,
    guard: Guard,
    port: int | None,
    stop: threading.Event,
    intake: Intake | None = None,
    unhealthy: Check = lambda: None,
) -> Iterator[str]:
    """Yields the URL. If following fails it sets `stop`, and the error is raised on the way out."""
    follower, failures = Follower(worker), []

    def follow() -> None:
        try:
            follower.run(stop)
        except Exception as error:
            failures.append(error)
            stop.set()

    routes = Api(worker, follower, intake).routes() | probe_routes(unhealthy, follower.unready)
    gauges, thread = ModelGauges(follower.gauges), threading.Thread(target=follow, daemon=True)
    listener = listen(guard.host, DEFAULT_PORT if port is None else port)
    with serving(App(routes, guard), listener) as url:
        REGISTRY.register(gauges)
        thread.start()
        try:
            yield url
        finally:
            stop.set()
            thread.join(_JOIN_SECONDS)
            REGISTRY.unregister(gauges)
    if failures:
        raise failures[0]
