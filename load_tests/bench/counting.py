"""Splitting text in memory and counting its tokens, on one core, through the library."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"  # read at import

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from nltk.lm import Lidstone

from load_tests.bench.corpora import corpus, first_lines
from load_tests.bench.harness import OURS, Row, one_core, race
from urnstream.state import Model

UNIT = "M tokens/s"
WORD = r"\w+|[^\w\s]"
UNSPACED_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w--\p{Han}]+|[^\w\s]"
LOOKUPS = 100_000


def rows(data: Path, quick: bool) -> Iterator[Row]:
    def text(name: str) -> bytes:
        return first_lines(corpus(data, name), 200_000 if quick else 1 << 30)

    pa.set_cpu_count(1)
    with one_core():
        yield _whitespace("Gutenberg, first 100 kB", first_lines(text("gutenberg.txt"), 100_000))
        for name in "gutenberg", "gcide", "python", "russian":
            yield _whitespace(name, text(f"{name}.txt"))
        for name in "gutenberg", "gcide", "python", "russian", "chinese":
            yield _words(name, text(f"{name}.txt"), UNSPACED_WORD if name == "chinese" else WORD)
        yield _log(text("hdfs.log"))
        for name in "gutenberg", "gcide":
            both = {
                OURS: (text(f"{name}.txt"), "words"),
                "our `whitespace`": (text(f"{name}.txt"), "whitespace"),
            }
            yield _against_ourselves(f"`words` against `whitespace`, {name}", both, 0.5)
        for name in "russian", "chinese":
            other = text(f"{name}.txt")
            english = first_lines(text("gutenberg.txt"), len(other))
            both = {OURS: (other, "words"), "our ASCII": (english, "words")}
            yield _against_ourselves(f"`words`, {name} against ASCII", both, 1 / 3)
        yield _one_lookup(text("gutenberg.txt"))


def _count(text: bytes, tokenizer: str) -> Model:
    model = Model(order=1, tokenizer=tokenizer)
    model.learn(text)
    return model


def _lines(text: bytes) -> pl.Series:
    """The peers get their input ready-made, outside the timing."""
    return pl.Series("line", text.decode().split("\n"))


def _whitespace(name: str, text: bytes) -> Row:
    lines = _lines(text)
    whole, by_line = pa.array([text.decode()]), pa.array(lines.to_list())
    chunks = pa.chunked_array([by_line[at : at + 4096] for at in range(0, len(by_line), 4096)])

    def arrow() -> pa.StructArray:
        return pc.value_counts(pc.ascii_split_whitespace(whole).flatten())

    def arrow_grouped() -> pa.Table:
        words = pa.table({"word": pc.list_flatten(pc.ascii_split_whitespace(chunks))})
        return words.group_by("word", use_threads=False).aggregate([([], "count_all")])

    model = _count(text, "whitespace")
    theirs = Counter({row["values"]: row["counts"] for row in arrow().to_pylist() if row["values"]})
    assert model.counts.as_counter() == theirs
    contenders = {
        OURS: lambda: _count(text, "whitespace"),
        "pyarrow": arrow,
        "pyarrow by line": lambda: pc.value_counts(pc.ascii_split_whitespace(by_line).flatten()),
        "pyarrow `group_by`": arrow_grouped,
        **_polars(lines, pl.col("line").str.split(" ")),
    }
    return Row(f"Count `whitespace`, {name}", UNIT, race(contenders, model.counts.n / 1e6, 9), 3)


def _polars(lines: pl.Series, split: pl.Expr) -> dict[str, Callable[[], pl.DataFrame]]:
    """Each of its two engines."""
    counts = lines.to_frame().lazy().select(split).explode("line").group_by("line").len()
    return {
        "Polars": lambda: counts.collect(engine="in-memory"),
        "Polars streaming": lambda: counts.collect(engine="streaming"),
    }


def _words(name: str, text: bytes, pattern: str) -> Row:
    tokens = _count(text, "words").counts.n
    peers = _polars(_lines(text), pl.col("line").str.to_lowercase().str.extract_all(pattern))
    assert abs(peers["Polars"]().drop_nulls()["len"].sum() / tokens - 1) < 0.05
    contenders = {OURS: lambda: _count(text, "words"), **peers}
    return Row(f"Count `words`, {name}", UNIT, race(contenders, tokens / 1e6), 3)


def _log(text: bytes) -> Row:
    lines = _lines(text)
    masked = pl.col("line").str.to_lowercase().str.replace_all(r"[0-9][0-9a-z_.:/-]*", "0")
    contenders = {OURS: lambda: _count(text, "log"), **_polars(lines, masked.str.extract_all(WORD))}
    return Row("Count `log`, HDFS", "M lines/s", race(contenders, len(lines) / 1e6), 3)


def _against_ourselves(path: str, jobs: dict[str, tuple[bytes, str]], target: float) -> Row:
    rates = race({name: lambda job=job: _count(*job) for name, job in jobs.items()}, 1e-6, 9)
    tokens = {name: _count(*job).counts.n for name, job in jobs.items()}
    return Row(path, UNIT, {name: [r * tokens[name] for r in rates[name]] for name in jobs}, target)


def _one_lookup(text: bytes) -> Row:
    model, words = _count(text, "whitespace"), text.decode().split()
    peer = Lidstone(0.1, 1)
    peer.fit([[(word,) for word in words]], words)
    asked = words[:: max(len(words) // LOOKUPS, 1)]
    assert model.predict("the").counts[0] == peer.counts["the"]

    def ask(lookup) -> None:
        for word in asked:
            lookup(word)

    contenders = {OURS: lambda: ask(model.predict), "nltk.lm": lambda: ask(peer.score)}
    return Row("One-token `Model.predict`", "M lookups/s", race(contenders, len(asked) / 1e6), 1)
