"""The split that every tokenizer shares. A tokenizer only says what part each byte plays."""

from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Bytes, Flags, Hashes, Integer, Ints, Offsets
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import LANES, append_positions, bytes_between, count_bits
from urnstream.state.text.events import TOKEN_SEPARATOR, Events
from urnstream.state.text.tokens import Tokens

GAP = 0  # lies between tokens
WORD = 1  # a run of these is a token
SOLO = 2  # starts a token of one character
TRAIL = 3  # goes on with a SOLO token

_ONE, _LAST_LANE = np.uint64(1), np.uint64(LANES - 1)
_SEPARATOR = TOKEN_SEPARATOR[0]


class Marked(NamedTuple):
    """Normalised text and each byte's role, both with at least LANES bytes to spare."""

    text: Bytes
    roles: Bytes

    @classmethod
    def room_for(cls, events: Events) -> "Marked":
        size = len(events.data)
        both = np.empty((2, size + 2 * LANES), np.uint8)
        both[:, size:] = GAP
        return cls(both[0], both[1])


def mark_whitespace(events: Events) -> Marked:
    marked = Marked.room_for(events)
    _mark_whitespace(events.data, *marked)
    if events.verbatim is not None:
        _mark_verbatim(events.data, events.ends, events.verbatim, marked.roles)
    return marked


def split(marked: Marked, ends: Ints) -> Tokens:
    """The tokens of the events that end at these bytes."""
    spans = np.empty((2, len(marked.roles)), np.uint32)
    blocks = np.empty((2, len(marked.roles) // LANES), np.uint64)
    event_ends = np.empty_like(ends)
    count = _split(marked.roles, ends, spans[0], spans[1], blocks[0], blocks[1], event_ends)
    return Tokens(marked.text, spans[0, :count], spans[1, :count], event_ends)


@inline
def is_between(byte: Integer, low: int, high: int) -> np.bool_:
    return np.uint8(byte - low) <= np.uint8(high - low)


@inline
def is_whitespace(byte: int) -> np.bool_:
    return is_between(byte, 0x09, 0x0D) | (byte == 0x20)


@kernel
def _mark_whitespace(data: Bytes, text: Bytes, roles: Bytes) -> None:
    for at in range(len(data)):
        text[at] = byte = data[at]
        roles[at] = GAP if is_whitespace(byte) else WORD


@kernel
def _mark_verbatim(data: Bytes, ends: Ints, verbatim: Flags, roles: Bytes) -> None:
    start = 0
    for event in range(len(ends)):
        if verbatim[event]:
            for at in range(start, ends[event]):
                roles[at] = GAP if data[at] == _SEPARATOR else WORD
        start = ends[event] + 1


@kernel
def _split(
    roles: Bytes,
    ends: Ints,
    token_starts: Offsets,
    token_ends: Offsets,
    block_starts: Hashes,
    started_before: Hashes,
    event_ends: Ints,
) -> int:
    started = ended = 0
    after_word = after_token = np.uint64(0)
    for block in range(len(block_starts)):
        at = block * LANES
        words, gaps = bytes_between(roles, at, WORD, WORD), bytes_between(roles, at, GAP, GAP)
        starts = bytes_between(roles, at, SOLO, SOLO) | (words & ~(words << _ONE | after_word))
        stops = (~gaps << _ONE | after_token) & (gaps | starts)
        after_word, after_token = words >> _LAST_LANE, ~gaps >> _LAST_LANE
        block_starts[block], started_before[block] = starts, started
        started = append_positions(token_starts, started, at, starts, 8)
        ended = append_positions(token_ends, ended, at, stops, 8)
    for event in range(len(ends)):
        end = np.uint64(ends[event])
        earlier = block_starts[end // np.uint64(LANES)] & ((_ONE << (end & _LAST_LANE)) - _ONE)
        event_ends[event] = np.int64(started_before[end // np.uint64(LANES)]) + count_bits(earlier)
    return started
