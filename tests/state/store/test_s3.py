import os
import secrets
import threading
import urllib.request

import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from tests.state.store.support import Feed, counted, first_lines, new_store, read_all, spans
from urnstream.state.errors import UrnstreamError
from urnstream.state.store import s3
from urnstream.state.store.blocks import Block
from urnstream.state.store.errors import DamageError, StoreUnavailableError
from urnstream.state.store.store import Store
from urnstream.state.store.window import PANES


class Server:
    """moto on loopback, with two faults that a test can switch on."""

    ignores_conditions = False
    refuses = False

    def __init__(self):
        self._moto = DomainDispatcherApplication(create_backend_app)

    def __call__(self, request, respond):
        if self.refuses:
            respond("403 Forbidden", [])
            return []
        if self.ignores_conditions:
            request.pop("HTTP_IF_NONE_MATCH", None)
        return self._moto(request, respond)


@pytest.fixture
def server(monkeypatch):
    listener = make_server("127.0.0.1", 0, server := Server())
    threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
    endpoint, bucket = f"http://127.0.0.1:{listener.port}", f"b{secrets.token_hex(4)}"
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ALLOW_HTTP", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    urllib.request.urlopen(urllib.request.Request(f"{endpoint}/{bucket}", method="PUT")).close()
    server.location = f"s3://{bucket}/a/prefix"
    yield server
    listener.shutdown()


def test_commits_fences_and_snapshots(server):
    store = new_store(server.location, order=2)
    paused = Feed(store)
    Feed(store).commit_many(9).compactor.finish()
    assert spans(store) == [(1, 8), (9, 9)]
    assert not paused.commit("counted twice")
    assert read_all(Store(server.location)) == first_lines(9)


def test_expiry_rewrites_an_object(server):
    store = new_store(server.location, window=PANES)
    feed = Feed(store)
    feed.writer.commit({0: counted("old"), 5: counted("kept")}, {}, {})
    feed.commit("new", pane=PANES + 1)
    feed.compactor.finish()
    assert [section.pane for section in store.file(Block("0", 1, 1)).header.sections] == [5]
    assert read_all(store) == {"kept": 1, "new": 1}


def test_a_large_object_is_read_in_ranges(server, monkeypatch):
    monkeypatch.setattr(s3, "RANGE_BYTES", 4)
    backend = s3.S3Backend(server.location)
    backend.create("file", [b"01234", b"5678"])
    assert backend.read("file", 1, 100).tobytes() == b"12345678"


@pytest.mark.parametrize("kept", [0, 30, -8])
def test_a_truncated_object_is_damage(server, kept):
    store, name = new_store(server.location), Block("0", 1, 1).name
    Feed(store).commit()
    store.backend.replace(name, [store.backend.read(name, 0, 10_000).tobytes()[:kept]])
    with pytest.raises(DamageError, match="cut short"):
        read_all(store)


def test_a_server_that_ignores_create_if_absent_is_refused(server):
    server.ignores_conditions = True
    with pytest.raises(UrnstreamError, match="create-if-absent"):
        new_store(server.location)
    assert Store(server.location).read_settings() is None


def test_an_outage_is_not_an_empty_store_and_loses_nothing(server):
    feed = Feed(new_store(server.location))
    server.refuses = True
    for attempt in (feed.commit, Store(server.location).read_settings):
        with pytest.raises(StoreUnavailableError, match=server.location):
            attempt()
    server.refuses = False
    assert feed.writer.settle()
    assert read_all(feed.store) == first_lines(1)


def test_a_missing_bucket_is_not_an_empty_store(server):
    with pytest.raises(StoreUnavailableError, match="no-such-bucket"):
        Store("s3://no-such-bucket/prefix").read_settings()
