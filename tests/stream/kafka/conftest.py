from contextlib import closing

import pytest

from urnstream.stream.kafka.cluster import Cluster
from urnstream.stream.kafka.config import client_config


@pytest.fixture
def cluster(broker):
    with closing(Cluster(client_config(broker.address))) as connected:
        yield connected
