"""Replaces the numbers, times, dates, addresses and ids among a log line's words by one mask.

Words joined by `.:/-@` form a compound, such as `2024-01-31` or `/api/v2/users`. A compound is
masked from its first variable word to its last. Neighbouring masks merge, taking in the signs,
commas and calendar names beside them. No rule knows any particular system's logs.
"""

import numpy as np

from urnstream.state.arrays import Bytes, Flags, Hashes, Integer, Ints, Offsets
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import LANES, bytes_between, load_word
from urnstream.state.text.split import WORD
from urnstream.state.text.tokens import MASK_PREFIX, PADDING, Tokens

MASK = MASK_PREFIX + b"<*>"

_CALENDAR_NAMES = """january february march april may june july august september october november
    december monday tuesday wednesday thursday friday saturday sunday""".split()  # noqa: SIM905
_LONGEST_JOINT = 3  # as in `://`
_SHORTEST_HEX_ID = 8

# What a token is. The first three are words.
_PLAIN, _HEX_PAIR, _VARIABLE, _DOT, _DASH, _JOINT, _COMMA, _OTHER, _MASKED = range(9)


def _first_bytes(names: list[str]) -> Hashes:
    return np.array([int.from_bytes(name.encode()[:8], "little") for name in names], np.uint64)


_CALENDAR = _first_bytes([*_CALENDAR_NAMES, *(name[:3] for name in _CALENDAR_NAMES), "am", "pm"])
_DOMAINS = _first_bytes(["com", "net", "org", "edu", "gov", "io"])
_PUNCTUATION = np.full(256, _OTHER, np.uint8)
_PUNCTUATION[list(b".-@:/,")] = _DOT, _DASH, _DASH, _JOINT, _JOINT, _COMMA


def mask_variables(words: Tokens, roles: Bytes, kept: Flags) -> Tokens:
    """Rewrites `words` in place, which must have LANES bytes to spare. `kept` words stay."""
    text, starts, ends, event_ends = words
    mask_at = len(text) - len(MASK) - PADDING
    text[mask_at:-PADDING] = np.frombuffer(MASK, np.uint8)
    kinds = np.empty(len(starts), np.uint8)
    _classify(text, roles, starts, ends, kept, kinds)
    _mark_compounds(text, starts, ends, kinds)
    count = _merge(text, starts, ends, kinds, event_ends, mask_at, len(MASK))
    return Tokens(text, starts[:count], ends[:count], event_ends)


@kernel
def _classify(
    text: Bytes, roles: Bytes, starts: Offsets, ends: Offsets, kept: Flags, kinds: Bytes
) -> None:
    for token in range(len(kinds)):
        start = np.int64(starts[token])
        length: Integer = ends[token] - start
        own = ~np.uint64(0) >> np.uint64(LANES - min(length, LANES))
        digits = own & bytes_between(text, start, 0x30, 0x39)
        is_hex = own & ~bytes_between(text, start, 0x61, 0x66) == 0
        word = _HEX_PAIR if is_hex & (length == 2) else _PLAIN
        word = _VARIABLE if (digits != 0) | (is_hex & (length >= _SHORTEST_HEX_ID)) else word
        other = _PUNCTUATION[text[starts[token]]]
        kind = word if roles[starts[token]] == WORD else other
        kinds[token] = _OTHER if kept[token] else kind


@kernel
def _mark_compounds(text: Bytes, starts: Offsets, ends: Offsets, kinds: Bytes) -> None:
    """Marks the span of each compound that varies as _MASKED."""
    word = 0
    while word < len(kinds):
        kind, next_kind = kinds[np.uint64(word)], kinds[np.uint64(min(word + 1, len(kinds) - 1))]
        if kind > _VARIABLE or next_kind > _JOINT or next_kind <= _VARIABLE:  # no compound
            kinds[np.uint64(word)] = _MASKED if kind == _VARIABLE else kind
            word += 1
            continue
        first, last = len(kinds), -1
        host, dots, pairs = word, 0, word
        while kinds[word] <= _VARIABLE:
            following = _next_in_compound(starts, ends, kinds, word)
            goes_on = following > word and kinds[word + 1] != _JOINT
            after_dot = dots > 0 and kinds[word - 1] == _DOT
            if after_dot and not goes_on and _ends_host(text, starts, ends, word, dots):
                first, last = min(first, host), word
            elif kinds[word] == _VARIABLE or (kinds[word] == _HEX_PAIR and word - pairs >= 4):
                first, last = min(first, pairs), word
            elif kinds[word] == _HEX_PAIR and last == word - 2 and last >= 0:
                last = word
            if following == word:
                break
            pairs = pairs if kinds[word] == _HEX_PAIR else following
            host, dots = (host, dots + (kinds[word + 1] == _DOT)) if goes_on else (following, 0)
            word = following
        for token in range(first, last + 1):
            kinds[token] = _MASKED
        word += 1


@inline
def _next_in_compound(starts: Offsets, ends: Offsets, kinds: Bytes, word: int) -> int:
    """The word joined to this one or, if there is none, this one."""
    for token in range(word + 1, min(word + _LONGEST_JOINT + 2, len(kinds))):
        if starts[np.uint64(token)] != ends[np.uint64(token - 1)] or kinds[token] > _JOINT:
            break
        if kinds[token] <= _VARIABLE:
            return token
    return word


@inline
def _ends_host(text: Bytes, starts: Offsets, ends: Offsets, word: int, dots: int) -> bool:
    """A common top-level domain or, in a longer name, a country's."""
    is_country = dots >= 2 and ends[word] - starts[word] == 2
    return is_country or _is_among(_DOMAINS, text, starts[word], ends[word])


@inline
def _is_among(names: Hashes, text: Bytes, start: int, end: int) -> bool:
    length: Integer = np.int64(end) - start
    first_bytes = load_word(text, start) & ~np.uint64(0) >> np.uint64(64 - 8 * min(length, 8))
    found = False
    for index in range(len(names)):
        found |= names[index] == first_bytes
    return found and length <= 9


@kernel
def _merge(
    text: Bytes,
    starts: Offsets,
    ends: Offsets,
    kinds: Bytes,
    event_ends: Ints,
    mask_at: int,
    mask_length: int,
) -> int:
    """Closes up the tokens, leaving one mask for each masked run. Returns how many remain."""
    first = count = 0
    for event in range(len(event_ends)):
        opening, follows_mask = count, False
        for token in range(first, event_ends[event]):
            at = np.uint64(token)
            start, end, kind = starts[at], ends[at], kinds[at]
            if follows_mask and (kind == _MASKED or _is_calendar(text, start, end, kind)):
                continue
            if kind == _MASKED:
                count = _take_in(text, starts, ends, kinds, opening, count, start)
                start, end = np.uint32(mask_at), np.uint32(mask_at + mask_length)
            at = np.uint64(count)
            starts[at], ends[at], kinds[at] = start, end, kind
            count, follows_mask = count + 1, kind == _MASKED
        first, event_ends[event] = event_ends[event], count
    return count


@inline
def _take_in(
    text: Bytes, starts: Offsets, ends: Offsets, kinds: Bytes, opening: int, count: int, start: int
) -> int:
    """How many tokens remain once a mask at `start` takes in those before it that belong to it."""
    if count > opening and kinds[count - 1] == _DASH and ends[count - 1] == start:
        count -= 1
    while count > opening:
        token = count - (2 if kinds[count - 1] == _COMMA else 1)
        if token < opening:
            break
        if kinds[token] == _MASKED:
            return token
        if not _is_calendar(text, starts[token], ends[token], kinds[token]):
            break
        count = token
    return count


@inline
def _is_calendar(text: Bytes, start: int, end: int, kind: int) -> bool:
    return kind == _PLAIN and _is_among(_CALENDAR, text, start, end)
