"""What callers of the library pass as events, as checked batches."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from urnstream.state.errors import LimitError, UsageError
from urnstream.state.limits import MAX_EVENT_BYTES, MAX_TOKEN_BYTES
from urnstream.state.text.events import Event, Events
from urnstream.state.text.faults import Fault, find_faults
from urnstream.state.text.tokenizer import Tokenizer

Texts = Events | str | bytes | Iterable[Event] | Iterable[int]

_PACKED_AT_ONCE = 8192


def batches_of(texts: Texts) -> Iterator[Events]:
    """A string, or a flat list of ids, is one event. Bytes are UTF-8 lines, an event each."""
    if isinstance(texts, np.ndarray):
        texts = texts.tolist()
    if isinstance(texts, Events):
        yield texts
    elif isinstance(texts, bytes | bytearray | memoryview):
        yield Events.from_lines(texts)
    elif isinstance(texts, str):
        yield Events.of([texts])
    elif isinstance(texts, Iterable):
        items: Iterator[Any] = iter(texts)
        while batch := list(islice(items, _PACKED_AT_ONCE)):
            is_ids = isinstance(batch[0], int | np.integer)
            yield Events.of([[*batch, *items]] if is_ids else batch)
    else:
        raise UsageError(f"expected a text or a list of events, not {type(texts).__name__}")


def first_tokenizer(events: Events) -> Tokenizer:
    return Tokenizer(
        "whitespace" if events.verbatim is not None and events.verbatim[0] else "words"
    )


def check(events: Events, tokenizer: Tokenizer, earlier: int) -> None:
    """An event with no tokens is harmless. Any other fault is an error, named by its place."""
    tokenizer.check_accepts(events)
    faults = find_faults(events, tokenizer)
    is_faulty = faults > Fault.EMPTY
    if events.verbatim is not None:
        is_faulty |= (faults == Fault.EMPTY) & events.verbatim & (events.sizes > 0)
    if len(faulty := np.flatnonzero(is_faulty)):
        error, problem = _PROBLEMS[faults[faulty[0]]]
        raise error(f"event {earlier + faulty[0] + 1} {problem}")


_PROBLEMS = {
    Fault.EMPTY: (UsageError, "holds an empty token"),
    Fault.ENCODING: (UsageError, "is not UTF-8"),
    Fault.EVENT_TOO_LONG: (LimitError, f"is past the limit of {MAX_EVENT_BYTES:,} bytes"),
    Fault.TOKEN_TOO_LONG: (LimitError, f"has a token past the limit of {MAX_TOKEN_BYTES:,} bytes"),
}
