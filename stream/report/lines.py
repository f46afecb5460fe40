"""Scores as lines of text, a batch at a time: formatting must not cost more than scoring."""

import numpy as np

from urnstream.state.arrays import Bytes, Floats, Ints
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import copy_bytes
from urnstream.state.results import Scores
from urnstream.state.text.events import TOKEN_SEPARATOR, Events
from urnstream.stream.logs import escape

HEADER = "     bits  novelty  verdict  event\n"
MARGIN = HEADER.index("event")

_TAB, _LF, _CR, _SPACE, _POINT, _ZERO = b"\t\n\r .0"
_WIDTH = 9
_VERDICTS = np.frombuffer(bytearray(b"  -        " + b"  NOVEL    " + b"  warm-up  "), np.uint8)
_VERDICT_WIDTH = len(_VERDICTS) // 3
_INFINITY = tuple(b"inf")
_LONGEST_NUMBER = 20


def text_of(events: Events, index: int) -> str:
    return events.text(index).removesuffix("\r")


def shown(text: str) -> str:
    """With nothing that a terminal would act on, but for tabs."""
    return "\t".join(map(escape, text.split("\t")))


def token_lines(events: list[list[str]]) -> bytes:
    return "".join(f"{escape(' '.join(tokens))}\n" for tokens in events).encode()


def escaped(events: Events) -> Events:
    """Python sees only the events that hold a byte with which an unsafe character can begin."""
    data = events.data
    suspect = (data < _SPACE) & (data != _TAB)
    for byte in (0x7F, 0xC2, 0xE2, *TOKEN_SEPARATOR):
        suspect |= data == byte
    suspect[events.ends] = False
    suspect[events.ends - 1] &= data[events.ends - 1] != _CR
    indices = events.holding(np.flatnonzero(suspect))
    return events.replace({index: shown(text_of(events, index)).encode() for index in indices})


def format_lines(texts: Events, scores: Scores) -> Bytes:
    """One line an event, under HEADER. `texts` are printed as they are."""
    verdicts = np.where(scores.warming_up, 2, scores.flagged).astype(np.int64)
    room = len(texts.data) + len(texts) * (2 * _LONGEST_NUMBER + _VERDICT_WIDTH)
    out = np.empty(room, np.uint8)
    size = _format(texts.data, texts.ends, scores.bits, scores.novelty, verdicts, _VERDICTS, out)
    return out[:size]


@kernel
def _format(
    data: Bytes, ends: Ints, bits: Floats, novelty: Floats, verdicts: Ints, words: Bytes, out: Bytes
) -> int:
    start = at = 0
    for event in range(len(ends)):
        at = _write_number(out, _write_number(out, at, bits[event]), novelty[event])
        copy_bytes(out, at, words, verdicts[event] * _VERDICT_WIDTH, _VERDICT_WIDTH)
        at += _VERDICT_WIDTH
        size = ends[event] - start
        if size and data[start + size - 1] == _CR:
            size -= 1
        copy_bytes(out, at, data, start, size)
        out[at + size] = _LF
        at += size + 1
        start = ends[event] + 1
    return at


@inline
def _write_number(out: Bytes, at: int, value: float) -> int:
    """As f" {value:8.2f}", for a value that is not negative."""
    finite = value < 1e15
    hundredths = int(max(value, 0.0) * 100 + 0.5) if finite else 0
    end, limit = at + _WIDTH, 10 ** (_WIDTH - 2)
    while hundredths >= limit:
        end, limit = end + 1, limit * 10
    for place in range(end - at):
        if not finite:
            byte = _INFINITY[2 - place] if place < 3 else _SPACE
        elif place == 2:
            byte = _POINT
        else:
            byte = _ZERO + hundredths % 10 if hundredths or place < 4 else _SPACE
            hundredths //= 10
        out[end - 1 - place] = byte
    return end
