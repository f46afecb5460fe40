"""Seeded damage to events. The tests run a few thousand; load_tests/fuzz.py runs many more."""

import json
import random

import msgpack

from urnstream.state.counts.counts import Counts
from urnstream.state.text.events import Events
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.stream.ingest.decoder import Decoder
from urnstream.stream.ingest.format import EventFormat

BATCH = 200
TEXTS = ["disk ok", "café 🔥 连接超时300ms", "\x1b[31m10.0.0.1:80 at 12:00:01\x1b[0m", "a\nb", ""]
INSERTS = [b"\n", b"\r", b"\0", b"\xff", b"\xef\xbb\xbf", b"\xff\xfe", b"\\ud83d", b"\xed\xa0\x80"]
INSERTS += [b'"', b"[" * 2000, b"\x91" * 2000, b"\xdb\xff\xff\xff\xff", b"\xc1", b"1e999", b"-"]
FORMATS = [
    EventFormat("text"),
    EventFormat("text", encoding="shift_jis"),
    EventFormat("json"),
    EventFormat("msgpack"),
    EventFormat("json", "log.message", "time"),
    EventFormat("msgpack", "log.message", "time"),
]


def _record(rng, format):
    text = rng.choice(TEXTS)
    if format == "text":
        return text.encode()
    event = rng.choice([{"text": text}, {"token": text}, {"token": 7}, {"tokens": [text, 5, "x"]}])
    time = rng.choice([1.7e9, 1_700_000_000_000, "2024-05-01T10:00:00Z", "9999-12-31T23:59:59"])
    event |= {"log": {"message": text}, "time": time}
    return json.dumps(event).encode() if format == "json" else msgpack.packb(event)


def _mutate(rng, record):
    data = bytearray(record)
    for _ in range(rng.randrange(3)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 1, 1, 5, 999])] = rng.choice(
            [b"", rng.randbytes(1), rng.randbytes(1), rng.choice(INSERTS)]
        )
    return bytes(data)


def _outcomes(decoder, tokenizer, records):
    batch = decoder.decode(Events.from_items(records)).check(tokenizer)
    outcomes = batch.reasons.tolist()
    for index, tokens in zip(batch.accepted, tokenizer.split(batch.events).lists(), strict=True):
        outcomes[index] = tokens
    return batch, outcomes


def fuzz_events(seed, events):
    """Each damaged record is learned or rejected, and never changes a neighbour's fate."""
    rng = random.Random(seed)
    for _ in range(0, events, BATCH):
        written = rng.choice(FORMATS)
        decoder, tokenizer = Decoder(written), Tokenizer(rng.choice(["whitespace", "words", "log"]))
        records = [_mutate(rng, _record(rng, written.format)) for _ in range(BATCH)]
        batch, outcomes = _outcomes(decoder, tokenizer, records)
        for index in rng.sample(range(BATCH), 20):
            alone = _outcomes(decoder, tokenizer, [records[index]])[1]
            assert alone == [outcomes[index]], (seed, written, records[index])
        counts = Counts(rng.choice([1, 3]))
        counts.learn(batch.events, tokenizer)
        assert counts.events + batch.rejects().total() == BATCH
        assert counts.n == sum(len(tokens) for tokens in outcomes if isinstance(tokens, list))
