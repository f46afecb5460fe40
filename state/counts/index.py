"""An open-addressing index from hashes to ids, for tables that keep their keys in id order.

The slots are a power of two in number. A slot's low bits hold an id and the bits above hold part
of its hash, so that a probe seldom fetches a key in vain. A hash only ever picks candidates: the
table compares keys.
"""

import secrets

import numpy as np

from urnstream.state.arrays import Hashes, Ids
from urnstream.state.errors import LimitError
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import prefetch

ABSENT = 0  # no key has this id: it fills empty slots, and its record stays zero
AHEAD = 16  # how many items ahead a loop asks for memory
SEED = np.uint64(secrets.randbits(64))  # per process, so that no text can be made to collide

_MOST_SLOTS = 1 << 32


def slots_for(keys: int, load: float) -> int:
    slots = 1 << max(4, int(keys / load).bit_length())
    if slots > _MOST_SLOTS:
        raise LimitError(f"a table cannot hold {keys:,} entries; use a lower --order or a --window")
    return slots


@inline
def home(slots: Ids, hashed: np.uint64) -> np.uint64:
    return (hashed >> np.uint64(32)) & np.uint64(len(slots) - 1)


@inline
def after(slots: Ids, slot: np.uint64) -> np.uint64:
    return (slot + np.uint64(1)) & np.uint64(len(slots) - 1)


@inline
def id_at(slots: Ids, slot: np.uint64) -> np.uint64:
    return np.uint64(slots[slot]) & np.uint64(len(slots) - 1)


@inline
def candidate(slots: Ids, hashed: np.uint64, slot: np.uint64) -> np.uint64:
    """The first slot from this one on that is empty or may hold the key."""
    while slots[slot] != ABSENT and np.uint32(slots[slot] ^ hashed) >= np.uint64(len(slots)):
        slot = after(slots, slot)
    return slot


@inline
def occupy(slots: Ids, slot: np.uint64, hashed: np.uint64, key_id: int) -> None:
    slots[slot] = hashed & ~np.uint64(len(slots) - 1) | np.uint64(key_id)


@inline
def prefetch_slot(slots: Ids, hashes: Hashes, item: int) -> None:
    prefetch(slots, home(slots, hashes[np.uint64(min(item, len(hashes) - 1))]))


@kernel
def place(slots: Ids, hashes: Hashes, first_id: int) -> None:
    """Index distinct keys, whose ids rise from `first_id`."""
    for item in range(len(hashes)):
        prefetch_slot(slots, hashes, item + 2 * AHEAD)
        slot = home(slots, hashes[item])
        while slots[slot] != ABSENT:
            slot = after(slots, slot)
        occupy(slots, slot, hashes[item], first_id + item)
