"""The `log` tokenizer: words, with whatever varies from line to line masked."""

import numpy as np
import regex

from urnstream.state.arrays import Bytes, Flags, Ints, Offsets
from urnstream.state.kernels.compiler import inline, kernel
from urnstream.state.text.events import Events
from urnstream.state.text.split import is_between, split
from urnstream.state.text.tokens import MASK_PREFIX, Tokens
from urnstream.state.text.words import mark_words

MASKS = [MASK_PREFIX + b"<NUM>"]


def split_log(events: Events, keep: regex.Pattern[str] | None) -> Tokens:
    marked, events = mark_words(events)
    tokens = split(marked, events.ends)
    at = len(events.data)
    tokens.data[at : at + 6] = np.frombuffer(MASKS[0], np.uint8)
    _mask(tokens.data, tokens.starts, tokens.ends, at)
    return tokens


@kernel
def _mask(text: Bytes, starts: Offsets, ends: Offsets, mask: int) -> None:
    for i in range(len(starts)):
        for at in range(starts[i], ends[i]):
            if is_between(text[at], 0x30, 0x39):
                starts[i], ends[i] = mask, mask + 6
                break
