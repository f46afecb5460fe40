"""How far each file has been learned: the position of the local shard."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from urnstream.state.store.header import Position

FileKey = bytes | int  # a path or an inode


class Mark(Struct, frozen=True, array_like=True, gc=False):
    """A file is this one if it has the path or the inode, and begins with the same bytes."""

    path: bytes
    inode: int
    size: int  # bytes learned, after decompression
    checksum: bytes  # of those bytes
    records: int  # whole lines among them, for messages
    skipping: bool  # whether they end inside a line that was rejected as too long


def marks_in(position: Position) -> list[Mark]:
    return msgspec.msgpack.decode(position["files"], type=list[Mark]) if position else []


def position_of(marks: list[Mark]) -> Position:
    """As one string of bytes, which readers of the header pass over at no cost."""
    return {"files": msgspec.msgpack.encode(marks)}


class Marks:
    """The marks of a commit, and this process's changes to them since."""

    def __init__(self, committed: Iterable[Mark] = ()) -> None:
        self._committed = frozenset(committed)
        self._added: set[Mark] = set()
        self._removed: set[Mark] = set()
        self._by_key: dict[FileKey, set[Mark]] = {}
        for mark in self._committed:
            self._index(mark)

    @property
    def changed(self) -> bool:
        return bool(self._added or self._removed)

    def of(self, path: bytes, inode: int) -> list[Mark]:
        """The marks that a file might continue, furthest first."""
        found = self._by_key.get(path, set()) | self._by_key.get(inode, set())
        return sorted(found, key=lambda mark: mark.size, reverse=True)

    def replace(self, old: Mark | None, new: Mark) -> None:
        """`old` is the mark that the file continued. One of its overwritten content goes too."""
        for mark in self.of(new.path, new.inode):
            if mark == old or (mark.path, mark.inode) == (new.path, new.inode):
                self._by_key[mark.path].remove(mark)
                self._by_key[mark.inode].remove(mark)
                self._added.discard(mark)
                self._removed |= {mark} & self._committed
        self._index(new)
        if new in self._committed:
            self._removed.discard(new)
        else:
            self._added.add(new)

    def onto(self, latest: Iterable[Mark], reading: Iterable[FileKey]) -> list[Mark] | None:
        """`latest` with our changes; None if another writer moved a file we read or are reading."""
        theirs = frozenset(latest)
        if _keys(theirs ^ self._committed) & (_keys(self._added | self._removed) | set(reading)):
            return None
        return list(theirs - self._removed | self._added)

    def _index(self, mark: Mark) -> None:
        for key in (mark.path, mark.inode):
            self._by_key.setdefault(key, set()).add(mark)


def _keys(marks: Iterable[Mark]) -> set[FileKey]:
    return {key for mark in marks for key in (mark.path, mark.inode)}
