"""A clean stop: the first SIGTERM or Ctrl-C asks for one, and a second does not wait."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGTERM, signal.SIGINT)


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """An event that is set when the process is asked to stop. For the main thread only."""
    stop = threading.Event()

    def ask_to_stop(*_: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        # The interrupted code may hold the event's lock, so another thread must set it.
        threading.Thread(target=stop.set).start()

    previous = {number: signal.signal(number, ask_to_stop) for number in _SIGNALS}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
