"""A shard's commits are numbered from 1, and each file holds one aligned block of them."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

FAN_OUT = 8
TOP_LEVEL = 10  # 8¹⁰ commits: 34 years at one a second. Beyond it, top blocks follow one another
SHARDS_FOLDER = "shards"

_MARKER = re.compile(rf"{SHARDS_FOLDER}/([\w-]+)/\.shard")
_NAME = re.compile(rf"{SHARDS_FOLDER}/([\w-]+)/([0-9]{{12}})-([0-9]{{12}})\.urn")


class Block(NamedTuple):
    shard: str
    first: int
    last: int

    @classmethod
    def containing(cls, shard: str, commit: int) -> list[Self]:
        """Every block that would hold this commit, smallest first."""
        sizes = (FAN_OUT**level for level in range(TOP_LEVEL + 1))
        bounds = (((commit - 1) // size * size, size) for size in sizes)
        return [cls(shard, before + 1, before + size) for before, size in bounds]

    @classmethod
    def named(cls, name: str) -> Self | None:
        """None for a file that is not one of ours."""
        match = _NAME.fullmatch(name)
        if not match:
            return None
        block = cls(match[1], int(match[2]), int(match[3]))
        aligned = block.size in _SIZES and block.first > 0 and block.last % block.size == 0
        return block if aligned else None

    @property
    def name(self) -> str:
        return f"{folder_of(self.shard)}/{self.first:012d}-{self.last:012d}.urn"

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    def children(self) -> list["Block"]:
        step = self.size // FAN_OUT
        firsts = range(self.first, self.last + 1, step) if step else ()
        return [Block(self.shard, first, first + step - 1) for first in firsts]

    def ancestors(self) -> list["Block"]:
        """The larger blocks that contain this one, smallest first."""
        return [b for b in Block.containing(self.shard, self.first) if b.size > self.size]


_SIZES = {FAN_OUT**level for level in range(TOP_LEVEL + 1)}


def folder_of(shard: str) -> str:
    return f"{SHARDS_FOLDER}/{shard}"


def marker_of(shard: str) -> str:
    """An empty file that is never deleted, so that no listing can miss a whole shard."""
    return f"{folder_of(shard)}/.shard"


def shard_marked_by(name: str) -> str | None:
    return match[1] if (match := _MARKER.fullmatch(name)) else None


def last_of(blocks: Iterable[Block]) -> int:
    return max((block.last for block in blocks), default=0)
