"""Standard output, for results that stream."""

import os
import stat
import threading


class Output:
    """Unbuffered. When the reader goes away, as `head` does, the command stops cleanly."""

    def __init__(self, stop: threading.Event) -> None:
        self.is_terminal = os.isatty(1)
        self.is_file = stat.S_ISREG(os.fstat(1).st_mode)
        self._stop = stop

    def write(self, data: bytes | memoryview) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(1, rest) :]
        except BrokenPipeError:
            self._stop.set()
