"""The n-grams of one length.

A k-gram is keyed by two (k-1)-grams: its `context`, all but its last token, and its `suffix`, all
but its first. A 1-gram's id is its token's, and its context is the one record of level 0.
"""

import numpy as np

from urnstream.state.arrays import Hashes, Ids, Integer, Ints, Records, pieces, with_room
from urnstream.state.counts import index
from urnstream.state.counts.index import ABSENT, AHEAD, after, candidate, home, id_at, slot_value
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import prefetch

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def gram_type(count: str) -> np.dtype[np.void]:
    return np.dtype([("context", "u4"), ("suffix", "u4"), ("count", count)])


def followers_type(count: str) -> np.dtype[np.void]:
    """What follows a context: the sum of the counts, and how many are 1, 2, and 3 or more."""
    return np.dtype([("total", count), ("once", "u4"), ("twice", "u4"), ("more", "u4")])


class Level:
    def __init__(self, is_context: bool) -> None:
        self.size = ABSENT + 1
        self.grams: Records = np.zeros(self.size, gram_type("u4"))
        self.followers: Records = np.zeros(self.size, followers_type("u4"))
        self._is_context = is_context
        self._slots, self._seed = index.empty_slots(0), index.SEED

    @property
    def nbytes(self) -> int:
        return self.size * self._record_bytes + self._slots.nbytes

    @property
    def _record_bytes(self) -> int:
        return self.grams.itemsize + self._is_context * self.followers.itemsize

    def bytes_to_add(self, grams: int) -> int:
        needed = self.size + grams
        grows = needed > len(self.grams) or index.is_crowded(self._slots, needed)
        return grows * self.nbytes + grams * (self._record_bytes + index.MOST_BYTES_A_KEY)

    def widen(self) -> None:
        """Make room for counts past 2³²."""
        self.grams = self.grams[: self.size].astype(gram_type("i8"))
        self.followers = self.followers[: self.size].astype(followers_type("i8"))

    def grow_to(self, size: int) -> None:
        self.grams = with_room(self.grams, self.size, size)
        if self._is_context:
            self.followers = with_room(self.followers, self.size, size)

    def reserve(self, grams: int) -> None:
        needed = self.size + grams
        self.grow_to(needed)
        if index.is_crowded(self._slots, needed):
            slots = index.empty_slots(needed)
            for piece in pieces(self.size - 1):
                known = self.grams[1 : self.size][piece]
                hashes = self._hashes(known["context"].copy(), known["suffix"].copy())
                index.place(slots, hashes, 1 + piece.start)
            self._slots = slots

    def locate(self, contexts: Ids, suffixes: Ids, insert: bool, ids: Ids) -> None:
        """Fill in each n-gram's id. It is ABSENT if either half is."""
        if insert:
            self.reserve(len(ids))
        keys = contexts, suffixes, self._hashes(contexts, suffixes)
        places, new = np.empty((2, len(ids)), np.uint32)
        _find(self._slots, self.grams, *keys, places, ids)
        if insert:
            self.size = _insert(self._slots, self.grams, self.size, *keys, places, new, ids)

    def _hashes(self, contexts: Ids, suffixes: Ids) -> Hashes:
        hashes = np.empty(len(contexts), np.uint64)
        _hash(contexts, suffixes, self._seed, hashes)
        return hashes


@kernel
def _hash(contexts: Ids, suffixes: Ids, seed: np.uint64, hashes: Hashes) -> None:
    for item in range(len(hashes)):
        key = np.uint64(contexts[item]) << np.uint64(32) | np.uint64(suffixes[item])
        mixed = (key ^ seed) * _MULTIPLIER
        mixed = (mixed ^ mixed >> np.uint64(32)) * _MULTIPLIER
        # Pairs with an ABSENT half all go to one place, which stays in the cache.
        hashes[item] = mixed * np.uint64(min(contexts[item], suffixes[item]) != ABSENT)


@kernel
def _find(
    slots: Ids, grams: Records, contexts: Ids, suffixes: Ids, hashes: Hashes, places: Ids, ids: Ids
) -> None:
    """Guesses every id from the slots alone, so that keys can be fetched before checking them."""
    for item in range(len(ids)):
        index.prefetch_slot(slots, hashes, item + AHEAD)
        places[item] = slot = candidate(slots, hashes[item], home(slots, hashes[item]))
        ids[item] = id_at(slots, slot)
    for item in range(len(ids)):
        prefetch(grams, ids[np.uint64(min(item + AHEAD, len(ids) - 1))])
        context, suffix = contexts[item], suffixes[item]
        if not _ends_search(grams, ids[item], context, suffix):
            places[item] = slot = _search(slots, grams, hashes[item], places[item], context, suffix)
            ids[item] = id_at(slots, slot)


@kernel
def _insert(
    slots: Ids,
    grams: Records,
    size: int,
    contexts: Ids,
    suffixes: Ids,
    hashes: Hashes,
    places: Ids,
    new: Ids,
    ids: Ids,
) -> int:
    """Whether an n-gram is new is a coin toss, so the new are listed first, without a branch."""
    count: Integer = np.uint64(0)
    for item in range(len(ids)):
        new[count] = item
        count += np.uint64((ids[item] == ABSENT) & (min(contexts[item], suffixes[item]) != ABSENT))
    new = new[:count]
    for turn, at in enumerate(new):
        prefetch(slots, places[new[np.uint64(min(turn + AHEAD // 2, len(new) - 1))]])
        slot, context, suffix = np.uint64(places[at]), contexts[at], suffixes[at]
        if slots[slot] != ABSENT:
            slot = _search(slots, grams, hashes[at], slot, context, suffix)
        if slots[slot] == ABSENT:
            slots[slot] = slot_value(slots, hashes[at], size)
            gram = grams[np.uint64(size)]
            gram["context"], gram["suffix"] = context, suffix
            size += 1
        ids[at] = id_at(slots, slot)
    return size


@inline
def _search(
    slots: Ids, grams: Records, hashed: np.uint64, start: Integer, context: int, suffix: int
) -> np.uint64:
    """From `start` on, the n-gram's slot or the empty one where it belongs."""
    slot = candidate(slots, hashed, np.uint64(start))
    while not _ends_search(grams, id_at(slots, slot), context, suffix):
        slot = candidate(slots, hashed, after(slots, slot))
    return slot


@inline
def _ends_search(grams: Records, gram_id: np.uint64, context: int, suffix: int) -> bool:
    gram = grams[gram_id]
    differences = (gram["context"] ^ context) | (gram["suffix"] ^ suffix)
    return bool(np.uint64(differences) * np.uint64(gram_id) == 0)


@inline
def fetch_ahead(grams: Records, followers: Records, contexts: Ids, ids: Ids, item: int) -> None:
    if item + AHEAD < len(ids):
        prefetch(grams, ids[np.uint64(item + AHEAD)])
        prefetch(followers, contexts[np.uint64(item + AHEAD)])


@kernel
def add_counts(
    grams: Records, followers: Records, contexts: Ids, ids: Ids, rare: Ints, amounts: Ints
) -> None:
    add_in_place(grams, followers, contexts, ids, rare, amounts)


@inline
def add_in_place(
    grams: Records, followers: Records, contexts: Ids, ids: Ids, rare: Ints, amounts: Ints
) -> bool:
    """Add each amount to its n-gram, and replace it by what the n-gram's suffix gains.

    A suffix counts its distinct left extensions, so it gains 1 from a new n-gram and otherwise
    nothing. An ABSENT n-gram reaches back past the event's start and hands its amount on.
    `rare[c]` is how many n-grams have count c, for c from 1 to 4; its two ends are scratch.
    Returns whether any suffix gains.
    """
    gained = 0
    for item in range(len(ids)):
        fetch_ahead(grams, followers, contexts, ids, item)
        if min(np.int64(ids[item]), amounts[item]) == 0:
            gained |= amounts[item]
            continue
        gram, context = grams[ids[item]], followers[contexts[item]]
        old: Integer = np.int64(gram["count"])
        gram["count"] = new = old + amounts[item]
        context["total"] += amounts[item]
        amounts[item] = old == 0
        gained |= amounts[item]
        if old > 4:
            continue
        context["once"] += np.int64(new == 1) - np.int64(old == 1)
        context["twice"] += np.int64(new == 2) - np.int64(old == 2)
        context["more"] += np.int64(new >= 3) - np.int64(old >= 3)
        rare[np.uint64(old)] -= 1
        rare[np.uint64(min(new, 5))] += 1
    return gained != 0
