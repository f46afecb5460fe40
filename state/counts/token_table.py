"""The vocabulary's kernels: hashing tokens, and finding them among the spellings.

Types lie end to end in `spellings`, in id order, so each stops where the next one starts.
"""

import hashlib
from typing import Any

import numpy as np

from urnstream.state.arrays import Bytes, Hashes, Ids, Integer, Offsets, Records
from urnstream.state.counts import index
from urnstream.state.counts.index import ABSENT, AHEAD, after, candidate, home, id_at, slot_value
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import (
    LANES,
    SPAN,
    append_positions,
    bytes_between,
    bytes_differ,
    copy_bytes,
    digest,
    lowest_bit,
    mix,
    prefetch,
)
from urnstream.state.text.tokens import PADDING

ENTRY = np.dtype([("start", "i8"), ("count", "i8")])
BLOCK = 4 * LANES  # tokens that go through the stages of `probe` together

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def key_from(seed: bytes) -> Ids:
    return np.frombuffer(hashlib.shake_128(seed).digest(SPAN), np.uint32).copy()


@kernel
def hash_all(data: Bytes, starts: Offsets, ends: Offsets, key: Ids, hashes: Hashes) -> None:
    for item in range(len(starts)):
        hashes[item] = _hash(data, *_span(starts, ends, item), key)


@kernel
def count_of(slots: Ids, entries: Records, spellings: Bytes, key: Ids, padded: Any) -> int:
    length = len(padded) - PADDING
    slot = _search(slots, entries, spellings, _hash(padded, 0, length, key), padded, 0, length)
    return int(entries[id_at(slots, slot)]["count"])


@kernel
def probe(
    slots: Ids,
    entries: Records,
    spellings: Bytes,
    size: int,
    data: Bytes,
    starts: Offsets,
    ends: Offsets,
    hashes: Hashes,
    insert: bool,
    amount: int,
    ids: Ids,
    in_doubt: Bytes,
    doubted: Ids,
) -> int:
    """Guesses each id, then checks each guess, both without a branch. Only the few tokens left in
    doubt, which are new or long, are searched for. Returns the new size."""
    for first in range(0, len(ids), BLOCK):
        block = np.uint64(first), np.uint64(min(first + BLOCK, len(ids)))
        for item in range(*block):
            index.prefetch_slot(slots, hashes, item + np.uint64(AHEAD))
            ids[item] = guess = index.guess(slots, hashes[item])
            prefetch(entries, guess)
            prefetch(entries, guess + np.uint64(1))
        for item in range(*block):
            known = entries[ids[item]]["start"]
            prefetch(spellings, known)
            prefetch(spellings, known + SPAN - 1)  # often in the next cache line
        in_doubt[:] = False
        for item in range(*block):
            start, length = _span(starts, ends, item)
            is_alike = _opens_alike(entries, spellings, ids[item], data, start, length)
            in_doubt[item - block[0]] = (not is_alike) | (length > SPAN)
        doubts = 0
        for at in range(0, BLOCK, LANES):
            marks = bytes_between(in_doubt, at, 1, 1)
            doubts = append_positions(doubted, doubts, first + at, marks, 8)
        for item in doubted[:doubts]:
            start, length = _span(starts, ends, item)
            slot = _search(slots, entries, spellings, hashes[item], data, start, length)
            if insert and slots[slot] == ABSENT:
                slots[slot] = slot_value(slots, hashes[item], size)
                _append(entries, spellings, np.uint64(size), data, start, length)
                size += 1
            ids[item] = id_at(slots, slot)
        if amount:
            for item in range(*block):
                entry = entries[ids[item]]
                entry["count"] += amount
    return size


@inline
def _span(starts: Offsets, ends: Offsets, item: Integer) -> tuple[Integer, Integer]:
    return np.int64(starts[item]), np.int64(np.uint32(ends[item] - starts[item]))


@inline
def _hash(data: Bytes, start: Integer, length: Integer, key: Ids) -> np.uint64:
    state, stop = np.uint64(length), start + length
    while stop - start > SPAN:
        state = mix(state ^ digest(data, start, SPAN, key), _MULTIPLIER)
        start += SPAN
    return np.uint64(mix(state ^ digest(data, start, stop - start, key), _MULTIPLIER) * _MULTIPLIER)


@inline
def _search(
    slots: Ids,
    entries: Records,
    spellings: Bytes,
    hashed: np.uint64,
    data: Bytes,
    start: Integer,
    length: Integer,
) -> np.uint64:
    """The token's slot, or the empty one where it belongs."""
    slot = candidate(slots, hashed, home(slots, hashed))
    while slots[slot] != ABSENT:
        if _holds(entries, spellings, id_at(slots, slot), data, start, length):
            break
        slot = candidate(slots, hashed, after(slots, slot))
    return slot


@inline
def _opens_alike(
    entries: Records,
    spellings: Bytes,
    token_id: Integer,
    data: Bytes,
    start: Integer,
    length: Integer,
) -> bool:
    """Whether the type and the token have the same length, and the same first SPAN bytes."""
    known, stop = entries[token_id]["start"], entries[token_id + np.uint64(1)]["start"]
    alike = lowest_bit(bytes_differ(spellings, known, data, start))
    return bool((stop - known == length) & (alike >= min(length, SPAN)))


@inline
def _holds(
    entries: Records,
    spellings: Bytes,
    token_id: np.uint64,
    data: Bytes,
    start: Integer,
    length: Integer,
) -> bool:
    if not _opens_alike(entries, spellings, token_id, data, start, length):
        return False
    known = entries[token_id]["start"]
    for at in range(SPAN, length, SPAN):
        last = min(at, length - SPAN)
        if bytes_differ(spellings, known + last, data, start + last):
            return False
    return True


@inline
def _append(
    entries: Records,
    spellings: Bytes,
    token_id: np.uint64,
    data: Bytes,
    start: Integer,
    length: Integer,
) -> None:
    """A copy of fixed size takes no branch. What it writes past the token's end is spare room."""
    to, following = entries[token_id]["start"], entries[token_id + np.uint64(1)]
    copy_bytes(spellings, to, data, start, SPAN)
    if length > SPAN:
        copy_bytes(spellings, to, data, start, length)
    following["start"] = to + length
