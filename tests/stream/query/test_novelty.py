import numpy as np

from urnstream.stream.query.answers import Moment
from urnstream.stream.query.novelty import History, ObservedNovelty


def rate_of_the_shortest_sufficient_suffix(deltas):
    for start in reversed(range(len(deltas))):
        tokens, new_types = np.sum(deltas[start:], axis=0)
        if tokens >= 10_000:
            return new_types / tokens
    return None


def test_the_observed_rate_covers_the_latest_10_000_tokens_or_more_in_whole_deltas():
    random = np.random.default_rng(1)
    observed, deltas = ObservedNovelty(), []
    for tokens in [9_999, 1, *random.choice([0, 1, 700, 5_000, 30_000], 200)]:
        deltas.append((tokens, random.integers(tokens + 1)))
        observed.add(*deltas[-1])
        assert observed.rate == rate_of_the_shortest_sufficient_suffix(deltas)


def test_history_stays_bounded_keeping_its_start_and_every_recent_point():
    history = History()
    for second in range(20_000):
        history.add(Moment(second, second, 0.5, 0.5, None, 1.0))
    times = history.columns()["time"]
    assert len(times) <= 600
    assert times == sorted(set(times))
    assert times[0] == 0
    assert times[-200:] == list(range(19_800, 20_000))
