"""The memory limit: work that would pass it is refused before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil

from urnstream.state.store.errors import MemoryLimitError

DEFAULT_SHARE = 0.75  # the rest is for requests, uncommitted counts and the allocator's slack


class Memory:
    def __init__(self, limit: int | None = None) -> None:
        self.limit = int(DEFAULT_SHARE * available_bytes()) if limit is None else limit
        self._process = psutil.Process()

    def used(self) -> int:
        """The whole process's resident bytes: what the kernel would kill it for."""
        return self._process.memory_info().rss

    def has_room(self, extra: int) -> bool:
        return self.used() + extra <= self.limit

    def check(self, extra: int, work: str) -> None:
        if not self.has_room(extra):
            raise MemoryLimitError(
                f"{work} would pass the memory limit of {self.limit / 2**20:,.0f} MiB. "
                "Raise --max-memory, serve with --order 1, or start a store with a lower --order "
                "or a shorter --window"
            )


def available_bytes(root: Path = Path("/")) -> int:
    """The machine's memory, or the lowest limit on this process's cgroups (version 1 or 2)."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            file = "memory.limit_in_bytes" if controllers else "memory.max"
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents):
                with suppress(OSError, ValueError):  # no such controller, or "max"
                    limit = root / "sys/fs/cgroup" / controllers / group / file
                    limits.append(int(limit.read_text()))
    return min(limits)
