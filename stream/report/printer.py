"""Prints each batch's scores at once, as text or JSON lines."""

import logging
import os
from itertools import compress, repeat

import msgspec
import numpy as np

from urnstream.state.arrays import Flags
from urnstream.state.results import Scores, TokenScore
from urnstream.state.scoring.verdict import WARM_UP_EVENTS
from urnstream.state.text.events import Events
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.stream.ingest.records import pack
from urnstream.stream.logs import escape
from urnstream.stream.report.highlight import highlight_all
from urnstream.stream.report.lines import HEADER, MARGIN, escaped, format_lines, shown, text_of
from urnstream.stream.report.output import Output
from urnstream.stream.report.repeats import Group, Repeats

log = logging.getLogger(__name__)


class _Row(msgspec.Struct, gc=False, omit_defaults=True):
    text: str
    bits: float
    symbols: int
    unseen: int
    novelty: float
    flagged: bool | None
    tokens: list[TokenScore] | None = None
    count: int | None = None


class Printer:
    def __init__(self, output: Output, as_json: bool, explain: bool, only_flagged: bool) -> None:
        self._output = output
        self._as_json, self._only_flagged = as_json, only_flagged
        self._wants_header = output.is_terminal and not as_json
        colours = self._wants_header and not os.environ.get("NO_COLOR")
        self.details = {"explain": explain, "symbol_bits": colours}  # what to ask of the scorer
        self._repeats: Repeats | None = None
        self._warming_up = False
        self.scored = 0

    def print(self, events: Events, scores: Scores, tokenizer: Tokenizer) -> None:
        self.scored += len(events)
        if not self._only_flagged:
            self._print_events(events, scores, [], tokenizer)
            return
        self._announce_warm_up(scores)
        self._repeats = self._repeats or Repeats(tokenizer)
        alerts, risen = self._repeats.add(events, scores)
        if alerts:
            wanted = np.zeros(len(events), np.bool_)
            wanted[list(alerts)] = True
            counts = list(alerts.values())
            self._print_events(events.select(wanted), _select(scores, wanted), counts, tokenizer)
        self._print_repeats(risen)

    def close(self) -> None:
        if self._repeats:
            self._print_repeats(self._repeats.finish())

    def _announce_warm_up(self, scores: Scores) -> None:
        """With --flagged, silence would otherwise look like an all-clear."""
        if scores.warming_up.any() and not self._warming_up:
            self._warming_up = True
            log.info("warming up: nothing is flagged until %d events are scored", WARM_UP_EVENTS)
        if self._warming_up and not scores.warming_up.all():
            self._warming_up = False
            log.info("warmed up: novel events are flagged from here on")

    def _print_events(
        self, events: Events, scores: Scores, counts: list[int], tokenizer: Tokenizer
    ) -> None:
        if self._as_json:
            self._output.write(_json_lines(events, scores, counts))
            return
        if self._wants_header:
            self._wants_header = False
            self._output.write(HEADER.encode())
        if scores.symbol_bits is None:
            events = escaped(events)
        else:
            events = pack(highlight_all(events, scores, tokenizer))
        notes = {i: f"  [{count:,} times]" for i, count in enumerate(counts) if count > 1}
        for index, tokens in enumerate(scores.explanations or ()):
            notes[index] = notes.get(index, "") + _table(tokens)
        noted = {i: (text_of(events, i) + notes[i]).encode() for i in sorted(notes)}
        self._output.write(format_lines(events.replace(noted), scores).data)

    def _print_repeats(self, groups: list[Group]) -> None:
        if self._as_json:
            rows = [
                {"text": g.text, **g.figures, "flagged": True, "count": g.count, "repeat": True}
                for g in groups
            ]
            self._output.write(msgspec.json.Encoder().encode_lines(rows))
        else:
            lines = (f"{g.count:>{MARGIN - 11},}  times    {shown(g.text)}\n" for g in groups)
            self._output.write("".join(lines).encode())


def _select(scores: Scores, wanted: Flags) -> Scores:
    *columns, explanations, symbol_bits = msgspec.structs.astuple(scores)
    chosen = Scores(*(column[wanted] for column in columns))
    if explanations is not None:
        chosen.explanations = list(compress(explanations, wanted))
    if symbol_bits is not None:
        chosen.symbol_bits = symbol_bits[wanted.repeat(scores.symbols)]
    return chosen


def _json_lines(events: Events, scores: Scores, counts: list[int]) -> bytes:
    text = events.data.tobytes().replace(b"\xff", b" ").decode()
    texts = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")[:-1]
    if len(texts) != len(events):
        texts = [text_of(events, index) for index in range(len(events))]
    extras = (scores.explanations or repeat(None), counts or repeat(None))
    rows = list(map(_Row, texts, *scores.columns(), *extras))
    return msgspec.json.Encoder().encode_lines(rows)


def _table(tokens: list[TokenScore]) -> str:
    """Continues an event's line with one for each prediction."""
    lines = [""]
    for token in tokens:
        facts = f"count {token.count:,}, " if token.token else ""
        facts += f"context {token.context}"
        if token.expected not in (None, token.token):
            facts += f", expected {_name(token.expected or '')}"
        lines.append(f"{token.bits:9.2f}{'':{MARGIN - 7}}{_name(token.token):<20} {facts}")
    return "\n".join(lines)


def _name(token: str) -> str:
    return escape(token) or "(end of event)"
