"""Counts as the plain arrays that files hold, and the checks that make them safe for kernels."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from urnstream.state.arrays import Bytes, Records
from urnstream.state.counts.calibration import BINS
from urnstream.state.counts.ngrams import StoredLevel
from urnstream.state.counts.vocabulary import FIRST_TYPE
from urnstream.state.errors import UrnstreamError
from urnstream.state.limits import MAX_TOKEN_BYTES

ORDER_1_ARRAYS = ("events", "scores", "spellings", "lengths", "counts")

_LARGEST_TOTAL = 1 << 56  # leaves room for sums in 64 bits


class Stored(NamedTuple):
    events: Records
    scores: Records
    spellings: Bytes
    lengths: Records
    counts: Records
    levels: list[StoredLevel]

    def to_arrays(self) -> dict[str, Records]:
        """Each in the narrowest unsigned type that holds it."""
        arrays = {name: getattr(self, name) for name in ORDER_1_ARRAYS}
        for length, level in enumerate(self.levels, 2):
            arrays |= {f"{name}{length}": array for name, array in level._asdict().items()}
        return {name: _narrowest(array) for name, array in arrays.items()}

    @classmethod
    def checked(cls, arrays: Mapping[str, Records], order: int) -> "Stored":
        counts = _checked(arrays, "counts", low=1)
        lengths = _checked(arrays, "lengths", len(counts), low=1, high=MAX_TOKEN_BYTES)
        spellings = _checked(arrays, "spellings", int(lengths.sum()), high=0xFF)
        levels, last_id = [], FIRST_TYPE + len(counts) - 1
        for length in range(2, order + 1):
            gram_counts = _checked(arrays, f"counts{length}")
            contexts, suffixes = (
                _checked(arrays, f"{half}{length}", len(gram_counts), low=1, high=last_id)
                for half in ("contexts", "suffixes")
            )
            levels.append(StoredLevel(contexts, suffixes, gram_counts))
            last_id = len(gram_counts)
        events, scores = _checked(arrays, "events", 1), _checked(arrays, "scores")
        if len(scores) > BINS + 1:
            raise UrnstreamError("the array `scores` is too long")
        return cls(events, scores, spellings.astype(np.uint8, copy=False), lengths, counts, levels)


def _narrowest(array: Records) -> Records:
    return np.ascontiguousarray(array, np.min_scalar_type(array.max(initial=0)))


def _checked(
    arrays: Mapping[str, Records],
    name: str,
    size: int | None = None,
    low: int = 0,
    high: int | None = None,
) -> Records:
    """Without `high` the array holds counts, and it is their sum that is bounded."""
    array = arrays.get(name)
    if array is None or array.ndim != 1 or array.dtype.kind not in "ui":
        raise UrnstreamError(f"the array `{name}` is missing or does not hold integers")
    if size is not None and len(array) != size:
        raise UrnstreamError(f"the array `{name}` has {len(array):,} items, not {size:,}")
    largest = array.sum(dtype=np.float64) if high is None else array.max(initial=0)
    if len(array) and (array.min() < low or largest > (_LARGEST_TOTAL if high is None else high)):
        raise UrnstreamError(f"the array `{name}` holds a value that is out of range")
    return array.astype(np.int64) if array.dtype == np.uint64 else array
