"""Repeats of a flagged event are one alert with a rising count."""

import time
from collections import OrderedDict
from dataclasses import dataclass

import numpy as np

from urnstream.state.arrays import Bytes, Ints, Offsets
from urnstream.state.kernels.compiler import kernel
from urnstream.state.kernels.intrinsics import load_word, mix
from urnstream.state.results import Scores
from urnstream.state.text.events import Events
from urnstream.state.text.tokenizer import Tokenizer
from urnstream.stream.report.lines import text_of

MAX_GROUPS = 10_000
QUIET_SECONDS = 3600  # an event that is flagged again after this long is a new alert

_KEPT_CHARACTERS = 500
_FIGURES = ("bits", "symbols", "unseen", "novelty")
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass
class Group:
    """The events that have the same tokens as a flagged one, flagged themselves or not."""

    text: str
    figures: dict[str, float]  # the scores of the flagged one
    count: int
    reported: int
    last_seen: float


class Repeats:
    """Forgets the group that has been quiet longest, once there are MAX_GROUPS."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._groups: OrderedDict[int, Group] = OrderedDict()

    def add(self, events: Events, scores: Scores) -> tuple[dict[int, int], list[Group]]:
        """The new alerts, as event index to count, and the older groups that are worth a line."""
        if not self._groups and not scores.flagged.any():
            return {}, []
        now, keys = time.monotonic(), self._keys(events)
        alerts: dict[int, int] = {}  # key to index
        risen: list[Group] = []
        for index in np.flatnonzero(scores.flagged).tolist():
            key = int(keys[index])
            group = self._groups.get(key)
            if key not in alerts and (not group or now - group.last_seen > QUIET_SECONDS):
                risen += [self._groups.pop(key)] if group else []
                alerts[key] = index
                keys[:index][keys[:index] == key] = 0  # what came before is no repeat of it

        watched = np.fromiter([*self._groups, *alerts], np.int64)
        repeated, totals = np.unique(keys[np.isin(keys, watched)], return_counts=True)
        counts = {}
        for key, total in zip(repeated.tolist(), totals.tolist(), strict=True):
            if key in alerts:
                index = alerts[key]
                text = text_of(events, index)[:_KEPT_CHARACTERS]
                figures = {name: getattr(scores, name)[index].item() for name in _FIGURES}
                self._groups[key] = Group(text, figures, total, total, now)
                counts[index] = total
                continue
            group = self._groups[key]
            self._groups.move_to_end(key)
            group.count, group.last_seen = group.count + total, now
            if group.reported == 1 or len(str(group.count)) > len(str(group.reported)):
                risen.append(group)  # at the first repeat, and then at 10, 100, 1,000...
        while len(self._groups) > MAX_GROUPS:
            risen.append(self._groups.popitem(last=False)[1])
        return dict(sorted(counts.items())), _unreported(risen)

    def finish(self) -> list[Group]:
        """The groups whose final count has not been given."""
        return _unreported(list(self._groups.values()))

    def _keys(self, events: Events) -> Ints:
        keys, first = np.empty(len(events), np.int64), 0
        for tokens in self._tokenizer.in_pieces(events):
            _hash_events(*tokens, keys[first:])
            first += len(tokens.event_ends)
        return keys


def _unreported(groups: list[Group]) -> list[Group]:
    news = []
    for group in groups:
        if group.count > group.reported:
            group.reported = group.count
            news.append(group)
    return news


@kernel
def _hash_events(data: Bytes, starts: Offsets, ends: Offsets, event_ends: Ints, keys: Ints) -> None:
    """A hash of each event's tokens. It only groups output, so 63 bits are enough. Never 0."""
    token = 0
    for event in range(len(event_ends)):
        state = _ODD
        while token < event_ends[event]:
            start, end = int(starts[token]), int(ends[token])
            for at in range(start, end, 8):
                beyond = np.uint64(8 * max(0, at + 8 - end))
                state = mix(state ^ (load_word(data, at) << beyond), _ODD)
            state = mix(state + np.uint64(end - start), _ODD)
            token += 1
        keys[event] = state | np.uint64(1)
