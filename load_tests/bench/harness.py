"""What every benchmark row shares: taking turns, pinning to cores, and the shape of a result."""

import os
import statistics
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

OURS = "urnstream"
ROUNDS = 5


@dataclass
class Row:
    """One path, measured for us and for the peers in the same run.

    `samples` maps each contender to its measurements; ours are under OURS. With peers, `target` is
    the ratio wanted over the best of them. Without, it is a bound on our own figure, or None.
    """

    path: str
    unit: str
    samples: dict[str, list[float]]
    target: float | None = None
    lower_is_better: bool = False
    note: str = ""
    medians: dict[str, float] = field(init=False)

    def __post_init__(self) -> None:
        self.medians = {name: statistics.median(values) for name, values in self.samples.items()}

    @property
    def ratio(self) -> float | None:
        ours = self.medians[OURS]
        peers = [median for name, median in self.medians.items() if name != OURS]
        if not peers:
            return None
        return min(peers) / ours if self.lower_is_better else ours / max(peers)

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        if self.ratio is not None:
            return self.ratio >= self.target
        ours = self.medians[OURS]
        return ours <= self.target if self.lower_is_better else ours >= self.target


def race(
    contenders: Mapping[str, Callable[[], object]], work: float, rounds: int = ROUNDS
) -> dict[str, list[float]]:
    """Each one's `work` a second. They take turns, so that drift in the machine hits all alike."""
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    if OURS in contenders and rounds > 1:
        contenders[OURS]()  # so that no round includes compiling
    for _ in range(rounds):
        for name, run in contenders.items():
            started = time.perf_counter()
            result = run()
            rates[name].append(work / (time.perf_counter() - started))
            del result  # freeing it is not timed
    return rates


@contextmanager
def one_core() -> Iterator[None]:
    """Holds every thread of this process, and any child started meanwhile, to one core."""
    cores = os.sched_getaffinity(0)
    _pin({max(cores)})
    try:
        yield
    finally:
        _pin(cores)


def _pin(cores: set[int]) -> None:
    for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
        with suppress(ProcessLookupError):  # it has just ended
            os.sched_setaffinity(int(thread), cores)
