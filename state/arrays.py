"""Names for the array types that pass between modules, and how arrays grow and are cut."""

import mmap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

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
_HUGE_PAGE = 2 << 20
_OWN_PAGES = 4 << 20  # below this, a half-used huge page would be too much waste
_RESERVED = 512 << 20  # so that most tables are never copied again


def zeros(size: int, dtype: DTypeLike) -> Records:
    """A large table gets pages of its own: untouched ones are not resident, freed ones go back to
    the system, and huge ones spare most page faults and TLB misses."""
    nbytes = size * np.dtype(dtype).itemsize
    if nbytes < _OWN_PAGES:
        return np.zeros(size, dtype)
    try:
        pages = mmap.mmap(-1, nbytes + 2 * _HUGE_PAGE, mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError from error
    with suppress(AttributeError, OSError):  # not every system has huge pages
        pages.madvise(mmap.MADV_HUGEPAGE)
    skipped = -np.frombuffer(pages, np.uint8).ctypes.data % _HUGE_PAGE
    return np.frombuffer(pages, dtype, size, skipped)


def with_room(array: Records, used: int, needed: int) -> Records:
    """`array`, or a larger copy of its first `used` items. Spare room is zero."""
    if needed <= len(array):
        return array
    size = max(needed, 2 * len(array))
    larger = zeros(size, array.dtype)
    if larger.nbytes >= _OWN_PAGES:
        with suppress(MemoryError):  # spare pages cost only addresses, unless those are rationed
            larger = zeros(max(size, _RESERVED // array.itemsize), array.dtype)
    larger[:used].view(np.uint8)[:] = array[:used].view(np.uint8)
    return larger


def pieces(size: int) -> Iterator[slice]:
    """Cuts a long array, so that the working arrays for each piece fit the processor's cache."""
    return (slice(at, at + _PIECE) for at in range(0, size, _PIECE))
