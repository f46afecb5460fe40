"""An open-addressing index from hashes to ids, for tables that keep their keys in id order.

The slots are a power of two in number. A slot's low bits hold an id and the bits above hold part
of its hash, so that a probe seldom fetches a key in vain. A hash only ever picks candidates: the
table compares keys.
"""

import secrets

import numpy as np

from urnstream.state.arrays import Hashes, Ids, Integer, zeros
from urnstream.state.errors import LimitError
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import (
    WORD_LANES,
    largest_matching,
    lowest_bit,
    matching_or_zero,
    prefetch,
)

ABSENT = 0  # no key has this id: it fills empty slots, and its record stays zero
AHEAD = 64  # how many items ahead a loop asks for memory
SEED = np.uint64(secrets.randbits(64))  # secret, so that no text can be made to collide
MOST_BYTES_A_KEY = 12

_LOAD = 0.7
_LAST_LANE = np.uint64(WORD_LANES - 1)
_MOST_SLOTS = 1 << 32


def is_crowded(slots: Ids, keys: int) -> bool:
    return keys > _LOAD * len(slots)


def empty_slots(keys: int) -> Ids:
    slots = max(WORD_LANES, 1 << int(keys / _LOAD).bit_length())
    if slots > _MOST_SLOTS:
        raise LimitError(f"a table cannot hold {keys:,} entries; use a lower --order or a --window")
    return zeros(slots, np.uint32)


@inline
def home(slots: Ids, hashed: np.uint64) -> np.uint64:
    """The start of a cache line, so that one comparison nearly always ends the search."""
    return (hashed >> np.uint64(32)) & np.uint64(len(slots) - WORD_LANES)


@inline
def after(slots: Ids, slot: np.uint64) -> np.uint64:
    return (slot + np.uint64(1)) & np.uint64(len(slots) - 1)


@inline
def id_at(slots: Ids, slot: np.uint64) -> np.uint64:
    return np.uint64(slots[slot]) & np.uint64(len(slots) - 1)


@inline
def candidate(slots: Ids, hashed: np.uint64, slot: np.uint64) -> np.uint64:
    """The first slot from this one on that is empty or may hold the key."""
    hash_bits = ~np.uint64(len(slots) - 1)
    line, lane = slot & ~_LAST_LANE, slot & _LAST_LANE
    found = matching_or_zero(slots, line, hashed, hash_bits) >> lane
    while not found:
        line = slot = after(slots, line + _LAST_LANE)
        found = matching_or_zero(slots, line, hashed, hash_bits)
    return slot + np.uint64(lowest_bit(found))


@inline
def guess(slots: Ids, hashed: np.uint64) -> np.uint64:
    """An id that is in use, or ABSENT. If the table has the key, it is nearly always the key's."""
    id_bits = np.uint64(len(slots) - 1)
    return np.uint64(largest_matching(slots, home(slots, hashed), hashed, ~id_bits)) & id_bits


@inline
def slot_value(slots: Ids, hashed: np.uint64, key_id: int) -> np.uint64:
    return hashed & ~np.uint64(len(slots) - 1) | np.uint64(key_id)


@inline
def prefetch_slot(slots: Ids, hashes: Hashes, item: Integer) -> None:
    prefetch(slots, home(slots, hashes[min(np.uint64(item), np.uint64(len(hashes) - 1))]))


@kernel
def place(slots: Ids, hashes: Hashes, first_id: int) -> None:
    """Index distinct keys, whose ids rise from `first_id`."""
    for item in range(len(hashes)):
        prefetch_slot(slots, hashes, item + AHEAD)
        slot = candidate(slots, hashes[item], home(slots, hashes[item]))
        while slots[slot] != ABSENT:
            slot = candidate(slots, hashes[item], after(slots, slot))
        slots[slot] = slot_value(slots, hashes[item], first_id + item)
