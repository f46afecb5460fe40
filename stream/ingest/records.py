"""Packed records to and from Python objects, in bulk wherever they hold no line feed."""

import codecs
from itertools import pairwise

import numpy as np
import webencodings

from urnstream.state.text.events import Events

BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

# Undecodable bytes become a lone surrogate, which `to_utf8` writes as invalid UTF-8. So one bad
# record spoils no other, and is rejected by the same check in every encoding.
KEEP_INVALID = "urnstream.keep-invalid"
codecs.register_error(KEEP_INVALID, lambda error: ("\udc80", error.end))


def to_utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def unpack(records: Events) -> list[bytes]:
    data = records.data.tobytes()
    items = data.split(b"\n")[:-1]
    if len(items) == len(records):
        return items
    return [data[start + 1 : end] for start, end in pairwise([-1, *records.ends.tolist()])]


def pack(texts: list[str]) -> Events:
    return Events.from_texts(texts, errors="surrogatepass")


def is_wide(codec: codecs.CodecInfo) -> bool:
    """Whether a line feed is anything but the byte 10, as in UTF-16."""
    return codec.decode(b"\n", KEEP_INVALID)[0] != "\n"


def transcode(records: Events, codec: codecs.CodecInfo) -> Events:
    """The records in UTF-8. A record's own byte-order mark beats `codec`."""
    if not _may_have_marks(records) and not is_wide(codec):
        if codec.name == "utf-8":
            return records
        text = codec.decode(records.data.tobytes(), KEEP_INVALID)[0]
        lines = Events.from_lines(to_utf8(text))
        if len(lines) == len(records):
            return lines
    encoding = webencodings.Encoding(codec.name, codec)
    return pack([webencodings.decode(item, encoding, KEEP_INVALID)[0] for item in unpack(records)])


def _may_have_marks(records: Events) -> bool:
    starts = np.append(0, records.ends + 1)[:-1]
    starts = starts[records.data[starts] >= 0xEF]
    pairs = records.data[starts].astype(np.uint16) << 8 | records.data[starts + 1]
    return bool(len(pairs)) and any(int.from_bytes(mark[:2]) in pairs for mark in BYTE_ORDER_MARKS)
