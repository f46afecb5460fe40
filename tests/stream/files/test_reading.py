import bz2
import gzip
import lzma
import os
import random
import threading

import msgpack
import pytest

from urnstream.state.errors import UrnstreamError, UsageError
from urnstream.state.limits import MAX_EVENT_BYTES
from urnstream.stream.files import source
from urnstream.stream.files.feed import read_batches
from urnstream.stream.files.options import FileOptions

TEXT = "disk ok\ncafé 🔥\n"
LINES = TEXT.splitlines()
JSON = '{"text": "disk ok"}\n\n{"text": "café 🔥"}\n'
PACKED = b"".join(msgpack.packb({"text": line, "n": 10}) for line in LINES)


def read(path, **options):
    for batch in read_batches([path], FileOptions(**options), threading.Event()):
        yield from (batch.events.text(i).removesuffix("\r") for i in range(len(batch.events)))


@pytest.fixture(params=[1, 7, source.BLOCK_BYTES], ids="blocks of {}".format)
def saved(request, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", request.param)

    def save(data, name="a.txt"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "data"),
    {
        "plain.txt": TEXT.encode(),
        "marked.txt": TEXT.encode("utf-8-sig"),
        "joined.txt": b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES),
        "little.txt": TEXT.replace("\n", "\r\n").encode("utf-16"),
        "big.txt": f"\ufeff{TEXT}".encode("utf-16be"),
        "crlf.txt": TEXT.replace("\n", "\r\n").encode(),
        "cr.txt": TEXT.replace("\n", "\r").encode(),
        "unfinished.txt": TEXT.encode()[:-1],
        "blanks.txt": f"\n \n{TEXT}\t\r\n\n".encode(),
        "a.gz": gzip.compress(TEXT.encode()[:5], mtime=0)
        + gzip.compress(TEXT.encode()[5:], mtime=0),
        "a.bz2": bz2.compress(TEXT.encode()),
        "a.xz": lzma.compress(TEXT.encode("utf-16")),
        "a.jsonl": JSON.encode("utf-8-sig"),
        "A.NDJSON.1.gz": gzip.compress(JSON.encode(), mtime=0),
        "a.msgpack": PACKED,
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_to_save_a_file_gives_the_same_events(saved, name, data):
    assert list(read(saved(data, name))) == LINES


def test_lines_end_where_python_says_they_do(saved):
    rng = random.Random(0)
    for _ in range(50):
        text = "".join(rng.choices("ab\r\n", k=rng.randrange(30)))
        assert list(read(saved(text.encode()))) == text.split()


@pytest.mark.parametrize("encoding", ["utf-16le", "utf-16be"])
def test_utf_16_without_a_mark_needs_the_option(saved, encoding):
    path = saved(TEXT.encode(encoding))
    with pytest.raises(UrnstreamError, match="--encoding utf-16"):
        list(read(path, skip_bad=True))
    assert list(read(path, encoding=encoding)) == LINES


def test_a_stray_nul_is_just_a_byte(saved):
    assert list(read(saved(b"one\ntwo\0\n\0three"))) == ["one", "two\0", "\0three"]


def test_a_bad_line_is_named_after_those_before_it(saved):
    path = saved(b"one\r\n\r\ntwo\rcaf\xe9\nlast\n")
    lines = read(path)
    assert [next(lines), next(lines)] == ["one", "two"]
    with pytest.raises(UrnstreamError, match=r"a\.txt: line 4 .*--encoding.*--skip-bad"):
        next(lines)
    assert list(read(path, skip_bad=True)) == ["one", "two", "last"]
    assert list(read(path, encoding="windows-1252")) == ["one", "two", "café", "last"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.gz", gzip.compress(TEXT.encode())[:-9], "cannot read .*a.gz"),
        ("a.xz", b"not compressed at all", "cannot read .*a.xz"),
        ("a.msgpack", PACKED[:-1], "event 2 is cut short"),
        ("a.msgpack", PACKED + b"\xc1" + PACKED, "event 3 is not valid msgpack"),
    ],
    ids=["cut gzip", "not xz", "cut msgpack", "not msgpack"],
)
def test_damage_that_hides_the_next_event_stops_even_with_skip_bad(saved, name, data, message):
    with pytest.raises(UrnstreamError, match=message):
        list(read(saved(data, name), skip_bad=True))


def test_a_line_past_the_limit_is_refused_or_skipped_whole(tmp_path):
    path = tmp_path / "long"
    path.write_bytes(b"first\n" + b"x " * 2 * MAX_EVENT_BYTES + b"\nlast\n")
    with pytest.raises(UrnstreamError, match="line 2 is longer than the limit"):
        list(read(path))
    assert list(read(path, skip_bad=True)) == ["first", "last"]


def test_an_endless_line_is_refused_without_waiting_for_its_end(tmp_path):
    (tmp_path / "zeros").symlink_to("/dev/zero")
    with pytest.raises(UrnstreamError, match="line 1 is longer than the limit"):
        list(read(tmp_path / "zeros"))


def test_a_pipe_gives_each_whole_line_at_once(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    writer = os.open(path, os.O_RDWR)
    lines = read(path)
    os.write(writer, b"a\nhalf")
    assert next(lines) == "a"
    os.write(writer, b" and half")
    os.close(writer)
    assert list(lines) == ["half and half"]


def test_what_cannot_be_read_is_misuse(tmp_path):
    with pytest.raises(UsageError, match="missing: No such file"):
        list(read(tmp_path / "missing"))
    with pytest.raises(UsageError, match="is a folder"):
        list(read(tmp_path))
