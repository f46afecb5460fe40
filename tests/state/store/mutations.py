"""Store files changed at random, with their checksums put right, so that only validation helps."""

import random

import msgspec
import numpy as np

from tests.state.store.in_memory import MemoryBackend
from tests.state.store.support import WHITESPACE, Feed, counted, new_store
from urnstream.state.errors import UrnstreamError
from urnstream.state.model import Model
from urnstream.state.posterior.prior import Prior
from urnstream.state.store import format, snapshots
from urnstream.state.store.blocks import Block
from urnstream.state.store.replica import Replica

TEXTS = ["the the dog bit the man", "a-token-longer-than-eight-bytes café", "dog"]
EDGES = [0, 1, 2, 3, 127, 255, 256, 65_535, 2**31 - 1, 2**32 - 1, 2**56, 2**63, 2**64 - 1, -1]
ODD_VALUES = [*EDGES, None, "", "<f8", 1e308, float("nan"), [], {}, [[]], b"\xff", True]
BLOCK = Block("0", 2, 2)


def mutate_files(seed, count):
    """Returns how many were refused. Raises if one crashes a reader, or is half applied."""
    chance, refused = random.Random(seed), 0
    samples = [_Sample(order) for order in (1, 2, 3, 5)]
    for _ in range(count):
        sample = chance.choice(samples)
        sample.backend.files[BLOCK.name] = sample.mutated(chance)
        refused += not sample.is_accepted()
    return refused


class _Sample:
    def __init__(self, order):
        self.backend = MemoryBackend()
        self.store = new_store(self.backend, order)
        feed = Feed(self.store).commit_many(1)
        counts = counted(*TEXTS, order=order)
        counts.add_scores(np.array([0.5, 3.0]), np.array([False, False]))
        feed.writer.commit({0: counts}, {"offset": 2, "log_end": 5}, {"empty": 1})
        self.header, self.arrays = feed.writer.head, counts.to_arrays()

    def mutated(self, chance):
        arrays = {name: array.copy() for name, array in self.arrays.items()}
        in_header = chance.random() < 0.25
        for _ in range(chance.randint(not in_header, 2)):
            name = chance.choice(list(arrays))
            arrays[name] = _mutated_array(arrays[name], chance)
        header = msgspec.structs.replace(self.header, sections=snapshots.sections_of({0: arrays}))
        fields = msgspec.msgpack.decode(msgspec.msgpack.encode(header))
        return b"".join(format.encode(_mutated(fields, chance) if in_header else fields, [arrays]))

    def is_accepted(self):
        replica = Replica(self.store)
        try:
            replica.refresh()
        except UrnstreamError:
            assert replica.counts.n == 3, "a refused file was partly applied"
            return False
        counts = replica.counts
        assert counts.n == sum(counts.vocabulary.counts[: counts.vocabulary.size].tolist())
        model = Model.over(counts, WHITESPACE, Prior(theta=2))
        model.score(TEXTS, explain=True, learn=True)
        model.next("the" if counts.order > 1 else None)
        return True


def _mutated_array(array, chance):
    at = chance.randrange(len(array) + 1)
    match chance.randrange(6) if at < len(array) else 0:
        case 0:
            return np.append(array, array[:at])
        case 1:
            return np.delete(array, at)
        case 2:
            return array.astype(chance.choice(["u1", "u2", "u4", "u8", "i4", "i8", "f8"]))
        case 3:
            array[at] = chance.choice(array.tolist())
        case 4:
            array[at] = chance.randrange(16)
        case 5:
            array = array.astype(chance.choice([array.dtype, "u8", "i8"]))
            array[at : at + 1] = np.array([chance.choice(EDGES)]).astype(array.dtype)
    return array


def _mutated(value, chance):
    """The same tree, with one branch replaced or removed."""
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.05:
        return chance.choice(ODD_VALUES)
    key = chance.choice([*value] if isinstance(value, dict) else range(len(value)))
    key = "sections" if "sections" in value and chance.random() < 0.5 else key
    if chance.random() < 0.1:
        del value[key]
    else:
        value[key] = _mutated(value[key], chance)
    return value
