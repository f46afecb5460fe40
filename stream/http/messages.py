"""Requests and responses, thin enough that a lookup costs little more than an empty route."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import msgspec

from urnstream.state.errors import UrnstreamError
from urnstream.state.limits import MAX_REQUEST_BYTES, check_limit

# ASGI's own terms
Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]

Headers = tuple[tuple[bytes, bytes], ...]


class Request:
    __slots__ = ("_receive", "headers", "method", "query_string")

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self.method: str = scope["method"]
        self.query_string: bytes = scope["query_string"]
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self._receive = receive

    async def body(self) -> bytearray:
        declared = int(self.headers.get(b"content-length", 0))
        check_limit("request bytes", declared, MAX_REQUEST_BYTES)
        body = bytearray()
        while True:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                raise Refusal(400, "the request was cut short")
            body += message.get("body", b"")
            check_limit("request bytes", len(body), MAX_REQUEST_BYTES)
            if not message.get("more_body"):
                return body


class Response(NamedTuple):
    body: bytes
    content_type: bytes = b"application/json"
    status: int = 200
    headers: Headers = ()


class Route(NamedTuple):
    handle: Callable[[Request], Awaitable[Response]]
    methods: tuple[str, ...] = ("GET", "HEAD")
    public: bool = False  # reveals no text, so needs no bearer token


def fixed(response: Response) -> Route:
    async def handle(_: Request) -> Response:
        return response

    return Route(handle, public=True)


class Refusal(UrnstreamError):
    """An error with a status of its own."""

    def __init__(self, status: int, message: str, headers: Headers = ()) -> None:
        super().__init__(message)
        self.response = Response(
            msgspec.json.encode({"error": message}), status=status, headers=headers
        )
