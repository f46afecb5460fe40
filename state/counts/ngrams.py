"""Every n-gram up to an order, with the counts that Kneser-Ney smoothing reads.

Each symbol counts once, towards the longest n-gram that ends in it and fits its event. Those
counts add, and are what files hold. Shorter n-grams count their distinct left extensions.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Ids, Ints, Records, pieces, zeros
from urnstream.state.counts.level import Level, add_counts
from urnstream.state.counts.successors import Successors
from urnstream.state.counts.vocabulary import BOUNDARY
from urnstream.state.kernels.threads import call_in_order, map_in_threads
from urnstream.state.limits import MAX_ORDER

_NARROW_COUNTS = 1 << 32


class Paths(NamedTuple):
    """For each symbol (a column) and length k (a row): the k-gram ending in it, and its context."""

    contexts: Ids
    grams: Ids


class StoredLevel(NamedTuple):
    """The n-grams with ids from 1 up."""

    contexts: Records
    suffixes: Records
    counts: Records


class Ngrams:
    def __init__(self, order: int) -> None:
        self.order = order
        self.levels = [Level(is_context=length < order) for length in range(order + 1)]
        self.rare = np.zeros((order + 1, 6), np.int64)
        self._symbols = 0  # no count exceeds this
        self._reserve(np.array([BOUNDARY], np.uint32), 0)

    @property
    def nbytes(self) -> int:
        return sum(level.nbytes for level in self.levels)

    def tables(self) -> tuple[tuple[Records, ...], tuple[Records, ...]]:
        """Each level's n-grams and followers, padded so that one compiled kernel fits any order."""
        levels = self.levels + self.levels[:1] * (MAX_ORDER - self.order)
        return tuple(lv.grams for lv in levels), tuple(lv.followers for lv in levels)

    def _reserve(self, token_ids: Ids, symbols: int) -> None:
        """Make room for these token ids, and for counts to rise by `symbols`."""
        size = max(self.levels[1].size, int(token_ids.max()) + 1)
        self.levels[1].grow_to(size)
        self.levels[1].size = size
        if self._symbols < _NARROW_COUNTS <= self._symbols + symbols:
            for level in self.levels:
                level.widen()
        self._symbols += symbols

    def walk(self, symbols: Ids, insert: bool) -> Paths:
        """The paths along whole events, each closed by BOUNDARY."""
        if insert:
            self._reserve(symbols, len(symbols))
        contexts, grams = paths = self._paths_from(symbols)
        contexts[2, :1] = BOUNDARY
        for length in range(2, self.order + 1):
            contexts[length, 1:] = grams[length - 1, :-1]
            if length == 3:  # longer contexts inherit the gap
                contexts[3] *= contexts[2] != BOUNDARY
            self.levels[length].locate(contexts[length], grams[length - 1], insert, grams[length])
        return paths

    def branch(self, context: Ids, symbols: Ids) -> Paths:
        """The paths to each symbol from one column of `Paths.contexts`."""
        contexts, grams = paths = self._paths_from(symbols)
        contexts[:] = context[:, None]
        for length in range(2, self.order + 1):
            self.levels[length].locate(contexts[length], grams[length - 1], False, grams[length])
        return paths

    def _paths_from(self, symbols: Ids) -> Paths:
        paths = Paths(*np.zeros((2, self.order + 1, len(symbols)), np.uint32))
        paths.grams[1] = symbols
        return paths

    def learn(self, symbols: Ids, amounts: Ints) -> None:
        paths = self.walk(symbols, insert=True)
        for length in range(self.order, 0, -1):
            self._add(length, paths.contexts[length], paths.grams[length], amounts)

    def _add(self, length: int, contexts: Ids, ids: Ids, amounts: Ints) -> None:
        grams, followers = self.levels[length].grams, self.levels[length - 1].followers
        add_counts(grams, followers, contexts, ids, self.rare[length], amounts)

    @cached_property
    def successors(self) -> Successors:
        return Successors(self.levels[1], self.levels[2])

    def stored(self) -> Iterator[StoredLevel]:
        """Levels 2 and up, with only the counts that add."""
        opens_event = np.arange(self.levels[1].size) == BOUNDARY
        for length, level in enumerate(self.levels[2:], 2):
            grams = level.grams[: level.size]
            contexts, counts = grams["context"].copy(), grams["count"]
            if length < self.order:
                opens_event = opens_event[contexts]
                counts = counts * opens_event
            yield StoredLevel(contexts[1:], grams["suffix"][1:], counts[1:])

    def add_stored(self, stored: list[StoredLevel], token_ids: Ids) -> None:
        """Add another table's levels. `token_ids` maps its token ids to ours."""
        self._reserve(token_ids, sum(int(level.counts.sum()) for level in stored))
        our_ids = [token_ids]
        for level, theirs in zip(self.levels[2:], stored, strict=True):
            our_ids.append(_intern(level, theirs, our_ids[-1]))
        amounts = np.zeros(len(our_ids[-1]), np.int64)
        for length in range(self.order, 1, -1):
            shorter, ids = our_ids[length - 2 : length]
            amounts = self._add_level(length, stored[length - 2], shorter, ids[1:], amounts[1:])
        self._add(1, np.zeros_like(token_ids), token_ids, amounts)

    def _add_level(
        self, length: int, theirs: StoredLevel, shorter: Ids, ids: Ids, gained: Ints
    ) -> Ints:
        """Adds their counts, and what longer n-grams handed down. Returns what suffixes gain."""

        def add(work: tuple[slice, Ids, Ints]) -> tuple[slice, Ints]:
            piece, contexts, amounts = work
            self._add(length, contexts, ids[piece], amounts)
            return piece, amounts

        prepared = (
            (piece, shorter.take(theirs.contexts[piece]), gained[piece] + theirs.counts[piece])
            for piece in pieces(len(ids))
        )
        gains = zeros(len(shorter), np.int64)
        for piece, amounts in map_in_threads(add, prepared, threads=1):
            np.add.at(gains, theirs.suffixes[piece], amounts)
        return gains


def _intern(level: Level, theirs: StoredLevel, shorter: Ids) -> Ids:
    """Our id for each of their ids, given the same map of the level below."""
    contexts, suffixes, _ = theirs
    ids = zeros(len(contexts) + 1, np.uint32)
    level.reserve(len(ids) - level.size)
    calls = (
        (shorter.take(contexts[piece]), shorter.take(suffixes[piece]), True, ids[1:][piece])
        for piece in pieces(len(contexts))
    )
    call_in_order(level.locate, calls)
    return ids
