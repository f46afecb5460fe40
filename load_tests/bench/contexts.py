"""Learning and scoring with contexts, beside KenLM."""

import gc
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import psutil

from load_tests.bench.command import URNSTREAM, in_new_store, run
from load_tests.bench.corpora import corpus, first_lines
from load_tests.bench.harness import OURS, Row, one_core, race
from load_tests.bench.kenlm_peer import kenlm_programs
from urnstream.state import Model

UNIT = "M tokens/s"
LONG_RUN = 10  # copies of Gutenberg that a whole process scores


def rows(data: Path, quick: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        gutenberg, gcide = Path(scratch, "gutenberg"), Path(scratch, "gcide")
        for path in gutenberg, gcide:
            text = corpus(data, f"{path.name}.txt")
            path.write_bytes(first_lines(text, 500_000) if quick else text)
        for order in 3, 5:
            for path in gutenberg, gcide:
                yield from _learning(path, order)
            yield from _scoring(gcide, gutenberg, order)


def _learn(path: Path, order: int) -> Model:
    model = Model(order=order, tokenizer="whitespace")
    model.learn(path.read_bytes())
    model.score("ready for queries")
    return model


def _lmplz(path: Path, order: int, keep: bool = False) -> bytes:
    options = "-S", "2G", "-T", path.parent, "--skip_symbols", "--discount_fallback"
    return run(kenlm_programs() / "lmplz", "-o", order, *options, stdin=path, keep=keep)


def _learning(path: Path, order: int) -> Iterator[Row]:
    """Both cores are free. `lmplz` throws its ARPA text away and is spared `build_binary`."""
    contenders = {
        "library": lambda: _learn(path, order),
        "command": lambda: in_new_store("learn", path, "--tokenizer=whitespace", "--order", order),
        "lmplz": lambda: _lmplz(path, order),
    }
    rates = race(contenders, _learn(path, order).counts.n / 1e6, 3)
    for way in "library", "command":
        samples = {OURS: rates[way], "lmplz": rates["lmplz"]}
        yield Row(f"Learn order {order}, {path.name}, {way}", UNIT, samples, 8)


def _scoring(training: Path, test: Path, order: int) -> Iterator[Row]:
    programs, folder = kenlm_programs(), training.parent
    import kenlm

    arpa, binary, store = folder / "arpa", folder / "binary", folder / f"store{order}"
    arpa.write_bytes(_lmplz(training, order, keep=True))
    run(programs / "build_binary", "probing", arpa, binary)
    run(URNSTREAM, "learn", training, "--tokenizer=whitespace", "--order", order, "--store", store)
    model, peer = _learn(training, order), kenlm.Model(str(binary))
    text = test.read_bytes()
    lines, tokens = text.decode().splitlines(), len(text.split()) / 1e6
    (long_test := folder / "long").write_bytes(text * LONG_RUN)
    query = programs / "query", "-v", "sentence", binary
    path = f"Score order {order}"

    def commands(file: Path, copies: int, cores: str) -> Row:
        both = {
            OURS: lambda: run(URNSTREAM, "score", file, "--store", store),
            "query": lambda: run(*query, stdin=file),
        }
        name = f"{path}, command, {tokens * copies:.0f} M tokens, {cores}"
        return Row(name, UNIT, race(both, tokens * copies, 3), 1.5)

    with one_core():
        both = {OURS: lambda: model.score(text), "query": lambda: run(*query, stdin=test)}
        yield Row(f"{path}, library", UNIT, race(both, tokens), 1.5)
        both = {OURS: lambda: model.score(lines), "kenlm": lambda: list(map(peer.score, lines))}
        yield Row(f"{path}, library, list of strings", UNIT, race(both, tokens), 2)
        yield commands(test, 1, "one core")
        yield commands(long_test, LONG_RUN, "one core")
    yield commands(long_test, LONG_RUN, "both cores")
    grams = sum(level.size for level in model.counts.ngrams.levels[1:])
    for path in training, test:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            ours = fresh.submit(_resident_bytes_an_ngram, path, order).result()
        note = f"KenLM's read-only tables: {binary.stat().st_size / grams:.0f}" * (path == training)
        target = 40 if order == 3 else 48
        name = f"Resident memory, order {order}, {path.name}"
        yield Row(name, "bytes an n-gram", {OURS: [ours]}, target, lower_is_better=True, note=note)


def _resident_bytes_an_ngram(path: Path, order: int) -> float:
    (small := Model(order=order, tokenizer="whitespace")).score("load the kernels", learn=True)
    small.next("load")
    gc.collect()
    before = psutil.Process().memory_info().rss
    model = _learn(path, order)
    model.next("the")  # builds an index of its own
    grams = sum(level.size for level in model.counts.ngrams.levels[1:])
    return (psutil.Process().memory_info().rss - before) / grams
