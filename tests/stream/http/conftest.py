import pytest

from tests.support import Process


@pytest.fixture(scope="package")
def worker(tmp_path_factory):
    """`run`, on a `words` store of order 2 that tests may add to."""
    store = tmp_path_factory.mktemp("http") / "store"
    with Process("run", "--store", store, "--port", 0, "--order", 2, "--log-level", "debug") as run:
        run.ready().ask("/v1/events", {"texts": ["disk ok"] * 3 + ["disk full"]})
        yield run
