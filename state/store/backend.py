"""What the protocol asks of a place that keeps files."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from urnstream.state.arrays import Bytes

Chunks = Iterable[bytes | memoryview]


class Backend(Protocol):
    """Names are relative, with slashes. Every failure is a `StoreUnavailableError`."""

    location: str

    def prepare(self) -> None:
        """Make the place ready for a writer, or say why it cannot be written safely."""

    def read(self, name: str, start: int, size: int) -> Bytes | None:
        """Up to `size` bytes, writable and aligned, or None if there is no such file."""

    def create(self, name: str, chunks: Chunks) -> None:
        """Write a whole file, durably, unless the name is taken. Read it to learn which."""

    def replace(self, name: str, chunks: Chunks) -> None:
        """Write a whole file, durably. Readers see the old one or the new one."""

    def delete(self, names: Sequence[str]) -> None:
        """Remove those that exist."""

    def names(self, folder: str) -> list[str]:
        """Every file below `folder`. It may miss files that come or go meanwhile."""

    def sweep(self, folder: str) -> None:
        """Remove what writers that died mid-write left in `folder`."""
