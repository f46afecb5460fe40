import shutil
from collections import Counter

import pytest

from tests.state.store.in_memory import MemoryBackend
from tests.state.store.support import (
    WHITESPACE,
    Feed,
    counted,
    first_lines,
    flip_bit,
    line,
    new_store,
)
from urnstream.state.errors import UrnstreamError
from urnstream.state.store import replica as replica_module
from urnstream.state.store.blocks import Block
from urnstream.state.store.errors import DamageError, MemoryLimitError
from urnstream.state.store.memory import available_bytes
from urnstream.state.store.replica import Replica
from urnstream.state.store.store import Store
from urnstream.state.text.events import Events


def following(store, **options):
    replica = Replica(store, **options)
    replica.refresh()
    return replica


def test_it_may_start_before_the_store_exists(root):
    replica = following(Store(root))
    assert replica.counts is None
    Feed(new_store(root)).commit()
    replica.refresh()
    assert replica.counts.as_counter() == first_lines(1)


def test_it_tells_what_each_delta_added_to_the_whole_model(store):
    first, second = Feed(store, "0"), Feed(store, "1")
    first.commit("a b")
    replica = Replica(store)
    assert replica.refresh() == []
    first.commit("a c c")
    second.commit("c d")
    assert replica.refresh() == [(3, 1), (2, 1)]


@pytest.mark.parametrize(("grace", "reloads"), [(30, False), (0, True)])
def test_an_overlapping_snapshot_is_followed_by_its_deltas_or_reloaded(store, grace, reloads):
    feed = Feed(store).commit_many(3)
    replica = following(store)
    before = replica.counts
    feed.commit_many(70).compactor.work(grace)
    replica.refresh()
    assert replica.counts.as_counter() == first_lines(73)
    assert (replica.counts is not before) == reloads


def test_a_paused_writers_delta_is_not_believed(store):
    feed = Feed(store).commit_many(7)
    replica, paused = following(store), Feed(store)
    feed.commit_many(1).compactor.finish()
    assert not paused.commit("never committed")
    replica.refresh()
    assert replica.counts.as_counter() == first_lines(8)


def test_a_large_file_is_added_aside_so_that_queries_go_on(store, monkeypatch):
    monkeypatch.setattr(replica_module, "LARGE_FILE_BYTES", 1000)
    replica = following(store)
    before = replica.counts
    Feed(store).commit(" ".join(map(str, range(100_000))))
    replica.refresh()
    assert (before.n, replica.counts.n) == (0, 100_000)


def test_an_idle_refresh_costs_the_same_with_64_shards():
    store = new_store(backend := MemoryBackend())
    for shard in range(64):
        Feed(store, str(shard)).commit()
    replica, operations = following(store), []
    backend.step = operations.append
    replica.refresh()
    assert operations == ["read", "list", "listed"]


def test_a_first_load_finds_a_shard_whose_files_all_change_while_they_are_listed():
    store = new_store(backend := MemoryBackend())
    feed = Feed(store).commit_many(8)

    def compact_midway(operation):
        if operation == "listed":
            backend.step = lambda operation: None
            feed.compactor.finish()

    backend.step = compact_midway
    assert following(store).counts.as_counter() == first_lines(8)


def test_order_1_does_not_read_the_longer_n_grams(root):
    store = new_store(root, order=3)
    Feed(store).commit()
    flip_bit(root / Block("0", 1, 1).name, -8)
    assert following(store, order=1).counts.as_counter() == first_lines(1)
    with pytest.raises(DamageError):
        following(store)


@pytest.mark.parametrize("lost", ["", "shards", "shards/0"])
def test_it_keeps_its_counts_while_the_store_is_away(store, root, tmp_path, lost):
    feed = Feed(store).commit_many(2)
    replica = following(store)
    shutil.move(root / lost, tmp_path / "away")
    with pytest.raises(UrnstreamError):
        replica.refresh()
    assert replica.counts.as_counter() == first_lines(2)
    shutil.move(tmp_path / "away", root / lost)
    feed.commit()
    replica.refresh()
    assert replica.counts.as_counter() == first_lines(3)


def test_it_never_swaps_in_an_older_model(store, root):
    feed = Feed(store).commit_many(3)
    replica = following(store)
    feed.commit_many(5).compactor.finish()
    flip_bit(root / Block("0", 1, 8).name, -8)
    with pytest.raises(DamageError):
        replica.refresh()
    assert replica.counts.as_counter() == first_lines(3)


def test_damage_in_one_shard_holds_up_no_other(store, root):
    replica = following(store)
    Feed(store, "0").commit("lost")
    Feed(store, "1").commit("kept")
    flip_bit(root / Block("0", 1, 1).name, -8)
    with pytest.raises(DamageError, match="shards/0/"):
        replica.refresh()
    assert replica.counts.as_counter() == {"kept": 1}


def test_at_the_memory_limit_it_keeps_what_it_has_and_names_the_ways_out(store):
    feed = Feed(store).commit_many(2)
    feed.commit(" ".join(map(str, range(500_000))))
    store.memory.limit = store.memory.used() + (8 << 20)
    replica = Replica(store)
    with pytest.raises(MemoryLimitError, match=r"--max-memory.*--order 1.*--window"):
        replica.refresh()
    assert replica.counts.as_counter() == first_lines(2)
    store.memory.limit *= 4
    replica.refresh()
    assert replica.counts.n == 500_006


@pytest.mark.parametrize("commits", [1, 8])
def test_counts_learned_in_place_are_not_added_twice(store, commits):
    feed, replica = Feed(store), following(store)
    for offset in range(commits):
        replica.counts.learn(Events.of([line(offset)]), WHITESPACE)
        feed.commit()
        replica.mark_applied(feed.writer.head)
    feed.compactor.finish()
    replica.counts.learn(Events.of(["pending"]), WHITESPACE)
    replica.refresh(uncommitted=[counted("pending")])
    assert replica.counts.as_counter() == first_lines(commits) + Counter(["pending"])
    replica.invalidate()
    replica.refresh()
    assert replica.counts.as_counter() == first_lines(commits)


@pytest.mark.parametrize(
    ("membership", "file"),
    [("0::/pod/app", "pod/memory.max"), ("4:memory:/docker/1", "memory/memory.limit_in_bytes")],
)
def test_the_default_limit_follows_the_container(tmp_path, membership, file):
    for name, text in {"proc/self/cgroup": membership, f"sys/fs/cgroup/{file}": "1000\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert available_bytes(tmp_path) == 1000
