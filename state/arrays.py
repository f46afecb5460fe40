"""Names for the array types that pass between modules, and how arrays grow and are cut."""

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]
Ids = NDArray[np.uint32]
Ints = NDArray[np.int64]
Offsets = NDArray[np.uint32]
Records = NDArray[Any]
Integer = Any  # in a kernel: a machine integer of whatever width Numba infers

_PIECE = 1 << 15

Array = TypeVar("Array", bound=NDArray[Any])


def with_room(array: Array, used: int, needed: int) -> Array:
    """`array`, or a larger copy of its first `used` items. Spare room is zero and not resident."""
    if needed <= len(array):
        return array
    larger: Any = np.zeros(max(needed, 2 * len(array)), array.dtype)
    larger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)
    return larger  # type: ignore[no-any-return]


def pieces(size: int) -> Iterator[slice]:
    """Cuts a long array, so that the working arrays for each piece fit the processor's cache."""
    return (slice(at, at + _PIECE) for at in range(0, size, _PIECE))
