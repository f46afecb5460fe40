"""Which files take a reader from the commit that it has to a shard's latest."""

from collections.abc import Iterator

from urnstream.state.store.blocks import Block
from urnstream.state.store.errors import DamageError
from urnstream.state.store.file import File
from urnstream.state.store.header import Header
from urnstream.state.store.store import Store


class OvertakenError(Exception):
    """The reader's next commits now exist only in a snapshot with some that it already has."""


def files_after(store: Store, head: Header, known: int) -> Iterator[File]:
    """The fewest files that continue `head`, up to commit `known`: one that was surely made."""
    while head.last < known:
        file = store.held(head.shard, head.last + 1)
        if file.header.first <= head.last:
            if not (rest := parts_after(store, file.header, head)):
                raise OvertakenError
            yield from rest
        elif file.header.follows(head):
            yield file
        else:
            raise DamageError(file.name, f"it does not continue commit {head.last}")
        head = file.header


def parts_after(store: Store, snapshot: Header, head: Header) -> list[File]:
    """Superseded files that lead from `head` to the snapshot's end, or none.

    A paused writer may have made any of them again, so only an unbroken chain is believed.
    """
    parts = []
    while head.last < snapshot.last:
        blocks = Block.containing(head.shard, head.last + 1)
        fitting = (b for b in blocks if b.first > head.last and b.size < snapshot.block.size)
        try:
            part = next(filter(None, map(store.file, fitting)), None)
        except DamageError:
            return []
        if part is None or not part.header.follows(head):
            return []
        parts.append(part)
        head = part.header
    return parts if head.checksum == snapshot.checksum else []


def parts_of(store: Store, snapshot: Header) -> list[File]:
    """The superseded files that add up to this snapshot, if they are all still there."""
    before = Header(
        store=snapshot.store,
        shard=snapshot.shard,
        last=snapshot.first - 1,
        checksum=snapshot.parent,
    )
    return parts_after(store, snapshot, before)
