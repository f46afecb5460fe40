import pytest

from tests.state.store.simulation import Simulation
from urnstream.state.store.blocks import Block
from urnstream.state.store.writer import ShardWriter

SEEDS = range(24)


@pytest.mark.parametrize("seed", SEEDS)
def test_readers_hold_a_prefix_and_no_acknowledged_commit_is_lost(seed, caplog):
    happened = Simulation(seed).run()
    assert set(happened) == {"won", "fenced", "snapshot", "crash", "error", "pause", "check"}
    assert "damaged" not in caplog.text


class Unfenced(ShardWriter):
    def _is_in(self, found, commit):
        return True


class TrustsCreate(ShardWriter):
    """Believes the file of its own name, though clean-up may have freed that name."""

    def _is_in(self, found, commit):
        own = self._store.file(Block(self.shard, commit, commit))
        return super()._is_in(own.header if own else found, commit)


@pytest.mark.parametrize("broken", [Unfenced, TrustsCreate])
def test_the_simulation_fails_without_the_fence(broken, monkeypatch):
    monkeypatch.setattr(Simulation, "writer_class", broken)
    with pytest.raises(AssertionError, match="an acknowledged commit was lost"):
        [Simulation(seed).run() for seed in SEEDS]
