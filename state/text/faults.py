"""Which events cannot be learned, and why."""

from enum import IntEnum

import numpy as np

from urnstream.state.arrays import Bytes, Flags, Ints
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.limits import MAX_EVENT_BYTES, MAX_TOKEN_BYTES
from urnstream.state.text.events import TOKEN_SEPARATOR, Events
from urnstream.state.text.split import is_whitespace
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.state.text.utf8 import decodes, is_utf8

_SEPARATOR = TOKEN_SEPARATOR[0]
_SURELY_SHORT = MAX_TOKEN_BYTES // 4  # normalising at most triples a text
_ALL_TEXT = np.zeros(0, np.bool_)
_DECODED_AT_ONCE = 1 << 16


class Fault(IntEnum):
    NONE = 0
    EMPTY = 1
    ENCODING = 2
    EVENT_TOO_LONG = 3
    TOKEN_TOO_LONG = 4


def find_faults(events: Events, tokenizer: Tokenizer) -> Bytes:
    """One Fault an event."""
    faults = np.empty(len(events), np.uint8)
    verbatim = _ALL_TEXT if events.verbatim is None else events.verbatim
    if _check_shapes(events.data, events.ends, verbatim, faults):
        suspects = np.flatnonzero(faults == Fault.TOKEN_TOO_LONG).tolist()
    else:
        suspects = []
    if not is_utf8(events.data):
        faults[_undecodable(events)] = Fault.ENCODING
    for index in suspects:
        if faults[index] == Fault.TOKEN_TOO_LONG:
            tokens = tokenizer.split(events[index : index + 1])
            if (tokens.ends - tokens.starts).max(initial=0) <= MAX_TOKEN_BYTES:
                faults[index] = Fault.NONE
    return faults


def _undecodable(events: Events) -> list[int]:
    """Ready-made tokens were strings, so only text is in doubt."""
    indices = np.arange(len(events))
    if events.verbatim is not None:
        indices, events = indices[~events.verbatim], events.select(~events.verbatim)
    bad: list[int] = []
    first = 0
    for chunk in events.chunks(_DECODED_AT_ONCE):
        if not is_utf8(chunk.data):
            bad += (indices[first + i] for i in range(len(chunk)) if not decodes(chunk.item(i)))
        first += len(chunk)
    return bad


@kernel
def _check_shapes(data: Bytes, ends: Ints, verbatim: Flags, faults: Bytes) -> bool:
    """Marks every event long enough to hold too long a token, and says whether there is one."""
    start, any_long = 0, False
    for event in range(len(ends)):
        end = ends[event]
        ready_made = len(verbatim) > 0 and verbatim[event]
        if end - start > MAX_EVENT_BYTES:
            faults[event] = Fault.EVENT_TOO_LONG.value
        elif _has_empty_token(data, start, end) if ready_made else _is_blank(data, start, end):
            faults[event] = Fault.EMPTY.value
        elif end - start > _SURELY_SHORT:
            faults[event], any_long = Fault.TOKEN_TOO_LONG.value, True
        else:
            faults[event] = Fault.NONE.value
        start = end + 1
    return any_long


@inline
def _is_blank(data: Bytes, start: int, end: int) -> bool:
    while start < end and is_whitespace(data[np.uint64(end - 1)]):
        end -= 1
    return start == end


@inline
def _has_empty_token(data: Bytes, start: int, end: int) -> bool:
    empty, at_token_start = False, True
    for at in range(start, end):
        separator = data[np.uint64(at)] == _SEPARATOR
        empty |= at_token_start & separator
        at_token_start = separator
    return empty or at_token_start
