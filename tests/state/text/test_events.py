from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from urnstream.state.limits import MAX_EVENT_BYTES, MAX_TOKEN_BYTES
from urnstream.state.text.events import Events, join_tokens
from urnstream.state.text.faults import Fault, find_faults
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.state.text.utf8 import decodes, is_utf8


def items(events):
    return [events.item(index) for index in range(len(events))]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("a\n", max_size=70).map(str.encode), max_size=30), st.integers(0, 99))
def test_packing_loses_nothing(given_items, size):
    events = Events.from_items(given_items)
    assert [item for chunk in events.chunks(size) for item in items(chunk)] == given_items
    assert items(events.select(np.arange(len(events)) % 3 > 0)) == [
        item for index, item in enumerate(given_items) if index % 3
    ]
    lines = b"".join(given_items)
    assert items(Events.from_lines(lines)) == lines.splitlines()


def test_ready_made_tokens_stay_whole_beside_text():
    events = Events.of([["a b", "\n", 5], "a b"])
    assert Tokenizer("whitespace").split(events).lists() == [["a b", "\n", "5"], ["a", "b"]]


def test_each_fault_is_found():
    texts = {
        b"fine": Fault.NONE,
        b" \t": Fault.EMPTY,
        b"caf\xe9": Fault.ENCODING,
        b"a" * MAX_TOKEN_BYTES: Fault.NONE,
        b"a" * (MAX_TOKEN_BYTES + 1): Fault.TOKEN_TOO_LONG,
        b"a " * MAX_EVENT_BYTES: Fault.EVENT_TOO_LONG,
    }
    tokens = {join_tokens(["é", " "]): Fault.NONE, join_tokens(["a", ""]): Fault.EMPTY}
    events = Events.from_items([*texts, *tokens], [False] * len(texts) + [True] * len(tokens))
    faults = find_faults(events, Tokenizer("whitespace"))
    assert faults.tolist() == [*texts.values(), *tokens.values()]


def test_utf8_is_judged_as_python_judges_it():
    edges = [
        0x41,
        0x80,
        0x8F,
        0x90,
        0x9F,
        0xA0,
        0xBF,
        0xC1,
        0xC2,
        0xE0,
        0xE1,
        0xED,
        0xF0,
        0xF4,
        0xF5,
    ]
    for number, sequence in enumerate(product(edges, repeat=4)):
        lines = (b" " * (number % 197) + bytes(sequence)).ljust(200) + b"\n"
        assert is_utf8(np.frombuffer(lines, np.uint8)) == decodes(lines), lines
