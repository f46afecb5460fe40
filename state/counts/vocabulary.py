"""Tokens to ids, with each token's count."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from urnstream.state.arrays import Bytes, Hashes, Ids, Ints, Records, with_room
from urnstream.state.counts import index, token_table
from urnstream.state.counts.index import ABSENT
from urnstream.state.counts.token_table import BLOCK, ENTRY
from urnstream.state.text.tokens import PADDING, Tokens, show

BOUNDARY = 1  # the empty token: before an event as context, after it as a prediction
FIRST_TYPE = 2
TYPES = slice(FIRST_TYPE, None)

_KEY = token_table.key_from(index.SEED.tobytes())
_PADDING_BYTES = bytes(PADDING)
_PACKED_AT_ONCE = 1 << 14  # times the longest token, this must fit an Offset


class Vocabulary:
    def __init__(self) -> None:
        self.size = BOUNDARY
        self.entries = np.zeros(FIRST_TYPE, ENTRY)  # the one after the last says where that stops
        self.entries["start"][ABSENT] = 1  # a length of -1, which no token has
        self._spellings = np.zeros(2 * PADDING, np.uint8)
        self._slots, self._key = index.empty_slots(0), _KEY
        self._length_tally: Counter[int] = Counter()
        self.intern(Tokens.of([b""]), 0)

    @property
    def counts(self) -> Ints:
        """By id, as a view."""
        return self.entries["count"][: self.size]

    @property
    def spellings(self) -> Bytes:
        """Every type, end to end."""
        return self._spellings[: self._starts[-1]]

    @property
    def nbytes(self) -> int:
        return self.size * ENTRY.itemsize + len(self.spellings) + self._slots.nbytes

    @property
    def _starts(self) -> Ints:
        return self.entries["start"][: self.size + 1]

    def lengths(self, ids: Records | slice = TYPES) -> Ints:
        starts = self._starts
        return starts[1:][ids] - starts[:-1][ids]

    def types_by_length(self) -> list[tuple[int, int]]:
        """Sorted. Only the types that are new since the last call are visited."""
        tally = np.bincount(self.lengths(slice(FIRST_TYPE + self._length_tally.total(), None)))
        self._length_tally.update({size: int(tally[size]) for size in tally.nonzero()[0].tolist()})
        return sorted(self._length_tally.items())

    def bytes_to_add(self, types: int, spelling_bytes: int) -> int:
        needed = self.size + types
        grows = needed >= len(self.entries) or index.is_crowded(self._slots, needed)
        each = ENTRY.itemsize + index.MOST_BYTES_A_KEY
        return grows * self.nbytes + types * each + spelling_bytes

    def find(self, tokens: Tokens) -> Ids:
        """Each token's id, or ABSENT."""
        return self._probe(tokens, insert=False, amount=0)

    def count_of(self, spelling: bytes) -> int:
        """`find` for one token, without the cost of a batch."""
        padded = spelling + _PADDING_BYTES
        return token_table.count_of(self._slots, self.entries, self._spellings, self._key, padded)

    def intern(self, tokens: Tokens, amount: int) -> Ids:
        """Each token's id, a new one if need be. Each occurrence adds `amount` to its count."""
        self.reserve(len(tokens.starts), len(tokens.data))
        return self._probe(tokens, insert=True, amount=amount)

    def reserve(self, types: int, spelling_bytes: int) -> None:
        needed, used = self.size + types, len(self.spellings)
        self.entries = with_room(self.entries, self.size + 1, needed + 1)
        self._spellings = with_room(self._spellings, used, used + spelling_bytes + PADDING)
        if index.is_crowded(self._slots, needed):
            slots, lengths = index.empty_slots(needed), self.lengths(slice(BOUNDARY, None))
            for first, tokens in in_pieces(self.spellings, lengths):
                index.place(slots, hash_tokens(tokens, self._key), BOUNDARY + first)
            self._slots = slots

    def spelling(self, token_id: int) -> bytes:
        starts = self.entries["start"]
        return self._spellings[starts[token_id] : starts[token_id + 1]].tobytes()

    def sort_keys(self, ids: Records, depth: int) -> Ints:
        """Each token's byte at this depth, or -1 past its end."""
        bytes_there = self._spellings.take(self._starts[ids] + depth, mode="clip")
        return np.where(depth < self.lengths(ids), bytes_there, np.int64(-1))

    def tokens(self, ids: Ids | Ints) -> Tokens:
        return Tokens.of([self.spelling(token_id) for token_id in ids.tolist()])

    def shown(self, ids: Ids | Ints) -> list[str]:
        return [show(self.spelling(token_id)) for token_id in ids.tolist()]

    def _probe(self, tokens: Tokens, insert: bool, amount: int) -> Ids:
        ids = np.empty(len(tokens.starts), np.uint32)
        table = self._slots, self.entries, self._spellings, self.size
        spans = tokens.data, tokens.starts, tokens.ends, hash_tokens(tokens, self._key)
        scratch = np.empty(BLOCK, np.uint8), np.empty(2 * BLOCK, np.uint32)
        self.size = token_table.probe(*table, *spans, insert, amount, ids, *scratch)
        return ids


def in_pieces(spellings: Bytes, lengths: Ints) -> Iterator[tuple[int, Tokens]]:
    """Tokens laid end to end, a cacheful at a time, with the number of those before."""
    start = 0
    for first in range(0, len(lengths), _PACKED_AT_ONCE):
        piece = lengths[first : first + _PACKED_AT_ONCE]
        stop = start + int(piece.sum())
        yield first, Tokens.packed(spellings[start:stop], piece)
        start = stop


def hash_tokens(tokens: Tokens, key: Ids) -> Hashes:
    hashes = np.empty(len(tokens.starts), np.uint64)
    token_table.hash_all(tokens.data, tokens.starts, tokens.ends, key, hashes)
    return hashes
