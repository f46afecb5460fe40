"""Checks every file that a reader would use, and that each continues the one before."""

from collections.abc import Iterator
from typing import NamedTuple

from urnstream.state.counts.counts import Counts
from urnstream.state.store.blocks import Block, folder_of
from urnstream.state.store.errors import DamageError, MovedError, despite_moves
from urnstream.state.store.header import Header
from urnstream.state.store.repair import Recount, restore
from urnstream.state.store.snapshots import outermost
from urnstream.state.store.store import Store


class Finding(NamedTuple):
    file: str
    problem: str
    repaired: bool


class ShardReport(NamedTuple):
    shard: str
    commits: int
    files: int
    findings: list[Finding]

    @property
    def is_sound(self) -> bool:
        return all(finding.repaired for finding in self.findings)


def verify(
    store: Store, repair: bool = False, recount: Recount | None = None
) -> Iterator[ShardReport]:
    """Safe beside running workers."""
    _ = store.settings, store.topic()  # reading them checks them
    for shard in sorted(store.list_blocks(), key=lambda shard: (len(shard), shard)):
        yield despite_moves(_ShardCheck(store, shard, repair, recount).run)


class _ShardCheck:
    def __init__(self, store: Store, shard: str, repair: bool, recount: Recount | None) -> None:
        self._store, self._shard = store, shard
        self._repair, self._recount = repair, recount
        self._repaired: list[Finding] = []

    def run(self) -> ShardReport:
        blocks = outermost(self._store.list_blocks(self._shard)[self._shard])
        damages = []
        before: Header | None = self._store.origin(self._shard)
        reached = 0
        for block in blocks:
            if block.first > reached + 1:
                damages.append(self._hole(reached + 1, block.first - 1))
                before = None
            try:
                before = self._sound(block, before)
            except DamageError as damage:
                damages.append(damage)
                before = None
            reached = block.last
        findings = [Finding(damage.file, damage.problem, repaired=False) for damage in damages]
        return ShardReport(self._shard, reached, len(blocks), self._repaired + findings)

    def _hole(self, first: int, last: int) -> DamageError:
        if file := self._store.look_up(self._shard, first):
            raise MovedError(file.name)  # the listing missed it
        return DamageError(folder_of(self._shard), f"no file holds commits {first} to {last}")

    def _sound(self, block: Block, before: Header | None) -> Header:
        try:
            return self._checked(block, before)
        except DamageError as damage:
            if not self._repair:
                raise
            restore(self._store, block, damage, self._recount)
            header = self._checked(block, before)
            self._repaired.append(Finding(damage.file, damage.problem, repaired=True))
            return header

    def _checked(self, block: Block, before: Header | None) -> Header:
        file = self._store.look_up(self._shard, block.last)
        if file is None or file.header.block != block:
            raise MovedError(block.name)
        if before and not file.header.follows(before):
            raise DamageError(file.name, f"it does not continue commit {before.last}")
        for section in file.header.sections:
            file.add_to(Counts(self._store.settings.order), file.read(section))
        return file.header
