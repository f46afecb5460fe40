import gzip
import json
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import msgpack
import pytest

from tests.stream.files.stores import count, counts_in, numbered, tokens_in
from tests.support import wait_until
from urnstream.state.errors import UrnstreamError
from urnstream.state.limits import MAX_EVENT_BYTES
from urnstream.state.model import Model
from urnstream.state.store.errors import StoreUnavailableError
from urnstream.state.store.local import LocalBackend
from urnstream.state.store.settings import Wanted
from urnstream.state.store.store import LOCAL_SHARD, Store
from urnstream.state.text.events import Events
from urnstream.stream.files import source
from urnstream.stream.files.learning import learn_files
from urnstream.stream.files.options import FileOptions
from urnstream.stream.ingest import local, pending
from urnstream.stream.ingest.batch import Batch
from urnstream.stream.ingest.local import LocalShard

WHITESPACE = Wanted("whitespace")


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "app.log"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", 1000)


def learn(store, *paths, wanted=WHITESPACE, interval=60, stop=None, progress=id, **options):
    with LocalShard(Store(store), wanted) as shard:
        stop = stop or threading.Event()
        return learn_files(shard, paths, FileOptions(**options), interval, stop, progress)


@contextmanager
def learning(store, *paths, **options):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        work = pool.submit(learn, store, *paths, interval=0.01, stop=stop, **options)

        def reaches(*texts):
            wait_until(lambda: work.done() or tokens_in(store) == count(*texts), 60)

        try:
            yield reaches
        finally:
            stop.set()
        work.result()


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_threads_and_blocks_do_not_change_the_model(store, log, small_blocks):
    log.write_text(text := numbered("a", 2000) * 2)
    learn(store, log, wanted=Wanted("words", order=3))
    model = Model(order=3)
    model.learn(text.splitlines())
    stored = Model.over(counts_in(store), model.tokenizer, model.prior)
    assert stored.counts.as_counter() == model.counts.as_counter()
    assert stored.score("a7 of b").bits == pytest.approx(model.score("a7 of b").bits)


def test_each_line_counts_once_whatever_happens_to_the_file(store, log):
    old = log.with_suffix(".old")
    log.write_text("one\ntwo")
    assert learn(store, log, log).events == 2
    assert learn(store, log).events == 0
    append(log, "\nappended\n")
    learn(store, log)
    log.rename(old)
    append(old, "renamed\n")
    log.write_text("rotated\n")
    learn(store, log, old)
    log.write_text("cut\n")
    learn(store, old, log)
    log.write_text("tuc\n")
    learn(store, log)
    (draft := log.with_suffix(".new")).write_text("tuc\nsaved\n")
    draft.replace(log)
    learn(store, log, old)
    assert tokens_in(store) == count("one two appended renamed rotated cut tuc saved")


def test_a_copy_is_a_new_file(store, log):
    for path in (log, log.with_suffix(".copy")):
        path.write_text("same\n")
        learn(store, path)
    assert tokens_in(store) == {"same": 2}


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("a.gz", lambda text: gzip.compress(text.encode())),
        ("a.txt", lambda text: text.encode("utf-16")),
        ("a.txt", lambda text: text.replace("\n", "\r").encode()),
        (
            "a.msgpack",
            lambda text: b"".join(msgpack.packb({"text": t}) for t in text.split("\n")[:-1]),
        ),
    ],
    ids=["gzip", "utf-16", "cr", "msgpack"],
)
def test_every_kind_of_file_resumes(store, tmp_path, small_blocks, name, encode):
    for lines in (300, 300, 700):
        (tmp_path / name).write_bytes(encode(numbered("é", lines)))
        learn(store, tmp_path / name)
    assert tokens_in(store) == count(numbered("é", 700))


@pytest.mark.parametrize(
    ("fix", "rest"), [({"encoding": "cp1252"}, "café last"), ({"skip_bad": True}, "last")]
)
def test_a_rerun_after_a_bad_line_loses_and_repeats_nothing(store, log, small_blocks, fix, rest):
    good = numbered("é", 500)
    log.write_bytes(good.encode() + b"caf\xe9\nlast\n")
    for _ in range(2):
        with pytest.raises(UrnstreamError, match=r"app\.log: line 501 "):
            learn(store, log)
        assert tokens_in(store) == count(good)
    learn(store, log, **fix)
    learn(store, log)
    assert tokens_in(store) == count(good, rest)


def test_a_field_that_no_event_has_is_named_and_loses_nothing(store, tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"message": "disk ok"}\n')
    with pytest.raises(UrnstreamError, match=r"line 1 .*--field"):
        learn(store, path, wanted=Wanted(), field="msg")
    assert not store.exists()
    learn(store, path, field="message")
    assert tokens_in(store) == count("disk ok")


def test_a_stop_inside_an_overlong_line_resumes_past_it(store, log):
    log.write_text("x " * 2 * MAX_EVENT_BYTES + "\nlast\n")
    stop = threading.Event()
    learn(store, log, skip_bad=True, stop=stop, progress=lambda totals: stop.set())
    assert Store(store).head(LOCAL_SHARD).rejected == {"event_too_long": 1}
    assert learn(store, log).events == 1
    assert tokens_in(store) == {"last": 1}


@pytest.mark.parametrize("same_file", [True, False])
def test_a_rival_that_commits_first(store, log, small_blocks, same_file):
    log.write_text(ours := numbered("a", 500))
    (other := log.with_suffix(".other")).write_text(theirs := numbered("b", 500))
    (first := log.with_suffix(".first")).write_text("first\n")
    rivals = [log if same_file else other]

    def interrupt(totals):
        if rivals and totals.bytes_read > 2000:
            stop = threading.Event()
            learn(store, rivals.pop(), stop=stop, progress=lambda _: same_file and stop.set())

    learn(store, first, log, progress=interrupt)
    assert not rivals
    assert tokens_in(store) == count("first", ours, "" if same_file else theirs)
    assert learn(store, first, log).events == 0


def test_files_and_posted_events_share_the_shard(store, log, small_blocks):
    log.write_text(text := numbered("a", 3000))
    with LocalShard(Store(store), WHITESPACE) as shard, ThreadPoolExecutor() as pool:
        posts = [pool.submit(shard.learn, Batch.of(Events.of(["posted"]))) for _ in range(20)]
        learn_files(shard, [log], FileOptions(), 0, threading.Event())
        assert [post.result() for post in posts] == [None] * 20
    assert tokens_in(store) == count(text, "posted " * 20)
    assert learn(store, log).events == 0


def test_posted_events_are_all_or_nothing(store):
    with LocalShard(Store(store), Wanted()) as shard:
        shard.learn(refused := Batch.of(Events.of(["text", ["tokens"]])))
        assert refused.rejects() == {"tokens": 1}
        assert Store(store).read_settings() is None
        shard.learn(Batch.of(Events.of([["A"]])))
        shard.learn(Batch.of(Events.of(["good", [""] * 2])))
    assert tokens_in(store) == {"A": 1}


def test_large_pending_counts_are_committed_early(store, log, small_blocks, monkeypatch):
    monkeypatch.setattr(pending, "MAX_PENDING_BYTES", 0)
    log.write_text(text := numbered("a", 1000))
    learn(store, log)
    assert Store(store).head(LOCAL_SHARD).last > 1
    assert tokens_in(store) == count(text)


def test_a_window_keeps_recent_events_and_rejects_absurd_times(store, tmp_path):
    now = time.time()
    ages = {"expired": 9000, "older": 1800, "future": -1e8, "newer": 60, "late": 7200}
    lines = (json.dumps({"text": text, "at": now - age}) + "\n" for text, age in ages.items())
    (path := tmp_path / "a.jsonl").write_text("".join(lines))
    totals = learn(store, path, wanted=Wanted(window=3600), time_field="at")
    assert totals.rejects == {"future": 1, "late": 1}
    assert tokens_in(store) == count("older newer")


def test_follow_through_half_lines_rotation_and_truncation(store, log):
    old = log.with_suffix(".1")
    log.write_text("one\nhal")
    with learning(store, log, follow=True) as reaches:
        reaches("one")
        append(log, "f\n")
        reaches("one half")
        log.rename(old)
        log.touch()
        append(old, "straggler\nunfinished")
        reaches("one half straggler")
        append(log, "new\n")
        reaches(so_far := "one half straggler unfinished new")
        log.write_text("truncated and longer\n")
        reaches(so_far := f"{so_far} truncated and longer")
        append(log, "whole\nstill-bei")
        reaches(so_far, "whole")
    append(log, "ng-written\n")
    learn(store, old, log)
    assert tokens_in(store) == count(so_far, "whole still-being-written")


def test_following_both_names_of_a_rotating_log(store, log):
    (old := log.with_suffix(".1")).write_text("oldest\n")
    log.write_text("one\n")
    with learning(store, log, old, follow=True) as reaches:
        reaches("oldest one")
        log.replace(old)
        append(old, "two\n")
        reaches("oldest one two")
        log.write_text("three\n")
        reaches("oldest one two three")
        append(old, "four\n")
        reaches("oldest one two three four")
    assert tokens_in(store) == count("oldest one two three four")


def test_a_slow_pipe_is_committed_and_outlasts_a_full_disk(store, log, monkeypatch):
    os.mkfifo(log)
    writer = os.open(log, os.O_RDWR)
    create, failures = LocalBackend.create, []

    def create_and_fail(backend, *arguments):
        create(backend, *arguments)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(LocalBackend, "create", create_and_fail)
    monkeypatch.setattr(local, "RETRY_SECONDS", 0)
    with learning(store, log, wanted=Wanted(), format="json", skip_bad=True) as reaches:
        os.write(writer, b'\nbad\n{"token": "A"}\n')
        reaches("A")
        failures += [StoreUnavailableError("no space left")] * 3
        os.write(writer, b'{"text": "B"}\n')
        wait_until(lambda: not failures)
        os.write(writer, b'{"text": "C"}\n')
        reaches("A B C")
    os.close(writer)
    assert tokens_in(store) == count("A B C")
    assert Store(store).head(LOCAL_SHARD).rejected == {"malformed": 1}
