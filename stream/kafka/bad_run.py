"""Bad records in a row. A few are noise; a thousand mean a wrong option or a changed producer."""

import numpy as np

from urnstream.state.arrays import Bytes
from urnstream.state.errors import UrnstreamError
from urnstream.state.limits import MAX_BAD_RUN
from urnstream.stream.ingest.reasons import Reason


class BadRun:
    """The bad records since a partition's last good one. No commit goes past them."""

    def __init__(self) -> None:
        self.reasons: Bytes = np.zeros(0, np.uint8)

    def __len__(self) -> int:
        return len(self.reasons)

    @property
    def is_too_long(self) -> bool:
        return len(self) >= MAX_BAD_RUN

    def extend(self, reasons: Bytes) -> tuple[Bytes, int]:
        """Takes the next records' reasons, as far as the end of a run that is too long.

        Returns the reasons of the earlier records that a good one has now released, and how
        many of these records may be committed.
        """
        held = self.reasons
        # A late event was read rightly, and a topic's history may hold any number of them.
        bad = np.flatnonzero(reasons)
        bad = np.append(np.arange(-len(held), 0), bad[reasons[bad] != Reason.LATE])
        runs = bad - np.arange(len(bad))  # the same for all the records of a run
        too_long = np.flatnonzero(runs[MAX_BAD_RUN - 1 :] == runs[: 1 - MAX_BAD_RUN])
        if len(too_long):
            start, stop = bad[too_long[0]], bad[too_long[0]] + MAX_BAD_RUN
        elif len(bad) and bad[-1] == len(reasons) - 1:
            start, stop = bad[runs.searchsorted(runs[-1])], len(reasons)
        else:
            start = stop = len(reasons)
        if start <= 0:
            self.reasons = np.append(held, reasons[:stop])
            return held[:0], 0
        self.reasons = reasons[start:stop].copy()
        return held, int(start)

    def describe(self) -> str:
        commonest = Reason(int(np.bincount(self.reasons).argmax()))
        count = f"{len(self):,} bad records in a row" if len(self) > 1 else "a bad record"
        return f"{count}: the event {commonest.explanation}"

    def error(self, partition: int, offset: int) -> UrnstreamError:
        return UrnstreamError(
            f"partition {partition} has, from offset {offset}, {self.describe()}. Nothing is "
            "lost: put the option right, or go past such records with --skip-bad"
        )
