"""Tokens as spans of one buffer, and how a token is shown."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Bytes, Ints, Offsets
from urnstream.state.kernels.compiler import kernel
from urnstream.state.kernels.intrinsics import SPAN

PADDING = SPAN  # kernels read whole spans, so a buffer goes on this far past its last token
MASK_PREFIX = b"\xff"  # not UTF-8, so no text can spell a mask


class Tokens(NamedTuple):
    """Token i is `data[starts[i]:ends[i]]`. Event e ends just before token `event_ends[e]`."""

    data: Bytes
    starts: Offsets
    ends: Offsets
    event_ends: Ints

    @classmethod
    def packed(cls, spellings: bytes | Bytes, lengths: Ints | Offsets) -> "Tokens":
        """One event, from its tokens laid end to end."""
        data = np.zeros(len(spellings) + PADDING, np.uint8)
        data[:-PADDING] = np.frombuffer(spellings, np.uint8)
        offsets = np.zeros(len(lengths) + 1, np.uint32)
        offsets[1:] = lengths.cumsum()
        return cls(data, offsets[:-1], offsets[1:], np.array([len(lengths)]))

    @classmethod
    def of(cls, spellings: Sequence[bytes]) -> "Tokens":
        lengths = np.fromiter(map(len, spellings), np.int64, len(spellings))
        return cls.packed(b"".join(spellings), lengths)

    def run(self, first: int, size: int) -> "Tokens":
        """The whole events from this one on that hold about `size` tokens; at least one."""
        before = int(self.event_ends[first - 1]) if first else 0
        ends = self.event_ends[first:]
        ends = ends[: ends.searchsorted(before + size) + 1]
        span = slice(before, ends[-1])
        return Tokens(self.data, self.starts[span], self.ends[span], ends - before)

    def with_ends(self) -> "Tokens":
        """With the empty token after each event: what a model with contexts predicts."""
        starts, ends = np.empty((2, len(self.starts) + len(self.event_ends)), np.uint32)
        _insert_ends(self.starts, self.ends, self.event_ends, starts, ends)
        return Tokens(
            self.data, starts, ends, self.event_ends + np.arange(1, len(self.event_ends) + 1)
        )

    def spellings(self) -> list[bytes]:
        data = self.data.tobytes()
        return [data[a:b] for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]

    def lists(self) -> list[list[str]]:
        """Each event's tokens, as people read them."""
        shown = list(map(show, self.spellings()))
        return [shown[first:stop] for first, stop in pairwise([0, *self.event_ends.tolist()])]


def show(spelling: bytes) -> str:
    return spelling.removeprefix(MASK_PREFIX).decode(errors="replace")


@kernel
def _insert_ends(
    starts: Offsets, ends: Offsets, event_ends: Ints, new_starts: Offsets, new_ends: Offsets
) -> None:
    """Without a loop for each event, whose length no branch predictor could guess."""
    for place in range(len(new_ends)):
        new_starts[place], new_ends[place] = 0, 1
    for event in range(len(event_ends)):
        new_ends[event_ends[event] + event] = 0
    token = np.uint64(0)
    for place in range(len(new_ends) if len(starts) else 0):
        is_token, source = new_ends[place], min(token, np.uint64(len(starts) - 1))
        new_starts[place], new_ends[place] = starts[source] * is_token, ends[source] * is_token
        token += is_token
