"""Lines of a file as the values of Kafka records."""

import msgspec

from urnstream.state.errors import UrnstreamError
from urnstream.state.text.events import Events
from urnstream.stream.ingest.format import Format
from urnstream.stream.ingest.records import unpack

_NOT_JSON = (msgspec.DecodeError, RecursionError, OverflowError)
_json_object = msgspec.json.Decoder(dict).decode


class _Text(msgspec.Struct, gc=False):
    text: str


def encode_lines(lines: Events, written: Format, wanted: Format) -> Events:
    """Text becomes `{"text": line}`. A JSON object keeps all its fields."""
    if wanted in ("text", written):
        return lines
    items = unpack(lines)
    if wanted == "json":
        return Events.from_items(list(map(_as_json, items)))
    objects = (
        map(_Text, map(bytes.decode, items)) if written == "text" else map(_json_object, items)
    )
    try:
        return Events.from_items(list(map(msgspec.msgpack.encode, objects)))
    except _NOT_JSON:
        raise UrnstreamError(
            "a line of a JSON file is not a JSON object: --format json would send it as it is"
        ) from None


def _as_json(line: bytes) -> bytes:
    try:
        if line.startswith(b"{"):
            _json_object(line)
            return line
    except _NOT_JSON:
        pass
    return msgspec.json.encode(_Text(line.decode()))
