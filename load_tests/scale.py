"""A large shard must stay quick to take over, snapshot and load, and growth must stay linear.

python -m load_tests.scale [--types 10000000]
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from tests.support import Process
from urnstream.state.counts.counts import Counts
from urnstream.state.store.blocks import FAN_OUT
from urnstream.state.store.compactor import Compactor
from urnstream.state.store.memory import Memory
from urnstream.state.store.settings import Wanted
from urnstream.state.store.store import Store
from urnstream.state.store.writer import ShardWriter
from urnstream.state.text.events import Events
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.state.warm_up import warm_up

TOKENIZER = Tokenizer("whitespace")
LINE = 10  # tokens
BATCH = 100_000


def batches(numbers):
    """Lines in which each number is spelled as its own token of 8 letters."""
    for first in range(0, len(numbers), BATCH):
        batch = np.asarray(numbers[first : first + BATCH], np.uint32)
        text = np.full((len(batch), 9), ord(" "), np.uint8)
        text[:, :8] = ord("a") + (batch[:, None] >> np.arange(0, 32, 4, np.uint32)) % 16
        text[LINE - 1 :: LINE, 8] = text[-1, 8] = ord("\n")
        yield Events.from_lines(text.ravel())


def learning_cost(types, tokens, backed=True):
    """Nanoseconds a token and resident bytes a type. Every type comes, and repeats are Zipfian.

    A hypervisor may take back free pages, and charge dearly for the next touch. `backed` touches
    and frees enough just before, which leaves the cost of our own work.
    """
    warm_up(1, TOKENIZER)
    random = np.random.default_rng(0)
    repeats = (types ** random.random(tokens - types, np.float32)).astype(np.uint32) % types
    numbers = np.concatenate([np.arange(types, dtype=np.uint32), repeats])
    random.shuffle(numbers)
    np.ones(200 * types * backed, np.uint8)
    counts, seconds, before = Counts(1), 0.0, Memory().used()
    for events in batches(numbers):
        started = time.perf_counter()
        counts.learn(events, TOKENIZER)
        seconds += time.perf_counter() - started
    assert (counts.types, counts.n) == (types, tokens)
    return 1e9 * seconds / tokens, (Memory().used() - before) / types


def longest_pause_in_a_snapshot(location, types):
    """Fills a block, then learns and commits while it is merged. The longest step, in seconds."""
    warm_up(1, TOKENIZER)
    store = Store(location)
    store.open(Wanted(TOKENIZER.name))
    compactor = Compactor(store)
    writer = ShardWriter(store, "0", compactor)
    for numbers in np.array_split(np.arange(types), FAN_OUT):
        counts = Counts(1)
        for events in batches(numbers):
            counts.learn(events, TOKENIZER)
        writer.commit({0: counts}, {}, {})

    events, counts, longest = next(batches(range(1000))), Counts(1), 0.0
    with compactor:
        committed = last = time.perf_counter()
        while not compactor.snapshot_times:
            counts.learn(events, TOKENIZER)
            if last - committed > 0.25:
                writer.commit({0: counts}, {}, {})
                committed, counts = last, Counts(1)
            longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
        compactor.finish()
    return longest


def seconds_to_take_over(location):
    warm_up(1, TOKENIZER)
    started, store = time.perf_counter(), Store(location)
    assert ShardWriter(store, "0", Compactor(store)).commit({}, {}, {})
    return time.perf_counter() - started


def seconds_to_be_ready(location, types):
    """From starting `serve`, with its kernels already compiled, to its first whole answer."""
    warm_up(1, TOKENIZER, queries=True)
    started = time.perf_counter()
    with Process("serve", "--store", location, "--port", 0) as worker:
        assert worker.ready().ask("/v1/stats")["types"] == types
        return time.perf_counter() - started


def alone(function, *arguments):
    """In a fresh process, so that memory and caches owe nothing to the step before."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def checks(types):
    """Each figure, with its limit."""
    with tempfile.TemporaryDirectory() as store:
        pause = alone(longest_pause_in_a_snapshot, store, types)
        yield "longest pause in a snapshot, ms", 1000 * pause, 100
        yield "taking over the shard and committing, s", alone(seconds_to_take_over, store), 1
        yield "starting `serve` and answering, s", alone(seconds_to_be_ready, store, types), 5

    fewer = types // 10
    sizes = [(fewer, types), (fewer, 10 * types), (types, 10 * types)]
    small, longer, wider = costs = [alone(learning_cost, *size) for size in sizes]
    for (kinds, tokens), (pace, weight) in zip(sizes, costs, strict=True):
        print(f"{kinds:,} types, {tokens:,} tokens: {pace:.1f} ns/token, {weight:.0f} bytes/type")
    cold = [alone(learning_cost, *size, False)[0] for size in sizes[1:]]
    print(
        f"the last two without touching the memory first: {cold[0]:.1f} and {cold[1]:.1f} ns/token"
    )
    for growth, before, after in (("tokens", small, longer), ("types", longer, wider)):
        yield f"time a token with 10x the {growth}, ratio", after[0] / before[0], 2
        yield f"memory a type with 10x the {growth}, ratio", after[1] / before[1], 2


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--types", type=int, default=10_000_000)
    failed = False
    for name, figure, limit in checks(parser.parse_args().types):
        print("ok    " if figure <= limit else "FAILED", f"{name}: {figure:.3g} (limit {limit})")
        failed |= figure > limit
    sys.exit(failed)


if __name__ == "__main__":
    main()
