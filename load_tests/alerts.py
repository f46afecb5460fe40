"""Checks that a steady stream never trips the surge alert: `python -m load_tests.alerts FILE`.

The file's lines are shuffled and fed to a real worker, from an empty store and across a kill -9.
A real Prometheus judges the shipped rule after every batch.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from tests.deploy.surges import in_batches, readings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="UTF-8 text, one event a line")
    parser.add_argument("--batch", type=int, default=1000, help="lines between readings")
    arguments = parser.parse_args()

    lines = [line for line in arguments.file.read_text("utf-8").splitlines() if line.strip()]
    random.Random(0).shuffle(lines)
    batches = in_batches(lines, arguments.batch)
    half = len(batches) // 2
    with tempfile.TemporaryDirectory() as store:
        seen = list(readings(store, batches[:half], batches[half:]))

    ratios = [one.observed / one.forecast for one in seen if one.observed is not None]
    surges = [one.n for one in seen if one.surge]
    if not ratios:
        sys.exit("The file is too short for an observed rate.")
    print(f"{seen[-1].n:,} tokens, {len(seen)} readings, {len(surges)} surges")
    print(f"observed / forecast: {min(ratios):.2f} to {max(ratios):.2f}")
    if surges:
        sys.exit(f"The rule tripped at n = {surges}")


if __name__ == "__main__":
    main()
