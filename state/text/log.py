"""The `log` tokenizer: words, with what varies from line to line masked."""

import numpy as np
import regex

from urnstream.state.arrays import Flags
from urnstream.state.text.events import Events
from urnstream.state.text.masking import mask_variables
from urnstream.state.text.split import split
from urnstream.state.text.tokens import Tokens
from urnstream.state.text.words import mark_words


def split_log(events: Events, keep: regex.Pattern[str] | None) -> Tokens:
    marked, events = mark_words(events)
    words = split(marked, events.ends)
    kept = np.zeros(len(words.starts), np.bool_) if keep is None else _kept(events, words, keep)
    return mask_variables(words, marked.roles, kept)


def _kept(events: Events, words: Tokens, keep: regex.Pattern[str]) -> Flags:
    """Which words overlap a match."""
    text = str(events.data.data, "utf-8")
    byte_of_character = np.flatnonzero(events.data & 0xC0 != 0x80)
    spans: list[tuple[int, int]] = []
    start = 0
    for end in byte_of_character.searchsorted(events.ends).tolist():
        spans += ((start + m.start(), start + m.end()) for m in keep.finditer(text[start:end]))
        start = end + 1
    starts, ends = byte_of_character[[span for span in spans if span[0] < span[1]] or [(0, 0)]].T
    opened = starts.searchsorted(words.ends)
    return np.asarray(opened > ends.searchsorted(words.starts, side="right"))
