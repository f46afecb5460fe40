import pytest

from tests.state.store.support import Feed, counted, first_lines, new_store, read_all, spans
from urnstream.state.errors import UrnstreamError
from urnstream.state.store import s3
from urnstream.state.store.blocks import Block
from urnstream.state.store.errors import DamageError, StoreUnavailableError
from urnstream.state.store.store import Store
from urnstream.state.store.window import PANES


def test_commits_fences_and_snapshots(bucket):
    store = new_store(bucket.location, order=2)
    paused = Feed(store)
    Feed(store).commit_many(9).compactor.finish()
    assert spans(store) == [(1, 8), (9, 9)]
    assert not paused.commit("counted twice")
    assert read_all(Store(bucket.location)) == first_lines(9)


def test_expiry_rewrites_an_object(bucket):
    store = new_store(bucket.location, window=PANES)
    feed = Feed(store)
    feed.writer.commit({0: counted("old"), 5: counted("kept")}, {}, {})
    feed.commit("new", pane=PANES + 1)
    feed.compactor.finish()
    assert [section.pane for section in store.file(Block("0", 1, 1)).header.sections] == [5]
    assert read_all(store) == {"kept": 1, "new": 1}


def test_a_large_object_is_read_in_ranges(bucket, monkeypatch):
    monkeypatch.setattr(s3, "RANGE_BYTES", 4)
    backend = s3.S3Backend(bucket.location)
    backend.create("file", [b"01234", b"5678"])
    assert backend.read("file", 1, 100).tobytes() == b"12345678"


@pytest.mark.parametrize("kept", [0, 30, -8])
def test_a_truncated_object_is_damage(bucket, kept):
    store, name = new_store(bucket.location), Block("0", 1, 1).name
    Feed(store).commit()
    store.backend.replace(name, [store.backend.read(name, 0, 10_000).tobytes()[:kept]])
    with pytest.raises(DamageError, match="cut short"):
        read_all(store)


def test_a_server_that_ignores_create_if_absent_is_refused(bucket):
    bucket.ignores_conditions = True
    with pytest.raises(UrnstreamError, match="create-if-absent"):
        new_store(bucket.location)
    assert Store(bucket.location).read_settings() is None


def test_an_outage_is_not_an_empty_store_and_loses_nothing(bucket):
    feed = Feed(new_store(bucket.location))
    bucket.refuses = True
    for attempt in (feed.commit, Store(bucket.location).read_settings):
        with pytest.raises(StoreUnavailableError, match=bucket.location):
            attempt()
    bucket.refuses = False
    assert feed.writer.settle()
    assert read_all(feed.store) == first_lines(1)


def test_a_missing_bucket_is_not_an_empty_store(bucket):
    with pytest.raises(StoreUnavailableError, match="no-such-bucket"):
        Store("s3://no-such-bucket/prefix").read_settings()
