import resource
import shutil
import stat
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.state.store.in_memory import MemoryBackend
from tests.state.store.support import Feed, counted, first_lines, new_store, read_all
from urnstream.state.errors import UrnstreamError
from urnstream.state.store.blocks import Block
from urnstream.state.store.errors import StoreUnavailableError
from urnstream.state.store.local import TEMPORARY
from urnstream.state.store.store import Store
from urnstream.state.store.writer import RECENT_WRITERS


@contextmanager
def full_disk():
    """Writes fail part-way, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_the_head_holds_the_position_and_the_totals(store):
    writer = Feed(store).writer
    writer.commit({0: counted("a", "b")}, {"offset": 3}, {"empty": 1})
    writer.commit({0: counted("c")}, {"offset": 6, "log_end": 10}, {"empty": 2})
    head = store.head("0")
    assert (head.last, head.start, head.offset, head.lag) == (2, {"offset": 3}, 6, 4)
    assert (head.events, head.rejected) == (3, {"empty": 3})


def test_a_large_position_survives(store):
    position = {"files": [[f"/var/log/{i}.log", i, bytes(8)] for i in range(5000)]}
    assert Feed(store).writer.commit({}, position, {})
    assert store.head("0").position == position


def test_only_the_owner_can_read_the_store(store, root):
    Feed(store).commit()
    assert {stat.S_IMODE(p.stat().st_mode) for p in [root, *root.rglob("*")]} == {0o700, 0o600}


@pytest.mark.parametrize("commits_meanwhile", [1, 8, 70])
def test_a_paused_writer_is_fenced_before_or_after_clean_up(store, commits_meanwhile):
    paused = Feed(store)
    Feed(store).commit_many(commits_meanwhile).compactor.finish()
    assert not paused.commit("counted twice")
    assert paused.writer.head.offset == commits_meanwhile
    assert paused.commit()
    assert read_all(store) == first_lines(commits_meanwhile + 1)


def test_racing_writers_leave_the_exact_sum(store, root):
    def write(name):
        feed = Feed(Store(root), "local")
        with feed.compactor:
            for _ in range(30):
                while not feed.commit(name):
                    pass
            feed.compactor.finish()

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, "abc"))
    assert read_all(store) == Counter(a=30, b=30, c=30)


def test_kill_9_at_any_step_of_a_commit_snapshot_or_clean_up(tmp_path, pytestconfig):
    command = [sys.executable, "-m", "tests.state.store.crashes", tmp_path]
    assert int(subprocess.check_output(command, cwd=pytestconfig.rootpath)) > 50


def test_a_full_disk_loses_nothing_and_leaves_nothing(store, root):
    feed = Feed(store).commit_many(1)
    with pytest.raises(StoreUnavailableError, match="cannot write"), full_disk():
        feed.commit()
    assert feed.writer.in_doubt
    assert not list(root.rglob(f"{TEMPORARY}*"))
    assert feed.writer.settle()
    assert read_all(store) == first_lines(2)


def test_a_writer_does_not_bring_back_a_removed_store(store, root):
    feed = Feed(store).commit_many(1)
    shutil.rmtree(root)
    with pytest.raises(StoreUnavailableError, match="removed"):
        feed.commit()
    assert not root.exists()


def in_doubt_after_writing():
    def fail_once_written(operation):
        if operation == "written" and Block("0", 1, 1).name in backend.files:
            backend.step = lambda operation: None
            raise StoreUnavailableError("the answer was lost")

    feed = Feed(new_store(backend := MemoryBackend()))
    backend.step = fail_once_written
    with pytest.raises(StoreUnavailableError):
        feed.commit()
    return feed


def test_a_commit_in_doubt_is_found_inside_a_later_snapshot():
    feed = in_doubt_after_writing()
    Feed(feed.store).commit_many(20).compactor.finish()
    assert feed.writer.settle()
    assert read_all(feed.store) == first_lines(21)


def test_a_writer_that_the_shard_has_forgotten_does_not_guess():
    feed = in_doubt_after_writing()
    for _ in range(512):
        (last := Feed(feed.store)).commit()
    last.compactor.finish()
    assert len(last.writer.head.writers) == RECENT_WRITERS
    with pytest.raises(UrnstreamError, match="cannot tell"):
        feed.writer.settle()


def test_taking_over_reads_a_few_headers_whatever_the_history():
    store = new_store(backend := MemoryBackend())
    Feed(store).commit_many(600).compactor.finish()
    operations = []
    backend.step = operations.append
    assert Feed(store).writer.head.offset == 600
    assert len(operations) < 30
