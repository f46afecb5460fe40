"""Kernels release the GIL, so threads put more than one core to work."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS = min(numba.config.NUMBA_NUM_THREADS, 8)  # one reading thread cannot feed more


def map_in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int = THREADS
) -> Iterator[Result]:
    """Like `map`, while the caller makes the next few items. One thread takes them in order."""
    items = iter(items)
    opening = list(islice(items, 2))
    if THREADS == 1 or len(opening) < 2:
        yield from map(function, chain(opening, items))
        return
    started: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads, "kernels") as pool:
        for item in chain(opening, items):
            started.append(pool.submit(function, item))
            if len(started) > 2 * threads:
                yield started.popleft().result()
        for work in started:
            yield work.result()


def call_in_order(function: Callable[..., object], calls: Iterable[tuple[Any, ...]]) -> None:
    """Calls `function` with each set of arguments, while the caller makes the next few sets."""
    deque(map_in_threads(lambda arguments: function(*arguments), calls, threads=1), maxlen=0)
