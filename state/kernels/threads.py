"""Kernels release the GIL, so threads put more than one core to work."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import chain, islice
from queue import SimpleQueue
from threading import Thread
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
    with _workers(function, threads) as waiting:
        for item in chain(opening, items):
            started.append(Future())
            waiting.put((item, started[-1]))
            if len(started) > 2 * threads:
                yield started.popleft().result()
        for work in started:
            yield work.result()


def call_in_order(function: Callable[..., object], calls: Iterable[tuple[Any, ...]]) -> None:
    """Calls `function` with each set of arguments, while the caller makes the next few sets."""
    deque(map_in_threads(lambda arguments: function(*arguments), calls, threads=1), maxlen=0)


@contextmanager
def _workers(function: Callable[[Any], object], count: int) -> Iterator[SimpleQueue[Any]]:
    """Not a ThreadPoolExecutor, which refuses work once a program's main thread has ended."""
    waiting: SimpleQueue[Any] = SimpleQueue()

    def work() -> None:
        for item, future in iter(waiting.get, None):
            try:
                future.set_result(function(item))
            except BaseException as error:
                future.set_exception(error)

    threads = [Thread(target=work, daemon=True) for _ in range(count)]
    try:
        for thread in threads:
            thread.start()
        yield waiting
    finally:
        for _ in threads:
            waiting.put(None)
        for thread in filter(Thread.is_alive, threads):
            thread.join()
