"""The base measure H. It is handled as code lengths, −log₂ H, since long tokens underflow."""

import math
from typing import Any, NamedTuple

import numpy as np

from urnstream.state.arrays import Floats, Ids, Ints
from urnstream.state.counts.index import ABSENT
from urnstream.state.counts.vocabulary import FIRST_TYPE, Vocabulary
from urnstream.state.errors import UsageError
from urnstream.state.posterior.prior import Prior
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.state.text.tokens import Tokens

BITS_PER_BYTE = math.log2(257)  # 256 bytes and "stop" are equally likely
ROUNDING = 1e-12  # a mass that should be zero, as subtraction leaves it

_LENGTHS = np.arange(140)  # by the last of these, a spelling's mass has underflowed to 0


class BaseShares(NamedTuple):
    """H of each of some tokens, in both forms."""

    bits: Floats
    masses: Floats


class Base:
    """Listed tokens have their weights. What is left is spread over all, evenly or by spelling."""

    def __init__(self, prior: Prior, tokenizer: Tokenizer) -> None:
        self.outcomes = prior.outcomes
        self.listed = tokenizer.normalise(list(prior.weights)) if prior.weights else None
        self._weights = np.zeros(1)
        if self.listed is not None:
            self._listing = Vocabulary()
            ids = self._listing.intern(self.listed, 0)
            self._weights = np.bincount(ids, list(prior.weights.values()))  # type: ignore[assignment]
            self.listed = self._listing.tokens(np.arange(FIRST_TYPE, self._listing.size))
        leftover = 1 - math.fsum(self._weights)
        leftover_bits = -math.log2(leftover) if leftover > ROUNDING else math.inf
        self._bits_per_byte, self._fixed_bits = BITS_PER_BYTE, BITS_PER_BYTE + leftover_bits
        if self.outcomes is not None:
            self._bits_per_byte, self._fixed_bits = 0.0, math.log2(self.outcomes)
        self._masses_by_length = np.exp2(-self.unlisted_bits(_LENGTHS))

    @property
    def is_diffuse(self) -> bool:
        return self.outcomes is None and self.listed is None

    def check_room(self, types: int, predicts_ends: bool) -> None:
        if self.outcomes is not None and types + predicts_ends > self.outcomes:
            ends = " and the end of an event" if predicts_ends else ""
            raise UsageError(f"--base uniform:{self.outcomes} is too few for {types:,} types{ends}")

    def shares(self, tokens: Tokens) -> BaseShares:
        lengths = (tokens.ends - tokens.starts).astype(np.int64)
        bits = self.unlisted_bits(lengths)
        if self.listed is None:
            return BaseShares(bits, self._masses_by_length.take(lengths, mode="clip"))
        bits = _with_weights(bits, self._weights[self._listing.find(tokens)])
        return BaseShares(bits, np.exp2(-bits))

    def bits_by_id(self, vocabulary: Vocabulary, ids: Ids | Ints | slice) -> Floats:
        bits: Floats = self.unlisted_bits(vocabulary.lengths(ids))
        if self.listed is not None:
            weights = np.zeros(vocabulary.size)
            weights[vocabulary.find(self.listed)] = self._weights[FIRST_TYPE:]
            weights[ABSENT] = 0
            bits = _with_weights(bits, weights[ids])
        return bits

    def unlisted_bits(self, lengths: Any) -> Any:
        return lengths * self._bits_per_byte + self._fixed_bits


def _with_weights(bits: Floats, weights: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(-np.logaddexp2(-bits, np.log2(weights)))
