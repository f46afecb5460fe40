from collections import Counter

import numpy as np
import pytest

from tests.state.store.support import Feed, counted, new_store, read_all, spans
from urnstream.state.store.compactor import ABANDONED_SECONDS
from urnstream.state.store.replica import Replica
from urnstream.state.store.window import CLOCK_SKEW, PANES


@pytest.fixture
def store(root, clock):
    """A pane is a second."""
    return new_store(root, window=PANES, clock=clock)


def stored_panes(store, shard):
    files = map(store.file, store.list_blocks(shard)[shard])
    return {section.pane for file in files for section in file.header.sections}


def test_a_follower_holds_exactly_the_live_panes(store):
    feed, replica = Feed(store), Replica(store)
    for pane in range(80):
        feed.commit(f"all pane{pane}", pane)
        feed.compactor.finish()
        replica.refresh()
        live = range(max(0, pane - PANES), pane + 1)
        assert replica.counts.as_counter() == Counter({f"pane{p}": 1 for p in live}, all=len(live))
    assert stored_panes(store, "0") == set(live)


def test_one_cutoff_serves_all_shards_and_an_idle_one_gives_back_its_disk(store, clock):
    idle, busy = Feed(store, "0"), Feed(store, "1")
    idle.commit("old", pane=0)
    idle.compactor.work()
    busy.commit("new", pane=100)
    assert read_all(store) == {"new": 1}
    clock.now += 1
    idle.compactor.work()
    assert (stored_panes(store, "0"), spans(store)) == (set(), [(1, 1)])
    assert idle.writer.place(np.array([5.0])).late.all()


def test_a_shard_without_a_writer_is_expired_by_another(store, clock):
    Feed(store, "local").commit("old", pane=0)
    clock.now += ABANDONED_SECONDS + 1
    feed = Feed(store)
    feed.commit("new", pane=100)
    feed.compactor.work()
    assert stored_panes(store, "local") == set()


def test_lateness_does_not_depend_on_batching(store):
    times = np.array([100.0, 88.0, 87.9, 200.0, 100.0, 199.0])
    whole, single = Feed(store).writer, Feed(store).writer
    expected = [False, False, True, False, True, False]
    assert whole.place(times).late.tolist() == expected
    assert [single.place(time).late.item() for time in times[:, None]] == expected


@pytest.mark.parametrize("absurd", [4e9, 1e18, 1e308, np.inf, -np.inf, -1e308, np.nan])
def test_an_absurd_time_is_rejected_and_makes_no_other_event_late(store, clock, absurd):
    _, late, future = Feed(store).writer.place(np.array([clock.now, absurd, clock.now - 5]))
    assert (late | future).tolist() == [False, True, False]


def test_a_time_ahead_of_the_clock_is_counted_and_expires_nothing(store, clock):
    feed = Feed(store)
    panes, late, future = feed.writer.place(np.array([clock.now, clock.now + CLOCK_SKEW]))
    assert not (late | future).any()
    feed.writer.commit({int(pane): counted("kept") for pane in panes}, {}, {})
    assert read_all(store) == {"kept": 2}
