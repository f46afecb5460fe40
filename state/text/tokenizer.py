"""The three tokenizers, behind one door."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from urnstream.state.errors import UsageError
from urnstream.state.text.events import Events, Token, spell
from urnstream.state.text.log import split_log
from urnstream.state.text.masking import MASK
from urnstream.state.text.split import mark_whitespace, split
from urnstream.state.text.tokens import Tokens, show
from urnstream.state.text.words import mark_words

# Raise a revision whenever some text would split differently: a store then refuses to mix them.
REVISIONS = {"whitespace": 1, "words": 1, "log": 1}

_PIECE_BYTES = 1 << 18


@dataclass(frozen=True, slots=True)
class SplitEvents(Events):
    pieces: Sequence[Tokens] = ()


class Tokenizer:
    """
    >>> Tokenizer("words").split(Events.of(["Disk OK!"])).lists()
    [['disk', 'ok', '!']]
    """

    def __init__(self, name: str, keep: str | None = None) -> None:
        if name not in REVISIONS:
            raise UsageError(f"--tokenizer is one of {', '.join(REVISIONS)}, not {name!r}")
        if keep is not None and name != "log":
            raise UsageError("--keep exempts text from masking, so it needs --tokenizer log")
        try:
            self._keep = None if keep is None else regex.compile(keep, regex.IGNORECASE)
        except regex.error as error:
            raise UsageError(f"--keep is not a regular expression: {error}") from None
        self.name, self.keep = name, keep
        self.revision = REVISIONS[name]
        self.default_order = 3 if name == "log" else 1
        self.accepts_tokens = name == "whitespace"

    def split(self, events: Events) -> Tokens:
        """The events must be valid UTF-8, as `find_faults` checks."""
        if self.accepts_tokens:
            return split(mark_whitespace(events), events.ends)
        self.check_accepts(events)
        if self.name == "log":
            return split_log(events, self._keep)
        marked, events = mark_words(events)
        return split(marked, events.ends)

    def in_pieces(self, events: Events) -> Iterable[Tokens]:
        """The tokens of runs of events, each short enough to be worked on in the cache."""
        if isinstance(events, SplitEvents):
            return events.pieces
        return map(self.split, events.chunks(_PIECE_BYTES))

    def split_once(self, events: Events) -> Events:
        """For events that will be scored, learned and shown, all by this tokenizer's rules."""
        return SplitEvents(events.data, events.ends, events.verbatim, list(self.in_pieces(events)))

    def check_accepts(self, events: Events) -> None:
        if not self.accepts_tokens and events.verbatim is not None and events.verbatim.any():
            raise UsageError(f"ready-made tokens need --tokenizer whitespace, not {self.name}")

    def normalise(self, asked: Sequence[Token]) -> Tokens:
        """A query's tokens as they are stored. The empty token, an event's end, stays empty."""
        try:
            spellings = list(map(str.encode, asked))  # type: ignore[arg-type]
        except (TypeError, UnicodeEncodeError):
            spellings = list(map(spell, asked))
        if self.accepts_tokens:
            return Tokens.of(spellings)
        tokens = self._split_asked(spellings)
        if np.array_equal(tokens.event_ends, np.arange(1, len(asked) + 1)):
            return tokens
        return Tokens.of([self.normalise_one(spelling) for spelling in spellings])

    def normalise_one(self, spelling: bytes) -> bytes:
        if self.accepts_tokens or not spelling:
            return spelling
        if self.name == "words" and spelling.isalnum():
            return spelling.lower()
        if self.name == "log" and spelling.decode() == show(MASK):
            return MASK
        pieces = self._split_asked([spelling]).spellings()
        if len(pieces) != 1:
            named = ", ".join(repr(show(piece)) for piece in pieces[:10]) or "nothing"
            asked = spelling.decode()[:100]
            raise UsageError(f"{asked!r} is not one token: `{self.name}` splits it into {named}")
        return pieces[0]

    def _split_asked(self, spellings: list[bytes]) -> Tokens:
        """Whether `keep` spares a word depends on its neighbours, so alone it is never masked."""
        splitter = self if self._keep is None else Tokenizer("words")
        return splitter.split(Events.from_items(spellings))

    def split_context(self, text: str) -> Tokens:
        """An event's opening, in which the mask may be written as answers show it."""
        if self.name != "log" or show(MASK) not in text:
            return self.split(Events.of([text]))
        parts = (self.split(Events.of([part])).spellings() for part in text.split(show(MASK)))
        return Tokens.of([spelling for part in parts for spelling in (*part, MASK)][:-1])
