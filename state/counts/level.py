"""The n-grams of one length.

A k-gram is keyed by two (k-1)-grams: its `context`, all but its last token, and its `suffix`, all
but its first. A 1-gram's id is its token's, and its context is the one record of level 0.
"""

import numpy as np

from urnstream.state.arrays import Hashes, Ids, Integer, Ints, Records, pieces, with_room
from urnstream.state.counts import index
from urnstream.state.counts.index import ABSENT, AHEAD, after, candidate, home, id_at, occupy
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.kernels.intrinsics import mix, prefetch

_LOAD = 0.7
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def gram_type(count: str) -> np.dtype[np.void]:
    """`sibling` is the next n-gram with the same context."""
    return np.dtype([("context", "u4"), ("suffix", "u4"), ("count", count), ("sibling", "u4")])


def followers_type(count: str) -> np.dtype[np.void]:
    """What follows a context: the sum of counts, how many are 1, 2 and 3 or more, and the first."""
    kinds = [("once", "u4"), ("twice", "u4"), ("more", "u4")]
    return np.dtype([("total", count), *kinds, ("first", "u4")])


class Level:
    def __init__(self, is_context: bool) -> None:
        self.size = ABSENT + 1
        self.grams: Records = np.zeros(self.size, gram_type("u4"))
        self.followers: Records = np.zeros(self.size, followers_type("u4"))
        self._is_context = is_context
        self._slots = np.zeros(1, np.uint32)

    @property
    def nbytes(self) -> int:
        return self.size * self._record_bytes + self._slots.nbytes

    @property
    def _record_bytes(self) -> int:
        return self.grams.itemsize + self._is_context * self.followers.itemsize

    def bytes_to_add(self, grams: int) -> int:
        needed = self.size + grams
        copied = self.nbytes if needed > min(len(self.grams), _LOAD * len(self._slots)) else 0
        return copied + grams * (self._record_bytes + int(8 / _LOAD))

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
        if needed > _LOAD * len(self._slots):
            slots = np.zeros(index.slots_for(needed, _LOAD), np.uint32)
            for piece in pieces(self.size - 1):
                known = self.grams[1 : self.size][piece]
                hashes = _hashes(known["context"].copy(), known["suffix"].copy())
                index.place(slots, hashes, 1 + piece.start)
            self._slots = slots

    def locate(self, contexts: Ids, suffixes: Ids, insert: bool, ids: Ids) -> None:
        """Fill in each n-gram's id. It is ABSENT if either half is."""
        if insert:
            self.reserve(len(ids))
        keys = contexts, suffixes, _hashes(contexts, suffixes)
        self.size = _probe(self._slots, self.grams, self.size, *keys, insert, ids)


def _hashes(contexts: Ids, suffixes: Ids) -> Hashes:
    hashes = np.empty(len(contexts), np.uint64)
    _hash(contexts, suffixes, index.SEED, hashes)
    return hashes


@kernel
def _hash(contexts: Ids, suffixes: Ids, seed: np.uint64, hashes: Hashes) -> None:
    for item in range(len(hashes)):
        key = np.uint64(contexts[item]) << np.uint64(32) | np.uint64(suffixes[item])
        hashes[item] = mix(mix(key ^ seed, _MULTIPLIER), _MULTIPLIER)


@kernel
def _probe(
    slots: Ids,
    grams: Records,
    size: int,
    contexts: Ids,
    suffixes: Ids,
    hashes: Hashes,
    insert: bool,
    ids: Ids,
) -> int:
    # First guess every id from the slots alone, so that the second pass can fetch keys ahead.
    for item in range(len(ids)):
        index.prefetch_slot(slots, hashes, item + 2 * AHEAD)
        ids[item] = ABSENT
        if min(contexts[item], suffixes[item]) != ABSENT:
            slot = candidate(slots, hashes[item], home(slots, hashes[item]))
            ids[item] = id_at(slots, slot)
            if ids[item] == ABSENT and insert:
                ids[item] = size
                size = _append(
                    slots, slot, hashes[item], grams, size, contexts[item], suffixes[item]
                )
    for item in range(len(ids)):
        prefetch(grams, ids[np.uint64(min(item + 2 * AHEAD, len(ids) - 1))])
        context, suffix = contexts[item], suffixes[item]
        if not _holds(grams, ids[item], context, suffix):
            slot = candidate(slots, hashes[item], home(slots, hashes[item]))
            while not _holds(grams, id_at(slots, slot), context, suffix):
                slot = candidate(slots, hashes[item], after(slots, slot))
            ids[item] = id_at(slots, slot)
            if ids[item] == ABSENT and insert:
                ids[item] = size
                size = _append(slots, slot, hashes[item], grams, size, context, suffix)
    return size


@inline
def _holds(grams: Records, gram_id: np.uint64, context: int, suffix: int) -> bool:
    """Whether a search ends here: at the key, or at ABSENT."""
    gram = grams[gram_id]
    return bool((gram["context"] == context) & (gram["suffix"] == suffix) | (gram_id == ABSENT))


@inline
def _append(
    slots: Ids,
    slot: np.uint64,
    hashed: np.uint64,
    grams: Records,
    size: int,
    context: int,
    suffix: int,
) -> int:
    occupy(slots, slot, hashed, size)
    grams[size]["context"], grams[size]["suffix"] = context, suffix
    return size + 1


@kernel
def add_counts(
    grams: Records, followers: Records, rare: Ints, contexts: Ids, ids: Ids, amounts: Ints
) -> None:
    """Add each amount to its n-gram, and replace it by what the n-gram's suffix gains.

    A suffix counts its distinct left extensions, so it gains 1 from a new n-gram and otherwise
    nothing. An ABSENT n-gram reaches back past the event's start and hands its amount on.
    `rare[c]` is how many n-grams have count c, for c from 1 to 4; its two ends are scratch.
    """
    for item in range(len(ids)):
        ahead = np.uint64(min(item + AHEAD, len(ids) - 1))
        prefetch(grams, ids[ahead])
        prefetch(followers, contexts[ahead])
        if (ids[item] == ABSENT) | (amounts[item] == 0):
            continue
        gram, context = grams[ids[item]], followers[contexts[item]]
        old: Integer = np.int64(gram["count"])
        gram["count"] = new = old + amounts[item]
        context["total"] += amounts[item]
        context["once"] += np.int64(new == 1) - np.int64(old == 1)
        context["twice"] += np.int64(new == 2) - np.int64(old == 2)
        context["more"] += np.int64(new >= 3) - np.int64(old >= 3)
        rare[np.uint64(min(old, 5))] -= 1
        rare[np.uint64(min(new, 5))] += 1
        sibling, first = gram["sibling"], context["first"]
        gram["sibling"] = first if old == 0 else sibling
        context["first"] = ids[item] if old == 0 else first
        amounts[item] = old == 0
