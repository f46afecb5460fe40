"""Marks Unicode words. ASCII is vectorised, other characters are looked up, and only an event
that NFC or case folding would reshape goes through Python."""

import re

import numpy as np

from urnstream.state.arrays import Bytes, Flags, Integer, Records
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import LANES, bytes_between, lowest_bit
from urnstream.state.text import characters
from urnstream.state.text.characters import FLAG_LETTER, MARK, PAGE_BITS, PICTURE
from urnstream.state.text.events import Events
from urnstream.state.text.split import GAP, SOLO, TRAIL, WORD, Marked, is_between

_ESCAPE = 0x1B
_COLOUR_CODE = re.compile(rb"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\(B)")
_JOINER = 0x200D
_UNKNOWN_CHARACTER = -1


def mark_words(events: Events) -> tuple[Marked, Events]:
    """The marks, and the events that they line up with."""
    events = _without_colours(events)
    marked, irregular = _mark(events)
    if len(irregular):
        indices = events.holding(irregular)
        events = events.replace({i: characters.normalise(events.text(i)).encode() for i in indices})
        marked, _ = _mark(events)
    return marked, events


def _without_colours(events: Events) -> Events:
    if not (escapes := events.data == _ESCAPE).any():
        return events
    coloured = events.holding(np.flatnonzero(escapes))
    return events.replace({i: _COLOUR_CODE.sub(b"", events.item(i)) for i in coloured})


def _mark(events: Events) -> tuple[Marked, Records]:
    """The marks, and where they are wrong unless the text is already normalised."""
    marked = Marked.room_for(events)
    irregular = np.empty(len(events.data) // 2, np.int64)
    if not _mark_ascii(events.data, *marked):
        return marked, irregular[:0]
    tables = characters.TABLE, characters.IS_PLAIN, characters.FILLED_PAGES
    found = _mark_others(len(events.data), marked.text, marked.roles, *tables, irregular)
    if found == _UNKNOWN_CHARACTER:
        characters.fill_pages_for(str(events.data.data, "utf-8"))
        return _mark(events)
    return marked, irregular[:found]


@kernel
def _mark_ascii(data: Bytes, text: Bytes, roles: Bytes) -> bool:
    """Whether there are other bytes too. They are marked as WORD, which most are."""
    all_bits = np.uint8(0)
    for at in range(len(data)):
        byte = data[at]
        all_bits = np.uint8(all_bits | byte)
        text[at] = lower = np.uint8(byte | (0x20 if is_between(byte, 0x41, 0x5A) else 0))
        alphanumeric = is_between(lower, 0x61, 0x7A) | is_between(byte, 0x30, 0x39)
        other = SOLO if is_between(byte, 0x21, 0x7E) else GAP
        roles[at] = WORD if alphanumeric | (byte == 0x5F) | (byte >= 0x80) else other
    return bool(all_bits >= 0x80)


@kernel
def _mark_others(
    length: int,
    text: Bytes,
    roles: Bytes,
    table: Records,
    plain: Flags,
    filled: Flags,
    irregular: Records,
) -> int:
    found = previous_end = previous_point = previous_combining = 0
    for block in range(0, length, LANES):
        leading_bytes = bytes_between(text, block, 0xC2, 0xF4)
        while leading_bytes:
            at = block + lowest_bit(leading_bytes)
            leading_bytes &= leading_bytes - np.uint64(1)
            point, size = _decode(text, at)
            if point >= len(table):
                return _UNKNOWN_CHARACTER
            if plain[np.uint64(point)]:
                continue
            if not filled[np.uint64(point >> PAGE_BITS)]:
                return _UNKNOWN_CHARACTER
            character = table[np.uint64(point)]
            if at != previous_end:
                previous_point = previous_combining = 0
            if character["irregular"] or 0 < character["combining"] < previous_combining:
                irregular[min(found, len(irregular) - 1)] = at
                found += 1
            for part in range(size):
                text[np.uint64(at + part)] = character["folded"] >> (8 * part)
            if character["role"] != WORD:
                role = _role_in_place(character["role"], roles, at, previous_point, table)
                for part in range(size):
                    roles[np.uint64(at + part)] = TRAIL if part and role == SOLO else role
            previous_end, previous_point = at + size, point
            previous_combining = character["combining"]
    return found


@inline
def _decode(text: Bytes, at: int) -> tuple[Integer, int]:
    lead, second = np.int64(text[np.uint64(at)]), text[np.uint64(at + 1)] & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, 2
    two_more = second << 6 | text[np.uint64(at + 2)] & 0x3F
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | two_more, 3
    return (lead & 0x07) << 18 | two_more << 6 | text[np.uint64(at + 3)] & 0x3F, 4


@inline
def _role_in_place(role: int, roles: Bytes, at: int, previous_point: int, table: Records) -> int:
    """Marks cling to what they follow; joined emoji and pairs of flag letters are one token."""
    before = roles[at - 1] if at else GAP
    if role == MARK:
        return SOLO if before == GAP else WORD if before == WORD else TRAIL
    if role == PICTURE:
        return TRAIL if previous_point == _JOINER and before == TRAIL else SOLO
    if role == FLAG_LETTER:
        follows_one = table[previous_point]["role"] == FLAG_LETTER and roles[at - 4] == SOLO
        return TRAIL if follows_one else SOLO
    return role
