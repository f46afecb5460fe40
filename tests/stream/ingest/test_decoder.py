import json

import msgpack
import numpy as np
import pytest

from tests.stream.ingest.mutations import fuzz_events
from urnstream.state.errors import UsageError
from urnstream.state.limits import MAX_EVENT_BYTES
from urnstream.state.text.events import Events
from urnstream.state.text.faults import Fault
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.stream.ingest.decoder import Decoder
from urnstream.stream.ingest.format import EventFormat
from urnstream.stream.ingest.reasons import Reason

WHITESPACE = Tokenizer("whitespace")
ENCODERS = {"json": lambda event: json.dumps(event).encode(), "msgpack": msgpack.packb}
structured = pytest.mark.parametrize("format", ENCODERS)


def decode(records, format="text", **options):
    records = [r if isinstance(r, bytes) else ENCODERS[format](r) for r in records]
    return Decoder(EventFormat(format, **options)).decode(Events.from_items(records))


def outcomes(batch, tokenizer=WHITESPACE):
    """For each record its tokens, or the label of its reason."""
    tokens = iter(tokenizer.split(batch.check(tokenizer).events).lists())
    return [Reason(code).label if code else next(tokens) for code in batch.reasons]


def test_reasons_extend_faults_and_each_is_explained():
    assert all(Reason[fault.name] == fault for fault in Fault)
    assert len({reason.explanation for reason in Reason if reason}) == len(Reason) - 1


@structured
@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([{"text": "a b"}, {"text": "c\nd", "other": [1]}], [["a", "b"], ["c", "d"]]),
        ([{"token": "a b"}, {"token": 5}, {"token": "\n"}], [["a b"], ["5"], ["\n"]]),
        ([{"tokens": ["a b", 5]}, {"text": "x"}, {"token": 0}], [["a b", "5"], ["x"], ["0"]]),
        ([{"tokens": ["a\0", "\n"]}, {"text": "\0"}], [["a\0", "\n"], ["\0"]]),
        ([{"text": "a", "token": "secret"}], [["a"]]),
        ([{"tokens": []}, {"tokens": ["a", ""]}, {"text": " "}], ["empty", "empty_token", "empty"]),
        ([{}, {"text": 5}, {"tokens": [True]}, {"token": 1.0}], ["field"] * 4),
        (["bare", [1], None], ["malformed"] * 3),
        ([], []),
    ],
)
def test_events(format, events, expected):
    assert outcomes(decode(events, format)) == expected


def test_bad_records_spoil_no_good_one():
    good, deep = b'{"text":"ok"}', b"[" * 10_000 + b"]" * 10_000
    records = [good, b"", b"\xff", b'{"text":"\\ud83d"}', deep, b'{"x":%s}' % deep, good + good]
    batch = decode([*records, b'{"text":"\xff"}', good], "json").check(WHITESPACE)
    assert batch.accepted.tolist() == [0, 8]
    assert batch.rejects() == {"empty": 1, "malformed": 5, "encoding": 1}


def test_the_wrong_format_points_at_the_option():
    assert outcomes(decode([b'{"text":"a"}'], "msgpack")) == ["malformed"]
    assert outcomes(decode([msgpack.packb({"text": "a"})], "json")) == ["malformed"]
    assert "--format" in Reason.MALFORMED.explanation


@structured
def test_field_reaches_into_nested_objects(format):
    events = [{"log": {"@m": "a b"}}, {"log": {}}, {"log": "a"}, {"text": "a"}, {"log": {"@m": 1}}]
    assert outcomes(decode(events, format, field="log.@m")) == [["a", "b"], *["field"] * 4]


@structured
def test_times_in_every_usual_spelling(format):
    seconds = 1_714_557_600
    good = [seconds, seconds * 1e3, seconds * 10**6, seconds * 10**9, str(seconds)]
    good += ["2024-05-01T10:00:00Z", "2024-05-01T12:00:00+02:00", "2024-05-01 10:00:00"]
    events = [{"text": "a", "t": time} for time in [*good, "05/01/2024", None, "nan"]]
    batch = decode([*events, {"text": "a"}], format, time_field="t")
    assert batch.times.tolist() == [seconds] * len(good)
    assert batch.rejects() == {"time": 4}


def test_given_times_follow_their_records():
    records = Events.from_items([b"a", b"", b"b"])
    batch = Decoder(EventFormat()).decode(records, np.array([1.0, 2, 3])).check(WHITESPACE)
    assert batch.times.tolist() == [1, 3]
    assert batch.before(2).times.tolist() == [1]


def test_encodings_and_byte_order_marks():
    marked = ["é".encode(name) for name in ("utf-8-sig", "utf-16")]
    assert outcomes(decode([*marked, b"\xe9"])) == [["é"], ["é"], "encoding"]
    assert outcomes(decode([b"\xe9\x80", b"\x81"], encoding="cp1252")) == [["é€"], "encoding"]
    assert outcomes(decode(["a\nb".encode("utf-16le")], encoding="utf-16le")) == [["a", "b"]]


def test_limits():
    records = [b"a " * (MAX_EVENT_BYTES // 2), b" " * (MAX_EVENT_BYTES + 1), b"\0" * 10**6]
    records += [b"x" * 20_000, b"word " * 100_000]
    assert decode(records).check(WHITESPACE).rejects() == {"event_too_long": 1, "token_too_long": 1}


def test_the_first_good_event_decides_the_tokenizer():
    assert decode([{}, {"token": "a"}, {"text": "a"}], "json").first_tokenizer() == "whitespace"
    assert decode([{"token": ""}, {"text": "a"}], "json").first_tokenizer() == "words"
    assert decode([b" ", b"\xff"]).first_tokenizer() is None
    mixed = decode([{"text": "A"}, {"token": "a"}], "json")
    assert outcomes(mixed, Tokenizer("words")) == [["a"], "tokens"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"field": "a"}, "--format"),
        ({"format": "json", "time_field": "a..b"}, "--time-field"),
        ({"encoding": "klingon"}, "--encoding"),
        ({"encoding": "zip"}, "--encoding"),
    ],
)
def test_misuse_names_the_option(options, named):
    with pytest.raises(UsageError, match=named):
        EventFormat(**options)


@pytest.mark.parametrize("seed", range(3))
def test_mutated_events(seed):
    fuzz_events(seed, 4000)


@pytest.mark.parametrize("format", ["json", "msgpack"])
def test_other_keys_do_not_hide_the_text(format):
    counted = decode([{"text": "a", "tokens": 17}, {"text": "b", "token": {}}], format)
    dotted = decode([{"log.m": "a"}, {"log": {"m": "b"}}], format, field="log.m")
    assert (
        outcomes(counted)
        == outcomes(dotted)
        == outcomes(decode([{"text": "a"}, {"text": "b"}], format))
    )
