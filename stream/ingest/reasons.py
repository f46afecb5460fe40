"""Why a record is rejected, and what its sender can do about it."""

from enum import IntEnum

from urnstream.state.limits import MAX_EVENT_BYTES, MAX_TOKEN_BYTES


class Reason(IntEnum):
    """The first five are the values of `state.text.faults.Fault`."""

    NONE = 0
    EMPTY = 1
    ENCODING = 2
    EVENT_TOO_LONG = 3
    TOKEN_TOO_LONG = 4
    EMPTY_TOKEN = 5
    MALFORMED = 6
    FIELD = 7
    TOKENS = 8
    TIME = 9
    LATE = 10
    FUTURE = 11
    BATCH = 12

    @property
    def label(self) -> str:
        """The name in metrics, file headers and the rejects topic."""
        return self.name.lower()

    @property
    def explanation(self) -> str:
        """Completes "the event ...", naming the option to look at. Never quotes the event."""
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Reason.EMPTY: "is empty",
    Reason.ENCODING: "is not valid text in the expected encoding (check --encoding and --format)",
    Reason.EVENT_TOO_LONG: f"is longer than the limit of {MAX_EVENT_BYTES:,} bytes",
    Reason.TOKEN_TOO_LONG: f"has a token longer than the limit of {MAX_TOKEN_BYTES:,} bytes",
    Reason.EMPTY_TOKEN: "has an empty token",
    Reason.MALFORMED: "is not one whole object (check --format; a JSON file needs one a line)",
    Reason.FIELD: "has no text at --field or, without it, no valid `text`, `token` or `tokens`",
    Reason.TOKENS: "holds ready-made tokens, which only a `--tokenizer whitespace` store accepts",
    Reason.TIME: "has no RFC 3339 or Unix time at --time-field",
    Reason.LATE: "is older than --window",
    Reason.FUTURE: "is dated far in the future (check --time-field and the clocks)",
    Reason.BATCH: "is in a Kafka record batch that is damaged or too large",
}
