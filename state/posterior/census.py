"""What queries need to know of all the counts at once. Each figure is worked out on first use."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Floats, Hashes, Ints, Records
from urnstream.state.counts.counts import Counts
from urnstream.state.counts.index import ABSENT
from urnstream.state.counts.token_table import key_from
from urnstream.state.counts.vocabulary import FIRST_TYPE, Vocabulary, hash_tokens, in_pieces
from urnstream.state.posterior.base import ROUNDING, Base

_FIXED_KEY = key_from(b"the same in every process")
_BINNED = 1 << 12


class Spectrum(NamedTuple):
    """The counts of counts: `types[i]` types have count `counts[i]`."""

    counts: Ints
    types: Ints

    @classmethod
    def of(cls, counts: Records) -> "Spectrum":
        binned = np.bincount(np.minimum(counts, _BINNED), minlength=_BINNED)[:_BINNED]
        small = np.flatnonzero(binned[1:]) + 1
        large, types = np.unique(counts[counts >= _BINNED], return_counts=True)
        return cls(np.concatenate([small, large]), np.concatenate([binned[small], types]))


class Census:
    """Valid until the counts change."""

    def __init__(self, counts: Counts, base: Base) -> None:
        base.check_room(counts.types, predicts_ends=False)
        self.counts, self.vocabulary, self.base = counts, counts.vocabulary, base
        self.n, self.types = counts.n, counts.types

    @cached_property
    def spectrum(self) -> Spectrum:
        return Spectrum.of(self.vocabulary.counts)

    @cached_property
    def forecast(self) -> float:
        """Good-Turing, with one imagined new type so that it is defined from the start."""
        return (int(np.count_nonzero(self.vocabulary.counts == 1)) + 1) / (self.n + 1)

    @cached_property
    def singletons(self) -> int:
        """How many symbols were the only occurrence of their longest n-gram."""
        levels = [level.counts for level in self.counts.ngrams.stored()] or [self.vocabulary.counts]
        return sum(int(np.count_nonzero(counts == 1)) for counts in levels)

    @cached_property
    def masses(self) -> Floats:
        """H by token id, for the types; 0 for the ids before them."""
        masses = np.exp2(-self.base.bits_by_id(self.vocabulary, slice(None)))
        masses[:FIRST_TYPE] = 0
        return masses

    @cached_property
    def unseen_mass(self) -> float:
        """1 − H(seen)."""
        if self.base.listed is None:
            tally = self.vocabulary.types_by_length()
            seen = sum(types * 2 ** -self.base.unlisted_bits(length) for length, types in tally)
        else:
            seen = self.masses.sum()
        return float(1 - seen) if 1 - seen > ROUNDING else 0.0

    @cached_property
    def listed_unseen(self) -> tuple[list[str], Floats]:
        """The tokens that only a base file knows, and their masses."""
        listed = self.base.listed
        if listed is None:
            return [], np.zeros(0)
        unseen = np.flatnonzero(self.vocabulary.find(listed) == ABSENT)
        [shown] = listed.lists()
        return [shown[i] for i in unseen], self.base.shares(listed).masses[unseen]

    @cached_property
    def canonical_ids(self) -> Ints:
        """The types in an order that does not depend on how they arrived, for seeded draws."""
        pieces = in_pieces(self.vocabulary.spellings, self.vocabulary.lengths())
        hashes: list[Hashes] = [hash_tokens(tokens, _FIXED_KEY) for _, tokens in pieces]
        return np.concatenate([*hashes, np.zeros(0, np.uint64)]).argsort() + FIRST_TYPE


def largest(values: Records, ids: Records, k: int, vocabulary: Vocabulary) -> Ints:
    """Where the k largest values are. Ties go by the spelling of `ids`, so that replicas agree."""
    chosen = np.arange(len(values))
    if len(values) > k:
        cut = np.partition(values, -k)[-k]
        above, tied = np.flatnonzero(values > cut), np.flatnonzero(values == cut)
        chosen = np.concatenate([above, _first_spelt(tied, ids, k - len(above), vocabulary)])
    keys = [(-values[i], vocabulary.spelling(ids[i]), i) for i in chosen.tolist()]
    return np.array([place for *_, place in sorted(keys)[:k]], np.int64)


def _first_spelt(places: Ints, ids: Records, k: int, vocabulary: Vocabulary) -> Ints:
    """A few places, among them the k that sort first."""
    depth, first = 0, []
    while len(places) > k:
        keys = vocabulary.sort_keys(ids[places], depth)
        cut = np.partition(keys, k - 1)[k - 1]
        first.append(places[keys < cut])
        places, k, depth = places[keys == cut], k - len(first[-1]), depth + 1
    return np.concatenate([*first, places])
