"""Whether an event is novel enough to flag, by a threshold that follows the stream's own scores."""

import numpy as np

from urnstream.state.arrays import Flags, Floats, Ints
from urnstream.state.counts.calibration import BINS, bins_of
from urnstream.state.errors import UsageError
from urnstream.state.kernels.compiler import kernel

WARM_UP_EVENTS = 200
DEFAULT_FLAG_RATE = 0.05
FAMILIAR_BIN = 16


def check_flag_rate(flag_rate: float | None) -> float:
    if flag_rate is None:
        return DEFAULT_FLAG_RATE
    if not 0 < flag_rate < 1:
        raise UsageError(f"--flag-rate is between 0 and 1, such as 0.01, not {flag_rate!r}")
    return float(flag_rate)


def judge(
    novelty: Floats, histogram: Ints, flag_rate: float, calibrate: bool
) -> tuple[Flags, Flags]:
    """Each event's flag, and whether it came in warm-up. With `calibrate`, each score then joins
    the histogram."""
    flagged, warming_up = np.empty((2, len(novelty)), np.bool_)
    _judge(bins_of(novelty), histogram, flag_rate, calibrate, flagged, warming_up)
    return flagged, warming_up


@kernel
def _judge(
    bins: Ints,
    histogram: Ints,
    flag_rate: float,
    calibrate: bool,
    flagged: Flags,
    warming_up: Flags,
) -> None:
    total = 0
    for count in histogram:
        total += count
    threshold, at_or_above = BINS, 0
    for event in range(len(bins)):
        # The lowest threshold that no more than `flag_rate` of the scores so far have reached.
        allowed = flag_rate * (total + 1) - 1
        while threshold > FAMILIAR_BIN and at_or_above + histogram[threshold - 1] <= allowed:
            threshold -= 1
            at_or_above += histogram[threshold]
        while threshold < BINS and at_or_above > allowed:
            at_or_above -= histogram[threshold]
            threshold += 1
        warming_up[event] = total < WARM_UP_EVENTS
        flagged[event] = bins[event] >= threshold and not warming_up[event]
        if calibrate:
            histogram[bins[event]] += 1
            total += 1
            at_or_above += bins[event] >= threshold
