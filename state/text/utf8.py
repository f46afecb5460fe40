"""Whether lines are valid UTF-8. Decoding them to find out would take longer than counting them."""

import numpy as np

from urnstream.state.arrays import Bytes
from urnstream.state.kernels.compiler import kernel
from urnstream.state.kernels.intrinsics import LANES, bytes_between

_LOOK_BACK = 3
_OPENING = 2 * LANES


def decodes(data: bytes | memoryview) -> bool:
    try:
        str(data, "utf-8")
    except UnicodeDecodeError:
        return False
    return True


def is_utf8(lines: Bytes) -> bool:
    """The last byte must be ASCII."""
    if len(lines) < _OPENING:
        return decodes(lines.data)
    opening = np.frombuffer(bytes(_LOOK_BACK) + lines[:_OPENING].tobytes(), np.uint8)
    return _bytes_fit(opening) and _bytes_fit(lines)


@kernel
def _bytes_fit(data: Bytes) -> bool:
    """Whether each byte after the first three may follow the three before it."""
    wrong = np.uint64(0)
    for block in range(_LOOK_BACK, len(data), LANES):
        at = min(block, len(data) - LANES)
        if not bytes_between(data, at, 0x80, 0xFF) | bytes_between(data, at - 3, 0x80, 0xFF):
            continue
        must_continue = (
            bytes_between(data, at - 1, 0xC2, 0xF4)
            | bytes_between(data, at - 2, 0xE0, 0xF4)
            | bytes_between(data, at - 3, 0xF0, 0xF4)
        )
        wrong |= must_continue ^ bytes_between(data, at, 0x80, 0xBF)
        wrong |= bytes_between(data, at, 0xC0, 0xC1) | bytes_between(data, at, 0xF5, 0xFF)
        # Overlong forms, surrogates, and points past U+10FFFF.
        wrong |= bytes_between(data, at - 1, 0xE0, 0xE0) & bytes_between(data, at, 0x80, 0x9F)
        wrong |= bytes_between(data, at - 1, 0xF0, 0xF0) & bytes_between(data, at, 0x80, 0x8F)
        wrong |= bytes_between(data, at - 1, 0xED, 0xED) & bytes_between(data, at, 0xA0, 0xBF)
        wrong |= bytes_between(data, at - 1, 0xF4, 0xF4) & bytes_between(data, at, 0x90, 0xBF)
    return not wrong
