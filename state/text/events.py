"""A batch of events in one buffer, so that no Python object is needed for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from urnstream.state.arrays import Bytes, Flags, Ints
from urnstream.state.errors import UsageError
from urnstream.state.kernels.compiler import kernel
from urnstream.state.kernels.intrinsics import (
    LANES,
    append_positions,
    bytes_between,
    copy_bytes,
    count_bits,
)

NEWLINE = 0x0A
TOKEN_SEPARATOR = b"\xff"  # UTF-8 never holds this byte, so no token does

Token = str | int
Event = str | Iterable[Token]


@dataclass(frozen=True, slots=True)
class Events:
    """Event i ends with the newline at `data[ends[i]]`, and may hold others.

    A `verbatim` event is not text but ready-made tokens, joined by TOKEN_SEPARATOR.
    """

    data: Bytes
    ends: Ints
    verbatim: Flags | None = None

    def __post_init__(self) -> None:
        # Always read-only, so that `bytes` need no copy and kernels compile for one kind of array.
        object.__setattr__(self, "data", _read_only(self.data))

    @classmethod
    def from_lines(cls, lines: bytes | bytearray | memoryview | Bytes) -> "Events":
        """One event a line. A buffer of whole lines is not copied."""
        data = np.frombuffer(lines, np.uint8)
        if len(data) and data[-1] != NEWLINE:
            data = np.append(data, np.uint8(NEWLINE))
        data, ends = _read_only(data), np.empty(len(data) // 16 + 2 * LANES, np.int64)
        if (found := _find_newlines(data, ends)) + 2 * LANES > len(ends):
            _find_newlines(data, ends := np.empty(found + 2 * LANES, np.int64))
        return cls(data, ends[:found])

    @classmethod
    def from_items(cls, items: Sequence[bytes], verbatim: Sequence[bool] | None = None) -> "Events":
        events = cls.from_lines(b"\n".join([*items, b""]))
        ends = events.ends
        if len(ends) != len(items):
            ends = np.cumsum(np.fromiter(map(len, items), np.int64, len(items)) + 1) - 1
        flags = np.array(verbatim, np.bool_) if verbatim is not None and any(verbatim) else None
        return cls(events.data, ends, flags)

    @classmethod
    def from_texts(cls, texts: Sequence[str], errors: str = "strict") -> "Events":
        lines = cls.from_lines("\n".join([*texts, ""]).encode(errors=errors))
        if len(lines) == len(texts):
            return lines
        return cls.from_items([text.encode(errors=errors) for text in texts])

    @classmethod
    def of(cls, events: Sequence[Event]) -> "Events":
        """Each item is a text, or a list of tokens."""
        try:
            return cls.from_texts(events)  # type: ignore[arg-type]
        except (TypeError, UnicodeEncodeError):
            pass  # tokens, or an error that is better named below
        items = [_encode(e) if isinstance(e, str) else join_tokens(e) for e in events]
        return cls.from_items(items, [not isinstance(event, str) for event in events])

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, span: slice) -> "Events":
        first, stop, _ = span.indices(len(self))
        start = self.start(first)
        verbatim = None if self.verbatim is None else self.verbatim[span]
        return Events(self.data[start : self.start(stop)], self.ends[span] - start, verbatim)

    @property
    def sizes(self) -> Ints:
        """Each event's bytes, without its closing newline."""
        return np.diff(self.ends, prepend=-1) - 1

    def holding(self, places: Ints) -> list[int]:
        """The events, in order, that hold these bytes of `data`."""
        indices: list[int] = np.unique(self.ends.searchsorted(places)).tolist()
        return indices

    def start(self, index: int) -> int:
        return int(self.ends[index - 1]) + 1 if index else 0

    def item(self, index: int) -> bytes:
        return self.data[self.start(index) : self.ends[index]].tobytes()

    def text(self, index: int) -> str:
        return self.item(index).replace(TOKEN_SEPARATOR, b" ").decode(errors="replace")

    def select(self, wanted: Flags) -> "Events":
        data, ends = np.empty_like(self.data), np.empty(np.count_nonzero(wanted), np.int64)
        size = _copy_wanted(self.data, self.ends, wanted, data, ends)
        return Events(data[:size], ends, None if self.verbatim is None else self.verbatim[wanted])

    def replace(self, items: dict[int, bytes]) -> "Events":
        """A copy in which the events at these rising indices have new contents."""
        pieces: list[Any] = []
        growth, copied = np.zeros(len(self), np.int64), 0
        for index, item in items.items():
            start, end = self.start(index), int(self.ends[index])
            pieces += self.data[copied:start], item
            growth[index], copied = len(item) - (end - start), end
        data = np.frombuffer(bytearray().join([*pieces, self.data[copied:].data]), np.uint8)
        return Events(data, self.ends + np.cumsum(growth), self.verbatim)

    def chunks(self, size: int) -> Iterator["Events"]:
        """Runs of whole events, of about `size` bytes each."""
        if 0 < len(self.data) <= size:
            yield self
            return
        first = 0
        while first < len(self):
            stop = int(self.ends.searchsorted(self.start(first) + size)) + 1
            yield self[first:stop]
            first = stop


def join_tokens(tokens: Iterable[Token]) -> bytes:
    """The contents of a verbatim event."""
    if isinstance(tokens, bytes | bytearray) or not isinstance(tokens, Iterable):
        raise UsageError(f"an event is a text or a list of tokens, not {type(tokens).__name__}")
    return TOKEN_SEPARATOR.join(map(spell, tokens))


def spell(token: Token) -> bytes:
    """A token's bytes. Id 5 is the token `5`."""
    if isinstance(token, str):
        return _encode(token)
    if isinstance(token, int | np.integer) and not isinstance(token, bool):
        return b"%d" % token
    raise UsageError(f"a token is a string or an integer, not {type(token).__name__}")


def _encode(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise UsageError("the text holds half of a surrogate pair, which is not Unicode") from None


def _read_only(data: Bytes) -> Bytes:
    if data.flags.writeable:
        data = data.view()
        data.flags.writeable = False
    return data


@kernel
def _find_newlines(data: Bytes, ends: Ints) -> int:
    """Counts them all. They are all recorded if `ends` has 2·LANES items to spare."""
    found, whole_blocks, last_place = 0, len(data) - len(data) % LANES, len(ends) - 2 * LANES
    for at in range(0, whole_blocks, LANES):
        newlines = bytes_between(data, at, NEWLINE, NEWLINE)
        append_positions(ends, min(found, last_place), at, newlines, 4)
        found += count_bits(newlines)
    for at in range(whole_blocks, len(data)):
        ends[min(found, last_place)] = at
        found += data[at] == NEWLINE
    return found


@kernel
def _copy_wanted(data: Bytes, ends: Ints, wanted: Flags, kept: Bytes, kept_ends: Ints) -> int:
    start = size = count = 0
    for event in range(len(ends)):
        stop = ends[event] + 1
        if wanted[event]:
            copy_bytes(kept, size, data, start, stop - start)
            size += stop - start
            kept_ends[count] = size - 1
            count += 1
        start = stop
    return size
