"""/metrics, /healthz and /readyz, which every worker serves. They reveal no text."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from urnstream.state.errors import UrnstreamError
from urnstream.stream.http.guard import Guard
from urnstream.stream.http.messages import Refusal, Request, Response, Route
from urnstream.stream.http.server import App, listen, serving

CONSUMER_PORT = 8471

Check = Callable[[], str | None]  # what is wrong, if anything; it must not block


def _probe(check: Check) -> Route:
    async def handle(_: Request) -> Response:
        if problem := check():
            raise Refusal(503, problem)
        return Response(b'{"status":"ok"}')

    return Route(handle, public=True)


async def _scrape(_: Request) -> Response:
    return Response(await asyncio.to_thread(generate_latest), CONTENT_TYPE_PLAIN_0_0_4.encode())


def probe_routes(unhealthy: Check, unready: Check) -> dict[str, Route]:
    return {
        "/metrics": Route(_scrape, public=True),
        "/healthz": _probe(unhealthy),
        "/readyz": _probe(unready),
    }


def serving_probes(
    host: str, port: int | None, unhealthy: Check, unready: Check
) -> AbstractContextManager[str]:
    """A consumer's server. With no port given, several consumers can share a machine."""
    try:
        listener = listen(host, CONSUMER_PORT if port is None else port)
    except UrnstreamError:
        if port is not None:
            raise
        listener = listen(host, 0)
    return serving(App(probe_routes(unhealthy, unready), Guard(host, no_auth=True)), listener)
