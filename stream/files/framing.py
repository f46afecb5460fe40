"""Cutting a stream of bytes into records: lines, or msgpack values."""

import re
from itertools import pairwise
from typing import NamedTuple

import msgpack
import numpy as np
import webencodings

from urnstream.state.arrays import Ints
from urnstream.state.limits import MAX_EVENT_BYTES
from urnstream.state.text.events import Events
from urnstream.stream.ingest.format import EventFormat
from urnstream.stream.ingest.reasons import Reason
from urnstream.stream.ingest.records import BYTE_ORDER_MARKS, KEEP_INVALID, is_wide, to_utf8

_CR, _LF = b"\r\n"
_LINE_END = re.compile(rb"[\r\n]")
# How UTF-16 begins: with two Latin letters, or with a line whose end has one NUL beside it.
_WIDE_TEXT = re.compile(rb"(\0[^\0]){2}|([^\0]\0){2}|[^\r\n]*([^\0\r\n]\0[\r\n]|[\r\n]\0(?!\0))")


class FramingError(Exception):
    """No record boundary can be trusted from here on, so --skip-bad cannot help."""


class Frame(NamedTuple):
    records: Events
    ends: Ints  # for each record, how many bytes of the stream it and those before it take


class Narrower:
    """Passes bytes through, or turns them to UTF-8 if they are UTF-16 or have a byte-order mark.

    Other encodings are left to the decoder, so that a file's position and checksum hold whatever
    --encoding a later run is given.
    """

    def __init__(self, written: EventFormat) -> None:
        self._written = written
        self._head: bytes | None = None if written.format == "msgpack" else b""
        self._decoder: webencodings.IncrementalDecoder | None = None

    @property
    def transcodes(self) -> bool:
        return self._decoder is not None

    def convert(self, data: bytes, final: bool) -> bytes:
        if self._head is None:
            return self._narrow(data, final)
        head = self._head = self._head + data
        if len(head) < 4 and b"\n" not in head and not final:
            return b""
        self._head, codec = None, self._written.codec
        if head.startswith(BYTE_ORDER_MARKS) or is_wide(codec):
            encoding = webencodings.Encoding(codec.name, codec)
            self._decoder = webencodings.IncrementalDecoder(encoding, KEEP_INVALID)
        data = self._narrow(head, final)
        # Such bytes are valid UTF-8, and would be learned as nonsense.
        if (self.transcodes or not self._written.encoding) and _WIDE_TEXT.match(data, 0, 4096):
            raise FramingError(
                "has NUL bytes between its letters, as UTF-16 does: give --encoding utf-16le or "
                "utf-16be, or --encoding utf-8 to take them as they are"
            )
        return data

    def _narrow(self, data: bytes, final: bool) -> bytes:
        try:
            return to_utf8(self._decoder.decode(data, final)) if self._decoder else data
        except UnicodeError:
            raise FramingError(
                "has no byte-order mark: give --encoding utf-16le or utf-16be"
            ) from None


def rest_of_line(buffer: bytearray) -> int | None:
    """How many bytes come before the first line end, if there is one."""
    found = _LINE_END.search(buffer)
    return found.start() if found else None


def cut_lines(buffer: bytearray, final: bool) -> Frame | None:
    """The whole lines, ended by LF, CRLF or CR. They may share the memory of `buffer`.

    An unfinished line counts if it is the last, or is already too long to be accepted.
    """
    size = buffer.rfind(b"\n") + 1
    size = max(size, buffer.rfind(b"\r", size, -1) + 1)  # a CR at the very end may be half a CRLF
    if size < len(buffer) and (final or len(buffer) - size > MAX_EVENT_BYTES):
        size = len(buffer)
    if not size:
        return None
    data = np.frombuffer(buffer, np.uint8, size)
    if data[-1] != _LF:
        data = np.append(data, np.uint8(_LF))
    if buffer.find(b"\r", 0, size) >= 0:
        lone_cr = (data[:-1] == _CR) & (data[1:] != _LF)
        if lone_cr.any():
            data = data.copy()  # the checksum is of the bytes as they were
            data[:-1][lone_cr] = _LF
    lines = Events.from_lines(data)
    return Frame(lines, np.minimum(lines.ends + 1, size))


def cut_msgpack(buffer: bytearray, final: bool) -> Frame | None:
    """The whole values."""
    unpacker = msgpack.Unpacker(max_buffer_size=0)
    unpacker.feed(buffer)
    ends, problem = [0], None
    try:
        while True:
            unpacker.skip()
            ends.append(unpacker.tell())
    except msgpack.OutOfData:
        if len(buffer) - ends[-1] > MAX_EVENT_BYTES:
            problem = Reason.EVENT_TOO_LONG.explanation
        elif final and len(buffer) > ends[-1]:
            problem = "is cut short, or is not msgpack (check --format)"
    except (msgpack.UnpackException, ValueError):
        problem = "is not valid msgpack (check --format)"
    if len(ends) == 1:
        if problem:
            raise FramingError(problem)
        return None
    data = bytes(buffer)
    items = [data[start:end] for start, end in pairwise(ends)]
    return Frame(Events.from_items(items), np.array(ends[1:], np.int64))
