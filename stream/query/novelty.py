"""What a worker has watched happen: the observed rate of new types, and the figures over time."""

from collections import deque

from urnstream.stream.query.answers import Moment

OBSERVED_TOKENS = 10_000
_HISTORY_POINTS = 600


class ObservedNovelty:
    """Types new to the whole model per token, over the fewest whole deltas that are enough."""

    def __init__(self) -> None:
        self._deltas: deque[tuple[int, int]] = deque()
        self.all_tokens = self.tokens = self._new_types = 0

    def add(self, tokens: int, new_types: int) -> None:
        if not tokens:
            return
        self._deltas.append((tokens, new_types))
        self.all_tokens += tokens
        self.tokens += tokens
        self._new_types += new_types
        while self.tokens - self._deltas[0][0] >= OBSERVED_TOKENS:
            tokens, new_types = self._deltas.popleft()
            self.tokens -= tokens
            self._new_types -= new_types

    @property
    def rate(self) -> float | None:
        return self._new_types / self.tokens if self.tokens >= OBSERVED_TOKENS else None


class History:
    """A bounded record of a worker's whole life. Each time it fills, its older half is thinned."""

    def __init__(self) -> None:
        self._moments: list[Moment] = []

    def add(self, moment: Moment) -> None:
        self._moments.append(moment)
        if len(self._moments) > _HISTORY_POINTS:
            del self._moments[1 : _HISTORY_POINTS // 2 : 2]

    def columns(self) -> dict[str, list[float | None]]:
        return {
            name: [getattr(moment, name) for moment in self._moments]
            for name in Moment.__struct_fields__
        }
