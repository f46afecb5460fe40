"""All of a model's state. Counts add, so shards, snapshots and readers share this one type."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from urnstream.state.arrays import Flags, Floats, Ids, Ints, Records
from urnstream.state.counts import calibration, stored
from urnstream.state.counts.ngrams import Ngrams
from urnstream.state.counts.vocabulary import BOUNDARY, FIRST_TYPE, Vocabulary, in_pieces
from urnstream.state.kernels.threads import call_in_order
from urnstream.state.limits import check_order
from urnstream.state.text.events import Events
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.state.text.tokens import Tokens


class Counts:
    """One writer at a time, and no reader meanwhile: the owner locks."""

    ORDER_1_ARRAYS = stored.ORDER_1_ARRAYS

    def __init__(self, order: int) -> None:
        check_order(order)
        self.order = order
        self.n = 0
        self.events = 0
        self.scores = np.zeros(calibration.BINS + 1, np.int64)
        self.vocabulary = Vocabulary()
        self.ngrams = Ngrams(order)

    @property
    def types(self) -> int:
        return self.vocabulary.size - FIRST_TYPE

    @property
    def nbytes(self) -> int:
        return self.vocabulary.nbytes + self.ngrams.nbytes

    def learn(self, events: Events, tokenizer: Tokenizer) -> None:
        """The events must be free of faults."""
        pieces = tokenizer.in_pieces(events)
        if self.order == 1:
            for tokens in pieces:
                self.admit(tokens, amount=1)
            return
        # The vocabulary and the n-grams share no table, so each can have a core.
        admitted = ((self.admit(s, amount=1), amounts_of(s)) for s in map(Tokens.with_ends, pieces))
        call_in_order(self.ngrams.learn, admitted)

    def admit(self, symbols: Tokens, amount: int) -> Ids:
        """Give ids to these events' symbols: from order 2, tokens and ends.

        With `amount` 0, counting the tokens is left to the caller.
        """
        ids, events = self.vocabulary.intern(symbols, amount), len(symbols.event_ends)
        self.vocabulary.counts[BOUNDARY] = 0  # an end is no token
        self.n += len(ids) - (events if self.order > 1 else 0)
        self.events += events
        return ids

    def add_scores(self, novelty: Floats, flagged: Flags) -> None:
        np.add.at(self.scores, calibration.bins_of(novelty), 1)
        self.scores[calibration.FLAGS] += np.count_nonzero(flagged)

    def to_arrays(self) -> dict[str, Records]:
        """May be views, valid until the next change."""
        vocabulary = self.vocabulary
        return stored.Stored(
            np.array([self.events]),
            np.trim_zeros(self.scores, "b"),
            vocabulary.spellings,
            vocabulary.lengths(),
            vocabulary.counts[FIRST_TYPE:],
            list(self.ngrams.stored()),
        ).to_arrays()

    def add_arrays(self, arrays: Mapping[str, Records]) -> None:
        """Add another's `to_arrays`. They are checked first, so a refusal changes nothing."""
        other = stored.Stored.checked(arrays, self.order)
        vocabulary = self.vocabulary
        surely_new = (
            len(other.counts) - self.types,
            len(other.spellings) - len(vocabulary.spellings),
        )
        vocabulary.reserve(*surely_new)
        our_ids = [np.arange(BOUNDARY + 1, dtype=np.uint32)]
        for first, tokens in in_pieces(other.spellings, other.lengths):
            our_ids.append(ids := vocabulary.intern(tokens, 0))
            np.add.at(vocabulary.counts, ids, other.counts[first:][: len(ids)].astype(np.int64))
        self.n += int(other.counts.sum())
        self.events += int(other.events[0])
        self.scores[: len(other.scores)] += other.scores
        if self.order > 1:
            self.ngrams.add_stored(other.levels, np.concatenate(our_ids))

    def bytes_to_add(self, arrays: Mapping[str, Records]) -> int:
        """At most this much more memory is in use at any moment of `add_arrays`."""

        def size(name: str) -> int:
            return len(arrays.get(name, ()))

        needed = self.vocabulary.bytes_to_add(size("counts"), size("spellings"))
        for length, level in enumerate(self.ngrams.levels[1:] if self.order > 1 else (), 1):
            grams = size("counts" if length == 1 else f"counts{length}")
            needed += level.bytes_to_add(grams) + 12 * grams  # ids and amounts, while merging
        return needed

    def as_counter(self) -> Counter[str]:
        ids = np.arange(FIRST_TYPE, self.vocabulary.size)
        counts = self.vocabulary.counts[ids].tolist()
        return Counter(dict(zip(self.vocabulary.shown(ids), counts, strict=True)))


def amounts_of(symbols: Tokens) -> Ints:
    """What each symbol adds when learned. An event without tokens teaches nothing."""
    amounts, ends = np.ones(len(symbols.starts), np.int64), symbols.event_ends
    amounts[ends[0] - 1] = ends[0] > 1
    amounts[ends[np.flatnonzero(np.diff(ends) == 1)]] = 0
    return amounts
