"""What a store file says about itself. Counts and source position share a file, and so a fate."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from urnstream.state.store import format
from urnstream.state.store.blocks import Block
from urnstream.state.store.format import ArrayEntry, Natural

Position = dict[str, Any]  # the source's own: Kafka's offsets, or how far each file was learned
Pane = Annotated[int, Meta(ge=-(1 << 62), le=1 << 62)]
Time = Annotated[float, Meta(ge=0, le=1e11)]  # seconds since 1970


class Section(Struct, frozen=True):
    """The counts of one pane of event time. Without a window there is only pane 0."""

    pane: Pane
    arrays: list[ArrayEntry]


class Header(Struct, frozen=True, kw_only=True):
    """With only `shard` and `store` given, the head of a shard that has no commit yet."""

    store: int  # the fingerprint of the settings that these counts were made under
    shard: str
    first: Natural = 1
    last: Natural = 0
    parent: int = 0  # the checksum of the commit before `first`
    checksum: int = 0  # of commit `last`; a snapshot inherits it
    start: Position = {}
    position: Position = {}
    commit_time: Time = 0.0
    snapshot_time: Time | None = None  # of this file if it is a snapshot, else of the latest known
    newest_pane: Pane | None = None  # panes a window older than this may be left out
    sections: list[Section] = []
    # These cover the shard's whole history, so that its head alone tells them.
    events: Natural = 0
    rejected: dict[str, Natural] = {}
    writers: dict[str, Natural] = {}  # each recent writer's latest commit

    @property
    def block(self) -> Block:
        return Block(self.shard, self.first, self.last)

    @property
    def offset(self) -> int | None:
        offset = self.position.get("offset")
        return offset if isinstance(offset, int) else None

    @property
    def lag(self) -> int | None:
        """Records between the position and the log's end, when this was committed."""
        offset, end = self.offset, self.position.get("log_end")
        return max(0, end - offset) if offset is not None and isinstance(end, int) else None

    def follows(self, other: "Header") -> bool:
        return (self.first, self.parent) == (other.last + 1, other.checksum)

    def sealed(self) -> "Header":
        """A new commit, with the checksum that identifies it from now on."""
        return msgspec.structs.replace(self, checksum=format.checksum(msgspec.msgpack.encode(self)))
