"""What a capacity plan needs: the cost of a growing vocabulary, and the size of a commit."""

from collections.abc import Iterator
from pathlib import Path

from load_tests.bench.corpora import corpus, first_lines
from load_tests.bench.harness import OURS, Row
from load_tests.scale import alone, learning_cost
from urnstream.state import Model


def rows(data: Path, quick: bool) -> Iterator[Row]:
    shrink = 100 if quick else 1
    for types in 10**5, 10**6, 10**7:
        runs = [alone(learning_cost, types // shrink, 10**8 // shrink) for _ in range(3)]
        rates = [1e3 / nanoseconds for nanoseconds, _ in runs]
        note = f"{runs[0][1]:.0f} resident bytes a type" * (types > 10**5)
        yield Row(f"10⁸ Zipfian tokens of {types:,} types", "M tokens/s", {OURS: rates}, note=note)
    for order in 1, 3:
        for size in 6_500_000, 35_000_000:
            model = Model(order=order, tokenizer="whitespace")
            model.learn(first_lines(corpus(data, "gcide.txt"), size // shrink))
            megabytes = sum(array.nbytes for array in model.counts.to_arrays().values()) / 1e6
            name = f"A commit of {model.counts.n / 1e6:.1f} M tokens of GCIDE, order {order}"
            yield Row(name, "MB", {OURS: [megabytes]})
