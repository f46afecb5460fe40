import pytest

from tests.broker import PROGRAMS, Broker
from tests.support import require


@pytest.fixture(scope="session")
def broker():
    """One real Kafka broker for the whole run. Each test makes its own topics."""
    for program in PROGRAMS:
        require(program)
    with Broker() as running:
        yield running


@pytest.fixture
def bucket(monkeypatch):
    from tests.s3 import serve_bucket  # moto is slow to import

    yield from serve_bucket(monkeypatch)
