"""The HTTP server of every worker: a table of routes, served by uvicorn on a thread of its own."""

import logging
import socket
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from urnstream.state.errors import LimitError, UrnstreamError, UsageError
from urnstream.state.limits import MAX_HEAD_BYTES
from urnstream.stream import logs, metrics
from urnstream.stream.http.guard import Guard
from urnstream.stream.http.messages import Receive, Refusal, Request, Response, Route, Scope, Send

log = logging.getLogger(__name__)

_DRAIN_SECONDS = 5
_THREAD_SWITCH_SECONDS = 0.0005  # Python's default would let a busy thread hold a lookup for 5 ms


class App:
    """The ASGI application. Paths are exact, so routing is one lookup."""

    def __init__(self, routes: Mapping[str, Route], guard: Guard) -> None:
        self._routes, self._guard = routes, guard

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()
        route = self._routes.get(scope["path"])
        label = scope["path"] if route else "other"  # a mistyped path may hold users' text
        request = Request(scope, receive)
        try:
            self._guard.check(request, route is None or route.public)
            if route is None:
                raise Refusal(404, "no such route: see /openapi.json")
            if request.method not in route.methods:
                allowed = ", ".join(route.methods)
                raise Refusal(405, f"{label} takes {allowed}", ((b"allow", allowed.encode()),))
            response = await route.handle(request)
        except Exception as error:
            response = _error_response(error)
            metrics.HTTP_ERRORS.labels(label, response.status).inc()
        body, content_type, status, extra_headers = response
        headers = (
            (b"content-type", content_type),
            (b"content-length", b"%d" % len(body)),
            (b"x-content-type-options", b"nosniff"),
            *extra_headers,
        )
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})
        metrics.HTTP_REQUEST_DURATION.observe(time.perf_counter() - began, label)


def _error_response(error: Exception) -> Response:
    if isinstance(error, Refusal):
        return error.response
    if isinstance(error, UsageError):
        status = 413 if isinstance(error, LimitError) else 400
        return Refusal(status, logs.escape(str(error))).response
    if isinstance(error, UrnstreamError | OSError):
        return Refusal(503, logs.escape(str(error))).response
    log.error("a request failed: unexpected %s", logs.describe(error))
    return Refusal(500, "internal error: see the worker's log").response


class _BoundedProtocol(HttpToolsProtocol):
    """uvicorn would gather headers without end, before any guard saw them."""

    _head_bytes = 0

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        in_head = self.scope is not None and "path" not in self.scope
        self._head_bytes = self._head_bytes + len(data) if in_head else 0
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The request's head is past {MAX_HEAD_BYTES:,} bytes.")


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UrnstreamError(
            f"cannot listen on {host}:{port} (see --host and --port): {error.strerror}"
        ) from error


@contextmanager
def serving(app: App, listener: socket.socket) -> Iterator[str]:
    """Serves, and yields the URL. On the way out, requests in flight get time to finish."""
    config = uvicorn.Config(
        app,
        loop="uvloop",
        http=_BoundedProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # query strings hold users' text
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    log.info("listening on %s", url)
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join()
