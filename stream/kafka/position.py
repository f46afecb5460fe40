"""Where a shard is in its partition. It is stored in the same file as the counts."""

import time
from typing import Self

import msgspec

from urnstream.state.store.header import Header

NO_EPOCH = -1
GAPS_KEPT = 16


class Gap(msgspec.Struct, frozen=True):
    """A jump that --accept-gap allowed."""

    left: int
    resumed: int
    time: float


class Position(msgspec.Struct):
    topic_id: str
    offset: int  # the counts cover exactly the records below it
    read: int  # past `offset` only by bad records that no good one has followed yet
    log_end: int
    leader_epoch: int = NO_EPOCH
    gaps: list[Gap] = []

    @classmethod
    def stored(cls, head: Header) -> Self | None:
        return msgspec.convert(head.position, cls) if head.position else None

    @classmethod
    def resumed(cls, head: Header, topic_id: str, log_start: int) -> Self:
        """A new shard starts at the earliest offset, and so does one whose topic is new."""
        position = cls.stored(head) or cls(topic_id, log_start, log_start, log_start)
        position.read = position.offset
        if position.topic_id != topic_id:  # the store accepts a new id only by --accept-gap
            position.topic_id = topic_id
            position.record_gap(log_start)
        return position

    def record_gap(self, resumed: int) -> None:
        self.gaps = [*self.gaps, Gap(self.offset, resumed, time.time())][-GAPS_KEPT:]
        self.offset = self.read = resumed
        self.leader_epoch = NO_EPOCH
