"""What /healthz and /readyz say about a consumer worker. Any thread may ask."""

import time

HUNG_SECONDS = 120


class Health:
    def __init__(self) -> None:
        self.ready = False  # it has joined its group, or has nothing to wait for but events
        self.failures = 0  # in a row, with no progress between them
        self._problem: str | None = None
        self._beat: float | None = None

    def beat(self) -> None:
        self._beat = time.monotonic()

    def failed(self, problem: str) -> None:
        self._problem, self.ready, self._beat = problem, False, None
        self.failures += 1

    def recovered(self) -> None:
        self._problem, self.failures = None, 0

    def unhealthy(self) -> str | None:
        if (beat := self._beat) and time.monotonic() - beat > HUNG_SECONDS:
            return f"the consumer has not come round its loop in {HUNG_SECONDS} s"
        return self._problem

    def unready(self) -> str | None:
        return self.unhealthy() or (None if self.ready else "joining the consumer group")
