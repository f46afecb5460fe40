"""From each symbol's prediction to each event's figures.

`novelty` is in bits a symbol. A symbol counts in full if it had never followed its context, and a
tenth otherwise, so a rare but known line ranks below a new one. Spelling an unseen token is free:
its length says nothing of its interest.
"""

import math
from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Bytes, Flags, Floats, Ids, Ints
from urnstream.state.counts.vocabulary import BOUNDARY
from urnstream.state.kernels.compiler import kernel
from urnstream.state.scoring.symbols import Symbols

_FAMILIAR_WEIGHT = 0.1
_NEAR_UNDERFLOW = 1e-150  # no known symbol's probability, nor any back-off, is as small


class Measures(NamedTuple):
    bits: Floats
    symbols: Ints
    unseen: Ints
    novelty: Floats
    is_new: Flags  # holds an n-gram never seen


def measure(symbols: Symbols, order: int) -> Measures:
    size = len(symbols.ends)
    (bits, novelty), (count, unseen) = np.empty((2, size)), np.empty((2, size), np.int64)
    measures = Measures(bits, count, unseen, novelty, np.empty(size, np.bool_))
    mixture, base = symbols.mixture, symbols.base
    probabilities, backoff = mixture.probabilities(base.masses), mixture.backoff
    ids, ends = symbols.ids, symbols.ends
    _measure(order, ids, ends, probabilities, backoff, mixture.matched, base.bits, *measures)
    return measures


@kernel
def _measure(
    order: int,
    ids: Ids,
    ends: Ints,
    probabilities: Floats,
    backoff: Floats,
    matched: Bytes,
    base_bits: Floats,
    bits: Floats,
    symbols: Ints,
    unseen: Ints,
    novelty: Floats,
    is_new: Flags,
) -> None:
    """Probabilities are multiplied, so that an event takes two logarithms and not one a symbol."""
    first = 0
    for event in range(len(ends)):
        familiar = fresh = 1.0
        familiar_bits = fresh_bits = spelling_bits = 0.0
        unknown = new = 0
        for place in range(ends[event] - first):
            symbol = np.uint64(first + place)
            probability = probabilities[symbol]
            if matched[symbol] == 0:
                probability = backoff[symbol]
                spelling_bits += base_bits[symbol]
                unknown += ids[symbol] != BOUNDARY
            is_fresh = matched[symbol] != min(order, place + 2)
            familiar *= max(probability, 1.0 * is_fresh)
            fresh *= max(probability, 1.0 - is_fresh)
            new += is_fresh
            if min(familiar, fresh) < _NEAR_UNDERFLOW or first + place + 1 == ends[event]:
                familiar_bits -= math.log2(familiar)
                fresh_bits -= math.log2(fresh)
                familiar = fresh = 1.0
        bits[event] = familiar_bits + fresh_bits + spelling_bits
        symbols[event], unseen[event] = ends[event] - first, unknown
        novelty[event] = (_FAMILIAR_WEIGHT * familiar_bits + fresh_bits) / max(symbols[event], 1)
        is_new[event] = new > 0 and ids[first] != BOUNDARY
        first = ends[event]
