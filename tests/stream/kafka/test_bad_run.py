import random

import numpy as np

from urnstream.state.limits import MAX_BAD_RUN
from urnstream.stream.ingest.reasons import Reason
from urnstream.stream.kafka.bad_run import BadRun


def one_at_a_time(reasons):
    committed, held = [], []
    for reason in reasons:
        held.append(reason)
        if reason in (Reason.NONE, Reason.LATE):
            committed, held = committed + held, []
        elif len(held) == MAX_BAD_RUN:
            break
    return committed, held


def test_any_batching_equals_one_record_at_a_time():
    rng = random.Random(0)
    for _ in range(300):
        reasons = []
        for _ in range(rng.randint(1, 6)):
            kind = rng.choice([Reason.NONE, Reason.LATE, Reason.EMPTY, Reason.MALFORMED])
            reasons += [kind] * rng.choice([1, 2, 500, MAX_BAD_RUN - 1, MAX_BAD_RUN])
        run, committed, rest = BadRun(), [], np.array(reasons, np.uint8)
        while len(rest) and not run.is_too_long:
            chunk, rest = np.split(rest, [rng.choice([1, 499, 1000, 5000])])
            released, settled = run.extend(chunk)
            committed += [*released, *chunk[:settled]]
        assert (committed, run.reasons.tolist()) == one_at_a_time(reasons)
