"""An event's text with its surprising tokens coloured."""

from statistics import median

from urnstream.state.results import TokenScore
from urnstream.stream.report.lines import shown

UNSEEN, SURPRISING, PLAIN = "\x1b[1;31m", "\x1b[1;33m", "\x1b[0m"

# A known token stands out if it is this unlikely, and this much more so than its neighbours.
_LEAST_BITS = 6
_TIMES_THE_MEDIAN = 1.5


def highlight(text: str, tokens: list[TokenScore]) -> str:
    """Tokens are sought in order, ignoring case. A mask is not in the text, and is passed over."""
    threshold = max(_LEAST_BITS, _TIMES_THE_MEDIAN * median([t.bits for t in tokens] or [0]))
    folded = _fold(text)
    pieces: list[str] = []
    written = sought = 0
    for token in tokens:
        start = folded.find(_fold(token.token), sought)
        if start < 0 or not token.token:
            continue
        sought = start + len(token.token)
        if not token.count or token.bits >= threshold:
            colour = SURPRISING if token.count else UNSEEN
            pieces += shown(text[written:start]), colour, shown(text[start:sought]), PLAIN
            written = sought
    return "".join([*pieces, shown(text[written:])])


def _fold(text: str) -> str:
    """Lower case, of the same length."""
    return text.replace("İ", "i").lower()
