"""Tokens to ids, with each token's count."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from urnstream.state.arrays import Bytes, Hashes, Ids, Integer, Ints, Offsets, Records, with_room
from urnstream.state.counts import index
from urnstream.state.counts.index import ABSENT, AHEAD, after, candidate, home, id_at, slot_value
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import copy_bytes, load_word, mix, prefetch
from urnstream.state.text.tokens import PADDING, Tokens, show

BOUNDARY = 1  # the empty token: before an event as context, after it as a prediction
FIRST_TYPE = 2

# A token's first and last 8 bytes and its length identify all but the longest.
ENTRY = np.dtype([("head", "u8"), ("tail", "u8"), ("length", "i8"), ("count", "i8")])

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_PADDING_BYTES = bytes(PADDING)
_PACKED_AT_ONCE = 1 << 14  # times the longest token, this must fit an Offset


class Vocabulary:
    def __init__(self) -> None:
        self.size = BOUNDARY
        self.entries = np.zeros(FIRST_TYPE, ENTRY)
        self.entries["length"][ABSENT] = -1
        self._offsets = np.zeros(FIRST_TYPE + 1, np.int64)
        self._spellings = np.zeros(PADDING, np.uint8)
        self._slots, self._seed = index.empty_slots(0), index.SEED
        self._length_tally: Counter[int] = Counter()
        self.intern(Tokens.of([b""]), 0)

    @property
    def counts(self) -> Ints:
        """By id, as a view."""
        return self.entries["count"][: self.size]

    @property
    def lengths(self) -> Ints:
        return self.entries["length"][: self.size]

    @property
    def spellings(self) -> Bytes:
        """Every type, end to end."""
        return self._spellings[: self._offsets[self.size]]

    @property
    def nbytes(self) -> int:
        return self.size * (ENTRY.itemsize + 8) + len(self.spellings) + self._slots.nbytes

    def types_by_length(self) -> list[tuple[int, int]]:
        """Sorted. Only the types that are new since the last call are visited."""
        new = self.lengths[FIRST_TYPE + self._length_tally.total() :]
        tally = np.bincount(new)
        self._length_tally.update({size: int(tally[size]) for size in tally.nonzero()[0].tolist()})
        return sorted(self._length_tally.items())

    def bytes_to_add(self, types: int, spelling_bytes: int) -> int:
        needed = self.size + types
        grows = needed > len(self.entries) or index.is_crowded(self._slots, needed)
        each = ENTRY.itemsize + 8 + index.MOST_BYTES_A_KEY
        return grows * self.nbytes + types * each + spelling_bytes

    def find(self, tokens: Tokens) -> Ids:
        """Each token's id, or ABSENT."""
        return self._probe(tokens, insert=False, amount=0)

    def count_of(self, spelling: bytes) -> int:
        """`find` for one token, without the cost of a batch."""
        table = self._slots, self.entries, self._offsets, self._spellings
        return _count_of(*table, spelling + _PADDING_BYTES, self._seed)

    def intern(self, tokens: Tokens, amount: int) -> Ids:
        """Each token's id, a new one if need be. Each occurrence adds `amount` to its count."""
        self.reserve(len(tokens.starts), len(tokens.data))
        return self._probe(tokens, insert=True, amount=amount)

    def reserve(self, types: int, spelling_bytes: int) -> None:
        needed, used = self.size + types, int(self._offsets[self.size])
        self.entries = with_room(self.entries, self.size, needed)
        self._offsets = with_room(self._offsets, self.size + 1, needed + 1)
        self._spellings = with_room(self._spellings, used, used + spelling_bytes + PADDING)
        if index.is_crowded(self._slots, needed):
            slots = index.empty_slots(needed)
            for first, tokens in in_pieces(self.spellings, self.lengths[BOUNDARY:]):
                index.place(slots, hash_tokens(tokens, self._seed), BOUNDARY + first)
            self._slots = slots

    def spelling(self, token_id: int) -> bytes:
        return self._spellings[self._offsets[token_id] : self._offsets[token_id + 1]].tobytes()

    def sort_keys(self, ids: Records, depth: int) -> Ints:
        """Each token's byte at this depth, or -1 past its end."""
        at = self._offsets[ids] + depth
        return np.where(
            at < self._offsets[ids + 1], self._spellings.take(at, mode="clip"), np.int64(-1)
        )

    def tokens(self, ids: Ids | Ints) -> Tokens:
        return Tokens.of([self.spelling(token_id) for token_id in ids.tolist()])

    def shown(self, ids: Ids | Ints) -> list[str]:
        return [show(self.spelling(token_id)) for token_id in ids.tolist()]

    def _probe(self, tokens: Tokens, insert: bool, amount: int) -> Ids:
        ids = np.empty(len(tokens.starts), np.uint32)
        table = self._slots, self.entries, self._offsets, self._spellings, self.size
        spans = tokens.data, tokens.starts, tokens.ends
        self.size = _probe(*table, *spans, hash_tokens(tokens, self._seed), insert, amount, ids)
        return ids


def in_pieces(spellings: Bytes, lengths: Ints) -> Iterator[tuple[int, Tokens]]:
    """Tokens laid end to end, a cacheful at a time, with the number of those before."""
    start = 0
    for first in range(0, len(lengths), _PACKED_AT_ONCE):
        piece = lengths[first : first + _PACKED_AT_ONCE]
        stop = start + int(piece.sum())
        yield first, Tokens.packed(spellings[start:stop], piece)
        start = stop


def hash_tokens(tokens: Tokens, seed: np.uint64) -> Hashes:
    hashes = np.empty(len(tokens.starts), np.uint64)
    _hash(tokens.data, tokens.starts, tokens.ends, seed, hashes)
    return hashes


@inline
def _edges(data: Bytes, start: Integer, length: Integer) -> tuple[np.uint64, np.uint64]:
    """The first and last 8 bytes. In a short token they are the same, filled out with zeros."""
    short = min(length, 8)
    own = _LOW_BYTES[np.uint64(short)]
    return load_word(data, start) & own, load_word(data, start + length - short) & own


@inline
def _hash_one(data: Bytes, start: Integer, length: Integer, seed: np.uint64) -> np.uint64:
    head, tail = _edges(data, start, length)
    other_seed = mix(seed, _MULTIPLIER) ^ _MULTIPLIER
    if length > 16:
        for at in range(start + 8, start + length - 8, 8):
            head = mix(head ^ seed, load_word(data, at) ^ other_seed)
    return np.uint64(mix(head ^ seed, tail ^ (other_seed + np.uint64(length))) * _MULTIPLIER)


@kernel
def _hash(data: Bytes, starts: Offsets, ends: Offsets, seed: np.uint64, hashes: Hashes) -> None:
    for item in range(len(starts)):
        start, length = np.int64(starts[item]), np.int64(np.uint32(ends[item] - starts[item]))
        hashes[item] = _hash_one(data, start, length, seed)


@kernel
def _count_of(
    slots: Ids, entries: Records, offsets: Ints, spellings: Bytes, padded: Any, seed: np.uint64
) -> int:
    length = len(padded) - PADDING
    hashed = _hash_one(padded, 0, length, seed)
    slot = _search(slots, entries, offsets, spellings, hashed, padded, 0, length)
    return int(entries[id_at(slots, slot)]["count"])


@kernel
def _probe(
    slots: Ids,
    entries: Records,
    offsets: Ints,
    spellings: Bytes,
    size: int,
    data: Bytes,
    starts: Offsets,
    ends: Offsets,
    hashes: Hashes,
    insert: bool,
    amount: int,
    ids: Ids,
) -> int:
    # Three stages overlap: fetch a slot; guess the id from it and fetch that entry; compare.
    for turn in range(len(ids) + AHEAD):
        if turn < len(ids):
            index.prefetch_slot(slots, hashes, turn + AHEAD)
            guess = id_at(slots, candidate(slots, hashes[turn], home(slots, hashes[turn])))
            prefetch(entries, guess)
            ids[turn] = guess
        if turn < AHEAD:
            continue
        item = np.uint64(turn - AHEAD)
        start, length = np.int64(starts[item]), np.int64(np.uint32(ends[item] - starts[item]))
        found = np.uint64(ids[item])
        if not _holds(entries, offsets, spellings, found, data, start, length):
            slot = _search(slots, entries, offsets, spellings, hashes[item], data, start, length)
            found = id_at(slots, slot)
            if found == ABSENT and insert:
                slots[slot] = slot_value(slots, hashes[item], size)
                _append(entries, offsets, spellings, size, data, start, length)
                found = np.uint64(size)
                size += 1
            ids[item] = found
        if amount != 0:
            entry = entries[found]
            entry["count"] += amount
    return size


@inline
def _search(
    slots: Ids,
    entries: Records,
    offsets: Ints,
    spellings: Bytes,
    hashed: np.uint64,
    data: Bytes,
    start: Integer,
    length: Integer,
) -> np.uint64:
    """The token's slot, or the empty one where it belongs."""
    slot = candidate(slots, hashed, home(slots, hashed))
    while slots[slot] != ABSENT:
        if _holds(entries, offsets, spellings, id_at(slots, slot), data, start, length):
            break
        slot = candidate(slots, hashed, after(slots, slot))
    return slot


@inline
def _holds(
    entries: Records,
    offsets: Ints,
    spellings: Bytes,
    token_id: np.uint64,
    data: Bytes,
    start: Integer,
    length: Integer,
) -> bool:
    entry, (head, tail) = entries[token_id], _edges(data, start, length)
    if (entry["head"] ^ head) | (entry["tail"] ^ tail) | np.uint64(entry["length"] ^ length):
        return False
    if length > 16:
        for at in range(8, length - 8, 8):
            if load_word(spellings, offsets[token_id] + at) != load_word(data, start + at):
                return False
    return True


@inline
def _append(
    entries: Records,
    offsets: Ints,
    spellings: Bytes,
    token_id: int,
    data: Bytes,
    start: Integer,
    length: Integer,
) -> None:
    entry = entries[token_id]
    entry["head"], entry["tail"] = _edges(data, start, length)
    entry["length"] = length
    copy_bytes(spellings, offsets[token_id], data, start, length)
    offsets[token_id + 1] = offsets[token_id] + length
