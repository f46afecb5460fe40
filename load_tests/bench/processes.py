"""Whole processes, on both cores: learning a large file, and starting up."""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from load_tests.bench.command import URNSTREAM, in_new_store, run
from load_tests.bench.corpora import corpus
from load_tests.bench.harness import OURS, Row, race

POLARS = """
import sys, polars as pl
words = pl.scan_lines(sys.argv[1]).select(pl.first().str.split(" ").alias("word")).explode("word")
counts = words.group_by("word").len().collect(engine="streaming")
print(counts.filter(pl.col("word") == "the")["len"].item())
"""
DUCKDB = """
import sys, duckdb
duckdb.sql("set preserve_insertion_order = false; set enable_progress_bar = false")
duckdb.execute('''
    create table counts as select word, count(*) as n from (
        select unnest(string_split(line, ' ')) as word from read_csv(?, auto_detect = false,
            columns = {'line': 'varchar'}, delim = e'\\\\x01', quote = '', escape = '')
    ) group by word''', sys.argv[1:])
print(duckdb.sql("select n from counts where word = 'the'").fetchall()[0][0])
"""


def rows(data: Path, quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        yield _large_file(Path(scratch), corpus(data, "gutenberg.txt"), 0 if quick else 2 * 10**9)
        yield from _start_up(Path(scratch))


def _large_file(folder: Path, text: bytes, size: int) -> Row:
    path, copies = folder / "large.txt", size // len(text) + 1
    with path.open("wb") as file:
        file.writelines([text] * copies)
    os.sync()
    all_cores = os.environ | {"POLARS_MAX_THREADS": str(os.cpu_count())}
    learn, store = ("learn", path, "--tokenizer=whitespace"), ("--store", folder / "large")
    run(URNSTREAM, *learn, *store)
    [expected] = json.loads(run(URNSTREAM, "predict", "the", "--json", *store, keep=True))["counts"]

    def peer(program: str) -> None:
        assert int(run(sys.executable, "-c", program, path, keep=True, env=all_cores)) == expected

    contenders = {
        OURS: lambda: in_new_store(*learn),
        "Polars": lambda: peer(POLARS),
        "DuckDB": lambda: peer(DUCKDB),
    }
    name = f"`urnstream learn`, {len(text) * copies / 1e9:.1f} GB"
    return Row(name, "M tokens/s", race(contenders, len(text.split()) * copies / 1e6, 3), 2)


def _start_up(folder: Path) -> Iterator[Row]:
    (path := folder / "small.txt").write_text("the the dog bit the man\n")
    run(URNSTREAM, "learn", path, "--store", folder / "small")

    def first_ever() -> None:
        with tempfile.TemporaryDirectory() as empty:
            cold, store = os.environ | {"URNSTREAM_CACHE": empty}, ("--store", Path(empty, "store"))
            run(URNSTREAM, "score", path, "--learn", "--tokenizer=log", *store, env=cold)

    for name, job, bound, rounds in [
        ("`--help`", lambda: run(URNSTREAM, "--help"), 0.3, 9),
        (
            "`predict`",
            lambda: run(URNSTREAM, "predict", "the", "--store", folder / "small"),
            1.5,
            5,
        ),
        ("first-ever `score --learn`", first_ever, 30, 1),
    ]:
        seconds = [1 / rate for rate in race({OURS: job}, 1, rounds)[OURS]]
        yield Row(f"Start-up, {name}", "s", {OURS: seconds}, bound, lower_is_better=True)
