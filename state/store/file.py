"""One store file: its header at hand, its counts read on demand."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from urnstream.state.counts.counts import Counts
from urnstream.state.errors import UrnstreamError
from urnstream.state.store import format
from urnstream.state.store.backend import Backend
from urnstream.state.store.blocks import Block
from urnstream.state.store.errors import DamageError, MovedError
from urnstream.state.store.format import Arrays
from urnstream.state.store.header import Header, Section
from urnstream.state.store.memory import Memory
from urnstream.state.store.window import is_live


@dataclass(frozen=True)
class File:
    backend: Backend
    memory: Memory
    header: Header
    arrays_start: int

    @classmethod
    def open(cls, backend: Backend, memory: Memory, block: Block, store: int) -> Self | None:
        found = format.read_header(backend, block.name, Header)
        if found is None:
            return None
        header, arrays_start = found
        if header.store != store:
            raise DamageError(block.name, "it is another store's, or the settings were edited")
        if header.block != block:
            raise DamageError(block.name, "it holds other commits than its name says")
        return cls(backend, memory, header, arrays_start)

    @property
    def name(self) -> str:
        return self.header.block.name

    @property
    def nbytes(self) -> int:
        return sum(format.stored_bytes(section.arrays) for section in self.header.sections)

    def live_sections(self, newest_pane: int | None) -> list[Section]:
        return [section for section in self.header.sections if is_live(section.pane, newest_pane)]

    def read(self, section: Section, order_1: bool = False) -> Arrays:
        before = self.header.sections[: self.header.sections.index(section)]
        start = self.arrays_start + sum(format.stored_bytes(other.arrays) for other in before)
        entries = format.needed(section.arrays, Counts.ORDER_1_ARRAYS if order_1 else None)
        self.memory.check(format.stored_bytes(entries), "reading more counts")
        try:
            return format.read_arrays(self.backend, self.name, start, entries)
        except DamageError:
            # Expiry rewrites files, so a name's bytes may no longer be those of our header.
            if self != self.open(self.backend, self.memory, self.header.block, self.header.store):
                raise MovedError(self.name) from None
            raise

    def read_live(self, newest_pane: int | None, order_1: bool = False) -> Iterator[Arrays]:
        return (self.read(section, order_1) for section in self.live_sections(newest_pane))

    def add_to(self, counts: Counts, arrays: Arrays) -> None:
        """Add arrays read from this file, all or none."""
        self.memory.check(counts.bytes_to_add(arrays), "adding more counts")
        try:
            counts.add_arrays(arrays)
        except UrnstreamError as error:
            raise DamageError(self.name, str(error)) from None

    def verify(self) -> None:
        for section in self.header.sections:
            self.read(section)
