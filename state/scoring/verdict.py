"""An event is flagged if it holds something never seen and its novelty is among the highest
`flag_rate` of the scores so far. So a familiar stream raises no flags, and a steady one few."""

import math

import numpy as np

from urnstream.state.arrays import Flags, Ints
from urnstream.state.counts.calibration import BINS, FLAGS, bins_of
from urnstream.state.errors import UsageError
from urnstream.state.kernels.compiler import kernel
from urnstream.state.posterior.census import Census
from urnstream.state.scoring.novelty import Measures

WARM_UP_EVENTS = 100
DEFAULT_FLAG_RATE = 0.05

_MARGIN = 0.9  # so that chance seldom takes a steady stream past its rate
_HIGHEST_ESTIMATE = 4.0  # bits a symbol: a higher threshold would miss plainly new events


def check_flag_rate(flag_rate: float | None) -> float:
    if flag_rate is None:
        return DEFAULT_FLAG_RATE
    if not 0 < flag_rate < 1:
        raise UsageError(f"--flag-rate is between 0 and 1, such as 0.01, not {flag_rate!r}")
    return float(flag_rate)


def estimate_threshold(census: Census, flag_rate: float) -> float | None:
    """For counts that were learned without scores, if they show the stream to be repetitive.

    By Good-Turing, new n-grams come as often as those seen once. If that is within the rate, any
    may be flagged; otherwise Markov's inequality bounds the share of high scores.
    """
    counts = census.counts
    if counts.scores[:BINS].sum() >= WARM_UP_EVENTS or counts.events < WARM_UP_EVENTS:
        return None

    def threshold(singletons: int) -> float | None:
        if singletons <= flag_rate * counts.events:
            return 0.0
        bound = singletons / counts.n * math.log2(counts.n + 1) / flag_rate
        return bound if bound <= _HIGHEST_ESTIMATE else None

    # Those of the top order are tallied already, and often too many by themselves.
    is_possible = threshold(int(counts.ngrams.rare[-1, 1])) is not None
    return threshold(census.singletons) if is_possible else None


def judge(
    measures: Measures, histogram: Ints, flag_rate: float, estimate: float | None, calibrate: bool
) -> tuple[Flags, Flags]:
    """Each event's flag, and whether it came in warm-up, when only an `estimate` can give one.
    With `calibrate`, each score then joins the histogram."""
    flagged, too_few = np.empty((2, len(measures.novelty)), np.bool_)
    bins = bins_of(measures.novelty)
    stand_in = BINS if estimate is None else int(bins_of(np.array(estimate)))
    _judge(bins, measures.is_new, histogram, flag_rate, stand_in, calibrate, flagged, too_few)
    return flagged, too_few & (estimate is None)


@kernel
def _judge(
    bins: Ints,
    is_new: Flags,
    histogram: Ints,
    flag_rate: float,
    stand_in: int,
    calibrate: bool,
    flagged: Flags,
    too_few: Flags,
) -> None:
    total = 0
    for count in histogram[:BINS]:
        total += count
    threshold, at_or_above = BINS, 0
    for event in range(len(bins)):
        # Scores drift up while a model is young, so a stream near its limit gets a stricter rank.
        allowed = flag_rate * total * (0.5 if histogram[FLAGS] > _MARGIN * flag_rate * total else 1)
        while threshold > 0 and at_or_above + histogram[threshold - 1] <= _MARGIN * allowed:
            threshold -= 1
            at_or_above += histogram[threshold]
        while threshold < BINS and at_or_above > _MARGIN * allowed:
            at_or_above -= histogram[threshold]
            threshold += 1
        too_few[event] = total < WARM_UP_EVENTS
        flagged[event] = is_new[event] and bins[event] >= (
            stand_in if too_few[event] else threshold
        )
        if calibrate:
            histogram[bins[event]] += 1
            histogram[FLAGS] += flagged[event]
            total += 1
            at_or_above += bins[event] >= threshold
