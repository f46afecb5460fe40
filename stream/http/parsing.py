"""Queries out of requests: from the query string, the body or both."""

from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

import msgspec

from urnstream.state.errors import UsageError
from urnstream.stream.http import wire
from urnstream.stream.http.messages import Refusal, Request
from urnstream.stream.query.queries import Query, make_query

Shape = TypeVar("Shape")


def query_fields(query_string: bytes) -> dict[str, Any]:
    """Each `token=` adds to the list `tokens`. `parse_qs` takes as long as the lookup itself."""
    fields: dict[str, Any] = {}
    tokens = []
    try:
        for pair in filter(None, query_string.replace(b"+", b" ").split(b"&")):
            name, _, raw = pair.partition(b"=")
            value = (unquote_to_bytes(raw) if b"%" in raw else raw).decode()
            if name == b"token":
                tokens.append(value)
            else:
                fields[name.decode()] = value
    except UnicodeError:
        raise UsageError("the query string is not UTF-8") from None
    if tokens:
        fields["tokens"] = tokens
    return fields


def body_type(request: Request, also: bytes | None = None) -> bytes:
    """None of the types that we take is one that a form on another site can send."""
    name = request.headers.get(b"content-type", b"").partition(b";")[0]
    media_type = name if name == also else wire.media_type(name)
    if media_type is None:
        raise Refusal(415, "send Content-Type: application/json or application/msgpack")
    return media_type


def decode(body: bytes | bytearray, media_type: bytes, shape: type[Shape]) -> Shape:
    try:
        decoded: Shape = _decoder(media_type, shape).decode(body)  # type: ignore[arg-type]
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError(f"bad request body: {error}") from None
    return decoded


@cache
def _decoder(media_type: bytes, shape: type) -> Any:
    return (msgspec.json if media_type == wire.JSON else msgspec.msgpack).Decoder(shape)


def posted_query(
    kind: type[Query], body: bytearray, media_type: bytes, query_string: bytes
) -> Query:
    query = decode(body, media_type, kind)
    if query_string:
        return make_query(kind, msgspec.to_builtins(query) | query_fields(query_string))
    return query
