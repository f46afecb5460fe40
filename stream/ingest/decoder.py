"""Raw records to events: text as it is, JSON and msgpack through typed decoders."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from urnstream.state.arrays import Bytes, Floats
from urnstream.state.limits import MAX_EVENT_BYTES
from urnstream.state.text.events import TOKEN_SEPARATOR, Events, join_tokens
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.format import EventFormat, Format
from urnstream.stream.ingest.reasons import Reason
from urnstream.stream.ingest.records import pack, transcode, unpack

_FAILURES = (msgspec.DecodeError, UnicodeError, RecursionError, OverflowError)
_MAX_SECONDS = 1e11  # the year 5138; as milliseconds, 1973

_Time = float | datetime
_Reader = Callable[[Iterable[bytes]], Iterator[Any]]


class _Event(msgspec.Struct, gc=False):
    text: str | None = None
    tokens: tuple[str | int, ...] | None = None  # lighter on the garbage collector than a list
    token: str | int | None = None


class _Text(msgspec.Struct, gc=False):
    """An event whose `tokens` or `token` means something else, such as their number."""

    text: str


class Decoder:
    """Never raises on a record's content: a bad record gets a Reason. Thread-safe."""

    def __init__(self, written: EventFormat) -> None:
        self._written = written
        if written.field:
            self._events = _Parser(_readers_at(written.format, written.field, str), placeholder="")
        else:
            readers = [_reader(written.format, [], shape) for shape in (_Event, _Text)]
            self._events = _Parser(readers, placeholder=_Event())
        times = _readers_at(written.format, written.time_field or "", _Time)
        self._times = _Parser(times, placeholder=0.0)

    def decode(self, records: Events, times: Floats | None = None) -> Batch:
        """The batch has still to be checked. `times`, one a record, gives way to --time-field."""
        batch = Batch.of(records, times)
        # A record that was cut at the limit must not be taken for a whole one.
        if len(records.data) > MAX_EVENT_BYTES:
            too_long = records.sizes > MAX_EVENT_BYTES
            batch.reject(too_long * np.uint8(Reason.EVENT_TOO_LONG))
        if self._written.format != "msgpack":
            batch.events = transcode(batch.events, self._written.codec)
        if self._written.format == "text":
            return batch

        items = unpack(batch.events)
        values, reasons = self._events.parse(items, mismatch=Reason.FIELD)
        batch.events = pack(values) if self._written.field else _pack_events(values, reasons)
        if self._written.time_field:
            moments, untimed = self._times.parse(items, mismatch=Reason.TIME)
            batch.times = _seconds(moments)
            untimed[~np.isfinite(batch.times)] = Reason.TIME
            reasons = np.where(reasons, reasons, untimed)
        batch.reject(reasons)
        return batch


def _reader(format: Format, keys: list[str], leaf: Any) -> _Reader:
    """Takes from each record the value under these nested keys, building no object for the rest."""
    shape = leaf
    for key in reversed(keys):
        shape = msgspec.defstruct("Level", [("at", shape)], rename={"at": key}, gc=False)
    library: Any = msgspec.msgpack if format == "msgpack" else msgspec.json
    decode = library.Decoder(shape, strict=leaf is not _Time).decode  # a time may be quoted
    if not keys:
        return lambda items: map(decode, items)
    descend = attrgetter(".".join("at" for _ in keys))
    return lambda items: map(descend, map(decode, items))


def _readers_at(format: Format, path: str, leaf: Any) -> list[_Reader]:
    """`log.message` is a path through nested objects or, failing that, one key with a dot."""
    keys = path.split(".")
    return [_reader(format, each, leaf) for each in ([keys, [path]] if len(keys) > 1 else [keys])]


class _Parser:
    """Reads each record by the first reader that can."""

    def __init__(self, readers: list[_Reader], placeholder: Any) -> None:
        self._read, *self._others = readers
        self._placeholder = placeholder

    def parse(self, items: list[bytes], mismatch: Reason) -> tuple[list[Any], Bytes]:
        """One value and one Reason a record. A bad record's value is a placeholder."""
        values: list[Any] = []
        reasons = np.zeros(len(items), np.uint8)
        parsed = self._read(items)
        while len(values) < len(items):
            try:
                values.extend(parsed)  # keeps what came before a failure, and resumes after it
            except _FAILURES as error:
                value, reasons[len(values)] = self._retry(items[len(values)], error, mismatch)
                values.append(value)
        return values, reasons

    def _retry(self, item: bytes, error: Exception, mismatch: Reason) -> tuple[Any, Reason]:
        for read in self._others:
            with suppress(*_FAILURES):
                return next(read([item])), Reason.NONE
        return self._placeholder, _diagnose(item, error, mismatch)


def _diagnose(item: bytes, error: Exception, mismatch: Reason) -> Reason:
    message = str(error)
    if not item.strip():
        return Reason.EMPTY
    if isinstance(error, UnicodeError) or "UTF-8" in message:
        return Reason.ENCODING
    inside_an_object = " - at " in message or message.startswith("Object missing")
    if isinstance(error, msgspec.ValidationError) and inside_an_object:
        return mismatch
    return Reason.MALFORMED


def _pack_events(events: list[_Event], reasons: Bytes) -> Events:
    """Of `text`, `tokens` and `token` the first one present counts; with none, sets a reason."""
    texts: list[Any] = [event.text for event in events]
    if None not in texts:
        return pack(texts)
    verbatim = np.array([text is None for text in texts])
    joints = 0
    for index, event in enumerate(events):
        if event.text is not None:
            continue
        if tokens := event.tokens:
            try:
                texts[index] = "\0".join(tokens)  # type: ignore[arg-type]
            except TypeError:
                texts[index] = "\0".join(map(str, tokens))
            joints += len(tokens) - 1
        elif event.token is not None:
            texts[index] = str(event.token)
        else:
            texts[index] = ""
            reasons[index] = reasons[index] or (Reason.FIELD if tokens is None else Reason.EMPTY)
    packed = replace(pack(texts), verbatim=verbatim)
    if joints:
        # The separator is not UTF-8, so NUL stands in for it, unless the events hold one too.
        nuls = packed.data == 0
        if np.count_nonzero(nuls) > joints:
            pairs = zip(events, texts, strict=True)
            items = [
                join_tokens(event.tokens) if event.text is None and event.tokens else text.encode()
                for event, text in pairs
            ]
            return Events.from_items(items, verbatim.tolist())
        return replace(packed, data=np.where(nuls, np.uint8(TOKEN_SEPARATOR[0]), packed.data))
    return packed


def _seconds(moments: list[_Time]) -> Floats:
    """A time with no zone is UTC. A number's size tells seconds from milli-, micro- and nano-."""
    times = np.array(
        [
            m if isinstance(m, float) else (m if m.tzinfo else m.replace(tzinfo=UTC)).timestamp()
            for m in moments
        ],
        np.float64,
    )
    numbers = np.array([isinstance(moment, float) for moment in moments], np.bool_)
    for _ in ("milli", "micro", "nano"):
        times[numbers & (times > _MAX_SECONDS)] /= 1000
    return times
