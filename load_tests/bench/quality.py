"""How good the answers are: perplexity, and finding new kinds of log line."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from load_tests.bench.corpora import corpus
from load_tests.bench.harness import OURS, Row
from load_tests.bench.logs import drain
from urnstream.state import Model

UNJUDGED = 500  # the first lines of each log


def rows(data: Path, quick: bool) -> Iterator[Row]:
    for learn, target in (False, 141.9), (True, 132):
        model = Model(order=5, tokenizer="whitespace", base="uniform:10000")
        model.learn(corpus(data, "ptb/train.txt"))
        scores = model.score(corpus(data, "ptb/test.txt"), learn=learn)
        perplexity = 2 ** (scores.bits.sum() / scores.symbols.sum())
        name = f"Penn Treebank, order 5, {'learning' if learn else 'frozen'}"
        yield Row(name, "perplexity", {OURS: [perplexity]}, target, lower_is_better=True)
    figures = np.array([_judge(log) for log in sorted(data.glob("loghub/*.log"))])
    ranking, precision, recall, f1, drains = figures.mean(axis=0)
    note = f"worst system {figures[:, 0].min():.2f}"
    yield Row(
        "New log templates, `novelty`", "average precision", {OURS: [ranking]}, 0.92, note=note
    )
    note = f"precision {precision:.2f}, recall {recall:.2f}; Drain3's F1 {drains:.2f}"
    yield Row("New log templates, default verdict", "F1", {OURS: [f1]}, 0.8, note=note)


def _judge(log: Path) -> tuple[float, ...]:
    lines, templates = (
        log.read_text().splitlines(),
        log.with_suffix(".templates").read_text().split(),
    )
    is_first = np.zeros(len(lines), bool)
    is_first[np.unique(templates, return_index=True)[1]] = True
    scores = Model(tokenizer="log").score(lines, learn=True)
    truth, novelty, flagged, drained = (
        column[UNJUDGED:]
        for column in (is_first, scores.novelty, scores.flagged, np.array(drain(lines)))
    )
    ranking = np.mean([truth[novelty >= score].mean() for score in novelty[truth]])
    return (
        ranking,
        truth[flagged].mean(),
        flagged[truth].mean(),
        _f1(truth, flagged),
        _f1(truth, drained),
    )


def _f1(truth: np.ndarray, flagged: np.ndarray) -> float:
    return 2 * (truth & flagged).sum() / (truth.sum() + flagged.sum())
