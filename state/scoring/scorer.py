"""One call's worth of scoring, a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain

import numpy as np

from urnstream.state.arrays import Floats, Records
from urnstream.state.interrupts import uninterrupted
from urnstream.state.kernels.threads import map_in_threads
from urnstream.state.posterior.predictor import Predictor
from urnstream.state.posterior.prior import Theta
from urnstream.state.results import Scores, TokenScore
from urnstream.state.scoring import verdict
from urnstream.state.scoring.explanation import explain
from urnstream.state.scoring.novelty import Measures, measure
from urnstream.state.scoring.symbols import predict_symbols
from urnstream.state.text.tokens import Tokens

_GROWTH_PER_REFIT = 0.01
_COLUMN_TYPES = (np.float64, np.int64, np.int64, np.float64, np.bool_, np.bool_)


class Scorer:
    def __init__(
        self,
        predictor: Callable[[], Predictor],
        learn: bool,
        explain: bool,
        symbol_bits: bool,
        flag_rate: float | None,
        theta: Theta,
    ) -> None:
        self._predictor, self._learn, self._theta = predictor, learn, theta
        self._flag_rate = verdict.check_flag_rate(flag_rate)
        self._estimate = verdict.estimate_threshold(predictor().census, self._flag_rate)
        self._columns: list[list[Records]] = [[np.zeros(0, kind)] for kind in _COLUMN_TYPES]
        self._explanations: list[list[TokenScore]] | None = [] if explain else None
        self._symbol_bits = [np.zeros(0)] if symbol_bits else None

    def add(self, pieces: Iterable[Tokens]) -> None:
        histogram = self._predictor().counts.scores
        runs = chain.from_iterable(map(self._runs, pieces))
        # Learning changes the counts, and explaining builds indexes. Anything else only reads.
        only_reads = not self._learn and self._explanations is None
        for measures, bits in (map_in_threads if only_reads else map)(self._measure, runs):
            flags = verdict.judge(measures, histogram, self._flag_rate, self._estimate, self._learn)
            for column, part in zip(self._columns, (*measures[:4], *flags), strict=True):
                column.append(part)
            if self._symbol_bits is not None and bits is not None:
                self._symbol_bits.append(bits)

    def _measure(self, tokens: Tokens) -> tuple[Measures, Floats | None]:
        predictor = self._predictor()
        if self._explanations is not None:
            self._explanations += explain(predictor, tokens, self._theta)
        with uninterrupted() if self._learn else nullcontext():
            symbols = predict_symbols(predictor, tokens, self._theta, self._learn)
        bits = None if self._symbol_bits is None else symbols.bits
        return measure(symbols, predictor.counts.order), bits

    def _runs(self, tokens: Tokens) -> Iterator[Tokens]:
        """Learning outdates explanations at once, and a fitted θ gradually."""
        predictor, explains = self._predictor(), self._explanations is not None
        if predictor.counts.order == 1:
            is_fitted = predictor.given_theta(self._theta) is None
        else:
            is_fitted = not predictor.prior.discounted
        if not (self._learn and (explains or is_fitted)):
            yield tokens
            return
        first = 0
        while first < len(tokens.event_ends):
            size = 0 if explains else int(predictor.counts.n * _GROWTH_PER_REFIT)
            yield (run := tokens.run(first, size))
            first += len(run.event_ends)

    def scores(self) -> Scores:
        bits, symbols, unseen, novelty, flagged, warming_up = map(np.concatenate, self._columns)
        symbol_bits = None if self._symbol_bits is None else np.concatenate(self._symbol_bits)
        details = self._explanations, symbol_bits
        return Scores(bits, symbols, unseen, novelty, flagged, warming_up, *details)
