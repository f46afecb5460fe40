import struct

import pytest

from tests.stream.kafka.batches import (
    COMPRESSORS,
    CONTROL,
    TRANSACTIONAL,
    build,
    compressed,
    mutate_batches,
    sealed,
    unpacked,
)
from urnstream.state.errors import UrnstreamError
from urnstream.state.limits import MAX_BATCH_BYTES
from urnstream.stream.kafka.fetch import CHUNK_BYTES, Fetch


def values(fetch):
    return {offset: value for offset, value, _ in unpacked(fetch)}


@pytest.mark.parametrize("codec", COMPRESSORS)
def test_records_below_our_position_are_skipped(codec):
    raw = build({offset: b"%d" % offset for offset in range(500, 1000)}, first=500, codec=codec)
    assert unpacked(Fetch(0, 750, raw)) == [(i, b"%d" % i, 1_000_000 + i) for i in range(750, 1000)]


def test_the_end_moves_past_gaps_and_empty_batches_but_not_a_partial_one():
    compacted = build({3: b"a", 7: None}, last=9)
    emptied = build({}, first=10, last=19)
    empty_marker = build({}, first=20, last=20, flags=TRANSACTIONAL | CONTROL, producer=1)
    fetch = Fetch(0, 0, compacted + emptied + empty_marker + build({21: b"b"}, first=21)[:-1])
    assert (values(fetch), fetch.end) == ({3: b"a", 7: b""}, 21)


def test_only_aborted_transactions_and_markers_are_dropped():
    def batch(offset, producer, flags=TRANSACTIONAL):
        return build({offset: b"x"}, first=offset, flags=flags, producer=producer)

    marker = TRANSACTIONAL | CONTROL
    log = [
        (7,),
        (7, marker),
        (7,),
        (8,),
        (-1, 0),
        (7,),
        (7, marker),
        (7,),
        (8, marker),
        (7, marker),
    ]
    raw = b"".join(batch(offset, *rest) for offset, rest in enumerate(log))
    assert list(values(Fetch(0, 0, raw, aborted=[(2, 7)]))) == [0, 3, 4, 7]


@pytest.mark.parametrize("codecs", [[0], [0, 1, 2, 3, 4]])
def test_many_small_batches_come_in_few_bounded_chunks(codecs):
    expected = {offset: b"%d " % offset * 150 for offset in range(2000)}
    raw = b"".join(build({i: v}, i, codecs[i % len(codecs)]) for i, v in expected.items())
    sizes = [len(chunk.values.data) for chunk in Fetch(0, 0, raw).chunks()]
    assert len(sizes) == 2
    assert max(sizes) <= CHUNK_BYTES
    assert values(Fetch(0, 0, raw)) == expected


@pytest.mark.parametrize("codec", [1, 2, 3, 4])
def test_a_batch_that_expands_past_the_limit_is_unreadable(codec):
    bomb = compressed(build({1: b"", 2: b""}, first=1)[:61] + bytes(MAX_BATCH_BYTES + 1), codec)
    raw = build({0: b"before"}) + bomb + build({3: b"after"}, first=3)
    assert values(Fetch(0, 0, raw)) == {0: b"before", 1: None, 2: None, 3: b"after"}


def test_a_malformed_batch_is_unreadable_as_a_whole():
    cut_short = sealed(build({1: b"one", 2: b"two"}, first=1)[:-2])
    raw = build({0: b"before"}) + cut_short + build({3: b"after"}, first=3)
    assert values(Fetch(0, 0, raw)) == {0: b"before", 1: None, 2: None, 3: b"after"}


def test_a_wrong_checksum_stops_and_names_the_place():
    flipped = bytearray(build({5: b"text"}, first=5))
    flipped[-3] ^= 1
    with pytest.raises(UrnstreamError, match=r"partition 3: .* offset 5 is corrupt"):
        Fetch(3, 4, build({4: b"fine"}, first=4) + flipped)


def test_the_brokers_time_overrides_the_producers():
    batch = bytearray(build({0: b"a", 1: b"b"}, flags=0x08))
    struct.pack_into(">q", batch, 35, 42_000)
    assert [time for *_, time in unpacked(Fetch(0, 0, sealed(batch)))] == [42_000, 42_000]


def test_mutated_batches_are_read_rightly_or_refused():
    assert 1000 < mutate_batches(seed=1, count=3000) < 2900
