import pytest

from tests.state.store.support import Clock, new_store


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def root(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def store(root, clock):
    return new_store(root, clock=clock)
