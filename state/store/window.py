"""Forgetting: event time is cut into panes, and one cutoff says which panes are still live."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Flags, Floats, Ints

PANES = 12  # in a window. The model holds these and the pane being filled
CLOCK_SKEW = 300.0  # seconds by which an event may be ahead of our clock
EARLIEST_PANE = -(1 << 53)


class Placement(NamedTuple):
    """One entry an event."""

    panes: Ints
    late: Flags
    future: Flags


class Window:
    def __init__(self, seconds: float) -> None:
        self.pane_seconds = seconds / PANES

    def pane_of(self, times: Floats) -> Ints:
        panes = np.floor(np.nan_to_num(times, nan=-np.inf) / self.pane_seconds)
        return np.clip(panes, EARLIEST_PANE, -EARLIEST_PANE).astype(np.int64)

    def place(self, times: Floats, newest: int | None, now: float) -> Placement:
        """Each event is judged by those before it, so batching does not change the verdict."""
        with np.errstate(over="ignore"):
            panes = self.pane_of(times)
        future = times > now + CLOCK_SKEW
        capped = np.where(future, EARLIEST_PANE, np.minimum(panes, self.pane_at(now)))
        reached = np.maximum(
            np.maximum.accumulate(capped), EARLIEST_PANE if newest is None else newest
        )
        return Placement(panes, (panes < reached - PANES) | (panes == EARLIEST_PANE), future)

    def advance(self, newest: int | None, panes: Iterable[int], now: float) -> int | None:
        """The newest pane once these are counted. The clock caps it: the future expires nothing."""
        present = self.pane_at(now)
        return latest([newest, *(min(pane, present) for pane in panes)])

    def pane_at(self, time: float) -> int:
        return int(time // self.pane_seconds)


def latest(panes: Iterable[int | None]) -> int | None:
    return max((pane for pane in panes if pane is not None), default=None)


def is_live(pane: int, newest: int | None) -> bool:
    """`newest` is None without a window, and before the first event."""
    return newest is None or pane >= newest - PANES
