"""The symbols that have followed each token, as linked lists through the bigrams.

Only `next` needs them, so they are linked when asked for: each time, just the new bigrams.
"""

import numpy as np

from urnstream.state.arrays import Ids, Records, with_room
from urnstream.state.counts.index import ABSENT
from urnstream.state.counts.level import Level
from urnstream.state.kernels.compiler import kernel


class Successors:
    def __init__(self, unigrams: Level, bigrams: Level) -> None:
        self._unigrams, self._bigrams = unigrams, bigrams
        self._linked = ABSENT + 1
        self._latest = np.zeros(1, np.uint32)  # by token: the last bigram that begins with it
        self._earlier = np.zeros(1, np.uint32)  # by bigram: the one before it in that list

    def of(self, token_id: int) -> Ids:
        grams, size = self._bigrams.grams, self._bigrams.size
        self._latest = with_room(self._latest, len(self._latest), self._unigrams.size)
        self._earlier = with_room(self._earlier, self._linked, size)
        _link(grams, self._linked, size, self._latest, self._earlier)
        self._linked = size
        followers = self._unigrams.followers[token_id]
        symbols = np.empty(followers["once"] + followers["twice"] + followers["more"], np.uint32)
        _walk(grams, self._earlier, self._latest[token_id], symbols)
        return symbols


@kernel
def _link(bigrams: Records, first: int, stop: int, latest: Ids, earlier: Ids) -> None:
    for bigram in range(first, stop):
        token = bigrams[bigram]["context"]
        earlier[bigram], latest[token] = latest[token], bigram


@kernel
def _walk(bigrams: Records, earlier: Ids, bigram: np.uint32, symbols: Ids) -> None:
    found = 0
    while bigram != ABSENT and found < len(symbols):
        symbols[found] = bigrams[bigram]["suffix"]
        found += bigrams[bigram]["count"] > 0
        bigram = earlier[bigram]
