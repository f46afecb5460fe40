"""Lines of a file as the values of Kafka records."""

import msgspec
import numpy as np

from urnstream.state.text.events import Events
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.format import Format
from urnstream.stream.ingest.reasons import Reason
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
    if written == "json":
        return Events.from_items(list(map(_json_as_msgpack, items)))
    return Events.from_items(
        list(map(msgspec.msgpack.encode, map(_Text, map(bytes.decode, items))))
    )


def reject_malformed(batch: Batch) -> None:
    """Of a JSON Lines file, only whole objects are sent."""
    reasons = np.zeros(len(batch.events), np.uint8)
    for index, line in enumerate(unpack(batch.events)):
        try:
            _json_as_msgpack(line)
        except _NOT_JSON:
            reasons[index] = Reason.MALFORMED
    batch.reject(reasons)


def _json_as_msgpack(line: bytes) -> bytes:
    return msgspec.msgpack.encode(_json_object(line))


def _as_json(line: bytes) -> bytes:
    try:
        if line.startswith(b"{"):
            _json_object(line)
            return line
    except _NOT_JSON:
        pass
    return msgspec.json.encode(_Text(line.decode()))
