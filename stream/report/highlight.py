"""An event's text with its surprising tokens coloured."""

from statistics import median

import numpy as np

from urnstream.state.results import Scores
from urnstream.state.text.events import Events
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.stream.report.lines import shown, text_of

RED, YELLOW, PLAIN = "\x1b[1;31m", "\x1b[33m", "\x1b[0m"

_RED_BITS = 24  # about what the shortest unseen word costs
# A cheaper token stands out if it is this unlikely, and this much more so than its neighbours.
_YELLOW_BITS = 6
_TIMES_THE_MEDIAN = 1.5


def highlight_all(events: Events, scores: Scores, tokenizer: Tokenizer) -> list[str]:
    assert scores.symbol_bits is not None
    bits = np.split(scores.symbol_bits, scores.symbols.cumsum())
    return [
        highlight(text_of(events, index), tokens, bits[index].tolist())
        for index, tokens in enumerate(tokenizer.split(events).lists())
    ]


def highlight(text: str, tokens: list[str], bits: list[float]) -> str:
    """Tokens are sought in order, ignoring case. A mask is not in the text, and is passed over."""
    threshold = min(_RED_BITS, max(_YELLOW_BITS, _TIMES_THE_MEDIAN * median(bits or [0])))
    folded = _fold(text)
    pieces: list[str] = []
    written = sought = 0
    for token, cost in zip(tokens, bits, strict=False):  # the event's end has bits too
        if (start := folded.find(_fold(token), sought)) < 0:
            continue
        sought = start + len(token)
        if cost >= threshold:
            colour = RED if cost >= _RED_BITS else YELLOW
            pieces += shown(text[written:start]), colour, shown(text[start:sought]), PLAIN
            written = sought
    return "".join([*pieces, shown(text[written:])])


def _fold(text: str) -> str:
    """Lower case, of the same length."""
    return text.replace("İ", "i").lower()
