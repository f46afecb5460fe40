"""A store: its settings, and the look-up that everything else in the protocol rests on."""

import re
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from urnstream.state.errors import UrnstreamError, UsageError
from urnstream.state.store.backend import Backend
from urnstream.state.store.blocks import SHARDS_FOLDER, Block, folder_of, last_of, shard_marked_by
from urnstream.state.store.errors import DamageError, StoreUnavailableError
from urnstream.state.store.file import File
from urnstream.state.store.header import Header
from urnstream.state.store.local import LocalBackend
from urnstream.state.store.memory import Memory
from urnstream.state.store.settings import Settings, Topic, Wanted
from urnstream.state.store.window import latest

LOCAL_SHARD = "local"  # files, stdin and HTTP. A Kafka partition's shard is its number
SETTINGS_FILE = "settings.json"
TOPIC_FILE = "topic.json"
MAX_JSON_BYTES = 1 << 20

T = TypeVar("T")


class Store:
    """Thread-safe. It remembers only its settings, which never change."""

    def __init__(
        self,
        location: str | Path | Backend,
        max_memory: int | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.backend = _backend(str(location)) if isinstance(location, str | Path) else location
        self.location = self.backend.location
        self.memory = Memory(max_memory)
        self.clock = clock
        self._settings: Settings | None = None

    @property
    def settings(self) -> Settings:
        if settings := self._settings or self.read_settings():
            return settings
        raise UsageError(f"there is no store at {self.location}; learn first, or give --store")

    def read_settings(self) -> Settings | None:
        """None if the store is yet to be made. One that was there, and is not now, is an error."""
        settings = self._read_json(SETTINGS_FILE, Settings)
        if self._settings:
            if settings != self._settings:
                fate = "replaced by another; restart to use that" if settings else "removed"
                raise StoreUnavailableError(f"the store at {self.location} was {fate}")
            return settings
        if settings is None and self.list_blocks():
            settings = self._read_json(SETTINGS_FILE, Settings)  # it may be a moment old
            if settings is None:
                raise DamageError(SETTINGS_FILE, "it is missing, though the store holds counts")
        if settings:
            settings.check_release()
            self._settings = settings
        return settings

    def open(self, wanted: Wanted, default_tokenizer: str = "words") -> Settings:
        """For writers: make the store, or check that it is the one wanted."""
        new = None if self.read_settings() else Settings.new(wanted, default_tokenizer)
        self.backend.prepare()
        if new:
            self.backend.create(SETTINGS_FILE, _json(new))
        self.settings.check(wanted)
        return self.settings

    def topic(self) -> Topic | None:
        return self._read_json(TOPIC_FILE, Topic)

    def bind_topic(self, name: str, topic_id: str, accept_new_id: bool = False) -> None:
        """Offsets mean nothing in another topic, nor in a new one of the same name."""
        topic = Topic(name, topic_id)
        self.backend.create(TOPIC_FILE, _json(topic))
        bound = self.topic() or topic
        if bound.name != name:
            raise UsageError(
                f"the store was made with --topic {bound.name}, not --topic {name}; "
                "choose another --store"
            )
        if bound.id != topic_id:
            if not accept_new_id:
                raise UrnstreamError(
                    f"topic {name} was recreated: its id is {topic_id}, and the store's offsets "
                    f"are for {bound.id}; go on with --accept-gap, or choose another --store"
                )
            self.backend.replace(TOPIC_FILE, _json(topic))

    def file(self, block: Block) -> File | None:
        """The file of this name. Only `look_up` can tell whether it is the truth."""
        return File.open(self.backend, self.memory, block, self.settings.fingerprint)

    def look_up(self, shard: str, commit: int) -> File | None:
        """The largest file that holds this commit.

        Smallest first: a file is deleted only once a larger one exists, so none is missed. The
        largest wins: a paused writer may have made a smaller one again, with other counts.
        """
        largest: File | DamageError | None = None
        for block in Block.containing(shard, commit):
            try:
                largest = self.file(block) or largest
            except DamageError as damage:
                largest = damage
        if isinstance(largest, DamageError):
            raise largest
        return largest

    def held(self, shard: str, commit: int) -> File:
        """Look up a commit that is known to have been made."""
        if file := self.look_up(shard, commit):
            return file
        self.read_settings()
        raise DamageError(folder_of(shard), f"no file holds commit {commit}")

    def origin(self, shard: str) -> Header:
        return Header(store=self.settings.fingerprint, shard=shard)

    def head(self, shard: str) -> Header:
        """The shard's latest commit, from a few headers whatever the shard's size."""
        self.read_settings()
        listed = last_of(self.list_blocks(shard)[shard])
        head = self.held(shard, listed).header if listed else self.origin(shard)
        while file := self.look_up(shard, head.last + 1):
            head = file.header
        return head

    def listed_heads(self) -> list[Header]:
        """Each shard's latest commit, or one a moment older."""
        listing = self.list_blocks().items()
        return [self.held(shard, last_of(blocks)).header for shard, blocks in listing if blocks]

    def newest_pane(self) -> int | None:
        return latest(head.newest_pane for head in self.listed_heads())

    def list_blocks(self, shard: str | None = None) -> defaultdict[str, set[Block]]:
        """Every shard, with a hint of its files: those named were made, but some may be missed."""
        listing: defaultdict[str, set[Block]] = defaultdict(set)
        for name in self.backend.names(SHARDS_FOLDER if shard is None else folder_of(shard)):
            if block := Block.named(name):
                listing[block.shard].add(block)
            elif marked := shard_marked_by(name):
                listing.setdefault(marked, set())
        return listing

    def _read_json(self, name: str, kind: type[T]) -> T | None:
        data = self.backend.read(name, 0, MAX_JSON_BYTES)
        try:
            return None if data is None else msgspec.json.decode(data.data, type=kind)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise DamageError(name, str(error)) from None


def _json(value: msgspec.Struct) -> list[bytes]:
    return [msgspec.json.format(msgspec.json.encode(value)), b"\n"]


def _backend(location: str) -> Backend:
    if location.startswith("s3://"):
        try:
            from urnstream.state.store.s3 import S3Backend
        except ImportError:
            raise UsageError("an S3 store needs the extra: pip install 'urnstream[s3]'") from None
        return S3Backend(location)
    if re.match(r"\w\w+:/", location) or not location:
        raise UsageError(f"--store is a folder or s3://BUCKET/PREFIX, not {location!r}")
    return LocalBackend(Path(location).expanduser())
