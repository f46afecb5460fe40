import itertools
import threading

import pytest

from urnstream.state.kernels import threads


@pytest.fixture(autouse=True)
def several_cores(monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 4)
    before = set(threading.enumerate())
    yield
    assert set(threading.enumerate()) <= before


def test_results_keep_their_order_and_an_endless_input_is_read_only_a_little_ahead():
    numbers = itertools.count()
    results = threads.map_in_threads(str, numbers, threads=3)
    assert list(itertools.islice(results, 100)) == list(map(str, range(100)))
    results.close()
    assert next(numbers) < 110


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.call_in_order(divmod, [(1, divisor) for divisor in range(-20, 20)])
