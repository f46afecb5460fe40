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
    _, backoff, matched = symbols.mixture
    _measure(symbols.ids, symbols.ends, symbols.bits, backoff, matched, order, *measures)
    return measures


@kernel
def _measure(
    ids: Ids,
    ends: Ints,
    symbol_bits: Floats,
    backoff: Floats,
    matched: Bytes,
    order: int,
    bits: Floats,
    symbols: Ints,
    unseen: Ints,
    novelty: Floats,
    is_new: Flags,
) -> None:
    first = 0
    for event in range(len(ends)):
        total = surprise = 0.0
        unknown = new = 0
        for place in range(ends[event] - first):
            symbol = np.uint64(first + place)
            cost = symbol_bits[symbol]
            total += cost
            if matched[symbol] == 0:
                cost = -math.log2(backoff[symbol])
                unknown += ids[symbol] != BOUNDARY
            is_familiar = matched[symbol] == min(order, place + 2)
            surprise += cost * (_FAMILIAR_WEIGHT if is_familiar else 1.0)
            new += not is_familiar
        bits[event], symbols[event], unseen[event] = total, ends[event] - first, unknown
        novelty[event] = surprise / max(symbols[event], 1)
        is_new[event] = new > 0 and ids[first] != BOUNDARY
        first = ends[event]
