import fcntl
from collections import Counter

from tests.state.store.in_memory import MemoryBackend
from tests.state.store.support import Feed, first_lines, line, new_store, read_all, spans
from tests.support import wait_until
from urnstream.state.model import Model
from urnstream.state.store import blocks
from urnstream.state.store.compactor import GRACE_COMMITS, GRACE_SECONDS, RETRY_SECONDS, Compactor
from urnstream.state.store.local import TEMPORARY


def test_short_lived_writers_leave_a_compact_store(store):
    for _ in range(74):
        Feed(store).commit_many(1).compactor.finish()
    assert spans(store) == [(1, 64), (65, 72), (73, 73), (74, 74)]
    assert read_all(store) == first_lines(74)


def test_snapshots_keep_every_n_gram(root):
    store = new_store(root, order=3)
    Feed(store).commit_many(64).compactor.finish()
    direct, texts = Model(order=3, tokenizer="whitespace"), [line(offset) for offset in range(70)]
    direct.learn(texts[:64])
    assert Model.load(root).score(texts).bits.tolist() == direct.score(texts).bits.tolist()


def test_superseded_files_stay_for_the_grace_period(store, clock):
    feed = Feed(store).commit_many(8)
    feed.compactor.work()
    assert len(spans(store)) == 9
    clock.now += GRACE_SECONDS
    feed.compactor.work()
    assert spans(store) == [(1, 8)]


def test_rapid_commits_do_not_pile_up_files(clock):
    feed = Feed(new_store(MemoryBackend(), clock=clock))
    for _ in range(24):
        feed.commit_many(64).compactor.work()
    assert len(spans(feed.store)) < 2 * GRACE_COMMITS


def test_snapshots_are_made_in_the_background_and_later_heads_tell_of_them(store, clock):
    feed = Feed(store)
    with feed.compactor:
        feed.commit_many(8)
        wait_until(lambda: feed.compactor.snapshot_times)
    feed.commit()
    assert store.head("0").snapshot_time == clock.now


def test_top_blocks_follow_one_another(store, monkeypatch):
    monkeypatch.setattr(blocks, "TOP_LEVEL", 1)
    Feed(store).commit_many(65).compactor.finish()
    assert spans(store) == [*((first, first + 7) for first in range(1, 64, 8)), (65, 65)]
    assert read_all(store) == first_lines(65)


def test_a_merge_past_the_memory_limit_waits_and_loses_nothing(store, clock, caplog):
    Feed(store).commit_many(8)
    failures = Counter()
    compactor = Compactor(store, on_failure=lambda shard: failures.update([shard]))
    compactor.adopt("0")
    limit, store.memory.limit = store.memory.limit, 1
    compactor.work()
    assert failures == {"0": 1}
    assert "--max-memory" in caplog.text
    store.memory.limit = limit
    clock.now += RETRY_SECONDS
    compactor.work(grace=0)
    assert spans(store) == [(1, 8)]


def test_a_dead_writers_temporary_file_goes_and_a_live_ones_stays(store, root):
    feed = Feed(store).commit_many(1)
    dead, live = (root / "shards/0" / f"{TEMPORARY}{name}" for name in ("dead", "live"))
    dead.write_bytes(b"half")
    live.write_bytes(b"half")
    with live.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        feed.compactor.finish()
    assert (dead.exists(), live.exists()) == (False, True)
