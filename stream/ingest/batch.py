"""A batch of records on its way to being learned."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from urnstream.state.arrays import Bytes, Floats, Ints
from urnstream.state.text.events import Events
from urnstream.state.text.faults import find_faults
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.stream.ingest.reasons import Reason


@dataclass
class Batch:
    """Each step rejects some events and keeps the rest, so received = accepted + rejected."""

    reasons: Bytes  # one Reason a record; NONE while it is accepted
    events: Events  # the accepted ones
    times: Floats | None = None  # of the accepted ones, in Unix seconds; None means on arrival

    @classmethod
    def of(cls, events: Events, times: Floats | None = None) -> Self:
        return cls(np.zeros(len(events), np.uint8), events, times)

    @property
    def accepted(self) -> Ints:
        """Each accepted event's index among the records."""
        return np.flatnonzero(self.reasons == 0)

    def rejects(self) -> Counter[str]:
        """How many records were rejected, by the label of the reason."""
        totals = np.bincount(self.reasons[self.reasons != 0])
        return Counter({Reason(code).label: n for code, n in enumerate(totals.tolist()) if n})

    def reject(self, reasons: Bytes) -> None:
        """Given one Reason for each accepted event, drop those that have one."""
        if reasons.any():
            kept = reasons == 0
            if len(reasons) == len(self.reasons):
                self.reasons = reasons
            else:
                self.reasons[self.accepted] = reasons
            self.events = self.events.select(kept)
            self.times = None if self.times is None else self.times[kept]

    def check(self, tokenizer: Tokenizer) -> Self:
        """Reject what `tokenizer` cannot take. Only a checked batch may be learned or scored."""
        reasons = find_faults(self.events, tokenizer)
        if (verbatim := self.events.verbatim) is not None:
            has_bytes = self.events.sizes > 0
            reasons[verbatim & has_bytes & (reasons == Reason.EMPTY)] = Reason.EMPTY_TOKEN
            if not tokenizer.accepts_tokens:
                reasons[verbatim & has_bytes] = Reason.TOKENS
        self.reject(reasons)
        return self

    def first_tokenizer(self) -> str | None:
        """The tokenizer that a new store gets from the first good event here, if there is one."""
        good = np.flatnonzero(find_faults(self.events, Tokenizer("whitespace")) == 0)
        if not len(good):
            return None
        verbatim = self.events.verbatim
        return "whitespace" if verbatim is not None and verbatim[good[0]] else "words"

    def before(self, record: int) -> "Batch":
        """The records that come before number `record`."""
        reasons = self.reasons[:record]
        kept = record - int(np.count_nonzero(reasons))
        return Batch(reasons, self.events[:kept], None if self.times is None else self.times[:kept])
