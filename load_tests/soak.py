"""Endless distinct tokens under --window: memory and disk must level off, and counts stay exact.

python -m load_tests.soak [--window 12] [--windows 15] [--rate 200000]
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support import Process
from urnstream.state.limits import MAX_QUERY_ITEMS
from urnstream.state.store.window import PANES, Window

TOKENS_AN_EVENT = 50
TICK_SECONDS = 0.1
TOLERANCE = 1.25  # the last third's peak, against the middle third's


class Source:
    """Makes the events, and remembers enough to count the live panes again."""

    def __init__(self, window):
        self._window = Window(window)
        self._next = 0
        self._panes = defaultdict(list)

    def events(self, count):
        now, lines = time.time(), []
        for _ in range(count):
            numbers = range(self._next, self._next + TOKENS_AN_EVENT)
            self._next = numbers.stop
            self._panes[self._window.pane_at(now)].append(numbers)
            lines.append(json.dumps({"time": now, "text": " ".join(self._tokens(numbers))}) + "\n")
        return "".join(lines).encode()

    def count_live(self):
        newest = max(self._panes)
        live = (self._panes[pane] for pane in range(newest - PANES, newest + 1))
        return Counter(t for event in itertools.chain(*live) for t in self._tokens(event))

    @staticmethod
    def _tokens(numbers):
        return ["always", *(f"t{number}" for number in numbers)]


def disk_bytes(folder):
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def soak(source, learner, server, store, options):
    """Each window's peaks, in MiB."""
    gauges = {
        "learn": lambda: psutil.Process(learner.pid).memory_info().rss,
        "serve": lambda: psutil.Process(server.pid).memory_info().rss,
        "disk": lambda: disk_bytes(store),
    }
    peaks = {name: [0.0] * options.windows for name in gauges}
    print("window", *(f"{name:>6} MiB" for name in gauges))
    for window in range(options.windows):
        ends = time.monotonic() + options.window
        while (tick := time.monotonic()) < ends:
            learner.stdin.write(source.events(int(options.rate * TICK_SECONDS / TOKENS_AN_EVENT)))
            learner.stdin.flush()
            for name, gauge in gauges.items():
                peaks[name][window] = max(peaks[name][window], gauge() / 2**20)
            time.sleep(max(0, tick + TICK_SECONDS - time.monotonic()))
        print(f"{window + 1:6}", *(f"{peaks[name][window]:10.1f}" for name in gauges), flush=True)
    return peaks


def is_exact(server, expected):
    tokens, counts = list(expected), []
    for first in range(0, len(tokens), MAX_QUERY_ITEMS):
        asked = {"tokens": tokens[first : first + MAX_QUERY_ITEMS]}
        counts += server.ask("/v1/predict", asked)["counts"]
    stats = server.ask("/v1/stats")
    totals = (stats["n"], stats["types"]) == (expected.total(), len(expected))
    return totals and counts == list(expected.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--window", type=float, default=12, help="seconds")
    parser.add_argument("--windows", type=int, default=15)
    parser.add_argument("--rate", type=int, default=200_000, help="new types a second")
    options = parser.parse_args()

    source = Source(options.window)
    settings = ("--tokenizer", "whitespace", "--window", f"{options.window}s")
    events = ("--format", "json", "--time-field", "time")
    with (
        tempfile.TemporaryDirectory() as store,
        Process("learn", "--store", store, *settings, *events, stdin=subprocess.PIPE) as learner,
        Process("serve", "--store", store, "--port", 0) as server,
    ):
        server.ready()
        peaks = soak(source, learner, server, Path(store), options)
        learner.stdin.close()
        if learner.wait(60):
            sys.exit("learn failed")
        ended = time.time()
        server.wait_for(lambda: server.ask("/v1/stats")["as_of"] > ended)
        verdicts = {"counts equal an offline count": is_exact(server, source.count_live())}

    third = max(1, options.windows // 3)
    for name, values in peaks.items():
        growth = max(values[-third:]) / max(values[-2 * third : -third])
        verdicts[f"{name} levels off ({growth:.2f}x)"] = growth <= TOLERANCE
    for claim, holds in verdicts.items():
        print("ok    " if holds else "FAILED", claim)
    sys.exit(not all(verdicts.values()))


if __name__ == "__main__":
    main()
