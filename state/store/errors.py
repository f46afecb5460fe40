"""The ways a store can fail. None of them is ever taken to mean "empty"."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from urnstream.state.errors import UrnstreamError

RETRIES = 8

T = TypeVar("T")


class StoreUnavailableError(UrnstreamError):
    """The store is full or out of reach. The same call may succeed later."""


class MovedError(StoreUnavailableError):
    """A file was merged away or rewritten while it was being read: look it up again."""

    def __init__(self, file: str) -> None:
        super().__init__(f"{file} was replaced while it was being read; try again")


class DamageError(UrnstreamError):
    """A file is corrupt, missing or out of place."""

    def __init__(self, file: str, problem: str) -> None:
        super().__init__(f"{file} is damaged: {problem}")
        self.file, self.problem = file, problem


class MemoryLimitError(UrnstreamError):
    """The work would take the process past `--max-memory`, so it was not begun."""


def despite_moves(read: Callable[[], T]) -> T:
    """Start a read afresh whenever upkeep moves a file from under it."""
    for _ in range(RETRIES):
        with suppress(MovedError):
            return read()
    return read()
