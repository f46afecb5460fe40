"""The routes of a query worker."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from urnstream.state.limits import MAX_WAITING_BYTES
from urnstream.stream.http import openapi, wire
from urnstream.stream.http.events import Intake, PostedEvents
from urnstream.stream.http.messages import Refusal, Request, Response, Route, fixed
from urnstream.stream.http.page import page_routes
from urnstream.stream.http.parsing import body_type, posted_query, query_fields
from urnstream.stream.query.follower import Follower
from urnstream.stream.query.queries import QUERIES, Query, make_query
from urnstream.stream.query.worker import QueryWorker

_SMALL_BODY_BYTES = 64 << 10
_LOAD_PATIENCE_SECONDS = 50
_LOCK_RETRIES, _LOCK_RETRY_SECONDS = 50, 0.001


class _Backlog:
    """Slow work, done off the event loop. When too much waits, more is refused at once."""

    def __init__(self, name: str, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._bytes = 0

    async def run(self, work: Callable[[], Response], body_bytes: int) -> Response:
        cost = max(body_bytes, _SMALL_BODY_BYTES)
        if self._bytes + cost > MAX_WAITING_BYTES:
            raise Refusal(503, "too many requests are waiting", ((b"retry-after", b"1"),))
        self._bytes += cost
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
        finally:
            self._bytes -= cost


class Api:
    def __init__(self, worker: QueryWorker, follower: Follower, intake: Intake | None) -> None:
        self._worker, self._follower, self._intake = worker, follower, intake
        self._queries = _Backlog("query", threads=1)  # they would only queue for the model's lock
        self._events = _Backlog("events", threads=8)

    def routes(self) -> dict[str, Route]:
        queries = {f"/v1/{name}": kind for name, kind in QUERIES.items()}
        document = openapi.document({**queries, "/v1/events": PostedEvents})
        return {
            **{
                path: Route(partial(self._ask, kind), kind.methods)
                for path, kind in queries.items()
            },
            "/v1/events": Route(self._post_events, PostedEvents.methods),
            "/openapi.json": fixed(Response(wire.encode(document, wire.JSON))),
            **page_routes(),
        }

    async def _ask(self, kind: type[Query], request: Request) -> Response:
        if self._follower.unready():
            await self._wait_for_load()
        reply_type, body = _reply_type(request), bytearray()
        if request.method == "GET":
            query = make_query(kind, query_fields(request.query_string))
        else:
            media_type, body = body_type(request), await request.body()
            query = posted_query(kind, body, media_type, request.query_string)

        if query.is_quick and len(body) <= _SMALL_BODY_BYTES:
            # The loop must not wait on the lock, and a queue of quick queries would never drain.
            for _ in range(_LOCK_RETRIES):
                if answer := self._worker.answer_if_free(query):
                    return _reply(answer, reply_type)
                await asyncio.sleep(_LOCK_RETRY_SECONDS)
        columns = reply_type == wire.ARRAYS
        return await self._queries.run(
            lambda: _reply(self._worker.answer(query, columns), reply_type), len(body)
        )

    async def _wait_for_load(self) -> None:
        deadline = time.monotonic() + _LOAD_PATIENCE_SECONDS
        while not self._follower.has_looked and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        if reason := self._follower.unready():
            raise Refusal(503, str(self._worker.problem or reason))

    async def _post_events(self, request: Request) -> Response:
        if (intake := self._intake) is None:
            raise Refusal(403, "a query worker only reads: `urnstream run` takes events")
        media_type, body = body_type(request, also=wire.JSON_LINES), await request.body()

        def work() -> Response:
            learned = intake.learn(body, media_type)
            self._worker.refresh()
            return _reply(self._worker.with_freshness(learned), _reply_type(request))

        return await self._events.run(work, len(body))


def _reply_type(request: Request) -> bytes:
    """As Accept asks, else as the request was written."""
    headers = request.headers
    return (
        wire.media_type(headers.get(b"accept", b""))
        or wire.media_type(headers.get(b"content-type", b""))
        or wire.JSON
    )


def _reply(answer: dict[str, Any], media_type: bytes) -> Response:
    return Response(wire.encode(answer, media_type), media_type)
