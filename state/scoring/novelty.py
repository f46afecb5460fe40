"""From each symbol's prediction to each event's figures."""

import math
from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Bytes, Floats, Ids, Ints
from urnstream.state.counts.vocabulary import BOUNDARY
from urnstream.state.kernels.compiler import kernel
from urnstream.state.scoring.symbols import Symbols


class Measures(NamedTuple):
    bits: Floats
    symbols: Ints
    unseen: Ints
    novelty: Floats


def measure(symbols: Symbols) -> Measures:
    size = len(symbols.ends)
    measures = Measures(
        np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    )
    bits = symbols.mixture.bits(symbols.base_bits)
    _measure(symbols.ids, symbols.ends, bits, *symbols.mixture[1:], *measures)
    return measures


@kernel
def _measure(
    ids: Ids,
    ends: Ints,
    symbol_bits: Floats,
    backoff: Floats,
    matched: Bytes,
    bits: Floats,
    symbols: Ints,
    unseen: Ints,
    novelty: Floats,
) -> None:
    first = 0
    for event in range(len(ends)):
        total = surprise = 0.0
        unknown = 0
        for symbol in range(first, ends[event]):
            total += symbol_bits[symbol]
            surprise += symbol_bits[symbol] if matched[symbol] else -math.log2(backoff[symbol])
            unknown += (matched[symbol] == 0) & (ids[symbol] != BOUNDARY)
        bits[event], symbols[event], unseen[event] = total, ends[event] - first, unknown
        novelty[event] = surprise / max(ends[event] - first, 1)
        first = ends[event]
