"""Scoring and learning log lines, beside Drain3: the library on one core, the command on both."""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig


def digit_masking_miner() -> TemplateMiner:
    config = TemplateMinerConfig()
    config.masking_instructions = [MaskingInstruction(r"\d+", "N")]
    return TemplateMiner(config=config)


def drain(lines: Iterable[str]) -> list[bool]:
    """Whether each line began a new template."""
    miner = digit_masking_miner()
    return [miner.add_log_message(line)["change_type"] == "cluster_created" for line in lines]


def rows(data: Path, quick: bool) -> Iterator[object]:
    # Imported here, so that Drain3's own process does not pay for them.
    from load_tests.bench.command import in_new_store, run
    from load_tests.bench.corpora import corpus, first_lines
    from load_tests.bench.harness import OURS, Row, one_core, race
    from urnstream.state import Model

    text = first_lines(corpus(data, "hdfs.log"), 200_000 if quick else 1 << 30)
    lines, unit = text.decode().splitlines(), "k lines/s"
    with one_core():
        both = {
            OURS: lambda: Model(tokenizer="log").score(lines, learn=True),
            "Drain3": lambda: drain(lines),
        }
        yield Row("Score and learn HDFS, library", unit, race(both, len(lines) / 1e3), 5)
    with tempfile.TemporaryDirectory() as scratch:
        for copies in 1, 10:
            (path := Path(scratch, "hdfs.log")).write_bytes(text * copies)
            both = {
                OURS: lambda p=path: in_new_store(
                    "score", p, "--learn", "--tokenizer=log", "--flagged"
                ),
                "Drain3": lambda p=path: run(sys.executable, "-m", __name__, stdin=p),
            }
            name = f"Score and learn HDFS, command, {len(lines) * copies:,} lines"
            yield Row(name, unit, race(both, len(lines) * copies / 1e3, 3), 5)


if __name__ == "__main__":
    print(sum(drain(sys.stdin)))
